"""CSV and TSV to records. A broken row is reported, and the rows after it are still read."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import IO, NamedTuple

from hacseg.formats.columns import find_column, require_columns
from hacseg.formats.decoding import decode, line_blocks, refuse_binary
from hacseg.formats.records import Record
from hacseg.settings import JobSettings, Settings

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # lines


class _Dialect(NamedTuple):
    delimiter: str
    skipinitialspace: bool


class _Lines:
    """Numbered lines, of which those taken since `mark` can be handed out again."""

    def __init__(self, stream: IO[bytes], settings: Settings) -> None:
        self._fresh = (
            line
            for block in line_blocks(stream, settings)
            for line in io.StringIO(decode(block, settings), newline="")
        )
        self._again: deque[str] = deque()
        self.taken: list[str] = []
        self.first = 1  # the number of taken[0]

    def __iter__(self) -> "_Lines":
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


def read_delimited(stream: IO[bytes], settings: Settings, job: JobSettings) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), settings.max_document_bytes))
    lines = _Lines(stream, settings)
    header, dialect = _find_header(lines, job)
    if not header:
        return
    id_index, text_index = (
        header.index(find_column(name, header) or "") for name in (job.id_column, job.text_column)
    )
    needed = max(id_index, text_index) + 1
    in_broken_row = False
    for number, cells, problem in _rows(lines, dialect, settings):
        if not problem and (cells == header or not any(map(str.strip, cells))):
            continue
        if not problem and (len(cells) < needed or any(map(str.strip, cells[len(header) :]))):
            problem = f"{len(cells)} cells under a header of {len(header)}"
        if in_broken_row and _reads_as_prose(cells, id_index):
            problem = problem or "seems to continue the broken row above"
        is_id_sure = id_index == 0 and not _reads_as_prose(cells, 0)
        in_broken_row = bool(problem) and (in_broken_row or '"' in lines.taken[0])
        if problem:
            yield Record(
                f"line {number}", {header[0]: cells[0].strip()} if is_id_sure else {}, problem
            )
        else:
            cells[id_index] = cells[id_index].strip()
            cells += [""] * (len(header) - len(cells))
            values = {name: cell or None for name, cell in zip(header, cells, strict=False)}
            yield Record(f"line {number}", values)


def _reads_as_prose(cells: list[str], id_index: int) -> bool:
    """Whether a line after a broken quote is more of that cell, rather than the next row."""
    if len(cells) <= max(id_index, 1):
        return True
    return " " in cells[id_index] or cells[1].startswith(" ")


def _rows(
    lines: _Lines, dialect: _Dialect, settings: Settings
) -> Iterator[tuple[int, list[str], str | None]]:
    """Each row's line number and cells, with what is wrong with it."""
    delimiter = dialect.delimiter
    reader = csv.reader(lines, strict=True, **dialect._asdict())
    while True:
        lines.mark()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            is_too_large = "field limit" in str(error)
            is_one_line = len(lines.taken) == 1
            lines.keep_only(1)
            cells = lines.taken[0].rstrip("\r\n").split(delimiter)
            if is_too_large:
                yield lines.first, cells, f"an unclosed quote, or a cell {settings.too_large}"
            elif delimiter == "\t" and is_one_line and "expected after" in str(error):
                yield lines.first, cells, None  # plain TSV has no quoting
            else:
                problem = "an unclosed quote, or a quote inside a cell that is not doubled"
                yield lines.first, [cells[0].strip('"'), *cells[1:]], problem
        else:
            yield lines.first, cells, None


def _find_header(lines: _Lines, job: JobSettings) -> tuple[list[str], _Dialect]:
    """The first line that names the id and text columns, and the dialect in which it does."""
    required = (job.id_column, job.text_column)
    closest: list[str] = []
    best = (0, False)
    for line in islice(lines, _HEADER_WITHIN):
        refuse_binary(line)
        for delimiter in _DELIMITERS:
            is_spaced = line.count(delimiter) == line.count(f"{delimiter} ")  # as in `id, text`
            dialect = _Dialect(delimiter, is_spaced)
            names = next(csv.reader([line[:100_000]], **dialect._asdict()), [])
            found = sum(find_column(name, names) is not None for name in required)
            if found == len(required):
                return names, dialect
            if (found, len(names) > 1) > best or not any(closest):
                closest, best = names, (found, len(names) > 1)
    if any(map(str.strip, lines.taken)):
        require_columns(required, closest)
    return [], _Dialect(",", False)
