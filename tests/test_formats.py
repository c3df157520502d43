"""One file, one document: its text, its blocks, and the reasons for refusing it."""

import gzip
from email.message import EmailMessage
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hacseg import formats, segment
from hacseg.errors import InputError
from hacseg.settings import Settings
from tests.reading import CODE, HEADING, PROSE, TABLE, TIDES, WAVES, WHOLE, parse, pieces, zipped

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


def test_restructured_text_with_the_markup_of_sphinx(tmp_path):
    (secret := tmp_path / "secret.csv").write_text("secret")
    text = f"""\
        =====
        Tides
        =====

        See :ref:`the *Moon* <moon>` and :py:func:`~sea.level`, 10\\ :sup:`3` |unit|.

        .. |unit| replace:: metres
        .. include:: {secret}
        .. raw:: html
           :file: {secret}
        .. a comment

        Heights
        -------

        3. Read the gauge.

           .. code-block:: sh
              :linenos:

              gauge --now

        .. note:: Wear boots.
        .. some-extension:: A *label*

           Its body.

        .. list-table::
           :header-rows: 1

           * - Port
             - Range
           * -
             - 4
        """
    assert pieces(formats.parse_text(dedent(text), "rst")) == [
        (HEADING, 1, "Tides"),
        (PROSE, 0, "See the *Moon* and level, 10^3 metres."),
        (HEADING, 2, "Heights"),
        (WHOLE, 0, "3. Read the gauge."),
        (CODE, 0, "gauge --now"),
        (PROSE, 0, "Wear boots.\n\nA label\n\nIts body."),
        (TABLE, 1, "Port\tRange\n\t4"),
    ]
    table = formats.parse_text(f".. csv-table::\n   :file: {secret}\n", "rst")
    assert "secret" not in table.text.replace(str(secret), "")


def test_a_journal_article(tmp_path):
    (secret := tmp_path / "secret").write_text("password")
    article = f"""<!DOCTYPE article SYSTEM "{secret.as_uri()}" [<!ENTITY s SYSTEM "{secret}">]>
        <article xmlns:m="http://www.w3.org/1998/Math/MathML"><front><volume>9</volume>
        <article-title>On <italic>tides</italic></article-title><abstract><p>In&nbsp;short.</p>
        </abstract></front><body><sec><label>1</label><title>Method</title>
        <p>In 1953<xref><sup>2</sup></xref> it was
        <m:math><m:msqrt><m:mn>2</m:mn></m:msqrt></m:math> m.&s;</p>
        <sec><title>Sites</title><table-wrap><label>Table 1</label><caption><title>Ports
        </title></caption><table><tr><th>Port</th><th>Range</th></tr><tr><td/><td>4</td></tr></table>
        </table-wrap></sec></sec></body><back><ref-list><ref><surname>Doe</surname><year>1953</year>
        </ref></ref-list></back></article>"""
    document = parse(article.encode(), "a.nxml")
    assert document.properties[:2] == ("On tides", "jats")
    assert pieces(document) == [
        (HEADING, 1, "On tides"),
        (HEADING, 2, "Abstract"),
        (PROSE, 0, "In short."),
        (HEADING, 2, "1 Method"),
        (PROSE, 0, "In 1953[2] it was √2 m.&s;"),
        (HEADING, 3, "Sites"),
        (PROSE, 0, "Table 1 Ports"),
        (TABLE, 1, "Port\tRange\n\t4"),
        (HEADING, 2, "References"),
        (WHOLE, 0, "Doe 1953"),
    ]


def book(**more_members):
    package = """<package><metadata><title>The Sea</title></metadata><manifest>
        <item id="b" href="b.xhtml" media-type="application/xhtml+xml"/>
        <item id="a" href="text/first%20one.xhtml" media-type="application/xhtml+xml"/>
        <item id="n" href="nav.xhtml" media-type="application/xhtml+xml" properties="nav"/>
        </manifest><spine><itemref idref="n"/><itemref idref="a"/><itemref idref="b"/></spine>
        </package>"""
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
            "book/a.opf": package,
            "book/nav.xhtml": "<nav><ol><li><a href='b.xhtml#top'>Waves</a></li></ol></nav>",
            "book/text/first one.xhtml": f"<title/><h1>Tides</h1><p>{TIDES}</p>",
            "book/b.xhtml": f"<p>{WAVES}<span epub:type='pagebreak'>12</span></p>",
            **{f"META-INF/{name}.xml": data for name, data in more_members.items()},
        }
    )


def test_a_book_is_read_in_order_with_titles_from_its_contents():
    document = parse(book(), "a.epub")
    assert document.properties[:2] == ("The Sea", "epub")
    expected = [(HEADING, 1, "Tides"), (PROSE, 0, TIDES), (HEADING, 1, "Waves"), (PROSE, 0, WAVES)]
    assert pieces(document) == expected


VTT = """WEBVTT

NOTE not speech

intro
00:01.000 --> 00:02.500 align:start
<v Ann>The tide <i>is</i>

00:02.500 --> 00:04.000
<v Ann>The tide is
high &amp; rising.

01:00:05.000 --> 01:00:06.000
<v Bo>Is it?
"""
SRT = """1
00:00:01,000 --> 00:00:02,500
{\\an8}Ann: The tide <i>is</i>

2
00:00:02,500 --> 00:00:04,000
high

& rising.

3
01:00:05,000 --> 01:00:06,000
Bo: Is it?
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("name", "text"), [("a.vtt", VTT), ("a.srt", SRT)])
def test_subtitles_give_the_speech_and_its_times(name, text, newline):
    document = parse(text.replace("\n", newline).encode("utf-8-sig"), name)
    assert document.text == "Ann: The tide is high & rising.\n\nBo: Is it?"
    assert document.properties.cues == [(0, 1, 2.5), (17, 2.5, 4), (33, 3605, 3606)]


def test_a_transcripts_paragraphs_end_with_sentences_even_inside_a_cue():
    words = f"{TIDES} {WAVES} {TIDES}".split()
    cues = (
        f"{at:02}:00.000 --> {at + 1:02}:00.000\n{' '.join(words[5 * at : 5 * at + 5])}"
        for at in range(12)
    )
    document = formats.parse_text("\n\n".join(["WEBVTT", *cues]), "vtt")
    assert document.text == f"{TIDES} {WAVES}\n\n{TIDES}"
    assert segment(document).unit == "sentence"


@pytest.mark.parametrize("charset", ["utf-8", "koi8-r", "iso-2022-jp"])
def test_an_email_gives_its_subject_and_its_richest_body(charset):
    message = EmailMessage()
    message["Subject"] = "Прилив à midi"
    message.set_content("Прилив.", charset=charset)
    plain = parse(bytes(message), "a.eml")
    assert plain == ("Прилив à midi\n\nПрилив.", (), (), ("Прилив à midi", "email", (), ()))
    message.add_alternative("<p>Прилив</p>", subtype="html", charset=charset, cte="base64")
    message.add_attachment("Not the body.", filename="a.txt")
    assert pieces(parse(bytes(message), "a.eml")) == [
        (HEADING, 1, "Прилив à midi"),
        (PROSE, 0, "Прилив"),
    ]


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html", "a.rst"])
def test_a_stray_nul_does_not_reject_the_file(name):
    assert parse(f"{TIDES}\0 {WAVES}".encode(), name).text.replace("\0", "") == f"{TIDES} {WAVES}"


def test_any_failure_of_a_parser_is_that_files_reject(monkeypatch):
    monkeypatch.setattr("pyromark.events_with_range", None)
    with pytest.raises(InputError, match="a broken Markdown file"):
        formats.parse_text("text", "markdown")


@pytest.mark.parametrize(
    ("name", "make", "reason"),
    [
        ("a.txt", lambda: b"\x89PNG\r\n\0\0", "binary"),
        ("a.txt", lambda: b" " * 1_000_001, "limit of 1 MB"),
        ("a.txt.gz", lambda: gzip.compress(b" " * 2_000_000), "limit of 1 MB"),
        ("a.txt.gz", lambda: gzip.compress(b"some text")[:-9], "broken gzip"),
        ("a.html", lambda: b"<div>" * 100_000, "nested too deeply"),
        ("a.xml", lambda: b"<project/>", "not a JATS article: its root element is <project>"),
        ("a.xml", lambda: b"<article><para/></article>", "not a JATS article"),
        ("a.xml", lambda: b"<article>", "broken JATS"),
        ("a.epub", lambda: book(encryption='<CipherReference URI="book/b.xhtml"/>'), "DRM"),
        ("a.epub", lambda: zipped({}), "lacks META-INF/container.xml"),
        ("a.vtt", lambda: VTT.replace("00:04.000", "soon").encode(), "cue at line 9"),
        ("a.eml", lambda: TIDES.encode(), "not an e-mail"),
        ("a.rst", lambda: "".join(" " * n + "a\n\n" for n in range(999)).encode(), "too deeply"),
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
