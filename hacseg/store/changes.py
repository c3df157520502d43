"""The change feed in Arrow: several runs folded into one, and the changed rows themselves."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from hacseg.store.commits import KINDS
from hacseg.store.tables import CHANGES_SCHEMA, stored_name

if TYPE_CHECKING:
    from pyarrow.dataset import Dataset


def hash_column(kind: str, stored: Collection[str], format_version: int) -> str | None:
    """The column of a kind's table that holds the hash of each row's text, if it has one."""
    name = "content_hash" if kind == "document" else "text_hash"
    return stored_name(name, stored, format_version)


def all_added(kind: str, rows: pa.Table, text_hash: str | None) -> pa.Table:
    """Every row of a kind's table, as added."""
    size = len(rows)
    columns = [pa.repeat(kind, size), rows[KINDS[kind][1]], rows["doc_id"]]
    columns += [pa.repeat("added", size), rows[text_hash] if text_hash else pa.nulls(size)]
    return pa.table(columns, schema=CHANGES_SCHEMA)


def net_changes(nights: list[pa.Table]) -> pa.Table:
    """One row per id that was touched over consecutive runs, given oldest first."""
    if len(nights) == 1:
        return nights[0]
    # Format 1 has no `text_hash`.
    rows = pa.concat_tables([CHANGES_SCHEMA.empty_table(), *nights], promote_options="default")
    rows = rows.append_column("rewritten", pc.not_equal(rows["change"], "moved"))
    histories = rows.group_by(["kind", "id", "doc_id"], use_threads=False).aggregate(
        [("change", "first"), ("change", "last"), ("rewritten", "any"), ("text_hash", "last")]
    )
    is_new = pc.equal(histories["change_first"], "added")
    is_gone = pc.equal(histories["change_last"], "removed")
    cases = pc.make_struct(is_new, is_gone, histories["rewritten_any"])
    change = pc.case_when(cases, "added", "removed", "changed", "moved")
    net = histories.append_column("change", change).rename_columns({"text_hash_last": "text_hash"})
    return net.select(CHANGES_SCHEMA.names).filter(pc.invert(pc.and_(is_new, is_gone)))


def changed_rows(changes: pa.Table, kind: str, table: "Dataset") -> pa.Table:
    """The rows of a kind's table that `changes` lists, after a first column `change`."""
    id_column = KINDS[kind][1]
    changes = changes.filter(pc.field("kind") == kind)
    ids = changes["id"].combine_chunks()  # `isin` loses the type of an empty chunked array
    rows = table.to_table(filter=pc.field(id_column).isin(ids))
    own_name = {"change": "metadata_change"} if "change" in rows.column_names else {}
    change = changes["change"].take(pc.index_in(rows[id_column], changes["id"]))
    rows = rows.rename_columns(own_name).add_column(0, "change", change)
    removed = changes.filter(pc.field("change") == "removed")
    keys = {"change": removed["change"], "doc_id": removed["doc_id"], id_column: removed["id"]}
    return pa.concat_tables([rows, pa.table(keys)], promote_options="default")
