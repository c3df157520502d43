"""What a Python worker does with files: the code of `hacseg segment`, with failures as rejects."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from hacseg.errors import InputError
from hacseg.formats.batches import InputRow
from hacseg.formats.columns import folder_values, optional_columns
from hacseg.formats.decoding import read_errors
from hacseg.formats.documents import parse_bytes, read_file
from hacseg.formats.rows import document_row, stream_rows
from hacseg.settings import FILE_FORMATS, JobSettings, Settings


class Piece(NamedTuple):
    """A local file, or the lines of one that start from byte `start` up to `end`."""

    source: str
    size: int
    format: str
    start: int = 0
    end: int | None = None


def local_rows(base: str, piece: Piece, settings: Settings, job: JobSettings) -> Iterator[InputRow]:
    if piece.format in FILE_FORMATS:
        yield _document(base + piece.source, piece.source, settings, job)
        return
    source = printable(piece.source)
    try:
        with read_errors(), Path(base + piece.source).open("rb") as stream:
            lines = stream if piece.end is None else _slice(stream, piece.start, piece.end)
            yield from stream_rows(lines, source, piece.format, settings, job, piece.start)
    except InputError as error:
        yield InputRow(None, source, reason=str(error))


def content_rows(
    content: bytes, source: str, format: str, settings: Settings, job: JobSettings
) -> Iterator[InputRow]:
    if format in FILE_FORMATS:
        yield _document(content, source, settings, job)
    else:
        yield from stream_rows(
            io.BufferedReader(io.BytesIO(content)), source, format, settings, job
        )


def file_reject(source: str, format: str, reason: str) -> InputRow:
    source = printable(source)
    return InputRow(source if format in FILE_FORMATS else None, source, reason=reason)


def printable(source: str) -> str:
    """A name with its bytes that are not UTF-8 written as escapes."""
    return source if source.isascii() else os.fsencode(source).decode(errors="backslashreplace")


def _document(file: str | bytes, source: str, settings: Settings, job: JobSettings) -> InputRow:
    """The row for a local path, or for a file's content."""
    source = printable(source)
    try:
        if isinstance(file, bytes):
            document = parse_bytes(file, source, settings)
        else:
            document = read_file(file, settings)
    except InputError as error:
        return InputRow(source, source, reason=str(error))
    optional = [folder_values(source).get(name.casefold()) for name in optional_columns(job)]
    return document_row(source, source, document, optional, job)


def _slice(stream: IO[bytes], start: int, end: int) -> IO[bytes]:
    first, last = _next_line(stream, start), _next_line(stream, end)
    stream.seek(first)
    return chunk_stream(stream.read(min(1 << 20, last - at)) for at in range(first, last, 1 << 20))


def _next_line(stream: IO[bytes], position: int) -> int:
    """Where the first line starts, at or after a position."""
    if position == 0:
        return 0
    stream.seek(position - 1)
    while (part := stream.readline(1 << 20)) and not part.endswith(b"\n"):
        pass
    return stream.tell()


def chunk_stream(chunks: Iterator[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Chunks(chunks), 1 << 20)


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(rest))
        buffer[:count], self._rest = rest[:count], rest[count:]
        return count
