"""All that is asked of PDFium: a file's lines, bookmarks and title."""

import ctypes
import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from hacseg.errors import InputError
from hacseg.formats.decoding import one_line
from hacseg.formats.notation import END, LOWERED, NOTE, RAISED, write_scripts
from hacseg.formats.pdf.bookmarks import Bookmark
from hacseg.formats.pdf.lines import Font, Line
from hacseg.formats.pdf.spans import NEW_LINE, WIDE_SPACE, read_spans
from hacseg.formats.pdf.spelling import respelled
from hacseg.settings import Settings

# A font's name says more than its flags. Those with CM, SF and EC are TeX's.
_BOLD = re.compile(
    r"(?i:bold|black|heavy|demi|-medi|-bd)|^CM(B|SSBX|SSDC)|^(SF|EC|TC)(B[XIL]|S[XO]|RB|XC)"
    r"|^(r?[pt]x|rtx|t1x|p1x)b|T[BZ]I?$|-W[6-9]"
)
_MONOSPACED = re.compile(
    r"(?i:mono(?!type)|courier|consol|typewriter|menlo|code|nimbusmon|lucidacons)"
    r"|^(CM|SF|EC|TC)(SL|I|V)?TT|^(t1|t)?xb?tt"
)
_FIXED_PITCH, _FORCE_BOLD = 1, 1 << 18


class Contents(NamedTuple):
    pages: list[list[Line]]  # a line with gaps comes as several, in the file's order
    drawn_pages: set[int]  # those with little text that show something else, such as a scan
    bookmarks: list[Bookmark]
    title: str


def read_contents(data: bytes, settings: Settings) -> Contents:
    try:
        with pypdfium2.PdfDocument(data) as pdf:
            pages, drawn_pages = _read_pages(pdf, settings)
            return Contents(pages, drawn_pages, _read_bookmarks(pdf), _read_title(pdf))
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise InputError("an encrypted PDF, which needs a password") from error
        raise InputError(f"a broken PDF: {one_line(error)}") from error


def _read_pages(pdf: Any, settings: Settings) -> tuple[list[list[Line]], set[int]]:
    fonts: dict[Font, int] = {}
    page_codes, page_spans = [], []
    drawn_pages = set()
    length = 0
    for number in range(len(pdf)):
        page = pdfium.FPDF_LoadPage(pdf, number)
        if not page:
            raise InputError(f"a broken PDF: page {number + 1} cannot be read")
        text_page = pdfium.FPDFText_LoadPage(page)
        try:
            count = max(pdfium.FPDFText_CountChars(text_page), 0)
            if length + count > settings.max_document_bytes:
                raise InputError(settings.too_large)
            codes, spans = read_spans(text_page, count)
            handles = spans["font"].tolist()  # valid only while the page is open
            numbers = {each: fonts.setdefault(_font(each), len(fonts)) for each in set(handles)}
            if count < 500 and _shows_more_than_text(page, count):
                drawn_pages.add(number)
        finally:
            pdfium.FPDFText_ClosePage(text_page)
            pdfium.FPDF_ClosePage(page)
        spans["font"] = list(map(numbers.__getitem__, handles))
        spans["start"] += length
        length += len(codes)
        page_codes.append(codes)
        page_spans.append(spans)
    pages: list[list[Line]] = [[] for _ in page_spans]
    if length:
        text = np.concatenate(page_codes).tobytes().decode("utf-32-le", "surrogatepass")
        for line in _lines(text, page_spans, list(fonts)):
            pages[line.page].append(line)
    return pages, drawn_pages


def _shows_more_than_text(page: Any, characters: int) -> bool:
    """Whether a page has a picture, or many shapes or letters that gave no character."""
    count = pdfium.FPDFPage_CountObjects(page)
    objects = (pdfium.FPDFPage_GetObject(page, index) for index in range(min(count, 600)))
    kinds = list(map(pdfium.FPDFPageObj_GetType, objects))
    has_picture = pdfium.FPDF_PAGEOBJ_IMAGE in kinds or pdfium.FPDF_PAGEOBJ_FORM in kinds
    return has_picture or count > 20 + 2 * characters


def _font(address: int) -> Font:
    handle = ctypes.cast(address, pdfium.FPDF_FONT)
    buffer = ctypes.create_string_buffer(256)
    pdfium.FPDFFont_GetBaseFontName(handle, buffer, len(buffer))
    return _classified(buffer.value, max(pdfium.FPDFFont_GetFlags(handle), 0))


@lru_cache(1024)
def _classified(base_name: bytes, flags: int) -> Font:
    name = base_name.decode("latin-1").rpartition("+")[2]
    is_bold = bool(flags & _FORCE_BOLD or _BOLD.search(name))
    return Font(name, is_bold, bool(flags & _FIXED_PITCH or _MONOSPACED.search(name)))


def _lines(text: str, page_spans: list[np.ndarray], fonts: list[Font]) -> list[Line]:
    """Spans, joined up to each gap or line end. The longest span gives a line its size and font."""
    spans = np.frombuffer(b"".join(map(np.ndarray.tobytes, page_spans)), page_spans[0].dtype)
    pages = np.repeat(np.arange(len(page_spans)), list(map(len, page_spans)))
    starts = np.append(spans["start"], len(text))
    lengths = np.diff(starts)
    firsts = np.flatnonzero(spans["parted_by"])
    is_code = np.array([font.is_monospaced for font in fonts])[spans["font"]]
    is_bold = np.array([font.is_bold for font in fonts])[spans["font"]] | spans["is_stroked"]
    # Code in a heading is often neither as large nor as bold as the words around it.
    weights = np.where(is_code & ~is_bold, 1, lengths)
    main = np.maximum.reduceat(weights << 32 | np.arange(len(spans)), firsts) & 0xFFFFFFFF
    total, code, bold, bold_code = (
        np.add.reduceat(lengths * chosen, firsts)
        for chosen in (1, is_code, is_bold, is_bold & is_code)
    )
    ends = np.append(firsts[1:], len(spans))
    texts = [text[a:b] for a, b in zip(starts[firsts].tolist(), starts[ends].tolist(), strict=True)]
    _write_scripts(texts, spans, starts, firsts, main)
    columns = (
        pages[firsts],
        np.minimum.reduceat(spans["left"], firsts),
        np.maximum.reduceat(spans["right"], firsts),
        spans["baseline"][main],
        spans["size"][main].round(1),
        spans["font"][main],
        (bold > 0) & (bold - bold_code >= 0.85 * (total - code)),
        code >= 0.95 * total,
        spans["angle"][firsts],
        spans["parted_by"][firsts] != NEW_LINE,
    )
    return list(map(Line, respelled(texts), *(column.tolist() for column in columns)))


def _write_scripts(
    texts: list[str], spans: np.ndarray, starts: np.ndarray, firsts: np.ndarray, main: np.ndarray
) -> None:
    """Spell out the spans that are smaller than their line, and raised or lowered."""
    lines = np.cumsum(spans["parted_by"] > 0) - 1
    size, baseline = spans["size"][main][lines], spans["baseline"][main][lines]
    rise = (spans["baseline"] - baseline) / size
    shift = np.where(spans["size"] < 0.92 * size, (rise > 0.2).astype(int) - (rise < -0.1), 0)
    continues = (shift == np.roll(shift, 1)) & (spans["parted_by"] == 0)
    openings = np.flatnonzero((shift != 0) & ~continues)
    closings = np.flatnonzero((shift != 0) & ~np.roll(continues, -1)) + 1
    offsets = starts[firsts[lines[openings]]]
    scripts = lines[openings], starts[openings] - offsets, starts[closings] - offsets
    for line, start, end, way in np.stack([*scripts, shift[openings]], 1)[::-1].tolist():
        text = texts[line]
        is_note = not start and text[end : end + 1] not in "/⁄"
        mark = LOWERED if way < 0 else NOTE if is_note else RAISED
        script = text[start:end].rstrip(f" {chr(WIDE_SPACE)}")
        texts[line] = f"{text[:start]}{mark}{script}{END}{text[start + len(script) :]}"
    for line in set(scripts[0].tolist()):
        texts[line] = write_scripts(texts[line]).replace("L^AT", "LAT")  # as in LaTeX's logo


def _read_bookmarks(pdf: Any) -> list[Bookmark]:
    bookmarks = []
    seen = set()  # a broken tree may loop
    pending = [(pdfium.FPDFBookmark_GetFirstChild(pdf, None), 1)]
    while pending:
        item, level = pending.pop()
        if not item or ctypes.addressof(item.contents) in seen:
            continue
        seen.add(ctypes.addressof(item.contents))
        pending.append((pdfium.FPDFBookmark_GetNextSibling(pdf, item), level))
        pending.append((pdfium.FPDFBookmark_GetFirstChild(pdf, item), level + 1))
        title = _string(pdfium.FPDFBookmark_GetTitle, item)
        bookmarks.append(Bookmark(title, level, *_destination(pdf, item)))
    return bookmarks


def _destination(pdf: Any, bookmark: Any) -> tuple[int | None, float | None]:
    """The page that a bookmark points to, and the height on it."""
    destination = pdfium.FPDFBookmark_GetDest(pdf, bookmark)
    page = pdfium.FPDFDest_GetDestPageIndex(pdf, destination) if destination else -1
    if not 0 <= page < len(pdf):
        return None, None
    count, values = ctypes.c_ulong(), (ctypes.c_float * 4)()
    view = pdfium.FPDFDest_GetView(destination, count, values)
    top = {
        pdfium.PDFDEST_VIEW_XYZ: 1,
        pdfium.PDFDEST_VIEW_FITH: 0,
        pdfium.PDFDEST_VIEW_FITBH: 0,
        pdfium.PDFDEST_VIEW_FITR: 3,
    }.get(view)
    return page, None if top is None else values[top] or None


def _read_title(pdf: Any) -> str:
    return _string(pdfium.FPDF_GetMetaText, pdf, b"Title")


def _string(getter: Any, *arguments: Any) -> str:
    """A string from a PDFium function that fills a buffer with UTF-16."""
    buffer = ctypes.create_string_buffer(getter(*arguments, None, 0))
    getter(*arguments, buffer, len(buffer))
    return " ".join(buffer.raw.decode("utf-16-le", "replace").replace("\0", "").split())
