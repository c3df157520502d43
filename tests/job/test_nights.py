"""Longer stories, each of several runs."""

import random

import nights
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hacseg

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("spark")]


def stale_ids(output):
    stale = output.table("documents", ["doc_id"], [("stale", "=", True)])
    return sorted(stale["doc_id"].to_pylist())


@pytest.mark.parametrize(("seed", "few"), [(1, 500_000), (2, 500_000), (3, 0)])
def test_random_nights_equal_a_full_run(tmp_path, monkeypatch, seed, few):
    monkeypatch.setattr("hacseg.spark.keys._MOST_BROADCAST", few)  # with 0, as in a huge corpus
    chance = random.Random(seed)
    texts = {row["id"]: row["text"] for row in nights.corpus(60, seed)}
    for night in range(5):
        for step in range(chance.randint(0, 8)):
            name, action = chance.choice(sorted(texts)), chance.randrange(4)
            if action == 0:
                texts[f"new{night}.{step}"] = nights.essay(chance)
            elif action == 1:
                units = texts[name].split("\n\n")
                units[chance.randrange(len(units))] = nights.paragraph(chance, nights.TOPICS[0])
                texts[name] = "\n\n".join(units)
            elif action == 2:
                del texts[name]
            else:
                texts[f"{name}.{night}"] = texts.pop(name)
        rows = [{"id": name, "text": text} for name, text in texts.items()]
        input = nights.write_parquet(tmp_path / "in", rows, files=chance.randint(1, 3))
        output = nights.run(input, tmp_path / "out")
        nights.assert_equals_the_api(output, rows)
        if night:
            nights.assert_changes_are_exact(output)
            nights.assert_changes_catch_up(output, since=1)
    full = nights.run(input, tmp_path / "full", idf=tmp_path / "out")
    for name in ("documents", "segments", "outline", "chunks"):
        assert nights.rows_of(full.table(name)) == nights.rows_of(output.table(name))


def test_a_known_text_among_repeated_ids(tmp_path):
    rows = [row | {"shelf": "b"} for row in nights.corpus(20)]
    input, out, flags = tmp_path / "in", tmp_path / "out", {"metadata_columns": ["shelf"]}
    input.mkdir()
    pq.write_table(pa.Table.from_pylist(rows), input / "b.parquet")
    nights.run(input, out, **flags)
    earlier = [rows[0], rows[1] | {"shelf": "a"}, rows[2] | {"text": "Another text."}]
    pq.write_table(pa.Table.from_pylist(earlier), input / "a.parquet")
    pq.write_table(pa.Table.from_pylist([rows[3] | {"shelf": "c"}]), input / "c.parquet")
    output = nights.run(input, out, **flags)
    assert (output.commit["counts"]["segmented"], stale_ids(output)) == (1, ["doc2"])
    nights.assert_equals_the_api(output, [rows[0], earlier[1], *rows[2:]])
    nights.assert_changes_are_exact(output)


def test_the_idf_is_kept_until_enough_documents_differ(tmp_path):
    rows, origins = nights.corpus(20), []
    for edits in ([], [0, 1], [0, 1, 2], [3], []):
        for row in edits:
            rows[row]["text"] += " Afterword."
        output = nights.run(nights.write_parquet(tmp_path / "in", rows), tmp_path / "out")
        origins.append((output.commit["idf"]["origin"], output.commit["idf"]["changed_share"]))
    assert origins == [("counted", 0), ("kept", 0.1), ("kept", 0.15), ("counted", 0.2), ("kept", 0)]
    assert len(output.changes()) == output.commit["counts"]["segmented"] == 0
    nights.assert_equals_the_api(output, rows)


def test_documents_of_a_corrupt_file_stay_until_it_is_whole_again(tmp_path):
    rows, input, out = nights.corpus(12), tmp_path / "in", tmp_path / "out"
    nights.write_lines(input / "a.jsonl", rows[:8], tail="always bad\n")
    nights.write_lines(input / "b.jsonl", rows[8:])
    nights.run(input, out)

    nights.write_lines(input / "a.jsonl", rows[:8][:-1], tail="\nalways bad\n")
    nights.write_lines(input / "b.jsonl", rows[8:10], tail='{"id": "doc10", "te')
    left = rows[:7] + rows[8:]
    for settings in ({}, {"granularity": 2.0}):
        output = nights.run(input, out, **settings)
        assert stale_ids(output) == ["doc10", "doc11"]
        assert {"doc10", "doc11"} <= set(output.table("rejects")["doc_id"].to_pylist())
        nights.assert_equals_the_api(output, left, **settings)
        nights.assert_changes_are_exact(output)

    nights.write_lines(input / "b.jsonl", rows[8:11])
    output = nights.run(input, out, granularity=2.0)
    assert stale_ids(output) == []
    nights.assert_equals_the_api(output, left[:-1], granularity=2.0)
    nights.assert_changes_are_exact(output)


def test_damage_inside_a_parquet_file_loses_nothing(tmp_path):
    rows = nights.corpus(12)
    input = nights.write_parquet(tmp_path / "in", rows, files=4)
    nights.run(input, tmp_path / "out")
    text = pq.read_metadata(input / "0.parquet").row_group(0).column(1)
    with (input / "0.parquet").open("r+b") as file:
        file.seek(text.dictionary_page_offset)
        file.write(b"\xff" * 64)
    output = nights.run(input, tmp_path / "out")
    assert stale_ids(output) == ["doc0", "doc4", "doc8"]
    nights.assert_equals_the_api(output, rows)


def test_appending_counts_the_idf_over_everything(tmp_path):
    rows, input, out = nights.corpus(20), tmp_path / "in", tmp_path / "out"
    nights.run(nights.write_parquet(input, rows[:12]), out)
    output = nights.run(nights.write_parquet(input, rows[11:13]), out, append=True)
    assert (output.commit["counts"]["segmented"], output.commit["counts"]["carried"]) == (1, 12)
    nights.assert_equals_the_api(output, rows[:13])
    output = nights.run(nights.write_parquet(input, rows[13:]), out, append=True)
    assert output.idf.table() == hacseg.Idf.fit(row["text"] for row in rows).table()
    nights.assert_equals_the_api(output, rows)
    nights.assert_changes_are_exact(output)


def test_an_empty_run_keeps_every_schema(tmp_path):
    input, out = tmp_path / "in.jsonl", tmp_path / "out"
    nights.write_lines(input, [])
    empty = nights.run(input, out, allow_empty=True)
    nights.write_lines(input, nights.corpus(3))
    full = nights.run(input, out)
    nights.write_lines(input, [])
    emptied = nights.run(input, out, allow_empty=True)
    nights.assert_changes_are_exact(emptied)
    for name in ("documents", "segments", "outline", "chunks", "rejects", "idf"):
        for output in (empty, emptied):
            assert len(output.table(name)) == 0
            assert output.table(name).column_names == full.table(name).column_names


def test_headings_and_new_metadata_are_noticed(tmp_path):
    input, out = tmp_path / "in", tmp_path / "out"
    rows = [row | {"stale": "no", "tags": ["a", None]} for row in nights.corpus(3)]
    rows[0]["text"] = "# Bees\n\n" + rows[0]["text"]
    nights.run(nights.write_parquet(input, rows), out)
    output = nights.run(input, out, text_format="markdown")
    assert output.document("doc0").outline[0].origin == "author"
    nights.assert_changes_are_exact(output)
    output = nights.run(input, out, text_format="markdown", metadata_columns=["stale", "tags"])
    assert output.table("chunks")["metadata_stale"].unique().to_pylist() == ["no"]
    nights.assert_changes_are_exact(output)


def test_an_output_on_another_hadoop_file_system(spark, tmp_path):
    spark.conf.set("fs.viewfs.mounttable.nights.link./data", tmp_path.as_uri())
    rows, out = nights.corpus(10), "viewfs://nights/data/out"
    for edit in ("", " Afterword."):
        rows[0]["text"] += edit
        nights.write_parquet(tmp_path / "in", rows)
        nights.publish("viewfs://nights/data/in", out, keep_runs=1, keep_hours=0)
    output = hacseg.open_output(tmp_path / "out")
    assert (output.run, output.commit["counts"]["carried"]) == (2, 9)
    assert [path.name for path in (tmp_path / "out" / "runs").iterdir()] == ["000002"]
    nights.assert_equals_the_api(output, rows)
