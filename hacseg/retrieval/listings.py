"""A run's documents, changes, rejects and outlines as plain values, for pages and for JSON."""

from collections import defaultdict
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hacseg.errors import InputError
from hacseg.pipeline.pieces import Section
from hacseg.retrieval.search.catalog import NUMBER
from hacseg.store.output import Output

if TYPE_CHECKING:
    from hacseg.api.results import Segmentation

PAGE_SIZE = 50
_MOST_INPUTS = 500
_SECTION_FIELDS = (
    *("section_id", "level", "title", "origin", "keywords", "start_char", "end_char"),
    *("start_page", "end_page", "start_time", "end_time"),
)


class Listing(NamedTuple):
    """One page, counted from 1, of `total` rows."""

    rows: list[Any]
    total: int
    page: int = 1
    pages: int = 1


def page_count(total: int, size: int) -> int:
    return max(-(-total // size), 1)


def page_of(table: pa.Table, page: int) -> Listing:
    """A page past the end is empty."""
    rows = table.slice(min((page - 1) * PAGE_SIZE, len(table)), PAGE_SIZE).to_pylist()
    return Listing(rows, len(table), page, page_count(len(table), PAGE_SIZE))


def documents_of(catalog: pa.Table, page: int) -> Listing:
    return page_of(catalog.drop_columns(NUMBER), page)


def unread_inputs(output: Output) -> dict[str, Listing]:
    """The first of the run's `rejects` and of its `skipped` files."""
    tables = {"rejects": ["doc_id", "source", "reason"], "skipped": ["source", "reason"]}
    listings = {}
    for name, columns in tables.items():
        rows = output.dataset(name).head(_MOST_INPUTS, columns).to_pylist()
        listings[name] = Listing(rows, output.commit["counts"][name])
    return listings


@lru_cache(maxsize=1)
def changes_of(output: Output) -> tuple[dict[str, dict[str, int]], pa.Table]:
    """The counts of each kind of change, and the documents that changed."""
    counts: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for batch in output.dataset("changes").to_batches(["kind", "change"]):
        groups = pa.table(batch).group_by(["kind", "change"]).aggregate([([], "count_all")])
        for row in groups.to_pylist():
            counts[row["kind"]][row["change"]] += row["count_all"]
    documents = output.table("changes", ["doc_id", "change"], pc.field("kind") == "document")
    in_order = documents.sort_by([("change", "ascending"), ("doc_id", "ascending")])
    return {kind: dict(own) for kind, own in counts.items()}, in_order


def outline_of(doc: "Segmentation", max_level: int | None = None) -> dict[str, Any]:
    """The document's sections, nested, without their text."""

    def nested(section: Section) -> dict[str, Any]:
        is_last = max_level is not None and section.level >= max_level
        return _values(section) | {"children": [] if is_last else [*map(nested, section.children)]}

    names = ("doc_id", "title", "format", "language", "pages_without_text")
    about = {name: getattr(doc, name) for name in names}
    return about | {"characters": len(doc.text), "outline": [*map(nested, doc.outline)]}


def section_of(
    doc: "Segmentation", section_id: str, offset: int = 0, max_chars: int | None = None
) -> dict[str, Any]:
    """A section with its text from `offset`. `next_offset` is where a longer text goes on."""
    section = next((one for one in doc.sections if one.section_id == section_id), None)
    if section is None:
        raise InputError(f"the document {doc.doc_id!r} has no section {section_id!r}")
    text = section.text
    end = len(text) if max_chars is None else offset + max_chars
    return {
        "doc_id": doc.doc_id,
        **_values(section),
        "heading_path": section.heading_path,
        "text": text[offset:end],
        "next_offset": end if end < len(text) else None,
    }


def _values(section: Section) -> dict[str, Any]:
    """Pages and times are left out where the document has none."""
    values = {name: getattr(section, name) for name in _SECTION_FIELDS}
    return {name: value for name, value in values.items() if value is not None}
