"""Small corpora, and what a run's output must equal."""

import json
import random

import pyarrow as pa
import pyarrow.parquet as pq

import hacseg
from hacseg.settings import load_settings
from hacseg.store.commits import KINDS

TOPICS = [
    "bee hive honey nectar queen swarm pollen wax comb flower",
    "ship sail harbour anchor mast tide cargo crew rudder voyage",
    "lava crater magma ash eruption basalt vent summit tremor slope",
    "loom thread weave cotton dye spindle cloth needle pattern wool",
    "orbit comet planet telescope eclipse moon gravity star nebula café",
]
SETTINGS = {"max_chars": 300}
JOB_COLUMNS = ["stale", "text_key", "input_key"]


def paragraph(chance, topic):
    return " ".join(chance.choices(topic.split(), k=chance.randint(8, 20))).capitalize() + "."


def essay(chance):
    topics = chance.sample(TOPICS, 3)
    return "\n\n".join(paragraph(chance, topic) for topic in topics for _ in range(3))


def corpus(size, seed=0):
    chance = random.Random(seed)
    return [{"id": f"doc{number}", "text": essay(chance)} for number in range(size)]


def write_parquet(path, rows, files=1):
    """Replace a folder's files."""
    path.mkdir(exist_ok=True)
    for old in path.glob("*.parquet"):
        old.unlink()
    table = pa.Table.from_pylist(rows)
    for file in range(files):
        pq.write_table(table.take(list(range(file, len(rows), files))), path / f"{file}.parquet")
    return path


def write_lines(path, rows, tail=""):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows) + tail)


def publish(input, output, **flags):
    """Run the job in the active session."""
    from hacseg.spark.launch import run_job

    run_job(*load_settings(None, {"input": input, "output": output, **SETTINGS, **flags}))


def run(input, output, **flags):
    publish(input, output, **flags)
    return hacseg.open_output(output)


def rows_of(table, without=()):
    kept = [name for name in table.column_names if name not in without]
    return sorted(table.select(kept).to_pylist(), key=lambda r: (r["doc_id"], r.get("ordinal")))


def assert_equals_the_api(output, rows, **settings):
    """The output holds these documents, as a full run under its IDF would give them."""
    expected = hacseg.segment_batch(pa.Table.from_pylist(rows), output.idf, **SETTINGS | settings)
    for name in ("documents", "segments", "outline", "chunks"):
        table = output.table(name)
        without = ["source", *JOB_COLUMNS]
        assert rows_of(table, without) == rows_of(getattr(expected, name), without), name
        assert output.commit["counts"][name] == len(table)


def stale_ids(output):
    stale = output.table("documents", ["doc_id"], [("stale", "=", True)])
    return sorted(stale["doc_id"].to_pylist())


def counts(output, *names):
    return tuple(output.commit["counts"][name] for name in names)


def index_of(output):
    return {
        (kind, row[column]): {name: row[name] for name in row if not name.endswith("_key")}
        for kind, (table, column) in KINDS.items()
        for row in output.table(table).to_pylist()
    }


def exact_changes(before, after):
    old, new = index_of(before), index_of(after)
    changes = dict.fromkeys(new.keys() - old.keys(), "added")
    changes |= dict.fromkeys(old.keys() - new.keys(), "removed")
    for key in old.keys() & new.keys():
        text = "content_hash" if key[0] == "document" else "text"
        if old[key] != new[key]:
            changes[key] = "moved" if old[key][text] == new[key][text] else "changed"
    return changes


def listed_changes(table):
    changes = {(row["kind"], row["id"]): row["change"] for row in table.to_pylist()}
    assert len(changes) == len(table)
    return changes


def assert_changes_are_exact(output):
    before = hacseg.open_output(output.path, output.commit["previous"])
    assert listed_changes(output.table("changes")) == exact_changes(before, output)
    rows = index_of(before) | index_of(output)
    for change in output.table("changes").to_pylist():
        row = rows[change["kind"], change["id"]]
        assert change["text_hash"] == row.get("content_hash", row.get("text_hash"))


def assert_changes_catch_up(output, since):
    """An index of run `since` becomes this run's, and `moved` never hides a new text."""
    index, new = index_of(hacseg.open_output(output.path, since)), index_of(output)
    for key, change in listed_changes(output.changes(since=since)).items():
        assert (key in index) == (change != "added")
        if change == "removed":
            del index[key]
        else:
            assert change != "moved" or index[key].get("text") == new[key].get("text")
            index[key] = new[key]
    assert index == new
