"""How quickly a long document's page is written, opens and answers, in headless Chromium."""

import argparse
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

import hacseg
from hacseg.view.document_page import document_page

_CORPUS = Path(__file__).parent.parent / "samples" / "corpus"
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Each runs in the page; `step` counts its repeats.
_ACTIONS = {
    "click a section": """const links = document.querySelectorAll("nav a");
        links[(step * 7919) % links.length].click()""",
    "next segment": """document.body.dispatchEvent(
        new KeyboardEvent("keydown", {key: "j", bubbles: true}))""",
    "scroll to a new place": "scrollTo(0, document.body.scrollHeight * ((step * 0.37) % 1))",
    "move the slider": """const slider = document.getElementById("granularity");
        slider.value = step % (Number(slider.max) + 1);
        slider.dispatchEvent(new Event("input"))""",
}
_PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


@contextmanager
def chromium() -> Iterator[Browser]:
    """The `chromium` on the PATH, headless and kept off the network."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)


@contextmanager
def serving(output: str | Path, *flags: str) -> Iterator[str]:
    """The address of a `hacseg serve` in a process of its own."""
    command = [sys.executable, "-m", "hacseg", "serve", str(output), "--port", "0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[4]
        finally:
            server.terminate()


def long_document(paragraphs: int) -> list[str]:
    """Runs of the sample corpus's paragraphs, in a seeded random order."""
    files = sorted(_CORPUS.glob("*.txt"))
    pool = [part for file in files for part in file.read_text("utf-8").strip().split("\n\n")]
    starts = random.Random(0).choices(range(len(pool) - 5), k=paragraphs // 5 + 1)
    return [part for start in starts for part in pool[start : start + 5]][:paragraphs]


def painted(page: Page) -> float:
    """Wait for the end of the next frame, and give the milliseconds since the page was opened."""
    return page.evaluate(f"async () => {{ {_PAINTED}; return performance.now() }}")


def _milliseconds(page: Page, action: str, step: int) -> float:
    """From the action to the end of the next frame."""
    timed = f"const start = performance.now(); {action}; {_PAINTED}"
    return page.evaluate(f"async (step) => {{ {timed}; return performance.now() - start }}", step)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--paragraphs", type=int, default=5_000)
    parser.add_argument("--method", default="learned")
    parser.add_argument("--repeats", type=int, default=15)
    arguments = parser.parse_args()
    document_page(hacseg.segment(long_document(20), method=arguments.method))  # loads the kernels
    doc = hacseg.segment(long_document(arguments.paragraphs), method=arguments.method)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        file, start = Path(folder) / "page.html", time.perf_counter()
        size = file.write_bytes(document_page(doc).encode())
        print(f"{doc!r}, {size / 1e6:.1f} MB, written in {time.perf_counter() - start:.2f} s")
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(file.as_uri())
        print(f"{'open':24}{painted(page):6.0f} ms")
        for name, action in _ACTIONS.items():
            times = [_milliseconds(page, action, step) for step in range(arguments.repeats)]
            print(f"{name:24}{statistics.median(times):6.0f} ms median, {max(times):.0f} ms worst")


if __name__ == "__main__":
    main()
