"""Each format's cost beside its parser library alone. As a command, it times many small files
beside one Parquet file.

python -m benchmarks.formats --data DATA [--files 100000]
"""

import argparse
import csv
import html
import io
import itertools
import json
import tempfile
import textwrap
from collections import deque
from pathlib import Path

import docx
import pyarrow as pa
import pyarrow.parquet as pq
import pypdfium2
import pyromark
from reportlab.pdfgen.canvas import Canvas
from selectolax.lexbor import LexborHTMLParser

import hacseg
from benchmarks.texts import add_data_argument, each_article, pieces, plain
from benchmarks.timing import cpu_seconds, wall_seconds
from hacseg import formats
from hacseg.settings import JobSettings, Settings

ARTICLES, SMALL_FILE_CHARS = 160, 5000


def parts_of(article):
    """A list of (heading level or 0, text)."""
    parts = [(index, 1, 0, unit) for index, unit in enumerate(article.units)]
    parts += [(start, 0, level, title) for start, level, title in article.headings]
    return [(level, text) for _, _, level, text in sorted(parts, key=lambda p: p[:2]) if text]


def as_text(article):
    return "\n\n".join(text for level, text in article if not level)


def as_markdown(article):
    return "\n\n".join(f"{'#' * level} {text}".lstrip() for level, text in article).encode()


def as_html(article):
    tagged = ((f"h{min(level, 6)}" if level else "p", html.escape(text)) for level, text in article)
    return "\n".join(f"<{tag}>{text}</{tag}>" for tag, text in tagged).encode()


def as_word(article):
    file = docx.Document()
    for level, text in article:
        file.add_paragraph(text, f"Heading {level}" if level else None)
    file.save(stream := io.BytesIO())
    return stream.getvalue()


def as_pdf(article):
    canvas = Canvas(stream := io.BytesIO())
    lines = [line for _, text in article for line in [*textwrap.wrap(text, 85), ""]]
    for first in range(0, len(lines), 48):
        page = canvas.beginText(60, 780)
        for line in lines[first : first + 48]:
            page.textLine(line)
        canvas.drawText(page)
        canvas.showPage()
    canvas.save()
    return stream.getvalue()


def pdf_text(data):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(data)]


# Suffix: how to write a document, and the library's own way to its text or its structure.
DOCUMENT_FORMATS = {
    "txt": (lambda article: as_text(article).encode(), bytes.decode),
    "md": (as_markdown, lambda data: deque(pyromark.events_with_range(data.decode()), 0)),
    "html": (as_html, lambda data: LexborHTMLParser(data).text()),
    "docx": (as_word, lambda data: [p.text for p in docx.Document(io.BytesIO(data)).paragraphs]),
    "pdf": (as_pdf, pdf_text),
}


def csv_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


ROW_LIBRARIES = {
    "jsonl": lambda path: [json.loads(line) for line in path.read_bytes().splitlines()],
    "csv": csv_rows,
    "parquet": pq.read_table,
}


def report_formats(data, folder):
    def segment(texts):
        return hacseg.segment_batch(texts, idf=idf)

    def report(name, library, ours):
        print(
            f"| {name} | {library:.3f} | {core:.3f} | {ours:.3f} | {ours / (library + core):.2f} |"
        )

    def parse_and_segment(files, suffix):
        segment([formats.parse_bytes(data, f"a.{suffix}", settings) for data in files])

    def read_and_segment(path):
        segment(pa.Table.from_batches(formats.read_rows(path, settings, JobSettings())))

    pa.set_cpu_count(1)
    settings = Settings()
    sample = [parts_of(article) for article in itertools.islice(each_article(data), ARTICLES)]
    texts = [as_text(article) for article in sample]
    idf = hacseg.Idf.fit(texts)
    core = cpu_seconds(segment, texts)
    print(
        "| format | library, s | core on plain text, s | hacseg, s | ratio |\n" + "| --- " * 5 + "|"
    )
    for suffix, (write, parse) in DOCUMENT_FORMATS.items():
        files = [write(article) for article in sample]
        library = cpu_seconds(lambda parse, files: list(map(parse, files)), parse, files)
        report(suffix, library, cpu_seconds(parse_and_segment, files, suffix))

    table = pa.table({"id": [str(index) for index in range(len(texts))], "text": texts})
    pq.write_table(table, folder / "rows.parquet")
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, table.to_pylist())))
    table.to_pandas().to_csv(folder / "rows.csv", index=False)
    for suffix, read in ROW_LIBRARIES.items():
        path = folder / f"rows.{suffix}"
        report(suffix, cpu_seconds(read, path), cpu_seconds(read_and_segment, path))


def compare_small_files(data, count, folder):
    cuts = pieces(plain(each_article(data)), SMALL_FILE_CHARS)
    texts = list(itertools.islice(itertools.cycle(cuts), count))
    names = [f"{index // 1000}/{index}.txt" for index in range(count)]
    for name, text in zip(names, texts, strict=True):
        path = folder / "files" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    pq.write_table(
        pa.table({"id": names, "text": texts}), folder / "one.parquet", row_group_size=2000
    )

    one, many = (
        wall_seconds("-m", "hacseg", "run", "--input", folder / input, "--output", folder / output)
        for input, output in (("one.parquet", "from_one"), ("files", "from_many"))
    )
    print(f"{count} files: {many:.1f} s; one Parquet file: {one:.1f} s; ratio {many / one:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    parser.add_argument("--files", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare_small_files(arguments.data, arguments.files, Path(folder))


if __name__ == "__main__":
    main()
