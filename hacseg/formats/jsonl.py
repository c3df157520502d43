"""JSON Lines and JSON arrays to records."""

import io
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import count
from typing import IO, Any

from hacseg.errors import InputError
from hacseg.formats.decoding import (
    BLOCK_BYTES,
    line_blocks,
    longest_line,
    marked_encoding,
    peek,
    wide_encoding,
)
from hacseg.formats.records import Record
from hacseg.settings import Settings

# Decimal keeps an id such as 1.2345678901234567891e19 exact.
_DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)
_ARRAY = re.compile(r"\ufeff?\s*\[(\s*[{\]]|[ \t]*[\r\n])")
_BETWEEN_ITEMS = re.compile(r"[\s,\ufeff]*")


def read_jsonl(stream: IO[bytes], settings: Settings, offset: int = 0) -> Iterator[Record]:
    """The records of a stream that begins `offset` bytes into its file."""
    is_utf8 = marked_encoding(stream) or wide_encoding(stream, settings)
    encoding = "utf-8" if is_utf8 else settings.encoding or "utf-8"
    after = f" after byte {offset}" if offset else ""
    longest = longest_line(settings)
    is_first = offset == 0
    lines = (line for block in line_blocks(stream, settings) for line in block.splitlines())
    for number, line in enumerate(lines, 1):
        if not line or line.isspace():
            continue
        if is_first and line.strip() == b"{":
            raise InputError("one JSON object, not an array or JSON Lines (an object a line)")
        is_first = False
        place = f"line {number}{after}"
        if len(line) >= longest:
            yield Record(place, {}, settings.too_large, line[:BLOCK_BYTES].decode("latin-1"))
        else:
            # Bad bytes become surrogates, which reject the row later, once its id is known.
            yield _parse_line(line.decode(encoding, "surrogateescape"), place)


def is_json_array(stream: IO[bytes], settings: Settings) -> bool:
    return bool(_ARRAY.match(peek(stream, 4096).decode(_encoding(stream, settings), "ignore")))


def read_json_array(stream: IO[bytes], settings: Settings) -> Iterator[Record]:
    """An array's items, of which only a few are in memory at a time."""
    errors = "replace" if wide_encoding(stream, settings) else "surrogateescape"
    items = _Items(io.TextIOWrapper(stream, _encoding(stream, settings), errors), settings)
    numbers = count(1)
    while opening := items.next_character():  # some programs append an array for each batch
        if opening != "[":
            raise InputError("not valid JSON: more follows the array")
        items.position += 1
        while items.next_character() != "]":
            place = f"item {next(numbers)}"
            yield _record(items.next_value(place), place)
        items.position += 1


class _Items:
    """A window on a stream of JSON, which grows until it holds the next value."""

    def __init__(self, source: IO[str], settings: Settings) -> None:
        self._source, self._settings = source, settings
        self._window = ""
        self.position = 0

    def next_character(self) -> str:
        """What comes after any spaces and commas, or nothing at the end."""
        while True:
            skipped: Any = _BETWEEN_ITEMS.match(self._window, self.position)
            self.position = skipped.end()
            if self.position < len(self._window) or not self._grow():
                return self._window[self.position : self.position + 1]

    def next_value(self, place: str) -> Any:
        while True:
            try:
                value, self.position = _DECODER.raw_decode(self._window, self.position)
                return value
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self._window) - 12 or "Unterminated" in error.msg
                if is_cut and len(self._window) - self.position > longest_line(self._settings):
                    raise InputError(f"{place}: {self._settings.too_large}") from error
                if not (is_cut and self._grow()):
                    problem = "the file ends" if is_cut else error.msg.removesuffix(" at")
                    raise InputError(f"not valid JSON from {place} on: {problem}") from error
            except (ValueError, ArithmeticError, RecursionError) as error:
                raise InputError(f"not valid JSON from {place} on: {error}") from error

    def _grow(self) -> bool:
        rest = self._window[self.position :]
        more = self._source.read(max(BLOCK_BYTES, len(rest)))
        self._window, self.position = rest + more, 0
        return bool(more)


def _encoding(stream: IO[bytes], settings: Settings) -> str:
    return (
        marked_encoding(stream) or wide_encoding(stream, settings) or settings.encoding or "utf-8"
    )


def _parse_line(line: str, place: str) -> Record:
    try:
        return _record(_DECODER.decode(line.removeprefix("\ufeff")), place)
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    except (ValueError, ArithmeticError, RecursionError) as error:
        problem = str(error)
    return Record(place, {}, f"not valid JSON: {problem}", line)


def _record(value: Any, place: str) -> Record:
    if isinstance(value, dict):
        return Record(place, value)
    return Record(place, {}, "not a JSON object", repr(value))
