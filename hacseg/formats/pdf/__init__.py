"""A PDF's text layer, with the paragraphs and headings that its layout and bookmarks show."""

from hacseg.errors import InputError, import_extra
from hacseg.formats.pdf.isolation import Helper, Limits, ProcessDiedError
from hacseg.settings import Settings
from hacseg.text.document import Document


def parse_pdf(data: bytes, settings: Settings) -> Document:
    limits = limits_for(len(data))
    try:
        return _HELPER.call(limits, _read, data, settings)
    except ProcessDiedError as error:
        raise InputError(
            f"a PDF that needs over {limits.memory_bytes / 1e9:.1f} GB of memory or "
            f"{limits.cpu_seconds:.0f} s of CPU time to read, or that crashes PDFium"
        ) from error


def limits_for(file_bytes: int) -> Limits:
    """Far more than real files of this size need, and far less than a crafted one can ask for."""
    return Limits(800_000_000 + 8 * file_bytes, 10 + 10 * file_bytes / 1e6)


def _prepare() -> None:
    """Load PDFium and compile, so that neither counts against a file's limits."""
    import_extra("pypdfium2", "pdf")
    from hacseg.formats.pdf.spans import read_spans

    read_spans(None, 0)


def _read(data: bytes, settings: Settings) -> Document:
    from hacseg.formats.pdf.document import read_document

    return read_document(data, settings)


_HELPER = Helper(_prepare)
