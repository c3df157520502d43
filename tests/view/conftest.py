import json
import shutil

import pytest

from benchmarks.browser import chromium
from hacseg.cli import main
from notebooks.sample_runs import CORPUS

MARKUP = "</script><img src=x><!--"
ODD_IDS = [MARKUP, "../../up", "CON", "con", "🐝", "long " * 100]


@pytest.fixture(scope="session")
def rows(tmp_path_factory):
    texts = {name: (CORPUS / f"{name}.txt").read_text("utf-8") for name in ("coffee", "moon")}
    texts |= dict.fromkeys(ODD_IDS, "The café.")
    file = tmp_path_factory.mktemp("rows") / "rows.jsonl"
    lines = [json.dumps({"id": doc_id, "text": text}) for doc_id, text in texts.items()]
    file.write_text("\n".join([*lines, json.dumps({"id": "<b>bad</b>", "text": None})]))
    return file


@pytest.fixture(scope="session")
def output(spark, rows):
    """One run without chunks, of odd ids and one reject."""
    folder = rows.parent / "out"
    assert main(["run", "--input", str(rows), "--output", str(folder), "--method", "paper"]) == 0
    return folder


@pytest.fixture(scope="module")
def browser():
    """Playwright runs an event loop in this thread, so it must not outlive the module."""
    if not shutil.which("chromium"):
        pytest.skip("no chromium on the PATH: install Debian's package of that name")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tab that fails the test on a script error, a blocked load or a request to the network."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.set_default_timeout(15_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith("file:") or faults.append(request))
    yield page
    page.close()
    assert not faults
