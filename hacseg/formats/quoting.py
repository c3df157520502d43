"""The three ways in which CSV and TSV files treat quotes, and how a file shows which it uses."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cache
from typing import Any, NamedTuple

_ESCAPE = re.compile(r'\\(["\\])')
_SPARK_FILE = re.compile(r"part-\d+-[\w-]+[-.]c\d{3}\.csv")
_NEEDLESS_QUOTES = re.compile(r'(?<![^\t\r\n])"[^",;\t\r\n]+"(?![^\t\r\n])')
_BAD_QUOTE = "an unclosed quote, or a quote inside a cell that is not doubled"
TOO_LONG = "an unclosed quote, or a cell"


class Quoting(Enum):
    DOUBLED = auto()  # "say ""hi""", as spreadsheets write
    BACKSLASH = auto()  # "say \"hi\"", as Spark writes
    NONE = auto()  # say "hi", as in plain TSV


class Dialect(NamedTuple):
    delimiter: str
    skipinitialspace: bool


class Lines:
    """Numbered lines, of which those taken since `mark` can be handed out again."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._fresh = iter(lines)
        self._again: deque[str] = deque()
        self.taken: list[str] = []
        self.first = 1  # the number of taken[0]

    def __iter__(self) -> "Lines":
        return self

    def __next__(self) -> str:
        line = self._again.popleft() if self._again else next(self._fresh)
        self.taken.append(line)
        return line

    def mark(self) -> None:
        self.first += len(self.taken)
        self.taken = []

    def keep_only(self, count: int) -> None:
        self._again.extendleft(reversed(self.taken[count:]))
        del self.taken[count:]


def split_rows(
    lines: Lines, dialect: Dialect, quoting: Quoting
) -> Iterator[tuple[list[str], str | None]]:
    """Each row's cells, and what is wrong with it. A broken row takes only its first line."""
    source = _with_doubled_quotes(lines, dialect) if quoting is Quoting.BACKSLASH else lines
    style: Any = csv.QUOTE_NONE if quoting is Quoting.NONE else csv.QUOTE_MINIMAL
    reader = csv.reader(source, strict=True, quoting=style, **dialect._asdict())
    while True:
        lines.mark()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            lines.keep_only(1)
            first, *rest = lines.taken[0].rstrip("\r\n").split(dialect.delimiter)
            yield [first.strip('"'), *rest], TOO_LONG if "limit" in str(error) else _BAD_QUOTE
        else:
            yield cells, None


def _with_doubled_quotes(lines: Lines, dialect: Dialect) -> Iterator[str]:
    """Spark escapes only inside quoted cells. Python's `escapechar` would also eat `C:\\temp`."""

    def doubled(cell: re.Match[str]) -> str:
        return _ESCAPE.sub(lambda escape: '""' if escape[1] == '"' else "\\", cell[0])

    def convert(line: str) -> str:
        opening = '"' * (len(lines.taken) > 1)  # a row goes on only inside a quoted cell
        return _quoted_cell(dialect).sub(doubled, opening + line)[len(opening) :]

    return map(convert, lines)


@cache
def _quoted_cell(dialect: Dialect) -> re.Pattern[str]:
    return re.compile(rf'(?<![^{re.escape(dialect.delimiter)}])"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def depends_on_quoting(lines: list[str], dialect: Dialect) -> bool:
    """Whether a row might read differently than with doubled quotes."""
    row = "".join(lines)
    return '"' in row and (dialect.delimiter == "\t" or '\\"' in row or "\\\\" in row)


def find_quoting(sample: list[str], dialect: Dialect, header: str, name: str) -> Quoting | None:
    """The quoting that fits some of a file's lines best, or None if they do not tell."""
    text = "".join(sample)
    width = len(next(csv.reader([header], **dialect._asdict())))
    candidates = [Quoting.DOUBLED]
    candidates += [Quoting.NONE] * (dialect.delimiter == "\t" and '"' not in header)
    candidates += [Quoting.BACKSLASH] * ("\\" in text)
    faults = {each: _count_faults(sample, dialect, each, width) for each in candidates}
    best = [each for each in candidates if faults[each] == min(faults.values())]
    if len(best) == 1:
        return best[0]
    signs = {
        Quoting.DOUBLED: re.search(rf'[^{re.escape(dialect.delimiter)}\\\r\n]""', text),
        Quoting.BACKSLASH: _SPARK_FILE.search(name)
        or ('\\"' in text and (Quoting.DOUBLED not in best)),
        Quoting.NONE: Quoting.DOUBLED not in best
        or (_NEEDLESS_QUOTES.search(text) and any('"' not in line for line in sample)),
    }
    return next((quoting for quoting, sign in signs.items() if sign and quoting in best), None)


def _count_faults(sample: list[str], dialect: Dialect, quoting: Quoting, width: int) -> int:
    """How many rows no program with this quoting would have written."""
    lines = Lines(sample)
    faults = 0
    for cells, problem in split_rows(lines, dialect, quoting):
        if problem or (len(cells) != width and any(cells)):
            faults += 1
        elif quoting is not Quoting.NONE and dialect.delimiter == "\t":
            faults += _has_bare_quote(cells, "".join(lines.taken))
    return faults


def _has_bare_quote(cells: list[str], row: str) -> bool:
    """A program that quotes cells also quotes those with a quote in the middle."""
    return any('"' in cell and f"\t{cell}\t" in "\t" + row.rstrip("\r\n") + "\t" for cell in cells)
