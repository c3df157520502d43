import os
import sys

import nbformat
import pytest
from conftest import ROOT
from nbclient import NotebookClient

from notebooks.sample_runs import sample_output


@pytest.fixture(scope="module", params=["given", pytest.param("own", marks=pytest.mark.slow)])
def two_nights(request):
    """The sample runs, made in the shared Spark session or left for the notebook to make."""
    if request.param == "own":
        return ""
    request.getfixturevalue("spark")
    return sample_output(with_second_night=True)


def execute(name, output=""):
    """Each output of the notebook, as the text that it shows."""
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)
    environment = os.environ | {
        "HACSEG_OUTPUT": str(output),
        "PYTHONPATH": str(ROOT),
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    NotebookClient(notebook, timeout=600).execute(cwd=str(ROOT / "notebooks"), env=environment)
    shown = [shown for cell in notebook.cells for shown in cell.get("outputs", [])]
    return [item.get("text") or item.data["text/plain"] for item in shown]


def test_the_method_on_the_sample_and_on_a_run(output):
    for shown in (execute("1-method"), execute("1-method", output)):
        assert sum(text.startswith("<Figure") for text in shown) == 3


def test_querying(two_nights):
    shown = "\n".join(execute("2-querying", two_nights))
    assert "<Output: run" in shown and "<Segmentation" in shown
    assert "mean_characters" in shown and "|mean_units|" in shown


def test_the_index_finds_a_new_paragraph_only_after_its_update(two_nights):
    before, after = (text for text in execute("3-search", two_nights) if "passage" in text)
    assert "Decaffeinated" not in before and "Decaffeinated" in after


def test_the_index_takes_a_first_run_without_chunks(output):
    assert "segments are indexed, after 0 changes\n" in "".join(execute("3-search", output))
