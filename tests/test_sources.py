"""The job's input, through real Spark, on the local file system and through viewfs://."""

import gzip
import json
import os
import re
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F

from hacseg.errors import HacsegError
from hacseg.settings import JobSettings, Settings
from hacseg.spark.sources import files, list_input, read_input
from hacseg.spark.sources.frames import rows_from_frame, validated
from hacseg.spark.sources.listing import list_files
from hacseg.store.folders import LocalFolder
from hacseg.text.document import INPUT_SCHEMA, BlockKind


@pytest.fixture(params=["local", "viewfs"])
def address(request, spark, tmp_path):
    """Turns a path under tmp_path into an address on the file system under test."""
    if request.param == "local":
        return str
    mount = re.sub(r"[\W_]", "", tmp_path.name)
    spark.conf.set(f"fs.viewfs.mounttable.{mount}.link./data", f"file://{tmp_path}")
    return lambda path: f"viewfs://{mount}/data/{path.relative_to(tmp_path)}"


def write(folder, contents):
    for name, content in contents.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            pq.write_table(pa.table(content), path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def read(spark, input, settings=None, **job):
    settings, job = settings or Settings(), JobSettings(input=str(input), **job)
    listing = list_input(spark, settings, job)
    return read_input(spark, listing, listing.files if listing else [], settings, job)


def split(source):
    """The texts by id, and the rejects as (source, id, reason)."""
    rows = source.rows.mapInArrow(lambda batches: map(validated, batches), source.rows.schema)
    rows = rows.collect()
    texts = {row.doc_id: row.text for row in rows if row.reason is None}
    rejects = [(row.source, row.doc_id, row.reason) for row in rows if row.reason]
    assert len(texts) + len(rejects) == len(rows)
    return texts, sorted(rejects, key=str)


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_clean_parquet_stays_in_the_jvm(spark, tmp_path, address):
    table = {
        "ID": pa.array([2**64 - 1], pa.uint64()),
        "Text": ["\ufeffone"],
        "year": [1999],
        "unused": pa.array([1], pa.timestamp("ns")),
    }
    write(tmp_path / "in [1]", {"lang=de/a +%20 é.parquet": table, "_temporary/b.parquet": table})
    source = read(
        spark, address(tmp_path / "in [1]"), language_column="lang", metadata_columns=("year",)
    )
    assert source.rows.columns == [*INPUT_SCHEMA.names, "year"]
    assert [tuple(row) for row in source.rows.collect()] == [
        (str(2**64 - 1), "lang=de/a +%20 é.parquet", "de", "one", *[None] * 4, 1999)
    ]
    assert not source.costly
    plan = source.rows._jdf.queryExecution().executedPlan().toString()
    assert not re.search("Arrow|Python|Exchange", plan)


def test_a_tree_of_documents_loses_no_file(spark, tmp_path, address):
    names = ["_index.txt", "_posts/_deep/a.TXT", "_posts/b [1] 100%.txt", "é+x.txt", "a=b/c.txt"]
    plain = {name: f"about {name}" for name in [*names, *(f"many/{n}.txt" for n in range(25))]}
    folder = write(
        tmp_path / "in",
        {
            **plain,
            "empty.txt": "",
            "wide.txt.gz": gzip.compress("café".encode("utf-16")),
            "page.html": "<h1>Title</h1><p>Body",
            "binary.txt": b"\x89PNG\0\0",
            "large.md": "x" * 2000,
            "picture.png": b"\x89PNG",
            ".git/config.txt": "hidden",
            "out/runs/notes.txt": "the job's own",
        },
    )
    source = read(
        spark, address(folder), Settings(max_document_mb=0.001), output=address(folder / "out")
    )
    texts, rejects = split(source)
    assert texts == {**plain, "empty.txt": "", "wide.txt.gz": "café", "page.html": "Title\n\nBody"}
    assert [(name, reason[:13]) for _, name, reason in rejects] == [
        ("binary.txt", "a binary file"),
        ("large.md", "larger than t"),
    ]
    assert source.costly


def test_colons_in_names(spark, tmp_path):
    write(
        tmp_path,
        {"12:30.txt": "one", "1:2.parquet": {"id": [2], "text": ["two"]}, "a:b/c.txt": "3"},
    )
    assert split(read(spark, tmp_path)) == (
        {"12:30.txt": "one", "2": "two", "a:b/c.txt": "3"},
        [],
    )


def test_bad_rows_and_files_are_rejects(spark, tmp_path, address):
    invalid = pa.array([b"\xff", b"p2", None]).view(pa.string())
    write(
        tmp_path,
        {
            "a.parquet": {"id": invalid, "text": ["bad id", "fine", "no id"], "year": [1, 2, 3]},
            "b.parquet": {"id": [7.0], "text": ["seven"]},
            "broken.parquet": b"PAR1 and no more",
            "c.jsonl": jsonl({"id": 10**25 + 1, "Text": "json", "year": 4}) + "{oops\n",
            "d.csv": 'id;text\nc1;"open\nc2;"csv"\n',
            "other.csv": "name,price\nnut,2\n",
        },
    )
    texts, rejects = split(read(spark, address(tmp_path), metadata_columns=("year",)))
    assert texts == {"p2": "fine", "7": "seven", str(10**25 + 1): "json", "c2": "csv"}
    assert [(source, doc_id, reason[:21]) for source, doc_id, reason in rejects] == [
        ("a.parquet", None, "invalid UTF-8"),
        ("a.parquet", None, "no id"),
        ("broken.parquet", None, "a broken Parquet file"),
        ("c.jsonl", None, "line 2: not valid JSO"),
        ("d.csv", "c1", "line 2: an unclosed q"),
        ("other.csv", None, "no column 'id' or 'te"),
    ]


def test_large_files_of_rows_are_split_or_streamed(spark, tmp_path, address, monkeypatch):
    monkeypatch.setattr(files, "TASK_BYTES", 20_000)
    expected = {f"{kind}{n}": f"line\r\n\r\nof {n} é" * 8 for kind in "jgc" for n in range(200)}
    rows = {
        kind: [{"id": id, "text": text} for id, text in expected.items() if id[0] == kind]
        for kind in "jgc"
    }
    write(
        tmp_path,
        {
            "a.jsonl": jsonl(*rows["j"]),
            "b.jsonl.gz": gzip.compress(jsonl(*rows["g"]).encode(), 0),
            "c.csv": "id,text\n" + "".join(f'{row["id"]},"{row["text"]}"\n' for row in rows["c"]),
        },
    )
    spark.conf.set("spark.sql.files.maxPartitionBytes", "9000")
    try:
        assert split(read(spark, address(tmp_path))) == (expected, [])
    finally:
        spark.conf.unset("spark.sql.files.maxPartitionBytes")


@pytest.mark.parametrize("name", ["one.parquet", "one.jsonl.gz"])
def test_one_row_group_or_gzip_uses_all_cores(spark, tmp_path, name):
    table = {"id": list(range(2000)), "text": [f"{n} " * 300 for n in range(2000)]}
    lines = gzip.compress(jsonl(*pa.table(table).to_pylist()).encode(), 0)
    write(tmp_path, {name: table if name.endswith("parquet") else lines})
    source = read(spark, tmp_path / name)
    sizes = [row[1] for row in source.rows.groupBy(F.spark_partition_id()).count().collect()]
    assert (sizes, source.costly) == ([1000, 1000], True)


def test_every_file_that_is_passed_over_is_named(tmp_path):
    names = ["a.md", "b.log", "c.png", ".d.md", ".git/e.md", "_f.csv", "_SUCCESS", "g.txt"]
    write(tmp_path, dict.fromkeys([*names, "old/h.md", "new/old/i.md", "new/j.draft.md"], "x"))
    for name, target in {"self": "self", "self.md": "self.md", "up": ".", "gone": "/x/y"}.items():
        (tmp_path / name).symlink_to(target)
    os.mkfifo(tmp_path / "pipe.md")
    job = JobSettings(include=("*.{md,log,csv,png}",), exclude=("old/*", "**/*.draft.md"))
    listing = list_files(LocalFolder(tmp_path), None, Settings(extensions=("log=text",)), job)
    assert [file.source for file in listing.files] == ["a.md", "b.log", "new/old/i.md", "self.md"]
    assert listing.skipped == {
        **dict.fromkeys([".d.md", ".git/"], "hidden"),
        **dict.fromkeys(["old/h.md", "new/j.draft.md"], "matches `exclude`"),
        **dict.fromkeys(["self", "gone"], "a broken link"),
        "c.png": "not of a format that is read",
        "_f.csv": "a file of rows under a name that starts with `_`",
        "g.txt": "does not match `include`",
        "up": "a link to a parent folder",
        "pipe.md": "a special file",
    }


def test_globs_and_a_given_format(spark, tmp_path, address):
    write(tmp_path, {"a/1.log": "one", "b/2.log": "two", "c/3.log": "three", "a/4.txt": "four"})
    source = read(spark, address(tmp_path / "{a,b}" / "*.log"), Settings(format="text"))
    assert split(source) == ({"a/1.log": "one", "b/2.log": "two"}, [])


@pytest.mark.parametrize(
    ("contents", "input", "job", "message"),
    [
        ({}, "nowhere", {}, "does not exist"),
        ({}, "*.csv", {}, "matches no file"),
        ({"a.bin": "x"}, "a.bin", {}, "does not tell its format"),
        ({"a.csv": "id,body\n1,x"}, "", {}, "no column 'text'; the columns found are: id, body"),
        ({"a.jsonl": '{"key": 1, "text": "x"}'}, "", {}, "no column 'id'.*key, text"),
        ({"a.parquet": {"id": [1], "text": ["x"]}}, "", {"metadata_columns": ("y",)}, "column 'y'"),
        ({"a.txt": "x"}, "", {"metadata_columns": ("a", "A")}, "named twice"),
        ({"t/d=1/a.parquet": "", "t/_delta_log/0.json": ""}, "t/d=1", {}, "Delta.*catalog"),
        ({"t/a.parquet": "", "t/.hoodie/x": ""}, "", {}, "Hudi"),
        ({"t/data/a.parquet": "", "t/metadata/v1.metadata.json": ""}, "t/data", {}, "Iceberg"),
    ],
)
def test_a_wrong_input_is_one_clear_line(spark, tmp_path, address, contents, input, job, message):
    with pytest.raises(HacsegError, match=message) as failure:
        read(spark, address(write(tmp_path, contents) / input), **job)
    assert "\n" not in str(failure.value)


def test_an_empty_folder_keeps_the_schema(spark, tmp_path):
    rows = read(spark, tmp_path).rows
    assert (rows.columns, rows.count()) == (INPUT_SCHEMA.names, 0)


def test_a_catalog_table(spark):
    spark.sql("select 1 as id, 'one' as text").createOrReplaceTempView("source_notes")
    rows = read(spark, "source_notes").rows.collect()
    assert [(row.doc_id, row.source, row.text) for row in rows] == [("1", "source_notes", "one")]
    with pytest.raises(HacsegError, match="cannot read the table absent"):
        read(spark, "absent", Settings(format="table"))


def test_a_callers_frame(spark):
    frame = spark.createDataFrame(
        [
            (Decimal(10**20 + 1), "# Title\nBody", ["x"]),
            (Decimal(2), "y" * 2000, []),
            (None, "z", []),
        ],
        "`doc.id` decimal(30,2), BODY string, tags array<string>",
    )
    job = JobSettings(
        id_column="doc.id", text_column="body", text_format="markdown", metadata_columns=("tags",)
    )
    good, large, nameless = rows_from_frame(frame, Settings(max_document_mb=0.001), job).collect()
    assert (good.doc_id, good.tags) == (str(10**20 + 1), ["x"])
    assert tuple(good.blocks[0]) == (0, BlockKind.HEADING, 1, "Title")
    assert (large.doc_id, large.reason[:11], nameless.doc_id) == ("2", "larger than", None)
    with pytest.raises(HacsegError, match="holds array<string>, not text"):
        rows_from_frame(frame, Settings(), JobSettings(id_column="body", text_column="tags"))
