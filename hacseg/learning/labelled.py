"""Labelled documents: units, with the author's headings hidden."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hacseg.errors import InputError


class Heading(NamedTuple):
    start: int  # the unit that it opens
    level: int
    title: str | None


class Labelled(NamedTuple):
    id: str
    language: str
    unit: str
    units: list[str]
    headings: list[Heading]
    title: str | None = None

    def boundaries(self, deepest: int = 99) -> list[int]:
        """The distinct starts of headings down to a level, 0 left out."""
        starts = {heading.start for heading in self.headings if heading.level <= deepest}
        return sorted(start for start in starts if 0 < start < len(self.units))

    def titled_spans(self) -> Iterator[tuple[str, int, int]]:
        """Each titled section's title, first unit and end."""
        for index, (start, level, title) in enumerate(self.headings):
            ends = (later.start for later in self.headings[index + 1 :] if later.level <= level)
            end = next(ends, len(self.units))
            if title and start < end:
                yield title, start, end


class Name(NamedTuple):
    """Of a collection: the path that was given, and the file or folder within it."""

    path: str
    collection: str


Collections = dict[Name, list[Labelled]]


def read_json_lines(path: Path, language: str) -> Iterator[Labelled]:
    """Objects with `units` and `sections`, one a line. `language` serves those that name none."""
    number = 0
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield _from_row(json.loads(line), f"{path.name}:{number}", language)
    except KeyError as error:
        raise InputError(f"{path}, line {number}: a labelled document needs {error}") from error
    except (OSError, EOFError, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{path}, line {number}: not a labelled document ({error})") from error


def _from_row(row: dict, place: str, language: str) -> Labelled:
    units = row["units"]
    if not isinstance(units, list) or not all(isinstance(unit, str) for unit in units):
        raise TypeError("units must be a list of strings")
    headings = [
        Heading(int(section["start"]), int(section["level"]), section.get("title"))
        for section in row["sections"]
    ]
    if not all(isinstance(heading.title, str | None) for heading in headings):
        raise TypeError("a title must be a string")
    headings.sort(key=lambda heading: heading.start)
    name, unit = str(row.get("id", place)), row.get("unit", "paragraph")
    return Labelled(name, row.get("language", language), unit, units, headings, row.get("title"))
