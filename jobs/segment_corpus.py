"""The job for `spark-submit`. It takes the flags of `hacseg run`."""

import sys

from hacseg.cli import main

if __name__ == "__main__":
    sys.exit(main(["run", *sys.argv[1:]]))
