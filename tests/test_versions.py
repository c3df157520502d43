"""What must be renewed together with the code."""

import hashlib
import subprocess
import sys

from conftest import ROOT

import hacseg
from docs.settings import PAGE, reference
from hacseg.formats import list_files, read_file
from hacseg.pipeline.segmenter import ALGORITHM_VERSION

# Never change a digest here. If results change, raise the version and add a line.
RESULTS = {2: "a632489df3ab6757"}


def test_results_change_only_with_the_algorithms_version():
    files = list(list_files(ROOT / "samples/corpus"))
    documents = [read_file(file, hacseg.Settings()) for file in files]
    documents += [document.text for document in documents if document.blocks]  # bare headings
    digest = hashlib.sha256()
    for method in ("learned", "paper"):
        tables = hacseg.segment_batch(documents, method=method, max_chars=600, heading_prefix=True)
        for table in (tables.outline.drop_columns("strength"), tables.chunks):
            digest.update(repr(table.to_pylist()).encode())
    assert digest.hexdigest()[:16] == RESULTS[ALGORITHM_VERSION]


def test_the_reference_of_settings_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run python -m docs.settings"


def test_the_list_of_signatures_is_current():
    script = """
from hacseg.compiled import signatures
from hacseg.compiled.cache import requests
signatures.observed_lines()
listed = [(kernel.py_func, arguments) for kernel, arguments in signatures.listed_kernels()]
assert listed == list(requests.values()), "run python -m hacseg.compiled.signatures"
"""
    subprocess.run([sys.executable, "-c", script], check=True)
