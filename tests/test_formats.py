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
from hacseg.text.document import BlockKind

PROSE, WHOLE, HEADING, HIDDEN = BlockKind

MARKDOWN = """---
title: Café
---
# The *first* `one` {#anchor}
## Straight after

Prose é.

More prose.
```sh
# no heading

ls
```
 - a list

 - with gaps

Setext
------
| a |
|---|

<!-- a comment -->

[link]: https://example.org
"""


def parse(data, name, **settings):
    return formats.parse_bytes(data, name, Settings(**settings))


def pieces(document):
    """Each block's kind, level and text."""
    ends = [*(block.start for block in document.blocks[1:]), None]
    return [
        (block.kind, block.level, document.text[block.start : end].rstrip())
        for block, end in zip(document.blocks, ends, strict=True)
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_markdown_keeps_its_text_with_exact_offsets(newline):
    text = MARKDOWN.replace("\n", newline)
    document = formats.parse_text("\ufeff" + text, "markdown")
    assert document.text == text
    assert [
        (kind, level, text.replace(newline, "\n")) for kind, level, text in pieces(document)
    ] == [
        (HIDDEN, 0, "---\ntitle: Café\n---"),
        (HEADING, 1, "# The *first* `one` {#anchor}"),
        (HEADING, 2, "## Straight after"),
        (PROSE, 0, "Prose é.\n\nMore prose."),
        (WHOLE, 0, "```sh\n# no heading\n\nls\n```"),
        (WHOLE, 0, " - a list\n\n - with gaps"),
        (HEADING, 2, "Setext\n------"),
        (WHOLE, 0, "| a |\n|---|"),
        (HIDDEN, 0, "<!-- a comment -->"),
        (HIDDEN, 0, "[link]: https://example.org"),
    ]
    titles = [block.title for block in document.blocks if block.title]
    assert titles == ["The first one", "Straight after", "Setext"]


def test_prose_between_rules_is_not_front_matter():
    document = formats.parse_text("---\n\nAn opening.\n\n---\nkey: prose\n\nEnd.", "markdown")
    assert [kind for kind, _, _ in pieces(document)] == [HIDDEN, PROSE, HIDDEN, PROSE]


FRAGMENTS = (  # noqa: SIM905
    "# ~- ~> ~```~---~===~\n~\n\n~\r~\r\n~\t~    ~é~𝒳~word ~\0~[a]: b~[^1]: ~1. ~a:~|a|\n|-|\n~"
    "<h2>~</h2>~<p>~<ul><li>~</ul>~<table><td>~<td>~</table>~<pre>~</pre>~<br>~<nav>~<!--~&#0;~"
    "<svg>~<select>~<plaintext>~<frameset>~<math>~<template>~<xmp>"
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


def test_html_keeps_prose_and_leaves_out_the_rest():
    page = """<title>Tab</title><style>p {}</style><nav><h2>Menu</h2></nav>
        <h1>Fish &amp; <em>chips</em><a class=headerlink>¶</a></h1><script>let a</script>
        Loose
        te<b>xt</b><br>second line<br><br>Next<p hidden>no
        <ul><li>one<li><p>two<ol><li>inner</ol></ul><pre>  a\n\n  b</pre>
        <table><tr><th>x<th>y<tr><td>1<td>2</table>
        <table><tr><td><h2>In a layout</h2><p>A<p>B</table><footer>Imprint</footer>"""
    assert pieces(formats.parse_text(page, "html")) == [
        (HEADING, 1, "Fish & chips"),
        (PROSE, 0, "Loose text\nsecond line\n\nNext"),
        (WHOLE, 0, "one\ntwo\ninner"),
        (WHOLE, 0, "  a\n\n  b"),
        (WHOLE, 0, "x\ty\n1\t2"),
        (HEADING, 2, "In a layout"),
        (PROSE, 0, "A\n\nB"),
    ]


def test_deeply_nested_tables_keep_their_text():
    assert formats.parse_text("<table><td>" * 2000 + "deep", "html").text == "deep"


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
