"""JSON Lines to records."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import IO

from hacseg.errors import InputError
from hacseg.formats.decoding import line_blocks, longest_line, wide_encoding
from hacseg.formats.records import Record
from hacseg.settings import Settings

# Decimal keeps an id such as 1.2345678901234567891e19 exact.
_DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)


def read_jsonl(stream: IO[bytes], settings: Settings, offset: int = 0) -> Iterator[Record]:
    """The records of a stream that begins `offset` bytes into its file."""
    encoding = None if wide_encoding(stream, settings) else settings.encoding
    after = f" after byte {offset}" if offset else ""
    longest = longest_line(settings)
    is_first = offset == 0
    lines = (line for block in line_blocks(stream, settings) for line in block.splitlines())
    for number, line in enumerate(lines, 1):
        if not line or line.isspace():
            continue
        if is_first and (line.strip() in (b"{", b"[") or line.startswith(b"[{")):
            raise InputError("a JSON array or indented JSON, not JSON Lines (an object a line)")
        is_first = False
        place = f"line {number}{after}"
        if len(line) >= longest:
            yield Record(place, {}, settings.too_large)
        else:
            yield _record(line, place, encoding or "utf-8")


def _record(line: bytes, place: str, encoding: str) -> Record:
    try:
        # Bad bytes become surrogates, which reject the row later, once its id is known.
        values = _DECODER.decode(line.decode(encoding, "surrogateescape").removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        return Record(
            place, {}, f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
        )
    except (ValueError, ArithmeticError, RecursionError) as error:
        return Record(place, {}, f"not valid JSON: {error}")
    if not isinstance(values, dict):
        return Record(place, {}, "not a JSON object")
    return Record(place, values)
