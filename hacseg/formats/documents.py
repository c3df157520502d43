"""One file, one document."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from hacseg.errors import HacsegError, InputError, import_extra
from hacseg.formats.decoding import (
    decode,
    is_compressed,
    one_line,
    read_errors,
    refuse_binary,
    unzipped,
)
from hacseg.formats.names import format_of
from hacseg.settings import FILE_FORMATS, Settings
from hacseg.text.document import Document

STRING_FORMATS = ("text", "markdown", "html", "rst", "jats", "vtt", "srt", "email")
_FIRST_READ_BYTES = 1 << 16
_USUAL_NAMES = {
    "docx": "Word",
    "email": "e-mail",
    "markdown": "Markdown",
    "rst": "reStructuredText",
    "vtt": "WebVTT",
}


class OtherFormatError(InputError):
    """A sound file of another kind than its suffix usually means, such as XML that is not JATS."""


def require_parser(format: str) -> None:
    """Raise `MissingExtraError` if the library that reads a format is not installed."""
    if format == "pdf":
        import_extra("pypdfium2", "pdf")


def parse_text(text: str, format: str, settings: Settings | None = None) -> Document:
    """The document in a string, which is in one of `STRING_FORMATS`."""
    text = text.removeprefix("\ufeff")
    if format == "text":
        return Document(text)
    if format not in STRING_FORMATS:
        raise InputError(f"a string can hold {', '.join(STRING_FORMATS)}, but not {format}")
    with _parser_errors(format):
        return _with_format(_from_string(text, format, settings or Settings()), format)


def parse_bytes(data: bytes, name: str, settings: Settings) -> Document:
    """The document in a file's bytes, compressed or not."""
    format = _file_format(name, settings)
    limit = largest_file(format, settings)
    if is_compressed(data):
        with read_errors():
            data = _read_up_to(unzipped(io.BufferedReader(io.BytesIO(data))), limit)
    if len(data) > limit:
        raise InputError(settings.too_large)
    if format in ("pdf", "docx", "epub", "jats", "email"):  # these state their own encodings
        with _parser_errors(format):
            return _with_format(_from_bytes(data, format, settings), format)
    text = decode(data, settings, is_html=format == "html")
    refuse_binary(text)
    return parse_text(text, format, settings)


def read_file(path: str | os.PathLike[str], settings: Settings) -> Document:
    """The document in a local file."""
    name = os.fspath(path)
    with read_errors(), Path(name).open("rb") as stream:
        limit = largest_file(_file_format(name, settings), settings)
        if os.fstat(stream.fileno()).st_size > limit:
            raise InputError(settings.too_large)
        data = _read_up_to(stream, limit)
    return parse_bytes(data, name, settings)


def largest_file(format: str, settings: Settings) -> int:
    """The most bytes that a document's file may have. Some are mostly pictures and fonts."""
    return settings.max_document_bytes * (5 if format in ("pdf", "docx", "epub") else 1)


def _from_string(text: str, format: str, settings: Settings) -> Document:
    if format == "markdown":
        from hacseg.formats.markdown import parse_markdown

        return parse_markdown(text)
    if format == "html":
        from hacseg.formats.html import parse_html

        return parse_html(text, settings.whole_page)
    if format == "rst":
        from hacseg.formats.rst import parse_rst

        return parse_rst(text)
    if format in ("vtt", "srt"):
        from hacseg.formats.subtitles import parse_subtitles

        return parse_subtitles(text, format)
    if format == "jats":
        from hacseg.formats.jats import parse_jats

        return parse_jats(text.encode(), encoding="utf-8")
    return _from_bytes(text.encode(), format, settings)


def _from_bytes(data: bytes, format: str, settings: Settings) -> Document:
    if format == "pdf":
        from hacseg.formats.pdf import parse_pdf

        return parse_pdf(data, settings)
    if format == "docx":
        from hacseg.formats.word import parse_word

        return parse_word(data, settings)
    if format == "epub":
        from hacseg.formats.epub import parse_epub

        return parse_epub(data, settings)
    if format == "jats":
        from hacseg.formats.jats import parse_jats

        return parse_jats(data)
    from hacseg.formats.mail import parse_mail

    return parse_mail(data, settings)


@contextmanager
def _parser_errors(format: str) -> Iterator[None]:
    """Whatever a parser raises over one file is that file's reject, and stops nothing else."""
    try:
        yield
    except (HacsegError, ImportError):
        raise
    except UnicodeEncodeError as error:
        raise InputError("the text is not valid Unicode: it holds a lone surrogate") from error
    except Exception as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else one_line(error)
        name = _USUAL_NAMES.get(format, format.upper())
        raise InputError(f"a broken {name} file: {cause or type(error).__name__}") from error


def _with_format(document: Document, format: str) -> Document:
    return document._replace(properties=document.properties._replace(format=format))


def _read_up_to(stream: IO[bytes], limit: int) -> bytes:
    """All of a stream, or a little more than `limit` bytes of it."""
    data = stream.read(_FIRST_READ_BYTES)  # a read allocates all that it asks for
    return data + stream.read(limit) if len(data) == _FIRST_READ_BYTES else data


def _file_format(name: str, settings: Settings) -> str:
    format = settings.format or format_of(name, settings)
    if format is None:
        raise InputError(
            f"its name does not tell its format: set format to one of {', '.join(FILE_FORMATS)}"
        )
    if format not in FILE_FORMATS:
        raise InputError(f"{format} holds rows, not one document")
    return format
