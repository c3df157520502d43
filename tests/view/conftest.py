import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reportlab.pdfgen.canvas import Canvas

from benchmarks.browser import chromium
from hacseg.cli import main
from notebooks.sample_runs import CORPUS

MARKUP = "</script><img src=x><!--"
ODD_IDS = [MARKUP, "../../up", "CON", "con", "🐝", "long " * 100]
TEXTS = {path.stem: path.read_text("utf-8") for path in sorted(CORPUS.glob("*.txt"))} | {
    "gezeiten": "Die Gezeiten entstehen, weil der Mond an den Meeren zieht. Das war schon immer "
    "so, und die Häfen richten sich danach.",
    "潮汐": "潮汐是由月球的引力引起的。北京大学的研究人员每天都在测量海水的高度。",
    "history": "The war ended in the spring, and the soldiers who had survived it went home.",
}
EDITED = {name: text for name, text in TEXTS.items() if name != "venice"} | {
    "coffee": TEXTS["coffee"] + "\n\nDecaffeination washes the green beans with a solvent.",
    "zebras": "Zebras have stripes, which seem to keep the biting flies away from them.",
}
NIGHTLY = """--method paper --language auto --idf-refresh-share 1 --metadata-columns year tags shelf
--max-chars 400 --overlap 40 --heading-prefix"""
SUBTITLES = "WEBVTT\n\n" + "".join(
    f"{minute:02d}:00.000 --> {minute:02d}:30.000\n{paragraph}\n\n"
    for minute, paragraph in enumerate(TEXTS["volcanoes"].strip().split("\n\n"))
)


def run(source, folder, *flags):
    assert main(["run", "--input", str(source), "--output", str(folder), *flags]) == 0


@pytest.fixture(scope="session", autouse=True)
def index_dir(tmp_path_factory):
    """Keeps the tests' indexes out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HACSEG_INDEX_DIR", str(tmp_path_factory.mktemp("indexes")))
        yield


@pytest.fixture(scope="session")
def rows(tmp_path_factory):
    texts = {name: TEXTS[name] for name in ("coffee", "moon")} | dict.fromkeys(ODD_IDS, "The café.")
    file = tmp_path_factory.mktemp("rows") / "rows.jsonl"
    lines = [json.dumps({"id": doc_id, "text": text}) for doc_id, text in texts.items()]
    file.write_text("\n".join([*lines, json.dumps({"id": "<b>bad</b>", "text": None})]))
    return file


@pytest.fixture(scope="session")
def output(spark, rows):
    """One run without chunks, of odd ids and one reject."""
    run(rows, rows.parent / "out", "--method", "paper")
    return rows.parent / "out"


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """A titled PDF whose second page is blank, subtitles, a file to skip and one to reject."""
    folder = tmp_path_factory.mktemp("files")
    pdf = Canvas(str(folder / "report.pdf"))
    pdf.setTitle("Harbour report")
    for sentence in [
        "The ferries ran on time in every month.",
        "",
        "Dredging deepened the berths.",
    ]:
        for line in range(5 if sentence else 0):
            pdf.drawString(72, 600 - 14 * line, sentence)
        pdf.showPage()
    pdf.save()
    (folder / "talks").mkdir()
    (folder / "talks" / "volcanoes.vtt").write_text(SUBTITLES, "utf-8")
    (folder / "photo.png").write_bytes(b"\x89PNG")
    (folder / "broken.pdf").write_bytes(b"%PDF-")
    return folder


@pytest.fixture(scope="session")
def files_output(spark, files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("files-output") / "library"
    run(files, folder, "--method", "paper", "--max-chars", "200")
    return folder


@pytest.fixture(scope="session")
def nights(spark, tmp_path_factory):
    """Two runs in three languages, with metadata. Chunks overlap, and open with their headings."""
    folder = tmp_path_factory.mktemp("nights")
    for texts in (TEXTS, EDITED):
        rows = [
            {"id": name, "text": text, "year": 2000 + len(name), "tags": [name[0], "x"]}
            | {"shelf": str(2 * len(name))}
            for name, text in texts.items()
        ]
        pq.write_table(pa.Table.from_pylist(rows), folder / "rows.parquet")
        run(folder / "rows.parquet", folder / "out", *NIGHTLY.split())
    return folder / "out"


@pytest.fixture
def first_night(nights, tmp_path):
    """A copy of `nights` at its first run, and a function that publishes the second."""
    folder = shutil.copytree(nights, tmp_path / "out", symlinks=True)
    commit = folder / "commits" / "000002.json"
    hidden = commit.rename(tmp_path / "hidden.json")
    return folder, lambda: hidden.rename(commit)


@pytest.fixture(scope="module")
def browser():
    """Playwright runs an event loop in this thread, so it must not outlive the module."""
    if not shutil.which("chromium"):
        pytest.skip("no chromium on the PATH: install Debian's package of that name")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tab that fails the test on a script error, a blocked load or a request for anything but a
    local page."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []

    def check(request):
        is_local = request.url.startswith(("file:", "http://127.0.0.1:"))
        if not (is_local and request.is_navigation_request()):
            faults.append(request)

    page.set_default_timeout(30_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", check)
    yield page
    page.close()
    assert not faults


def small_targets(page):
    """What can be tapped, yet is less than 24 pixels high or wide."""
    return page.evaluate(
        """[...document.querySelectorAll("a, button, input, select, summary")].filter((target) => {
            const { width, height } = target.getBoundingClientRect();
            return width && Math.min(width, height) < 24;
        }).map((target) => target.outerHTML)"""
    )


def top_of(page, selector):
    """Once the browser has had some frames in which to lay out what came into sight."""
    for _ in range(3):
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    return page.locator(selector).first.bounding_box()["y"]


def marked_words(page):
    return page.evaluate(
        """[...CSS.highlights.get("keywords")].map(
            (range) => range.startContainer.data.slice(range.startOffset, range.endOffset))"""
    )
