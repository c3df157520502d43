"""The index's table of documents: their numbers, titles, languages and metadata."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hacseg.errors import InputError
from hacseg.pipeline.schemas import SCHEMAS
from hacseg.store.output import Output
from hacseg.store.tables import stored_name

NUMBER = "_hacseg_number"  # stands for a document in the index for as long as its id is in the run
Condition = tuple[str, str, Any]
Filters: TypeAlias = Mapping[str, Any] | list[Condition] | pc.Expression | None

_LISTED = ("doc_id", "source", "language", "characters", "title", "format")
_UNLISTED = ("text_key", "input_key")
_COMPARISONS = {
    "=": pc.equal,
    "==": pc.equal,
    "!=": pc.not_equal,
    "<": pc.less,
    "<=": pc.less_equal,
    ">": pc.greater,
    ">=": pc.greater_equal,
    "in": pc.equal,
    "not in": pc.not_equal,
}
_DECIMAL = r"^-?[0-9]+(\.[0-9]+)?$"
_CONDITION = re.compile(r"(.+?)\s*(==|!=|<=|>=|=|<|>)\s*(.*)", re.DOTALL)


def read_catalog(output: Output, earlier: pa.Table | None) -> pa.Table:
    """A run's documents in the order of their ids. Those in `earlier` keep their numbers."""
    documents = output.dataset("documents")
    hidden = {
        stored_name(name, documents.schema.names, output.commit["format_version"])
        for name in SCHEMAS["documents"].names
        if name not in _LISTED
    }
    columns = [name for name in documents.schema.names if name not in {*hidden, *_UNLISTED}]
    catalog = documents.to_table(columns=columns).sort_by("doc_id").combine_chunks()
    if "title" not in columns:
        catalog = catalog.append_column("title", pa.nulls(len(catalog), pa.string()))
    numbers = np.full(len(catalog), -1)
    if earlier is not None:
        places = pc.index_in(catalog["doc_id"], earlier["doc_id"])
        numbers = earlier[NUMBER].take(places).fill_null(-1).to_numpy().copy()
    is_new = numbers < 0
    numbers[is_new] = np.setdiff1d(np.arange(len(catalog)), numbers)[: is_new.sum()]
    return catalog.append_column(NUMBER, pa.array(numbers))


def metadata_columns(catalog: pa.Table) -> list[str]:
    """The columns most worth filtering by: the user's own, then the format."""
    ours = {*_LISTED, "stale", NUMBER}
    own = [name for name in catalog.column_names if name not in ours]
    return own + ["format"] * ("format" in catalog.column_names)


def parse_condition(text: str) -> Condition:
    """`("year", ">=", "2020")` for `year>=2020`."""
    found = _CONDITION.fullmatch(text)
    if not found:
        raise InputError(f"a filter is written like team=legal or year>=2020, not {text!r}")
    return found[1], found[2], found[3]


def filtered(catalog: pa.Table, filters: Filters) -> pa.Table:
    """The documents that meet all the conditions."""
    if isinstance(filters, pc.Expression):
        return catalog.filter(filters)
    if isinstance(filters, Mapping):
        filters = [(name, "=", value) for name, value in filters.items()]
    for name, operator, value in filters or ():
        column = _column(catalog, name)
        if operator not in _COMPARISONS:
            raise InputError(f"a filter's operator is one of {', '.join(_COMPARISONS)}")
        try:
            catalog = catalog.filter(_meets(column, operator, value))
        except (pa.ArrowException, ValueError) as error:
            raise InputError(f"{name} holds {column.type}, not values like {value!r}") from error
    return catalog


def _column(catalog: pa.Table, name: str) -> pa.Array:
    known = [column for column in catalog.column_names if column != NUMBER]
    if name not in known:
        raise InputError(f"cannot filter by {name!r}; the columns are {', '.join(known)}")
    return catalog[name].combine_chunks()


def _meets(column: pa.Array, operator: str, value: Any) -> pa.Array:
    """A list of values means any of them. A column of lists, such as tags, needs one item to."""
    is_negated = operator in ("!=", "not in")
    if pa.types.is_list(column.type):
        items = _meets(column.flatten(), "=" if is_negated else operator, value)
        rows = pc.list_parent_indices(column).filter(items).to_numpy()
        return pa.array(np.isin(np.arange(len(column)), rows, invert=is_negated))
    if isinstance(value, list | tuple | set) and (is_negated or operator in ("=", "==", "in")):
        is_listed = pc.is_in(column, pa.array(list(value)).cast(column.type))
        return pc.invert(is_listed) if is_negated else is_listed
    # A command line gives every value as text, and so do CSV and JSON Lines for every column.
    is_text = pa.types.is_string(column.type)
    if is_text and operator[0] in "<>" and re.match(_DECIMAL, str(value)):
        numbers = pc.if_else(pc.match_substring_regex(column, _DECIMAL), column, None)
        column, value = numbers.cast(pa.float64()), float(value)
    elif pa.types.is_timestamp(column.type) and isinstance(value, str):
        moment = datetime.fromisoformat(value)
        value = pa.scalar(moment, column.type)  # without an offset it is in UTC
    elif is_text or isinstance(value, str):
        value = pa.scalar(value).cast(column.type)
    return _COMPARISONS[operator](column, value)
