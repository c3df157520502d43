"""Stories of several runs: each night's output equals a full run's."""

import os
import random
import shutil
from pathlib import Path

import nights
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from nights import counts, stale_ids

import hacseg
from hacseg.settings import JobSettings, Settings
from hacseg.spark import carrying
from hacseg.spark.sources import listing
from hacseg.store.folders import LocalFolder

pytestmark = pytest.mark.usefixtures("spark")


@pytest.fixture
def settled(monkeypatch):
    """Files that were written a moment ago count as old enough to be known by their stamps."""
    monkeypatch.setattr(listing, "_UNSURE_SECONDS", -1)


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_random_nights_equal_a_full_run(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(carrying, "_MOST_SMALL_FILES", 2)
    chance = random.Random(seed)
    texts = {row["id"]: row["text"] for row in nights.corpus(60, seed)}
    for night in range(4):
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


def test_copies_of_an_id_come_and_go_beside_a_file_that_is_not_opened(tmp_path, settled):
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
    assert counts(output, "opened_files", "duplicates", "rejects") == (2, 3, 2)
    nights.assert_equals_the_api(output, [rows[0], earlier[1], *rows[2:]])
    nights.assert_changes_are_exact(output)
    (input / "a.parquet").unlink()
    output = nights.run(input, out, **flags)
    assert (counts(output, "opened_files", "segmented"), stale_ids(output)) == ((1, 1), [])
    nights.assert_equals_the_api(output, rows)
    nights.assert_changes_are_exact(output)


def test_a_night_opens_only_the_files_that_changed(tmp_path, settled):
    input, out = tmp_path / "in", tmp_path / "out"
    input.mkdir()
    texts = {f"{row['id']}.md": f"# {row['id']}\n\n{row['text']}" for row in nights.corpus(20)}
    for name, text in {**texts, "pom.xml": "<project/>", "a.png": "", "b.PNG": ""}.items():
        (input / name).write_text(text)
    first = nights.run(input, out)
    assert first.commit["skipped_types"] == {".png": 2, ".xml": 1}
    assert first.table("skipped")["source"].to_pylist() == ["a.png", "b.PNG", "pom.xml"]
    assert counts(first, "input", "rejects", "skipped") == (20, 0, 3)

    (input / "pom.xml").unlink()
    edited = input / "doc0.md"
    before = edited.stat()
    edited.write_text(texts["doc0.md"].replace("doc0", "Doc0"))  # of the same size and time
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    output = nights.run(input, out)
    assert counts(output, "opened_files", "segmented", "carried") == (1, 1, 19)
    assert output.document("doc0.md").title == "Doc0"
    nights.assert_changes_are_exact(output)

    assert counts(nights.run(input, out), "opened_files", "changes") == (0, 0)
    output = nights.run(input, out, format="text")
    assert counts(output, "opened_files", "segmented") == (20, 20)


def test_a_file_that_changed_a_moment_ago_gets_no_stamp(tmp_path):
    (tmp_path / "a.txt").write_text("Bees.")
    listed = listing.list_files(LocalFolder(tmp_path), None, Settings(), JobSettings())
    assert [(file.source, file.stamp) for file in listed.files] == [("a.txt", None)]


def test_a_new_shard_rewrites_nothing_and_a_lost_file_is_noticed(tmp_path, settled):
    rows, input, out = nights.corpus(12), tmp_path / "in", tmp_path / "out"
    first = nights.run(nights.write_parquet(input, rows[:11]), out)
    pq.write_table(pa.Table.from_pylist(rows[11:]), input / "new.parquet")
    output = nights.run(input, out, keep_runs=1, keep_hours=0)
    assert not (out / "runs" / "000001").exists()
    assert counts(output, "opened_files", "segmented") == (1, 1)
    assert first.commit["files"]["segments"][0] in output.commit["files"]["segments"]
    nights.assert_equals_the_api(output, rows)

    min((out / "current" / "segments").glob("*.parquet")).unlink()
    for attempt in (
        lambda: hacseg.open_output(out).table("segments"),
        lambda: hacseg.open_output(out).document("doc0"),
        lambda: nights.run(input, out),
        lambda: nights.run(input, out, append=True, full=True),
    ):
        with pytest.raises(hacseg.HacsegError, match="lost files of its table segments"):
            attempt()
    output = nights.run(input, out, full=True)
    nights.assert_equals_the_api(output, rows)
    with pytest.raises(hacseg.HacsegError, match="does not follow from run 2: use since=0"):
        output.changes(since=2)


def test_the_idf_is_kept_until_enough_documents_differ(tmp_path):
    rows, origins = nights.corpus(20), []
    for edits in ([], [0, 1], [0, 1, 2], [3]):
        for row in edits:
            rows[row]["text"] += " Afterword."
        output = nights.run(nights.write_parquet(tmp_path / "in", rows), tmp_path / "out")
        origins.append((output.commit["idf"]["origin"], output.commit["idf"]["changed_share"]))
    assert origins == [("counted", 0), ("kept", 0.1), ("kept", 0.15), ("counted", 0.2)]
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


def test_an_emptied_run_keeps_every_schema(tmp_path):
    input, out = tmp_path / "in.jsonl", tmp_path / "out"
    nights.write_lines(input, [])
    empty = nights.run(input, out, allow_empty=True)
    nights.write_lines(input, nights.corpus(3))
    full = nights.run(input, out)
    nights.write_lines(input, [])
    emptied = nights.run(input, out, allow_empty=True)
    nights.assert_changes_are_exact(emptied)
    for name in ("documents", "segments", "outline", "chunks", "rejects", "skipped", "idf"):
        for output in (empty, emptied):
            assert len(output.table(name)) == 0
            assert output.table(name).schema == full.table(name).schema


def test_metadata_keeps_its_names_and_documents_their_properties(tmp_path):
    input, out = tmp_path / "in", tmp_path / "out"
    metadata = {"stale": "no", "tags": ["a", None], "format": "A4", "text_hash": 7, "a.b": 1}
    rows = [row | metadata for row in nights.corpus(3)]
    rows[0]["text"] = "# Bees\n\n" + rows[0]["text"]
    flags = {"text_format": "markdown", "metadata_columns": list(metadata)}
    first = nights.run(nights.write_parquet(input, rows), out, **flags)
    assert first.table("chunks")["metadata_stale"].unique().to_pylist() == ["no"]
    assert (first.document("doc0").title, first.document("doc0").format) == ("Bees", "markdown")
    nights.write_parquet(input, rows[2:])
    rebuilt = nights.run(input, out, append=True, full=True, **flags)
    assert counts(rebuilt, "segmented", "changes") == (3, 0)
    assert nights.rows_of(rebuilt.table("documents")) == nights.rows_of(first.table("documents"))


_TITLER = """
def shout(sections):
    with open(__file__ + ".log", "a") as log:
        log.writelines(section.doc_id + "\\n" for section in sections)
    if any("Poison" in section.text for section in sections):
        raise RuntimeError("out of credit")
    return [section.title.upper() for section in sections]
"""


def test_a_titler_sees_only_changed_documents_and_can_fail_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "nightly_titler.py").write_text(_TITLER)
    rows, log = nights.corpus(8), tmp_path / "nightly_titler.py.log"

    def night(addition):
        rows[0]["text"] += addition
        log.write_text("")
        input = nights.write_parquet(tmp_path / "in", rows)
        return nights.run(input, tmp_path / "out", titler="nightly_titler:shout")

    assert all(map(str.isupper, night("").table("segments")["title"].to_pylist()))
    night(" More.")
    assert set(log.read_text().split()) == {"doc0"}
    with pytest.raises(hacseg.HacsegError, match=r"^the job failed: the titler .*out of credit$"):
        night(" Poison.")


def test_the_night_after_format_1_has_a_right_change_feed(tmp_path):
    out = shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "out")
    old = hacseg.open_output(out)
    years = old.table("documents", ["doc_id", "year"]).to_pylist()
    rows = [
        {"id": row["doc_id"], "text": old.document(row["doc_id"]).text, "year": row["year"]}
        for row in years
    ]
    rows[0]["text"] += " A new end."
    input = nights.write_parquet(tmp_path / "in", rows[:2])
    flags = {"method": "paper", "language": "en"}
    output = nights.run(input, out, append=True, metadata_columns=["year"], **flags)
    nights.assert_equals_the_api(output, rows, **flags)
    nights.assert_changes_are_exact(output)
    nights.assert_changes_catch_up(output, since=1)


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
