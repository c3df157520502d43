"""Each format's cost beside its parser library plus the core, or many small files beside one.

python -m benchmarks.formats --data DATA [--articles 160]
python -m benchmarks.formats --data DATA --files 100000
"""

import argparse
import csv
import email
import email.message
import html
import io
import itertools
import json
import tempfile
import textwrap
import zipfile
from collections import deque
from functools import partial
from pathlib import Path

import docx
import pyarrow as pa
import pyarrow.parquet as pq
import pyromark
import webvtt
from docutils.core import publish_doctree
from lxml import etree
from selectolax.lexbor import LexborHTMLParser

import hacseg
from benchmarks.texts import add_data_argument, each_article, pieces, plain
from benchmarks.timing import cpu_seconds, wall_seconds
from hacseg import formats
from hacseg.settings import JobSettings, Settings

ARTICLES, SMALL_FILE_CHARS = 160, 5000
QUIET = {"report_level": 5, "halt_level": 5}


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


def as_rst(article):
    blocks = (
        f"{text}\n{'=-~^+*'[min(level, 6) - 1] * 80}" if level else text for level, text in article
    )
    return "\n\n".join(blocks).encode()


def as_epub(article):
    package = '<package><manifest><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/>'
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("META-INF/container.xml", '<c><rootfile full-path="a.opf"/></c>')
        book.writestr("a.opf", package + '</manifest><spine><itemref idref="a"/></spine></package>')
        book.writestr("a.xhtml", as_html(article))
    return stream.getvalue()


def as_jats(article):
    root = etree.Element("article")
    sections = [etree.SubElement(root, "body")]
    for level, text in article:
        if level:
            sections[level:] = [etree.SubElement(sections[:level][-1], "sec")]
        etree.SubElement(sections[-1], "title" if level else "p").text = text
    return etree.tostring(root, encoding="utf-8")


def as_subtitles(article, header="", decimal=","):
    def time(seconds):
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{decimal}000"

    lines = enumerate(textwrap.wrap(html.escape(as_text(article)), 70), 1)
    cues = (f"{at}\n{time(4 * at)} --> {time(4 * at + 4)}\n{line}" for at, line in lines)
    return (header + "\n\n".join(cues)).encode()


def as_email(article):
    message = email.message.EmailMessage()
    message["Subject"] = "An article"
    message.set_content(as_text(article), cte="quoted-printable")
    return bytes(message)


def epub_text(data):
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        etree.fromstring(book.read("META-INF/container.xml")), etree.fromstring(book.read("a.opf"))
        return LexborHTMLParser(book.read("a.xhtml")).text()


def cue_texts(data, format):
    return [cue.text for cue in webvtt.from_string(data.decode(), format=format)]


# Suffix: how to write a document, and the library's own way to its text or its structure.
DOCUMENT_FORMATS = {
    "txt": (lambda article: as_text(article).encode(), bytes.decode),
    "md": (as_markdown, lambda data: deque(pyromark.events_with_range(data.decode()), 0)),
    "html": (as_html, lambda data: LexborHTMLParser(data).text()),
    "docx": (as_word, lambda data: [p.text for p in docx.Document(io.BytesIO(data)).paragraphs]),
    "rst": (as_rst, lambda data: publish_doctree(data.decode(), settings_overrides=QUIET).astext()),
    "epub": (as_epub, epub_text),
    "xml": (as_jats, lambda data: "".join(etree.fromstring(data).itertext())),
    "vtt": (
        partial(as_subtitles, header="WEBVTT\n\n", decimal="."),
        partial(cue_texts, format="vtt"),
    ),
    "srt": (as_subtitles, partial(cue_texts, format="srt")),
    "eml": (
        as_email,
        lambda data: email.message_from_bytes(data).get_payload(decode=True).decode(),
    ),
}


def csv_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


ROW_LIBRARIES = {
    "jsonl": lambda path: [json.loads(line) for line in path.read_bytes().splitlines()],
    "csv": csv_rows,
    "parquet": pq.read_table,
}


def report_formats(data, folder, articles=ARTICLES):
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
    sample = [parts_of(article) for article in itertools.islice(each_article(data), articles)]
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
    parser.add_argument("--articles", type=int, default=ARTICLES)
    parser.add_argument("--files", type=int, help="time this many small files instead")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.files:
            compare_small_files(arguments.data, arguments.files, Path(folder))
        else:
            report_formats(arguments.data, Path(folder), arguments.articles)


if __name__ == "__main__":
    main()
