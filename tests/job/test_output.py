"""Reading, on an output of format version 1 that every release must open. Never rewrite it."""

import itertools
import shutil
from pathlib import Path

import nights
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import hacseg
from hacseg.store.changes import net_changes
from hacseg.store.commits import TABLES
from hacseg.store.folders import ArrowFolder
from hacseg.store.lookup import DocumentFinder
from hacseg.store.tables import CHANGES_SCHEMA

FORMAT_1 = Path(__file__).parent / "format_1"


def test_format_1_opens():
    output = hacseg.open_output(FORMAT_1)
    assert (output.run, output.commit["format_version"], output.idf.documents) == (2, 1, 6)
    for name in set(TABLES) - {"idf", "skipped"}:
        assert len(output.table(name)) == output.commit["counts"][name] > 0
    document = output.document("doc0")
    assert document.text.endswith("Afterword.")
    assert (
        "".join(segment.text for segment in document.recut(n_segments=2).segments) == document.text
    )
    assert (document.title, document.format) == (None, None)
    assert output.table("skipped").to_pydict() == {"source": [], "reason": []}
    earlier = hacseg.open_output(FORMAT_1, run=1)
    assert nights.listed_changes(output.changes()) == nights.exact_changes(earlier, output)
    assert len(output.changes(since=0, table="chunks")) == len(output.table("chunks"))


def test_a_lost_file_of_format_1_is_noticed(tmp_path):
    out = shutil.copytree(FORMAT_1, tmp_path / "out")
    min((out / "runs" / "000002" / "segments").glob("*.parquet")).unlink()
    with pytest.raises(hacseg.HacsegError, match="lost files of its table segments"):
        hacseg.open_output(out).table("segments")


def test_columns_and_filters():
    output = hacseg.open_output(FORMAT_1, run=1)
    for filters in ([("ordinal", "=", 0)], pc.field("ordinal") == 0):
        assert output.table("segments", ["start_char"], filters).to_pydict() == {
            "start_char": [0] * 6
        }


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: hacseg.open_output(FORMAT_1 / "nowhere"), "no finished run"),
        (lambda: hacseg.open_output(FORMAT_1, run=9), "run 9 is not in"),
        (lambda: hacseg.open_output(FORMAT_1).table("segment"), "the tables are"),
        (lambda: hacseg.open_output(FORMAT_1).table("outline", ["text"]), "no column 'text'"),
        (lambda: hacseg.open_output(FORMAT_1).document("doc%"), "no document 'doc%'"),
        (lambda: hacseg.open_output(FORMAT_1, run=1).changes(since=2), "later than"),
    ],
)
def test_mistakes_get_one_clear_line(attempt, message):
    with pytest.raises(hacseg.HacsegError, match=message):
        attempt()


def test_a_look_up_reads_only_the_row_groups_of_its_document(tmp_path, monkeypatch):
    ids = ["a", "z", "b_", "é", "b_", "bx", "b_\n", "c"]
    pq.write_table(pa.table({"doc_id": ids, "n": range(8)}), tmp_path / "t", row_group_size=2)
    read, whole = pq.ParquetFile.read_row_group, []

    def watched(file, group, columns=None, **options):
        whole.extend([] if columns == ["doc_id"] else [group])
        return read(file, group, columns, **options)

    monkeypatch.setattr(pq.ParquetFile, "read_row_group", watched)
    finder = DocumentFinder(ArrowFolder(tmp_path), ["t"])
    assert finder.rows("b_")["n"].to_pylist() == [2, 4]
    assert finder.rows("é")["n"].to_pylist() == [3]
    assert whole == [1, 2, 1]


def test_folded_changes_cover_every_history():
    def change(old, new):
        if old is None or new is None:
            return "added" if old is None else "removed"
        return "moved" if old[0] == new[0] else "changed"

    for states in itertools.product([None, "a1", "a2", "b1"], repeat=4):
        tables = [
            pa.Table.from_pylist(
                [{"kind": "chunk", "id": "x", "doc_id": "d", "change": change(*pair)}]
                * (pair[0] != pair[1]),
                CHANGES_SCHEMA,
            )
            for pair in itertools.pairwise(states)
        ]
        net, first, last = net_changes(tables)["change"].to_pylist(), states[0], states[-1]
        if first is None or last is None:
            assert net == [change(first, last)] * (first != last)
        elif first != last:
            assert net in ([change(first, last)], ["changed"])


def test_an_output_on_s3(monkeypatch):
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        endpoint = f"127.0.0.1:{server.get_host_and_port()[1]}"
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        # Without a region in the URI, pyarrow would ask AWS itself where the bucket is.
        uri = f"s3://key:hush@nights/out?region=us-east-1&scheme=http&endpoint_override={endpoint}"
        bucket = ArrowFolder(uri + "&allow_bucket_creation=true")
        bucket.filesystem.create_dir(bucket.root)
        for path in FORMAT_1.rglob("*.*"):
            target = bucket.path(path.relative_to(FORMAT_1).as_posix())
            with bucket.filesystem.open_output_stream(target) as stream:
                stream.write(path.read_bytes())
        remote, local = hacseg.open_output(uri), hacseg.open_output(FORMAT_1)
        assert remote.table("segments") == local.table("segments")
        assert remote.document("doc0").sections == local.document("doc0").sections
        assert "hush" not in repr(remote)
        assert remote.changes(since=1) == local.changes()
        assert remote.idf.fingerprint == local.idf.fingerprint
    finally:
        server.stop()
