"""From a file's bytes to its text, within the size limit."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from hacseg.errors import InputError, SettingsError
from hacseg.settings import Settings

GZIP_MAGIC = b"\x1f\x8b"
BLOCK_BYTES = 1 << 20
_NOT_TEXT = "a binary file, or text in an encoding that needs the `encoding` setting"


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


def unzipped(stream: IO[bytes]) -> IO[bytes]:
    if _peek(stream, 2) == GZIP_MAGIC:
        return cast(IO[bytes], gzip.GzipFile(fileobj=stream))
    return stream


def check_encoding(settings: Settings) -> None:
    try:
        "a".encode(settings.encoding or "utf-8")
    except LookupError as error:
        raise SettingsError(f"unknown encoding {settings.encoding!r}") from error


def decode(data: bytes, settings: Settings, is_html: bool = False) -> str:
    """Text by the byte-order mark, else as UTF-8, else as `encoding` or Windows-1252."""
    from bs4.dammit import UnicodeDammit

    if not data:
        return ""
    if settings.encoding:
        encodings = [settings.encoding] if _is_wide(settings) else ["utf-8", settings.encoding]
    else:  # a page's own declaration comes before Windows-1252
        encodings = ["utf-8"] if is_html else ["utf-8", "windows-1252"]
    decoded = UnicodeDammit(data, user_encodings=encodings, is_html=is_html)
    text = decoded.unicode_markup
    if text is None or decoded.contains_replacement_characters:
        raise InputError(_NOT_TEXT)
    return text


def refuse_binary(text: str) -> None:
    if "\0" in text:
        raise InputError(_NOT_TEXT)


def longest_line(settings: Settings) -> int:
    """The most bytes that a row's line may have. JSON's escapes can triple a text."""
    return 3 * settings.max_document_bytes + BLOCK_BYTES


def wide_encoding(stream: IO[bytes], settings: Settings) -> str | None:
    """The stream's encoding if it is UTF-16 or UTF-32, whose lines do not end at a byte."""
    from bs4.dammit import EncodingDetector

    _, marked = EncodingDetector.strip_byte_order_mark(_peek(stream, 4))
    if marked:
        return None if marked == "utf-8" else marked
    return settings.encoding if _is_wide(settings) else None


def line_blocks(stream: IO[bytes], settings: Settings) -> Iterator[bytes]:
    """Blocks of whole lines, with UTF-16 turned into UTF-8 and overlong lines cut short."""
    wide = wide_encoding(stream, settings)
    source: IO = io.TextIOWrapper(stream, wide, newline="\n") if wide else stream
    newline = "\n" if wide else b"\n"
    while block := source.read(BLOCK_BYTES):
        block += source.readline(longest_line(settings))
        if not block.endswith(newline):
            while (rest := source.readline(BLOCK_BYTES)) and not rest.endswith(newline):
                pass
        yield (block.encode() if wide else block).removeprefix(codecs.BOM_UTF8)


def _peek(stream: IO[bytes], count: int) -> bytes:
    return cast(io.BufferedReader, stream).peek(count)[:count]


def _is_wide(settings: Settings) -> bool:
    check_encoding(settings)
    return b"\0" in "a".encode(settings.encoding or "utf-8")
