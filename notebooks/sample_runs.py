"""An output for the notebooks to read when they are given none."""

import atexit
import shutil
import tempfile
from pathlib import Path

from hacseg.cli import main

CORPUS = Path(__file__).parent.parent / "samples" / "corpus"
DECAFFEINATION = """
Decaffeinated coffee is made before roasting. The green beans are steamed, and the caffeine is then
washed out with a solvent, with water, or with carbon dioxide under high pressure.
"""


def sample_output(with_second_night: bool = False) -> Path:
    """Segment a copy of the sample corpus; on a second night, one text grows and one is gone."""
    folder = Path(tempfile.mkdtemp(prefix="hacseg-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    corpus, output = shutil.copytree(CORPUS, folder / "corpus"), folder / "out"
    _run(corpus, output)
    if with_second_night:
        with (corpus / "coffee.txt").open("a", encoding="utf-8") as coffee:
            coffee.write(DECAFFEINATION)
        (corpus / "web-page.txt").unlink()
        _run(corpus, output)
    return output


def _run(corpus: Path, output: Path) -> None:
    if main(["run", "--input", str(corpus), "--output", str(output), "--max-chars", "800"]):
        raise RuntimeError("the sample run failed, for the reason printed above")
