"""Three nights of one collection, each with many things happening at once."""

import datetime
import re
from collections import Counter
from types import SimpleNamespace

import duckdb
import nights
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import hacseg
from hacseg.cli import main
from hacseg.spark.diff import CONFLICT

METADATA = {"metadata_columns": ["title", "seen"]}


@pytest.fixture(scope="module")
def story(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("story")
    input, out = folder / "in", folder / "in" / "out [1]"
    seen = datetime.datetime(2024, 5, 1, 12)
    good = [row | {"title": row["id"].upper(), "seen": seen} for row in nights.corpus(60)]
    good += [{"id": "one", "text": "One paragraph."}, {"id": "stop", "text": "of the\n\nand a"}]
    bad = [{"id": "empty", "text": ""}, {"id": "blank", "text": " \n"}, {"id": "null"}]
    bad += [
        {"text": "No id."},
        {"id": "twice", "text": "This."},
        {"id": "twice", "text": "That."},
    ]
    bad += [{"id": "x" * 1_000_000, "text": "A long id."}]
    nights.write_parquet(input, [*good, *bad, good[0]], files=16)
    first = nights.run(input, out, **METADATA)

    later = [dict(row) for row in good[1:]]
    later[0]["text"] = "Something new at the top.\n\n" + later[0]["text"]
    later[1]["seen"] = seen.replace(microsecond=1)
    later[2]["id"] = "renamed"
    later.append({"id": "new", "text": good[9]["text"]})
    spoiled = later[3] | {"text": " "}
    nights.write_parquet(input, [*later[:3], spoiled, *later[4:], *bad, later[-1]], files=2)
    second = nights.run(input, out, **METADATA)

    arrivals = [later[5] | {"text": good[6]["text"] + " More."}, good[0]]
    nights.write_parquet(input, arrivals)
    third = nights.run(input, out, append=True, heading_prefix=True, **METADATA)
    last = [*later[:5], *later[6:], *arrivals]
    return SimpleNamespace(outputs=[first, second, third], rows=[good, later, last], folder=folder)


def test_a_full_run_equals_the_api(story):
    nights.assert_equals_the_api(story.outputs[0], story.rows[0])


def test_document_counts_equal_an_independent_count(story):
    words = (set(re.findall(r"[^\W\d_]+", row["text"].lower())) for row in story.rows[0])
    table = story.outputs[0].table("idf").to_pydict()
    counted = dict(zip(table["word"], table["document_count"], strict=True))
    assert counted == Counter(word for document in words for word in document)
    fitted = hacseg.Idf.fit(row["text"] for row in story.rows[0])
    assert story.outputs[0].idf.table() == fitted.table()


def test_every_input_is_a_document_a_reject_or_a_repeat(story):
    output = story.outputs[0]
    rejects = output.table("rejects").to_pylist()
    assert Counter(row["doc_id"] for row in rejects) == Counter(
        ["empty", "blank", "null", "x" * 4096, None, "twice", "twice"]
    )
    assert {row["reason"] for row in rejects if row["doc_id"] == "twice"} == {CONFLICT}
    counts = output.commit["counts"]
    assert [counts[name] for name in ("input", "documents", "rejects", "duplicates")] == [
        70,
        62,
        7,
        1,
    ]


def test_a_later_night_segments_only_what_changed(story):
    output = story.outputs[1]
    nights.assert_equals_the_api(output, story.rows[1])
    counts = output.commit["counts"]
    assert (counts["segmented"], counts["carried"], counts["duplicates"]) == (4, 58, 1)
    assert output.commit["idf"]["origin"] == "kept"
    assert output.idf.fingerprint == story.outputs[0].idf.fingerprint
    sources = output.table("documents", ["source"], [("stale", "=", False)])["source"]
    assert set(sources.to_pylist()) == {"0.parquet", "1.parquet"}


def test_an_unreadable_document_keeps_its_rows_and_is_marked(story):
    for output in story.outputs[1:]:
        stale = output.table("documents", ["doc_id"], [("stale", "=", True)])
        assert stale["doc_id"].to_pylist() == ["doc4"]
        assert output.commit["counts"]["stale"] == 1
        reasons = output.table("rejects", ["reason"], [("doc_id", "=", "doc4")])["reason"]
        assert reasons.to_pylist() == ["the text is blank"]


def test_appending_under_new_settings_redoes_the_earlier_documents(story):
    output = story.outputs[2]
    nights.assert_equals_the_api(output, story.rows[2], heading_prefix=True)
    assert "heading_prefix" in output.commit["redone"]


def test_changes_list_exactly_what_differs(story):
    first, second, third = story.outputs
    assert nights.listed_changes(first.changes()) == dict.fromkeys(nights.index_of(first), "added")
    nights.assert_changes_are_exact(second)
    nights.assert_changes_are_exact(third)
    nights.assert_changes_catch_up(third, since=1)
    assert len(third.changes(since=3)) == 0
    for table in ("documents", "segments", "chunks"):
        assert len(third.changes(since=3, table=table)) == 0
    assert nights.listed_changes(third.changes(since=0)).keys() == nights.index_of(third).keys()


def test_the_changed_rows_bring_a_copy_up_to_date(story):
    first, second, _ = story.outputs
    copy = {row["chunk_id"]: row for row in first.table("chunks").to_pylist()}
    for row in second.changes(table="chunks").to_pylist():
        if row.pop("change") == "removed":
            del copy[row["chunk_id"]]
        else:
            copy[row["chunk_id"]] = row
    assert copy == {row["chunk_id"]: row for row in second.table("chunks").to_pylist()}


def test_a_renamed_document_brings_no_new_text(story):
    first, second, _ = story.outputs
    added = second.changes().filter(pc.field("doc_id") == "renamed").to_pylist()
    hashes = {row["text_hash"] for row in added if row["kind"] == "chunk"}
    assert hashes and hashes <= set(first.table("chunks")["text_hash"].to_pylist())


def test_a_stored_document_equals_the_api(story):
    output, row = story.outputs[1], story.rows[1][0]
    stored = output.document(row["id"])
    fresh = hacseg.segment(row["text"], output.idf, doc_id=row["id"], **nights.SETTINGS)
    assert (stored.text, stored.sections) == (fresh.text, fresh.sections)
    assert stored.chunks(max_chars=200) == fresh.chunks(max_chars=200)
    with pytest.raises(hacseg.HacsegError, match="no document 'blank' in run 2: it was rejected"):
        output.document("blank")


def test_other_engines_read_the_output(story, spark):
    output, query = story.outputs[2], "select count(*) from segments join documents using (doc_id)"
    expected = output.commit["counts"]["segments"]
    assert output.register(duckdb.connect()).sql(query).fetchall() == [(expected,)]
    assert output.register(spark).sql(query).first()[0] == expected
    assert len(pq.read_table(f"{output.path}/current/segments")) == expected


def test_the_command_line_agrees(story, capsys):
    output, row = story.outputs[0], story.rows[0][7]
    nights.write_lines(story.folder / "one.jsonl", [{"id": row["id"], "text": row["text"]}])
    flags = ["--json", "--idf", f"{output.path}/runs/000001"]
    assert main(["segment", str(story.folder / "one.jsonl"), *flags]) == 0
    assert capsys.readouterr().out.strip() == output.document(row["id"]).to_json()
    assert main(["runs", output.path]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["run", *"123"]


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        ([], [], "--allow-empty"),
        (nights.corpus(31), [], "lacks 33 of the last run's 63 ids.*--allow-shrink"),
        (nights.corpus(1), ["--append"], "--metadata-columns title seen"),
        (nights.corpus(1), ["--text-column", "body"], "body"),
        (None, [], "does not exist"),
    ],
)
def test_an_accident_publishes_nothing(story, tmp_path, capsys, rows, flags, message):
    if rows is not None:
        nights.write_lines(tmp_path / "in.jsonl", rows)
    out = story.folder / "in" / "out [1]"
    paths = ["--input", str(tmp_path / "in.jsonl"), "--output", str(out)]
    assert main(["run", *paths, *flags]) == 1
    [line] = (line for line in capsys.readouterr().err.splitlines() if "compiling" not in line)
    assert re.search(message, line)
    assert hacseg.open_output(out).run == 3
    assert sorted(path.name for path in (out / "runs").iterdir()) == ["000001", "000002", "000003"]


def test_an_input_of_mostly_rejects_publishes_nothing(spark, story, tmp_path):
    rows = [{"id": "a", "text": "Fine."}, {"id": "b", "text": ""}, {"id": "c", "text": ""}]
    input = nights.write_parquet(tmp_path / "in", rows)
    with pytest.raises(hacseg.HacsegError, match=r"2 of 3 .*the text is empty.*--allow-rejects"):
        nights.run(input, tmp_path / "out", idf=story.outputs[0].path)
    with pytest.raises(hacseg.HacsegError, match="no finished run"):
        hacseg.open_output(tmp_path / "out")


def test_invalid_utf8_in_parquet_is_a_reject_and_a_taken_name_gets_a_prefix(spark, tmp_path):
    texts = pa.array([b"Bees.", b"\xff", b"Ships."]).view(pa.string())
    table = pa.table({"id": list("abc"), "text": texts, "source": list("xyz")})
    pq.write_table(table, tmp_path / "in.parquet")
    output = nights.run(tmp_path / "in.parquet", tmp_path / "out", metadata_columns=["source"])
    assert output.table("rejects").to_pylist() == [
        {"source": "in.parquet", "doc_id": "b", "reason": "the text is not valid UTF-8"}
    ]
    assert sorted(output.table("segments")["metadata_source"].to_pylist()) == ["x", "z"]


def test_the_first_pass_alone_prunes_as_the_api_does(spark, tmp_path):
    rows = nights.corpus(12)
    input, table = nights.write_parquet(tmp_path / "in", rows), tmp_path / "idf.parquet"
    command = ["idf", "--input", str(input), "--max-idf-words", "20", "--output"]
    assert main([*command, str(table)]) == 0
    expected = hacseg.Idf.fit([row["text"] for row in rows], max_words=20)
    assert hacseg.Idf.load(table).table() == expected.table()
    assert main([*command, str(input / "0.parquet")]) == 1
    assert len(pq.read_table(input / "0.parquet")) == 12
