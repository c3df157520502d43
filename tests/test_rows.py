"""Files of rows, read without Spark."""

import bz2
import csv
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hacseg import formats
from hacseg.errors import InputError
from hacseg.formats.decoding import decode, refuse_binary
from hacseg.formats.rows import can_split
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
    found = outcomes(read("a.csv", stream.getvalue()))
    assert found == rows or (delimiter == "\t" and "the quotes could" in str(found))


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


@pytest.mark.parametrize(
    "texts",
    [
        ['"Hi," she said.'],
        ['"Open', "plain", "end"],
        ['"Open', "plain", '"Hi," she said.', "end"],
        ['"Open', "plain", 'closed"', 'a 5" disk'],
        ['"Yes"', "plain"],
    ],
)
def test_plain_tsv_keeps_its_quotes(read, texts):
    rows = [(str(index), text) for index, text in enumerate(texts)]
    assert outcomes(read("a.tsv", "\n".join(map("\t".join, [("id", "text"), *rows])))) == rows


def test_tsv_that_could_be_plain_or_quoted_is_not_guessed(read):
    rows = read("a.tsv", 'id\ttext\n1\t"Open\n2\tclosed"\n3\tend\n')
    assert [row["doc_id"] for row in rows] == ["1", "2", "3"]
    assert [row["text"] or row["reason"][8:24] for row in rows] == ["the quotes could"] * 2 + [
        "end"
    ]


@pytest.mark.parametrize("delimiter", ",\t")
def test_csv_as_spark_writes_it(read, delimiter):
    cells = [r"C:\temp", r'"say \"hi\", twice"', '"a\n\\"b\\" \\\\"', r'"5\""', r"a\\b"]
    filler = [f"f{index}{delimiter}{'x' * 1000}" for index in range(3000)]
    lines = [f"id{delimiter}text", *filler, *(f"7{delimiter}{cell}" for cell in cells)]
    texts = [row["text"] for row in read("a.csv", "\n".join(lines))[len(filler) :]]
    assert texts == [r"C:\temp", 'say "hi", twice', 'a\n"b" \\', '5"', r"a\\b"]


def test_backslashes_beside_doubled_quotes_are_text(read):
    texts = ["a, C:\\", r'{"a": "x\"y"}', r"b, \\host"]
    csv.writer(stream := io.StringIO()).writerows([("id", "text"), *enumerate(texts)])
    assert [row["text"] for row in read("a.csv", stream.getvalue())] == texts


def test_a_bad_byte_touches_no_other_row(read):
    content = "id,text\n1,Grüße\n2,caf".encode() + b"\xe9\n" + "3,Grüße".encode()
    assert outcomes(read("a.csv", content)) == [("1", "Grüße"), ("2", "café"), ("3", "Grüße")]
    assert outcomes(read("a.csv", b"\xef\xbb\xbf" + content))[1:] == [
        ("2", "line 3: invalid UTF-8"),
        ("3", "Grüße"),
    ]


@pytest.mark.parametrize(
    ("data", "encoding", "text"),
    [
        ("“Grüße”".encode(), "cp1251", "“Grüße”"),
        ("“Grüße”".encode("utf-16"), "cp1251", "“Grüße”"),
        ("“Grüße”".encode("utf-32"), None, "“Grüße”"),
        ("Grüße".encode("utf-8-sig") + b"\xff", None, "Grüße\ufffd"),
        ("Grüße".encode("utf-16-be"), "utf-16-be", "Grüße"),
        ("привет".encode("cp1251"), "cp1251", "привет"),
        ("привет".encode("cp1251"), None, "ïðèâåò"),
        (b"<meta charset=iso-8859-1>\x93\x80\x81", None, "“€\x81"),
        (b"<meta charset=latin1>\xc3\xa9", None, "é"),
        (b'<?xml version="1.0" encoding="koi8-r"?>\xc4\xc1', None, "да"),
    ],
)
def test_decoding_follows_one_rule(data, encoding, text):
    assert decode(data, Settings(encoding=encoding), is_html=True).rpartition(">")[2] == text


def test_stray_nuls_are_text_but_unmarked_utf16_is_not():
    for text in ("one\0two", "A line.\0\n" + "Prose goes on. " * 99 + "\0" * 512):
        refuse_binary(text)
    with pytest.raises(InputError, match="binary"):
        refuse_binary("Some words".encode("utf-16-le").decode())


@pytest.mark.parametrize(
    "compress", [gzip.compress, bz2.compress, lambda data: pa.compress(data, "zstd", asbytes=True)]
)
def test_compressed_rows_in_several_frames(read, compress):
    content = compress(b"id,text\n1,a\n") + compress(b"2,b\n")
    assert outcomes(read("a.csv", content)) == [("1", "a"), ("2", "b")]
    with pytest.raises(InputError, match="a broken"):
        read("a.csv", content[:-5])


@pytest.mark.parametrize(("indent", "encoding"), [(None, "utf-8"), (2, "utf-16"), (0, "utf-8-sig")])
def test_a_json_array_is_read_item_by_item(read, indent, encoding):
    rows = [(str(index), "é ]," * 100_000 * index) for index in range(5)]
    items = [{"id": int(key), "text": text} for key, text in rows]
    content = json.dumps([*items, 3], indent=indent, ensure_ascii=False)
    assert outcomes(read("a.json", content.encode(encoding))) == [
        *rows,
        (None, "item 6: not a JSON objec"),
    ]
    cut = read("a.json", content[:-200].encode(encoding))
    assert outcomes(cut, 99) == [*rows[:4], (None, "not valid JSON from item 5 on: the file ends")]
    assert not can_split(io.BufferedReader(io.BytesIO(content.encode())), "jsonl", Settings())


def test_a_bad_row_without_an_id_carries_its_content(read):
    rows = read("a.jsonl", '{"id": 1, "text": "a"}\n{"id": 2,\n{"text": "b"}')
    assert [row["text"] for row in rows[1:]] == ['{"id": 2,', "{'text': 'b'}"]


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
        ("a.json", '{\n"id": 1\n}', "one JSON object"),
        ("a.jsonl", b"BZh91AY&SY and no more", "broken bzip2"),
        ("a.jsonl", b"\x28\xb5\x2f\xfd and no more", "broken zstd"),
        ("a.parquet", "nothing", "broken Parquet"),
    ],
)
def test_a_file_of_another_shape_is_refused(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)
