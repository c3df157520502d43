"""The steps from a PDF's bytes to its document. They run in the helper process."""

from hacseg.errors import InputError
from hacseg.formats.pdf.bookmarks import place_bookmarks
from hacseg.formats.pdf.columns import in_reading_order
from hacseg.formats.pdf.headings import find_headings
from hacseg.formats.pdf.lines import Line, measure_body
from hacseg.formats.pdf.margins import without_running_lines
from hacseg.formats.pdf.paragraphs import assemble
from hacseg.formats.pdf.reading import read_contents
from hacseg.formats.pdf.title import find_title
from hacseg.settings import Settings
from hacseg.text.document import Document, Properties

_NO_TEXT = "a PDF with no text layer{}, such as a scan: run OCR on it first"


def read_document(data: bytes, settings: Settings) -> Document:
    contents = read_contents(data, settings)
    pages = [in_reading_order(parts) for parts in contents.pages]
    if not any(pages):
        raise InputError(_NO_TEXT.format(""))
    body = measure_body(_flattened(pages))
    trimmed = without_running_lines(pages, contents.drawn_pages, body)
    pages = trimmed if any(trimmed) or len(contents.drawn_pages) > len(pages) / 2 else pages
    empty = [number for number, lines in enumerate(pages) if not lines]
    if len(contents.drawn_pages.intersection(empty)) > len(pages) / 2 or not any(pages):
        raise InputError(_NO_TEXT.format(f" on {len(empty)} of its {len(pages)} pages"))
    lines = _flattened(pages)
    headings = find_headings(lines, body, place_bookmarks(contents.bookmarks, lines, body))
    properties = Properties(
        title=find_title(contents.title, lines, headings, body),
        format="pdf",
        pages_without_text=[number + 1 for number in empty],
    )
    return assemble(lines, headings, body, len(pages))._replace(properties=properties)


def _flattened(pages: list[list[Line]]) -> list[Line]:
    return [line for lines in pages for line in lines]
