"""Headings in real PDFs, with their bookmarks and without, and the speed of reading them.

python -m benchmarks.pdf fetch FOLDER       takes the test set from Debian's packages
python -m benchmarks.pdf quality FOLDER     --claims lists the headings that are no bookmarks
python -m benchmarks.pdf speed FOLDER       --peer-python names a Python that has pymupdf4llm
"""

import argparse
import gzip
import io
import re
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import pypdfium2

import hacseg
from hacseg import formats
from hacseg.errors import InputError
from hacseg.settings import Settings

PACKAGES = """
    4ti2-doc euslisp-doc freefem-doc gap-grape geomview gnutls-doc gutenprint-doc jskeus-doc
    libgcrypt20-doc libidn2-doc nauty-doc python-reportlab-doc r-bioc-iranges r-cran-coin
    r-cran-lme4 r-cran-vcd r-cran-xts r-doc-pdf ruby-prawn-doc siscone-doc-pdf
    ubuntu-packaging-guide-pdf ubuntu-packaging-guide-pdf-de why3-doc-pdf
"""
NUMBER = re.compile(r"^(?:(?:\w+ )?(?:\d+|[A-Z]|[IVX]+)(?:\.\d+)*[.:]?|第 ?\d+ ?章) ")
PEER = """
import sys, time, pymupdf4llm
pymupdf4llm.to_markdown(sys.argv[1], pages=[0])
began = time.perf_counter()
for path in sys.argv[1:]:
    pymupdf4llm.to_markdown(path)
print(time.perf_counter() - began)
"""


def fetch(folder):
    """Up to three PDFs of 40 kB to 6 MB from each package."""
    folder.mkdir(parents=True, exist_ok=True)
    for package in PACKAGES.split():
        with tempfile.TemporaryDirectory() as scratch:
            script = f"apt-get download -q {package} && dpkg -x *.deb files"
            subprocess.run(script, shell=True, cwd=scratch, check=True)
            files = {}
            for path in sorted(Path(scratch).rglob("*.pdf*")):
                if path.name.endswith((".pdf", ".pdf.gz")) and not path.is_symlink():
                    unpack = gzip.decompress if path.suffix == ".gz" else bytes
                    files[path.name.removesuffix(".gz")] = unpack(path.read_bytes())
        for name in [name for name in files if 40 << 10 < len(files[name]) < 6000 << 10][:3]:
            (folder / f"{package}--{name}").write_bytes(files[name])


def bookmarks_of(data):
    """The titles and pages of the bookmarks that point somewhere."""
    with pypdfium2.PdfDocument(data) as pdf:
        targets = ((item.get_title(), item.get_dest()) for item in pdf.get_toc())
        pages = ((title, target and target.get_index()) for title, target in targets)
        return [(title, page + 1) for title, page in pages if page is not None]


def pages_alone(data, pages=None):
    """A copy of a PDF's pages, without its bookmarks and properties."""
    with pypdfium2.PdfDocument(data) as pdf, pypdfium2.PdfDocument.new() as copy:
        copy.import_pages(pdf, pages)
        copy.save(stream := io.BytesIO())
    return stream.getvalue()


def sections_of(data):
    document = formats.parse_bytes(data, "a.pdf", Settings())
    rows = hacseg.segment_batch([document]).outline.to_pylist()
    return [(row["title"], row["start_page"]) for row in rows if row["origin"] == "author"]


def spellings(title):
    """A title's letters and digits, with its number and without."""
    title = " ".join(title.split())
    return {re.sub(r"[\W_]", "", each).casefold() for each in (title, NUMBER.sub("", title))}


def match(bookmarks, sections):
    """The bookmarks and the sections that are left when equal titles on one page are paired.

    A bookmark may point to the foot of the page before, and a section may start with its parent.
    """
    by_page = {}
    for title, page in sections:
        by_page.setdefault(page, []).append((title, spellings(title)))
    missed = []
    for title, page in bookmarks:
        wanted = spellings(title)
        near = (
            (by_page[at], each) for at in (page, page + 1, page - 1) for each in by_page.get(at, ())
        )
        if pair := next((pair for pair in near if wanted & pair[1][1]), None):
            pair[0].remove(pair[1])
        else:
            missed.append((title, page))
    return missed, [(title, page) for page, left in by_page.items() for title, _ in left]


def quality(folder, claims):
    totals = Counter()
    print("bookmarks, sections from them, found without them, other headings")
    for path in sorted(folder.glob("*.pdf")):
        data = path.read_bytes()
        if not (bookmarks := bookmarks_of(data)):
            continue
        try:
            lost, _ = match(bookmarks, sections_of(data))
        except InputError as error:
            print(f"{path.name} is refused: {error}")
            continue
        missed, others = match(bookmarks, sections_of(pages_alone(data)))
        count = len(bookmarks)
        counts = {"all": count, "kept": count - len(lost), "found": count - len(missed)}
        totals.update(counts, others=len(others), files=1, shares=counts["found"] / count)
        print(*(f"{each:5}" for each in (*counts.values(), len(others))), path.name)
        for title, page in others if claims else ():
            print(f"        page {page}: {title}")
    print(
        f"{totals['files']} files, {totals['all']} bookmarks: {totals['kept'] / totals['all']:.1%} "
        f"become sections. Without them {totals['found'] / totals['all']:.1%} are found "
        f"({totals['shares'] / totals['files']:.1%} as a mean over files), "
        f"and {totals['others']} other headings."
    )


def seconds(work, files):
    """By the wall clock, since PDFs are read in another process. The best of three rounds."""
    times = []
    for _ in range(3):
        began = time.perf_counter()
        results = [work(each) for each in files]
        times.append(time.perf_counter() - began)
    return min(times), results


def library_text(data):
    with pypdfium2.PdfDocument(data) as pdf:
        return [page.get_textpage().get_text_range() for page in pdf]


def report_speed(files, what):
    pages = sum(len(pypdfium2.PdfDocument(data)) for data in files)
    library, _ = seconds(library_text, files)
    reading, documents = seconds(lambda data: formats.parse_bytes(data, "a.pdf", Settings()), files)
    core, _ = seconds(hacseg.segment_batch, [documents])
    print(
        f"{what}, {pages} pages: hacseg {pages / (reading + core):.0f} pages a second, "
        f"{(reading + core) / (library + core):.2f} times the time of PDFium's text plus the core"
    )
    return pages, reading + core


def speed(folder, peer_python, count):
    paths = sorted(folder.glob("*.pdf"))
    files = [path.read_bytes() for path in paths[:: max(len(paths) // count, 1)][:count]]
    report_speed(files, f"{len(files)} whole files")
    if not peer_python:
        return
    lengths = [len(pypdfium2.PdfDocument(data)) for data in files]
    middles = [list(range(n // 2, min(n // 2 + 8, n))) for n in lengths]
    excerpts = list(map(pages_alone, files, middles))
    pages, ours = report_speed(excerpts, "Eight pages of each")
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"{index}.pdf") for index in range(len(excerpts))]
        for path, data in zip(paths, excerpts, strict=True):
            path.write_bytes(data)
        theirs = float(subprocess.check_output([peer_python, "-c", PEER, *paths]).split()[-1])
    print(
        f"pymupdf4llm {pages / theirs:.1f} pages a second: hacseg is {theirs / ours:.0f} times it"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["fetch", "quality", "speed"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--claims", action="store_true")
    parser.add_argument("--peer-python")
    parser.add_argument("--files", type=int, default=12, help="how many files to time")
    arguments = parser.parse_args()
    if arguments.task == "fetch":
        fetch(arguments.folder)
    elif arguments.task == "quality":
        quality(arguments.folder, arguments.claims)
    else:
        speed(arguments.folder, arguments.peer_python, arguments.files)
