"""A PDF's text layer, with the paragraphs that its layout shows."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

from hacseg.errors import InputError, import_extra
from hacseg.formats.decoding import one_line
from hacseg.settings import Settings
from hacseg.text.document import Document

_BROKEN_WORD = "\ufffe"  # PDFium's mark for a hyphen at a line's end
_LINE = re.compile(r"[^\s\x02\ufffe][^\r\n\x02\ufffe]*[\x02\ufffe]?")
_SENTENCE_END = re.compile(r"[.!?:。！？…][\"'”’»)\]]*$")
_DIGITS = re.compile(r"\d+")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u9fff\uff00-\uffef]")  # Thai, Chinese, Japanese


class _Line(NamedTuple):
    text: str
    page: int
    left: float
    right: float
    bottom: float
    height: float


def parse_pdf(data: bytes, settings: Settings) -> Document:
    pages = _read_pages(data, settings)
    if not any(pages):
        raise InputError("a PDF with no text layer, such as a scan: run OCR on it first")
    lines = _without_running_lines(pages)
    parts: list[str] = []
    page_starts: list[int] = []
    length = 0
    for line, separator in zip(lines, _separators(lines), strict=True):
        length += len(separator)
        page_starts += [length] * (line.page + 1 - len(page_starts))
        parts += [separator, line.text.removesuffix(_BROKEN_WORD)]
        length += len(parts[-1])
    return Document("".join(parts), (), page_starts)


def _read_pages(data: bytes, settings: Settings) -> list[list[_Line]]:
    pdfium = import_extra("pypdfium2", "pdf")
    pages = []
    size = 0
    try:
        with pdfium.PdfDocument(data) as pdf:
            for number, page in enumerate(pdf):
                layer = page.get_textpage()
                size += layer.count_chars()
                if size > settings.max_document_bytes:
                    raise InputError(settings.too_large)
                pages.append(list(_lines(layer, number, pdfium.raw)))
                page.close()
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError("an encrypted PDF, which needs a password") from error
        raise InputError(f"a broken PDF: {one_line(error)}") from error
    return pages


def _lines(layer: Any, page: int, raw: Any) -> Iterator[_Line]:
    first, last = raw.FS_RECTF(), raw.FS_RECTF()
    handle = layer.raw
    page_text = layer.get_text_range()
    extra_units = 0  # PDFium counts UTF-16 units
    for match in _LINE.finditer(page_text):
        text = match[0].rstrip().replace("\x02", _BROKEN_WORD)
        start = match.start() + extra_units
        units = len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2
        extra_units += units - len(text)
        for index, box in ((start, first), (start + units - 1, last)):
            character = raw.FPDFText_GetCharIndexFromTextIndex(handle, index)
            raw.FPDFText_GetLooseCharBox(handle, character, box)
        yield _Line(text, page, first.left, last.right, first.bottom, first.top - first.bottom)


def _without_running_lines(pages: list[list[_Line]]) -> list[_Line]:
    """Leave out headers, footers and page numbers: outer lines that repeat across pages."""

    def pattern(line: _Line) -> tuple[str, int]:
        return _DIGITS.sub("0", line.text), round(line.bottom)

    margins = {line for lines in pages for line in _set_apart(lines)}
    repeats = Counter(map(pattern, margins))
    running = {line for line in margins if repeats[pattern(line)] >= max(3, len(pages) / 3)}
    return [line for lines in pages for line in lines if line not in running]


def _set_apart(lines: list[_Line]) -> list[_Line]:
    """A page's top and bottom lines, where white space parts them from the rest."""
    if len(lines) < 3:
        return []
    ordered = sorted(lines, key=lambda line: line.bottom)
    return [
        line
        for line, neighbour in (ordered[:2], ordered[:-3:-1])
        if abs(line.bottom - neighbour.bottom) > 2 * line.height
    ]


def _separators(lines: list[_Line]) -> Iterator[str]:
    """What goes before each line."""
    # The usual step from line to line, taken where a sentence runs on.
    steps = [
        above.bottom - below.bottom
        for above, below in pairwise(lines)
        if above.page == below.page
        and above.bottom > below.bottom
        and not _SENTENCE_END.search(above.text)
    ]
    step = median(steps) if steps else 1.2 * lines[0].height
    widths = sorted(line.right - line.left for line in lines)
    width = widths[len(widths) * 3 // 4]
    yield ""
    for above, below in pairwise(lines):
        if above.text.endswith(_BROKEN_WORD):
            yield ""
        elif _opens_paragraph(above, below, step, width):
            yield "\n\n"
        else:
            yield "" if _UNSPACED.match(above.text[-1]) and _UNSPACED.match(below.text) else " "


def _opens_paragraph(above: _Line, below: _Line, step: float, width: float) -> bool:
    drop = above.bottom - below.bottom
    same_column = above.page == below.page and drop > -step
    if same_column and drop > 1.25 * max(step, below.height):
        return True
    if not _SENTENCE_END.search(above.text):
        return False
    indent = below.left - above.left
    is_indented = 0.6 * below.height < indent < 5 * below.height
    return is_indented or above.right - above.left < 0.8 * width
