"""PDFs, drawn here with ReportLab."""

import io
import multiprocessing
import textwrap
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from reportlab.pdfgen.canvas import Canvas

import hacseg
from hacseg import formats
from hacseg.errors import InputError
from hacseg.formats import pdf
from hacseg.formats.pdf.isolation import Limits
from hacseg.settings import Settings
from hacseg.text.document import BlockKind

TIDES = (
    "The tide rises twice a day because the Moon pulls on the sea, and it rises highest when the "
    "Sun pulls in the same direction. Harbours print tables so that a skipper knows when there is "
    "enough water over the bar to bring a boat home."
)
BEES = (
    "A colony of bees winters on the honey that it stored in summer, and keeps its queen warm in "
    "the middle of a cluster. Keepers weigh each hive in autumn and feed the light ones with syrup "
    "before the first frost comes down the valley."
)


class Writer:
    """Sets lines from the top of a page downwards."""

    def __init__(self, **options):
        self.canvas = Canvas(io.BytesIO(), **options)
        self.y = 760

    def line(self, text, size=10, font="Helvetica", x=72, room=0):
        self.y -= room + 1.2 * size
        self.at(x, self.y, text, size, font)

    def at(self, x, y, text, size=10, font="Helvetica"):
        self.canvas.setFont(font, size)
        self.canvas.drawString(x, y, text)

    def prose(self, text=TIDES):
        self.y -= 6
        for line in textwrap.wrap(text, 80):
            self.line(line)

    def heading(self, text, size=10, bookmark=None, level=0):
        self.line(text, size, "Helvetica-Bold", room=14)
        if bookmark:
            self.bookmark(bookmark, level, self.y + size)

    def bookmark(self, title, level=0, top=None):
        self.canvas.bookmarkPage(title, fit="XYZ" if top else "Fit", top=top)
        self.canvas.addOutlineEntry(title, title, level)

    def row(self, *cells, font="Helvetica"):
        self.y -= 14
        for index, cell in enumerate(cells):
            self.at(72 + 150 * index, self.y, cell, font=font)

    def new_page(self):
        self.canvas.showPage()
        self.y = 760

    def read(self):
        return parse(self.canvas.getpdfdata())


def parse(data):
    return formats.parse_bytes(data, "a.pdf", Settings())


def outline(document):
    rows = hacseg.segment_batch([document]).outline.to_pylist()
    return [(row["level"], row["title"]) for row in rows if row["origin"] == "author"]


def one_page(*lines):
    writer = Writer()
    for line in lines:
        writer.line(line)
    return writer


def by_hand(content, resources=b"", more=b""):
    """A page with these drawing commands. PDFium finds the objects without a table of them."""
    packed = zlib.compress(content, 1)
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R"
        b"/Resources<<%s>>>>endobj\n"
        b"4 0 obj<</Filter/FlateDecode/Length %d>>stream\n%s\nendstream endobj\n%s"
        b"trailer<</Root 1 0 R>>\n%%%%EOF"
    ) % (resources, len(packed), packed, more)


def test_paragraphs_follow_the_layout():
    full = "words that fill the whole width of a line"
    pages = [
        [full, full + ".", None, full, full + ".", "\t" + full, full],
        [full, "a short end.", full + " hy-", "phen " + full + "."],
        [],
        [None, full, full, "last."],
    ]
    writer = Writer()
    for number, lines in enumerate(pages, 1):
        for line in lines:
            writer.line((line or "").strip(), x=90 if (line or " ")[0] == "\t" else 72)
        if lines:
            writer.at(280, 40, f"Page {number}")
        writer.new_page()
    document = writer.read()
    expected = "F F.\n\nF F.\n\nF F F a short end.\n\nF hyphen F. F F last."
    assert document.text.replace(full, "F") == expected
    rests = [document.text[start:].replace(full, "F")[:9] for start in document.page_starts]
    assert rests == ["F F.\n\nF F", "F a short", "F F last.", "F F last."]
    assert list(document.properties.pages_without_text) == [3]
    assert not document.blocks  # so the core looks for headings, as in plain text


@pytest.mark.parametrize("has_bookmarks", [True, False])
def test_a_manual_gets_its_outline_and_nothing_else(has_bookmarks):
    writer = Writer()
    writer.line("Coast and Country", 24, "Helvetica-Bold")
    writer.line("The Harbour Office", 13, room=10)
    writer.new_page()
    writer.heading("Contents", 16)
    writer.row("1 Sea", "", "3", font="Helvetica-Bold")
    writer.line("1.1 Tides . . . . . . . . . . . . 3")
    writer.row("2 Land", "", "5", font="Helvetica-Bold")
    for number, (chapter, section) in enumerate([("Sea", "Tides"), ("Land", "Bees")], 1):
        for page in range(2):
            writer.new_page()
            writer.at(72, 800, f"{number} {chapter}", font="Helvetica-Bold")
            writer.at(500, 800, str(2 * number + page + 1), font="Helvetica-Bold")
            if not page:
                writer.heading(f"Chapter {number}", 14)
                writer.heading(chapter, 16, has_bookmarks and f"Chapter {number} {chapter}")
                writer.prose()
                title = f"{number}.1 {section}"
                writer.heading(title, 12, has_bookmarks and title, level=1)
            writer.prose(BEES)
            writer.heading(f"Table {number}: Heights")
            writer.row("Port", "Height", font="Helvetica-Bold")
            writer.row("North", "4.5")
            writer.heading("Note")
            writer.prose()
        writer.heading(f"More on {section}")
        writer.prose()
    document = writer.read()
    assert document.properties.title == "Coast and Country"
    assert outline(document) == [
        *[(1, "Contents"), (1, "Chapter 1 Sea"), (2, "1.1 Tides"), (3, "More on Tides")],
        *[(1, "Chapter 2 Land"), (2, "2.1 Bees"), (3, "More on Bees")],
    ]
    assert "Land 6" not in document.text


def test_bookmarks_open_at_their_own_line():
    writer = Writer()
    writer.canvas.setTitle("Almanac")
    writer.bookmark("Part without a line")
    writer.prose("Tides")
    writer.prose()
    writer.heading("4 Tides")
    writer.bookmark("Tides", 1)
    writer.prose()
    writer.bookmark("Wintering", 1, top=writer.y - 6)
    writer.prose(BEES)
    writer.bookmark("Figure 1: A hive", 1)
    document = writer.read()
    found = [
        (block.title, document.text[block.start :][:8])
        for block in document.blocks
        if block.kind == BlockKind.HEADING
    ]
    assert found == [
        ("Part without a line", "Tides\n\nT"),
        ("Tides", "4 Tides\n"),
        ("Wintering", "A colony"),
    ]
    assert outline(document) == [(1, "Part without a line"), (2, "Tides"), (2, "Wintering")]
    assert document.properties.title == "Almanac"


def test_numbering_nests_headings_that_look_alike():
    writer = Writer()
    titles = ["1 Sea", "1.1 Tides", "1.1.1 Springs", "1.2 Bars", "2 Land"]
    for title in titles:
        writer.heading(title)
        writer.prose()
    assert outline(writer.read()) == list(zip([1, 2, 3, 2, 1], titles, strict=True))


@pytest.mark.parametrize("page_count", [2, 6])
def test_a_sentence_runs_on_past_headers_and_footers(page_count):
    writer = Writer()
    lines = textwrap.wrap(" ".join([TIDES, BEES] * 3), 70)[: 3 * page_count]
    for page in range(page_count):
        writer.at(72, 810, "Harbour Office", 8)
        for line in lines[3 * page : 3 * page + 3]:
            writer.line(line)
        writer.at(72, 50, "Not for navigation", 8)
        writer.at(72, 40, f"Sheet {page + 1} of {page_count}", 8)
        writer.new_page()
    assert writer.read().text.split() == " ".join(lines).split()


def test_a_running_head_may_change_but_for_one_part():
    writer = Writer()
    for title in ("Tides", "Bees", "Boats", "Nets", "Ropes"):
        writer.at(72, 810, title, font="Helvetica-Bold")
        writer.at(400, 810, "The Harbour Book", font="Helvetica-Bold")
        writer.line(f"All about {title.lower()}.")
        writer.line(f"That was {title.lower()}.")
        writer.new_page()
    assert "Harbour" not in writer.read().text


@pytest.mark.parametrize("text", ["Signed and sealed.", TIDES])
def test_text_that_is_the_same_on_each_page_stays(text):
    writer = Writer()
    for number in range(4):
        writer.heading(f"Copy {number}", 14)
        writer.y -= 20
        writer.prose(text)
        writer.new_page()
    assert writer.read().text.count(text) == 4


def test_a_heading_that_often_opens_a_page_is_no_running_head():
    writer = Writer()
    for page in range(14):
        if page % 4 == 0:
            writer.heading("Usage")
            writer.y -= 10
        writer.prose()
        writer.new_page()
    assert writer.read().text.count("Usage") == 4


@pytest.mark.parametrize(
    ("end", "start", "word"),
    [
        ("sugar-", "free", "sugar-free"),
        ("har-", "bour", "harbour"),
        ("with-", "out", "without"),
        ("user-", "friendly", "user-friendly"),
        ("RX-", "70", "RX-70"),
        ("1990-", "1995", "1990-1995"),
        ("non-", "European", "non-European"),
        ("pre-", "and", "pre- and"),
    ],
)
def test_only_a_word_broken_for_the_line_loses_its_hyphen(end, start, word):
    writer = one_page(f"The jam is sugar-free and so is the {end}", f"{start} kind of the shop.")
    assert writer.read().text.endswith(f"is the {word} kind of the shop.")


@pytest.mark.parametrize("count", [2, 3])
def test_columns_that_are_stored_row_by_row(count):
    writer = Writer()
    writer.line("A line that runs across all of the columns, and ends with a stop.")
    texts = [TIDES, BEES, TIDES][:count]
    for column, text in reversed(list(enumerate(texts))):
        texts[column] = textwrap.wrap(text, 28)
    for row in range(max(map(len, texts))):
        writer.row(*("".join(lines[row : row + 1]) for lines in texts))
    assert writer.read().text.split()[14:] == " ".join([TIDES, BEES, TIDES][:count]).split()


def test_tables_and_code_keep_their_lines():
    writer = Writer()
    writer.heading("Accounts", 14)
    writer.prose()
    rows = [
        ("Item", "Debit", "Credit"),
        ("Rope for the north quay", "40.00", ""),
        ("Fees from the ferry line", "", "12.50"),
    ]
    for row in rows:
        writer.row(*row, font="Helvetica-Bold" if row is rows[0] else "Helvetica")
    writer.line("def total():", font="Courier", room=14)
    writer.line("return 1", font="Courier", x=96)
    writer.heading("Tides", 14)
    writer.prose()
    document = writer.read()
    table, code, after = document.blocks[2:5]
    assert (table.kind, table.level, code.kind) == (BlockKind.TABLE, 1, BlockKind.CODE)
    assert document.text[table.start : code.start].strip().split("\n") == [
        "\t".join(row).rstrip() for row in rows
    ]
    assert document.text[code.start : after.start] == "def total():\n    return 1\n\n"


def test_raised_and_lowered_text():
    writer = Writer()
    text = writer.canvas.beginText(72, 700)
    for part in [
        "Some 10",
        "^6",
        " cells make CO",
        "_2",
        " in water.",
        "^3",
        " Add ",
        "^1",
        "/",
        "_2",
        " cup.",
    ]:
        rise = {"^": 4, "_": -2}.get(part[0], 0)
        text.setFont("Helvetica", 7 if rise else 10)
        text.setRise(rise)
        text.textOut(part.lstrip("^_"))
    writer.canvas.drawText(text)
    assert writer.read().text == "Some 10^6 cells make CO2 in water.[3] Add 1/2 cup."


def text_of_glyphs(*meanings):
    """Of a page that draws glyphs from the left, in a font that maps them to these texts."""
    codes = bytes(range(65, 65 + len(meanings)))
    pairs = b" ".join(
        b"<%x> <%s>" % (code, meaning.encode("utf-16-be").hex().encode())
        for code, meaning in zip(codes, meanings, strict=True)
    )
    mapping = b"begincmap %d beginbfchar %s endbfchar endcmap" % (len(codes), pairs)
    data = by_hand(
        b"BT /F 12 Tf 72 700 Td (%s) Tj ET" % codes,
        b"/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 5 0 R>>>>",
        b"5 0 obj<</Length %d>>stream\n%s\nendstream endobj\n" % (len(mapping), mapping),
    )
    return parse(data).text


def test_a_right_to_left_ligature_is_in_reading_order():
    assert text_of_glyphs("\u0645", "\u0644\u0627", "\u0633") == "سلام"


def test_a_bitmap_font_that_ghostscript_mapped_to_dingbats_gives_letters():
    shown = "❙❡✈❡♥ t❡❛♠s ✜tt❡❞ ✏♠♦❞❡❧s✑ ✐♥ ✷✵✷✷✳"
    assert text_of_glyphs(shown) == "Seven teams fitted “models” in 2022."
    assert text_of_glyphs("❡ We ❤ tides ✔") == "❡ We ❤ tides ✔"


def with_scans(count):
    writer = one_page(TIDES[:70])
    writer.new_page()
    writer.prose(BEES)
    for _ in range(count):
        writer.new_page()
        writer.canvas._code.append("BI /W 1 /H 1 /BPC 8 /CS /G ID a EI")
    return writer.canvas.getpdfdata()


def test_pages_without_text_are_named():
    row = hacseg.segment_batch([parse(with_scans(2))]).documents.to_pylist()[0]
    assert row["pages_without_text"] == [3, 4]


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: b"%PDF-1.4 and no more", "broken PDF"),
        (lambda: b"", "broken PDF"),
        (lambda: Writer(encrypt="password").canvas.getpdfdata(), "encrypted"),
        (lambda: by_hand(b""), "no text layer"),
        (lambda: with_scans(3), "no text layer on 3 of its 5 pages"),
    ],
)
def test_a_bad_file_names_the_cause(make, reason):
    with pytest.raises(InputError, match=reason):
        parse(make())


@pytest.mark.parametrize("limits", [Limits(50_000_000, 60), Limits(2_000_000_000, 0.05)])
def test_a_file_past_a_limit_is_refused_and_the_next_is_read(monkeypatch, limits):
    with monkeypatch.context() as patch:
        patch.setattr(pdf, "limits_for", lambda _: limits)
        with pytest.raises(InputError, match="needs over"):
            parse(by_hand(b"0 0 m 9 9 l S\n" * 1_000_000))
    assert one_page("Still here.").read().text == "Still here."


def text_of(data):
    return parse(data).text


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_a_fork_among_them_each_get_their_own_text():
    texts = [f"Sheet {number} of the survey." for number in range(200)]
    files = [one_page(text).canvas.getpdfdata() for text in texts]
    text_of(files[0])
    with ThreadPoolExecutor(4) as threads:
        results = threads.map(text_of, files)
        with multiprocessing.get_context("fork").Pool(1) as child:
            assert child.map_async(text_of, files[:3]).get(60) == texts[:3]
        assert list(results) == texts
