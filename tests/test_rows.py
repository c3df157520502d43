"""Files of rows, read without Spark."""

import csv
import gzip
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hacseg import formats
from hacseg.errors import InputError
from hacseg.settings import JobSettings, Settings


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")

    def read(name, content, settings=None, **job):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        batches = formats.read_rows(folder / name, settings or Settings(), JobSettings(**job))
        return [row for batch in batches for row in batch.to_pylist()]

    return read


def outcomes(rows, width=24):
    return [(row["doc_id"], (row["reason"] or "")[:width] or row["text"]) for row in rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "content",
    [
        'id,text\n007,"Café, ""hot""\n\nmore"\n12345678901234567890,b\n',
        'Export of notes;;\r\n\r\n ID ;Text;\r\n007;"Café, ""hot""\n\nmore";\r\n'
        ";;\r\n12345678901234567890;b",
        'id, text\n007, "Café, ""hot""\n\nmore"\n12345678901234567890, b',
        'text\tid\r"Café, ""hot""\n\nmore"\t007\rtext\tid\rb\t12345678901234567890\r',
    ],
)
def test_csv_as_people_save_it(read, content, encoding):
    assert outcomes(read("a.csv", content.encode(encoding))) == [
        ("007", 'Café, "hot"\n\nmore'),
        ("12345678901234567890", "b"),
    ]


@given(st.lists(st.text('ab ,;"\r\n\té', min_size=1), max_size=5), st.sampled_from(",;\t"))
def test_csv_gives_back_what_was_written(read, texts, delimiter):
    rows = [(str(index), text) for index, text in enumerate(texts)]
    csv.writer(stream := io.StringIO(), delimiter=delimiter).writerows([("id", "text"), *rows])
    assert outcomes(read("a.csv", stream.getvalue())) == rows


def test_a_cell_of_several_megabytes(read):
    text = "é, line\n" * 400_000
    assert outcomes(read("a.csv.gz", gzip.compress(f'id,text\n1,"{text}"'.encode()))) == [
        ("1", text)
    ]


def test_an_unclosed_quote_swallows_no_row_and_invents_none(read):
    content = (
        'id,text\n1,"open\nHowever, prose\n2,plain\n3,"quoted"\n4,a,b\n,nameless\n5,"open\n6,end\n'
    )
    assert outcomes(read("a.csv", content)) == [
        ("1", "line 2: an unclosed quot"),
        (None, "line 3: seems to continu"),
        ("2", "plain"),
        ("3", "quoted"),
        ("4", "line 6: 3 cells under a "),
        (None, "line 7: no id"),
        ("5", "line 8: an unclosed quot"),
        ("6", "end"),
    ]


def test_a_nul_in_one_cell_does_not_make_the_file_binary(read):
    assert outcomes(read("a.csv", "id,text\n1,a\0b\n2,c")) == [("1", "a\0b"), ("2", "c")]


def test_plain_tsv_may_hold_quotes(read):
    assert outcomes(read("a.tsv", 'id\ttext\n1\t"Hi," she said.\n')) == [("1", '"Hi," she said.')]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_jsonl_ids_are_exact_and_metadata_is_text(read, encoding):
    content = '{"ID": 12345678901234567890123, "Text": "é\u2028", "tags": ["a", 1.5]}\r\n'
    content += '\r\n{"id": 7.0, "text": null}'
    rows = read("a.jsonl", content.encode(encoding), metadata_columns=("tags",))
    assert outcomes(rows) == [("12345678901234567890123", "é\u2028"), ("7", None)]
    assert [row["tags"] for row in rows] == ['["a", 1.5]', None]


def test_each_bad_json_line_is_a_reject(read):
    lines = [
        b'{"id": "a", "text": "fine"}',
        b'{"id": "b", "text": "\xff"}',
        b'{"id": "c", "text": "\\ud800"}',
        b'{"id": "d", "text": "one"} {"id": "e", "text": "two"}',
        b"[" * 5000,
        b'{"id": "f", "body": "x"}',
        b'{"text": "x"}',
        b'{"id": "g", "text": ["x"]}',
        b'{"id": "h", "text": "%s"}' % (b"x" * 2000),
        b'{"id": "i", "text": "%s"}' % (b"x" * 3_000_000),
        b'{"id": "j", "text": "fine"}',
    ]
    assert outcomes(read("a.jsonl", b"\n".join(lines), Settings(max_document_mb=0.001)), 21) == [
        ("a", "fine"),
        ("b", "line 2: invalid UTF-8"),
        ("c", "line 3: invalid UTF-8"),
        (None, "line 4: not valid JSO"),
        (None, "line 5: not valid JSO"),
        ("f", "line 6: no column 'te"),
        (None, "line 7: no id"),
        ("g", "line 8: 'text' holds "),
        ("h", "line 9: larger than t"),
        (None, "line 10: larger than "),
        ("j", "fine"),
    ]


def test_parquet_rows(read):
    texts = pa.array([b"# Title", b"\xff"]).view(pa.string())
    pq.write_table(
        pa.table({"id": [1, 2], "TEXT": texts, "lang": ["de", None]}), stream := io.BytesIO()
    )
    rows = read("a.parquet", stream.getvalue(), text_format="markdown", language_column="lang")
    assert outcomes(rows) == [("1", "# Title"), ("2", "row 2: invalid UTF-8")]
    assert (rows[0]["language"], rows[0]["blocks"][0]["title"]) == ("de", "Title")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "Notes\n\nid;body\n1;x", "no column 'text'; the columns found are: id, body"),
        ("a.csv", "id,Text,TEXT\n1,a,b", "several columns"),
        ("a.csv", b"PK\x03\x04\0\0", "binary"),
        ("a.json", '[\n{"id": 1}\n]', "not JSON Lines"),
        ("a.parquet", "nothing", "broken Parquet"),
    ],
)
def test_a_file_of_another_shape_is_refused(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)
