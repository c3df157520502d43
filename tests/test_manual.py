"""The manual's snippets run, a page's in order, from a folder that looks like a clone."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These need the labelled data, a cluster, a scheduler or a person, or they install something.
NOT_HERE = re.compile(
    r"DATA|HOST|airflow|jupyter|hacseg serve|hacseg mcp|curl |^make |^pip ", re.MULTILINE
)


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.setenv("HACSEG_INDEX_DIR", str(tmp_path / "indexes"))
    for name in ("samples", "conf", "docs", "jobs", "benchmarks"):
        (tmp_path / name).symlink_to(ROOT / name)
    text = page.read_text(encoding="utf-8")
    if "hacseg train" in text:
        pytest.importorskip("torch")
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    blocks = [(kind, code) for kind, code in blocks if not NOT_HERE.search(code)]
    shell, python = (
        "".join(code for kind, code in blocks if kind == wanted) for wanted in ("sh", "python")
    )
    if page.name == "tutorial.md":
        pass  # it makes its own run
    elif "open_output" in python or re.search("hacseg (view|search|index) out\\b", shell):
        shell = "hacseg run --config conf/sample.toml\n" + shell
    shell = shell.replace("--input PATH", "--input samples/corpus")
    for command in (["bash", "-ec", shell], [sys.executable, "-c", python]):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-2000:]
