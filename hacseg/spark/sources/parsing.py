"""What a Python worker does with files: the code of `hacseg segment`, with failures as rejects."""

import io
import multiprocessing
import os
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from pathlib import Path
from typing import IO, NamedTuple

from hacseg.errors import InputError
from hacseg.formats.batches import InputRow
from hacseg.formats.columns import folder_values, optional_columns
from hacseg.formats.decoding import read_errors
from hacseg.formats.documents import OtherFormatError, parse_bytes, read_file
from hacseg.formats.rows import document_row, stream_rows
from hacseg.settings import FILE_FORMATS, JobSettings, Settings

SKIPPED = "skipped: "  # opens the reason of a file whose content shows it to be of another type
UNREAD = "cannot be read"  # opens the reason of a file that may well be readable tomorrow
CRASHED = "the parser crashed on this file, or ran out of memory"


class Piece(NamedTuple):
    """A local file, or the lines of one that start from byte `start` up to `end`."""

    source: str
    format: str
    start: int = 0
    end: int | None = None


class Parser(NamedTuple):
    """With `isolated`, documents are parsed in a child process, whose death is a reject."""

    settings: Settings
    job: JobSettings
    isolated: bool = False

    def local_rows(self, base: str, piece: Piece) -> Iterator[InputRow]:
        path = f"{base}/{piece.source}"
        if piece.format in FILE_FORMATS:
            yield self._document(path, printable(piece.source))
            return
        try:
            with read_errors(), Path(path).open("rb") as stream:
                lines = stream if piece.end is None else _slice(stream, piece.start, piece.end)
                yield from self._rows(lines, printable(piece.source), piece.format, piece.start)
        except InputError as error:
            yield file_reject(piece.source, piece.format, str(error))

    def content_rows(self, source: str, format: str, content: bytes) -> Iterator[InputRow]:
        if format in FILE_FORMATS:
            return iter([self._document(content, source)])
        return self._rows(io.BufferedReader(io.BytesIO(content)), source, format)

    def line_rows(
        self, source: str, format: str, lines: Iterator[bytes], start: int
    ) -> Iterator[InputRow]:
        """From a file's lines without their line feeds, the first of which is near byte `start`."""
        joined = (b"\n" + line if index else line for index, line in enumerate(lines))
        return self._rows(_chunk_stream(joined), source, format, start)

    def _rows(
        self, stream: IO[bytes], source: str, format: str, start: int = 0
    ) -> Iterator[InputRow]:
        return stream_rows(stream, source, format, self.settings, self.job, start)

    def _document(self, file: str | bytes, source: str) -> InputRow:
        if not self.isolated:
            return _document_row(file, source, self.settings, self.job)
        try:
            return _child().submit(_document_row, file, source, self.settings, self.job).result()
        except BrokenProcessPool:
            _child.cache_clear()
            return InputRow(source, source, reason=CRASHED)


def file_reject(source: str, format: str, reason: str) -> InputRow:
    source = printable(source)
    return InputRow(source if format in FILE_FORMATS else None, source, reason=reason)


def printable(source: str) -> str:
    """A name with its bytes that are not UTF-8 written as escapes."""
    return source if source.isascii() else os.fsencode(source).decode(errors="backslashreplace")


@cache
def _child() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("fork"), _close_with_parent)


def _close_with_parent() -> None:
    """Spark ends its workers without warning, and an idle child would be left behind."""

    def wait() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


def _document_row(file: str | bytes, source: str, settings: Settings, job: JobSettings) -> InputRow:
    """The row for a local path, or for a file's content."""
    try:
        if isinstance(file, bytes):
            document = parse_bytes(file, source, settings)
        else:
            document = read_file(file, settings)
    except InputError as error:
        prefix = SKIPPED if isinstance(error, OtherFormatError) else ""
        return InputRow(source, source, reason=f"{prefix}{error}")
    optional = [folder_values(source).get(name.casefold()) for name in optional_columns(job)]
    return document_row(source, source, document, optional, job)


def _slice(stream: IO[bytes], start: int, end: int) -> IO[bytes]:
    first, last = _next_line(stream, start), _next_line(stream, end)
    stream.seek(first)
    return _chunk_stream(stream.read(min(1 << 20, last - at)) for at in range(first, last, 1 << 20))


def _next_line(stream: IO[bytes], position: int) -> int:
    """Where the first line starts, at or after a position."""
    if position == 0:
        return 0
    stream.seek(position - 1)
    while (part := stream.readline(1 << 20)) and not part.endswith(b"\n"):
        pass
    return stream.tell()


def _chunk_stream(chunks: Iterator[bytes]) -> IO[bytes]:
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
