"""Several runs' `changes`, folded into one."""

import pyarrow as pa
import pyarrow.compute as pc

from hacseg.store.commits import KINDS

CHANGES_SCHEMA = pa.schema([(name, pa.string()) for name in ("kind", "id", "doc_id", "change")])


def net_changes(nights: list[pa.Table]) -> pa.Table:
    """One row per id that was touched over consecutive runs, given oldest first."""
    if len(nights) < 2:
        return nights[0] if nights else CHANGES_SCHEMA.empty_table()
    rows = pa.concat_tables(nights)
    rows = rows.append_column("rewritten", pc.not_equal(rows["change"], "moved"))
    histories = rows.group_by(["kind", "id", "doc_id"], use_threads=False).aggregate(
        [("change", "first"), ("change", "last"), ("rewritten", "any")]
    )
    is_new = pc.equal(histories["change_first"], "added")
    is_gone = pc.equal(histories["change_last"], "removed")
    cases = pc.make_struct(is_new, is_gone, histories["rewritten_any"])
    change = pc.case_when(cases, "added", "removed", "changed", "moved")
    net = histories.append_column("change", change).select(CHANGES_SCHEMA.names)
    return net.filter(pc.invert(pc.and_(is_new, is_gone)))


def all_added(kind: str, rows: pa.Table) -> pa.Table:
    """Every row of a kind's table, as added."""
    ids = [rows[KINDS[kind][1]], rows["doc_id"]]
    columns = [pa.repeat(kind, len(rows)), *ids, pa.repeat("added", len(rows))]
    return pa.table(columns, schema=CHANGES_SCHEMA)
