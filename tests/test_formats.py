"""One file, one document: its text, its blocks, and the reasons for refusing it."""

import gzip
import io
import zipfile

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hacseg import formats
from hacseg.errors import InputError
from hacseg.settings import Settings
from tests.reading import HEADING, PROSE, WHOLE, parse, pieces

FRAGMENTS = (  # noqa: SIM905
    "# ~- ~> ~```~---~===~\n~\n\n~\r~\r\n~\t~    ~é~𝒳~word ~\0~[a]: b~[^1]: ~1. ~a:~|a|\n|-|\n~"
    "<h2>~</h2>~<p>~<ul><li>~</ul>~<table><td>~<td>~</table>~<pre>~</pre>~<br>~<nav>~<!--~&#0;~"
    "<svg>~<select>~<plaintext>~<frameset>~<math>~<template>~<xmp>~$$~<Tab>~</Tab>~:::~<ol><li>~"
    "<sup>~</sup>~<b>~</b>~<tr>~<th>~<td colspan=2>~<div>~</div>~<main>~<caption>~<mfrac>~<a id=a/>"
).split("~")


@pytest.mark.parametrize("format", ["markdown", "html"])
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
def test_blocks_are_in_order_and_start_lines(format, text):
    document = formats.parse_text(text, format)
    starts = [block.start for block in document.blocks]
    assert starts == sorted(set(starts))
    assert all(start == 0 or document.text[start - 1] in "\r\n" for start in starts)
    assert format == "markdown" or "\0" not in document.text
    assert all(start < len(document.text) for start in starts)
    assert all(bool(block.title) == (block.kind == HEADING) for block in document.blocks)


def word_file():
    file = docx.Document()
    file.styles.add_style("Kapitel", 1).base_style = file.styles["Heading 2"]
    file.add_heading("Top", 1)
    file.add_paragraph("One\tline").add_run(" bold").bold = True
    file.add_paragraph("")
    file.add_paragraph("Two")
    file.add_paragraph("Derived", "Kapitel")
    for item in "ab":
        file.add_paragraph(item, "List Bullet")
    for index, cell in enumerate(file.add_table(2, 2)._cells):
        cell.text = str(index)
    file.save(stream := io.BytesIO())
    return stream.getvalue()


def test_word_styles_become_blocks():
    assert pieces(parse(word_file(), "a.docx")) == [
        (HEADING, 1, "Top"),
        (PROSE, 0, "One\tline bold\n\nTwo"),
        (HEADING, 2, "Derived"),
        (WHOLE, 0, "a\nb"),
        (WHOLE, 0, "0\t1\n2\t3"),
    ]


def zip_of_spaces():
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 2_000_000)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "reason"),
    [
        ("a.txt", lambda: b"\x89PNG\r\n\0\0", "binary"),
        ("a.txt", lambda: b" " * 1_000_001, "limit of 1 MB"),
        ("a.txt.gz", lambda: gzip.compress(b" " * 2_000_000), "limit of 1 MB"),
        ("a.txt.gz", lambda: gzip.compress(b"some text")[:-9], "broken gzip"),
        ("a.html", lambda: b"<div>" * 100_000, "nested too deeply"),
        ("a.docx", zip_of_spaces, "unpacked.*limit"),
        ("a.docx", lambda: word_file()[:5000], "broken Word"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0", "encrypted"),
        ("a.png", lambda: b"", "does not tell its format"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, name, make, reason):
    (tmp_path / name).write_bytes(make())
    with pytest.raises(InputError, match=reason):
        formats.read_file(tmp_path / name, Settings(max_document_mb=1))


def test_listing_skips_hidden_files_and_loops(tmp_path):
    for name in ["_posts/a.MD", "b.html.gz", ".git/c.txt", "d.png", "~$lock.docx"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "_posts" / "up").symlink_to(tmp_path)
    (tmp_path / "self.md").symlink_to("self.md")
    names = [path.relative_to(tmp_path).as_posix() for path in formats.list_files(tmp_path)]
    assert names == ["_posts/a.MD", "b.html.gz", "self.md"]
    with pytest.raises(InputError, match="symbolic links"):
        formats.read_file(tmp_path / "self.md", Settings())


def test_names_tell_formats_and_users_add_their_own():
    names = ["a.CSV.zst", "a.jsonl.bz2", "a.nxml", "a.gz", "a.log", "a.rst.txt.gz", "catalog"]
    assert list(map(formats.format_of, names)) == ["csv", "jsonl", "jats", None, None, "text", None]
    settings = Settings(extensions=("log=text", "txt=markdown", "rst.txt=rst"))
    assert [formats.format_of(name, settings) for name in names[4:]] == ["text", "rst", None]
