"""CSV and TSV to records. A broken row is reported, and the rows after it are still read."""

import csv
from collections.abc import Iterator
from itertools import islice
from typing import IO

from hacseg.formats.columns import find_column, require_columns
from hacseg.formats.decoding import BLOCK_BYTES, refuse_binary, text_lines
from hacseg.formats.quoting import (
    TOO_LONG,
    Dialect,
    Lines,
    Quoting,
    depends_on_quoting,
    find_quoting,
    split_rows,
)
from hacseg.formats.records import Record
from hacseg.settings import JobSettings, Settings

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # lines
_SAMPLE_CHARS = 2 * BLOCK_BYTES
_AMBIGUOUS = (
    "the quotes could enclose one cell of several lines, or belong to the text of several rows: "
    "save the file as CSV or JSON Lines"
)


def read_delimited(
    stream: IO[bytes], settings: Settings, job: JobSettings, name: str
) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), settings.max_document_bytes))
    lines = Lines(text_lines(stream, settings))
    header, dialect = _find_header(lines, job)
    if not header:
        return
    id_index, text_index = (
        header.index(find_column(each, header) or "") for each in (job.id_column, job.text_column)
    )
    needed = max(id_index, text_index) + 1
    in_broken_row = False
    for cells, problem in _rows(lines, dialect, name):
        place = f"line {lines.first}"
        if problem == TOO_LONG:
            problem = f"{TOO_LONG} {settings.too_large}"
        if not problem and (cells == header or not any(map(str.strip, cells))):
            continue
        if not problem and (len(cells) < needed or any(map(str.strip, cells[len(header) :]))):
            problem = f"{len(cells)} cells under a header of {len(header)}"
        if in_broken_row and _reads_as_prose(cells, id_index):
            problem = problem or "seems to continue the broken row above"
        is_id_sure = id_index == 0 and not _reads_as_prose(cells, 0)
        in_broken_row = bool(problem) and (in_broken_row or '"' in lines.taken[0])
        if problem:
            known = {header[0]: cells[0].strip()} if is_id_sure else {}
            yield Record(place, known, problem, "".join(lines.taken))
        else:
            cells[id_index] = cells[id_index].strip()
            cells += [""] * (len(header) - len(cells))
            yield Record(
                place, {key: cell or None for key, cell in zip(header, cells, strict=False)}
            )


def _reads_as_prose(cells: list[str], id_index: int) -> bool:
    """Whether a line after a broken quote is more of that cell, rather than the next row."""
    if len(cells) <= max(id_index, 1):
        return True
    return " " in cells[id_index] or cells[1].startswith(" ")


def _rows(lines: Lines, dialect: Dialect, name: str) -> Iterator[tuple[list[str], str | None]]:
    """Rows are read with doubled quotes, until one depends on that and those after it decide."""
    header = lines.taken[-1]
    sampled_to = doubtful_to = 0
    for cells, problem in split_rows(lines, dialect, Quoting.DOUBLED):
        if lines.first >= sampled_to and depends_on_quoting(lines.taken, dialect):
            count = len(lines.taken)
            sample = _sample(lines)
            sampled_to = lines.first + len(sample)
            if quoting := find_quoting(sample, dialect, header, name):
                lines.keep_only(0)
                yield from split_rows(lines, dialect, quoting)
                return
            lines.keep_only(count)
        if not problem and dialect.delimiter == "\t" and _could_be_rows(lines.taken, header):
            doubtful_to = lines.first + len(lines.taken)
            lines.keep_only(1)
            cells = lines.taken[0].split(dialect.delimiter)
        yield cells, _AMBIGUOUS if lines.first < doubtful_to else problem


def _sample(lines: Lines) -> list[str]:
    """The lines from the current row on."""
    size = 0
    while size < _SAMPLE_CHARS and (line := next(lines, None)):
        size += len(line)
    return lines.taken.copy()


def _could_be_rows(taken: list[str], header: str) -> bool:
    """Whether each line of a TSV row of several lines would make a row by itself."""
    return len(taken) > 1 and all(line.count("\t") == header.count("\t") for line in taken)


def _find_header(lines: Lines, job: JobSettings) -> tuple[list[str], Dialect]:
    """The first line that names the id and text columns, and the dialect in which it does."""
    required = (job.id_column, job.text_column)
    closest: list[str] = []
    best = (0, False)
    for line in islice(lines, _HEADER_WITHIN):
        refuse_binary(line)
        for delimiter in _DELIMITERS:
            is_spaced = line.count(delimiter) == line.count(f"{delimiter} ")  # as in `id, text`
            dialect = Dialect(delimiter, is_spaced)
            names = next(csv.reader([line[:100_000]], **dialect._asdict()), [])
            found = sum(find_column(name, names) is not None for name in required)
            if found == len(required):
                return names, dialect
            if (found, len(names) > 1) > best or not any(closest):
                closest, best = names, (found, len(names) > 1)
    if any(map(str.strip, lines.taken)):
        require_columns(required, closest)
    return [], Dialect(",", False)
