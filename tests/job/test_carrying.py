"""Rows carried from one local run into the next."""

import nights
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hacseg
from hacseg.store import carrying


def test_small_files_are_merged_and_large_ones_stay_alone(tmp_path):
    megabytes = {"a": 40, "b": 16, "c": 15, "d": 15, "e": 15, "f": 15, "g": 15, "h": 1}
    for name, size in megabytes.items():
        with (tmp_path / name).open("wb") as file:
            file.truncate(size << 20)
    groups = carrying.grouped(list(tmp_path.iterdir()))
    sizes = [[megabytes[file.name] for file in group] for group in groups]
    assert sizes == [[40], [16], [15, 15, 15, 15], [15, 1]]


@pytest.mark.parametrize("superseded", [[], ["other"], ["0", "300"], list(map(str, range(600)))])
def test_every_row_is_kept_or_set_aside(tmp_path, superseded):
    rows = pa.table({"doc_id": [str(row // 3) for row in range(1800)], "ordinal": range(1800)})
    old, new, aside = (tmp_path / name for name in ("old", "new", "aside"))
    pq.write_table(rows, old, row_group_size=700)
    parcel = carrying.Parcel([old], rows.schema, new, aside)
    count = carrying.carry(parcel, pa.array(superseded, pa.string()))
    kept, lost = (pq.read_table(path).to_pylist() if path.exists() else [] for path in (new, aside))
    assert kept == [row for row in rows.to_pylist() if row["doc_id"] not in superseded]
    assert lost == [row for row in rows.to_pylist() if row["doc_id"] in superseded]
    assert count == len(kept)
    assert (new.exists() and new.samefile(old)) == (not lost)


def test_linked_files_outlive_their_run_and_a_lost_one_is_noticed(spark, tmp_path):
    rows, input, out = nights.corpus(12), tmp_path / "in", tmp_path / "out"
    nights.run(nights.write_parquet(input, rows[:11]), out)
    output = nights.run(nights.write_parquet(input, rows), out, keep_runs=1, keep_hours=0)
    assert not (out / "runs" / "000001").exists()
    nights.assert_equals_the_api(output, rows)

    min((out / "current" / "segments").glob("*.parquet")).unlink()
    with pytest.raises(hacseg.HacsegError, match=r"readable rows of segments, not .* --full"):
        nights.run(input, out)
    arrivals = nights.write_parquet(tmp_path / "arrivals", rows[-1:])
    with pytest.raises(hacseg.HacsegError, match="readable rows of segments"):
        nights.run(arrivals, out, append=True, full=True)
    nights.assert_equals_the_api(nights.run(input, out, full=True), rows)
