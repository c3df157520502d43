"""One file, one document."""

import io
import os
from pathlib import Path
from typing import IO

from hacseg.errors import InputError
from hacseg.formats.decoding import (
    GZIP_MAGIC,
    decode,
    read_errors,
    refuse_binary,
    unzipped,
)
from hacseg.formats.names import format_of
from hacseg.settings import FILE_FORMATS, Settings
from hacseg.text.document import Document

_FIRST_READ_BYTES = 1 << 16


def parse_text(text: str, format: str, settings: Settings | None = None) -> Document:
    """The document in a string of plain text, Markdown or HTML."""
    text = text.removeprefix("\ufeff")
    if format == "text":
        return Document(text)
    try:
        if format == "markdown":
            from hacseg.formats.markdown import parse_markdown

            return parse_markdown(text)
        if format == "html":
            from hacseg.formats.html import parse_html

            return parse_html(text)
    except UnicodeEncodeError as error:
        raise InputError("the text is not valid Unicode: it holds a lone surrogate") from error
    raise InputError(f"a string can hold text, markdown or html, but not {format}")


def parse_bytes(data: bytes, name: str, settings: Settings) -> Document:
    """The document in a file's bytes, gzipped or not."""
    format = _file_format(name, settings)
    limit = largest_file(format, settings)
    if data.startswith(GZIP_MAGIC):
        with read_errors():
            data = _read_up_to(unzipped(io.BufferedReader(io.BytesIO(data))), limit)
    if len(data) > limit:
        raise InputError(settings.too_large)
    if format == "pdf":
        from hacseg.formats.pdf import parse_pdf

        return parse_pdf(data, settings)
    if format == "docx":
        from hacseg.formats.word import parse_word

        return parse_word(data, settings)
    text = decode(data, settings, is_html=format == "html")
    refuse_binary(text)
    return parse_text(text, format)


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
    """The most bytes that a document's file may have. Most of a PDF is pictures and fonts."""
    return settings.max_document_bytes * (5 if format == "pdf" else 1)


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
