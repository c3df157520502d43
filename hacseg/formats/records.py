"""What each reader of rows yields."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Record(NamedTuple):
    """A row's values by column name, or why it cannot be read. `place` is such as `line 7`.

    `raw` is a broken row as it stands in the file.
    """

    place: str
    values: Mapping[str, Any]
    problem: str | None = None
    raw: str = ""
