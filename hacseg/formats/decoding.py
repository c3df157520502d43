"""From a file's bytes to its text, within the size limit."""

import bz2
import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, cast

import pyarrow as pa
from w3lib.encoding import html_body_declared_encoding, read_bom, to_unicode

from hacseg.errors import InputError, SettingsError
from hacseg.settings import Settings

BLOCK_BYTES = 1 << 20
_COMPRESSED = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9](1AY&SY|\x17rE8P))"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)
_CONTROLS = re.compile("\0+|[\x01-\x08\x0e-\x1a\x1c-\x1f]")  # padding with NULs counts once


def one_line(error: BaseException) -> str:
    return " ".join(str(getattr(error, "strerror", None) or error).split())[:200]


@contextmanager
def read_errors() -> Iterator[None]:
    """Turn the failures of a disk or of gzip into reasons."""
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"a broken gzip file: {one_line(error)}") from error
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot be read: {one_line(error)}") from error


def is_compressed(data: bytes) -> bool:
    """Whether bytes begin as gzip, bzip2 or zstd do."""
    return bool(_COMPRESSED.match(data))


def unzipped(stream: IO[bytes]) -> IO[bytes]:
    """A buffered stream's content if it is compressed, and else the stream itself."""
    match = _COMPRESSED.match(peek(stream, 10))
    if not match:
        return stream
    if match["gzip"]:
        return cast(IO[bytes], gzip.GzipFile(fileobj=stream))
    if match["bzip2"]:
        return io.BufferedReader(_Unpacked(bz2.BZ2File(stream), "bzip2"))
    return io.BufferedReader(_Unpacked(pa.CompressedInputStream(stream, "zstd"), "zstd"))


class _Unpacked(io.RawIOBase):
    """Names the compression in errors, which for bzip2 and zstd have no types of their own."""

    def __init__(self, source: Any, compression: str) -> None:
        self._source, self._compression = source, compression

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._source.readinto(buffer)
        except (OSError, EOFError) as error:
            if getattr(error, "errno", None):
                raise
            raise InputError(f"a broken {self._compression} file: {one_line(error)}") from error


def check_encoding(settings: Settings) -> None:
    try:
        "a".encode(settings.encoding or "utf-8")
    except LookupError as error:
        raise SettingsError(f"unknown encoding {settings.encoding!r}") from error


def decode(data: bytes, settings: Settings, is_html: bool = False) -> str:
    """Text by its byte-order mark, else as UTF-8, else as `encoding`, a page's own or Windows-1252.

    Nothing is guessed. Encodings are read as browsers read them, so ISO-8859-1 is Windows-1252.
    """
    if not _is_wide(settings):
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    named = _marked(data) or settings.encoding or (is_html and html_body_declared_encoding(data))
    return to_unicode(data, named or "cp1252").removeprefix("\ufeff")


def refuse_binary(text: str) -> None:
    """Text may have a stray NUL. Binary data, and UTF-16 without its mark, have many controls."""
    first = text.find("\0")
    if first < 0:
        return
    sample = text[max(first - 4096, 0) : first + 4096]
    controls = len(_CONTROLS.findall(sample))
    if controls > max(3, len(sample) / 50) or (first < 12 and "\0\0" in sample[:12]):
        raise InputError("a binary file, or text in an encoding that needs the `encoding` setting")


def longest_line(settings: Settings) -> int:
    """The most bytes that a row's line may have. JSON's escapes can triple a text."""
    return 3 * settings.max_document_bytes + BLOCK_BYTES


def marked_encoding(stream: IO[bytes]) -> str | None:
    """The encoding that a stream's byte-order mark names."""
    return _marked(peek(stream, 4))


def _marked(data: bytes) -> str | None:
    is_utf32 = data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE))  # unknown to browsers
    return "utf-32" if is_utf32 else read_bom(data)[0]


def wide_encoding(stream: IO[bytes], settings: Settings) -> str | None:
    """The stream's encoding if it is UTF-16 or UTF-32, whose lines do not end at a byte."""
    if marked := marked_encoding(stream):
        return None if marked == "utf-8" else marked
    return settings.encoding if _is_wide(settings) else None


def line_blocks(stream: IO[bytes], settings: Settings) -> Iterator[bytes]:
    """Blocks of whole lines, with UTF-16 turned into UTF-8 and overlong lines cut short."""
    wide = wide_encoding(stream, settings)
    source: IO = io.TextIOWrapper(stream, wide, "replace", newline="\n") if wide else stream
    newline = "\n" if wide else b"\n"
    while block := source.read(BLOCK_BYTES):
        block += source.readline(longest_line(settings))
        if not block.endswith(newline):
            while (rest := source.readline(BLOCK_BYTES)) and not rest.endswith(newline):
                pass
        yield (block.encode() if wide else block).removeprefix(codecs.BOM_UTF8)


def text_lines(stream: IO[bytes], settings: Settings) -> Iterator[str]:
    """Lines with their ends, each decoded by itself, so that a bad byte touches no other."""
    is_utf8 = marked_encoding(stream) or _is_wide(settings)
    for block in line_blocks(stream, settings):
        for line in block.splitlines(keepends=True):
            # A bad byte in known UTF-8 becomes a surrogate, which rejects its row.
            if is_utf8 or line.isascii():
                yield line.decode(errors="surrogateescape")
            else:
                yield decode(line, settings)


def peek(stream: IO[bytes], count: int) -> bytes:
    return cast(io.BufferedReader, stream).peek(count)[:count]


def _is_wide(settings: Settings) -> bool:
    if not settings.encoding:
        return False
    check_encoding(settings)
    return b"\0" in "a".encode(settings.encoding)
