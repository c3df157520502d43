"""Redraw the pictures in this folder: `python -m docs.images.draw`, from the top of the clone."""

import tempfile
from pathlib import Path

import hacseg
from benchmarks.browser import chromium, serving
from hacseg.view.document_page import document_page
from notebooks.sample_runs import sample_output

FOLDER = Path(__file__).parent
TEXT = (FOLDER.parent.parent / "samples" / "corpus" / "honeybees.txt").read_text(encoding="utf-8")


def main() -> None:
    doc = hacseg.segment(TEXT, doc_id="honeybees.txt")
    figures = {"dendrogram": doc, "depths": hacseg.segment(TEXT, method="paper")}
    for kind, drawn in figures.items():
        figure = drawn.plot(kind).figure
        figure.set_figheight(3.6)
        figure.savefig(FOLDER / f"{kind}.png", dpi=130)
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        file = Path(scratch) / "page.html"
        file.write_text(document_page(doc), encoding="utf-8")
        page = browser.new_page(viewport={"width": 1200, "height": 640})
        page.goto(file.as_uri())
        page.locator("nav a").nth(len(doc.sections) // 3).click()
        page.screenshot(path=FOLDER / "page.png")
        with serving(sample_output(), "--index-dir", scratch) as root:
            page.goto(f"{root}?q=What makes the water rise and flood the coast?")
            page.screenshot(path=FOLDER / "search.png")


if __name__ == "__main__":
    main()
