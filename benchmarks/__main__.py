"""Time every feature through every interface, on small and large inputs.

python -m benchmarks --data DATA [--chinese FOLDER] [--only PART ...]
"""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.texts import add_data_argument, shapes
from benchmarks.timing import ONE_THREAD

PARTS = ("headlines", "first-call", "shapes", "formats", "commands")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    parser.add_argument("--chinese", type=Path, help="a folder with labelled *_zh.jsonl.gz")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    os.environ.update(ONE_THREAD)  # before the libraries read it

    from benchmarks.calls import report_shapes
    from benchmarks.cold import report_first_call, report_headlines
    from benchmarks.commands import report_commands
    from benchmarks.formats import report_formats

    with tempfile.TemporaryDirectory() as folder:
        parts = {
            "headlines": lambda: report_headlines(arguments.data),
            "first-call": report_first_call,
            "shapes": lambda: report_shapes(shapes(arguments.data, arguments.chinese)),
            "formats": lambda: report_formats(arguments.data, Path(folder)),
            "commands": lambda: report_commands(arguments.data, Path(folder)),
        }
        for part in arguments.only:
            print(f"\n## {part}\n")
            parts[part]()


if __name__ == "__main__":
    main()
