import hashlib
import json
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pyarrow as pa
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st
from invariants import check_document

import hacseg
from hacseg.pipeline.schemas import SCHEMAS

both_methods = pytest.mark.parametrize("method", ["paper", "learned"])


@pytest.fixture(scope="module")
def texts():
    return [path.read_text() for path in sorted((ROOT / "samples" / "corpus").glob("*.txt"))]


def flattened(nested):
    for section in nested:
        yield {key: value for key, value in section.items() if key != "children"}
        yield from flattened(section["children"])


@both_methods
def test_the_tables_say_what_segment_says(texts, method):
    texts = [*texts, '"\\\x01 7']
    tables = hacseg.segment_batch(texts, method=method)
    for position, (text, row) in enumerate(zip(texts, tables.documents.to_pylist(), strict=True)):
        document = hacseg.segment(text, method=method, doc_id=position)
        check_document(document)
        assert row["content_hash"] == hashlib.sha256(text.encode()).hexdigest()
        assert row["boundaries"] == document.boundaries
        assert list(flattened(json.loads(row["outline"]))) == [
            {
                key: getattr(section, key)
                for key in ("section_id", "title", "level", "start_char", "end_char")
            }
            for section in document.sections
        ]
        segments = [s for s in tables.segments.to_pylist() if s["doc_id"] == row["doc_id"]]
        assert [
            (s["ordinal"], s["segment_id"], s["text"], s["heading_path"]) for s in segments
        ] == [
            (ordinal, s.section_id, s.text, s.heading_path)
            for ordinal, s in enumerate(document.segments)
        ]
        parents = {c.section_id: s.section_id for s in document.sections for c in s.children}
        outline = [s for s in tables.outline.to_pylist() if s["doc_id"] == row["doc_id"]]
        assert [s["parent_id"] for s in outline] == [
            parents.get(s.section_id) for s in document.sections
        ]


@both_methods
def test_results_do_not_depend_on_the_batch_or_on_threads(texts, method):
    ids = list(map(str, range(len(texts))))
    together = hacseg.segment_batch(
        texts[::-1], hacseg.Idf.fit(texts), ids=ids[::-1], method=method
    )
    idf = hacseg.Idf.fit(texts)
    with ThreadPoolExecutor(3) as threads:
        alone = list(
            threads.map(
                lambda text, name: hacseg.segment_batch([text], idf, ids=[name], method=method),
                texts,
                ids,
            )
        )
    for name in ("documents", "segments", "outline"):
        expected = pa.concat_tables(getattr(tables, name) for tables in alone)
        assert getattr(together, name).sort_by("doc_id") == expected


@both_methods
def test_odd_documents_give_rows_or_a_reason(method):
    texts = [
        "",
        " \n\u3000",
        None,
        "One paragraph.",
        "of the\n\nand the\n\nof",
        "\ud800",
        7,
        "x" * 101,
    ]
    tables = hacseg.segment_batch(texts, method=method, max_document_mb=1e-4)
    assert "".join(tables.segments["text"].to_pylist()) == "".join(texts[3:5])
    assert {row["doc_id"]: row["reason"] for row in tables.rejects.to_pylist()} == {
        "0": "the text is empty",
        "1": "the text is blank",
        "2": "the text is null",
        "5": "the text is not valid UTF-8",
        "6": "a text is a str or a list of str, not int",
        "7": "larger than the limit of 0.0001 MB (max_document_mb)",
    }
    assert hacseg.segment("", method=method).segments == []
    assert hacseg.segment(" ", method=method).segments[0].text == " "


@pytest.mark.parametrize("texts", [[], [None], pa.array([], pa.string())])
def test_empty_tables_keep_their_schemas(texts):
    tables = hacseg.segment_batch(texts)
    assert {name: table.schema for name, table in tables._asdict().items()} == SCHEMAS


def test_a_table_brings_ids_languages_and_metadata():
    frame = pd.DataFrame(
        {
            "id": [2**62 + 1, 5, 6, 7],
            "text": ["Häuser", "houses", "Haus", "casas"],
            "language": ["de", None, "de", "elvish"],
            "title": list("abcd"),
        }
    )
    tables = hacseg.segment_batch(frame)
    assert tables.documents["language"].to_pylist() == ["de", "en", "de"]
    assert tables.segments["doc_id"].to_pylist() == [str(2**62 + 1), "5", "6"]
    assert tables.segments["metadata_title"].to_pylist() == list("abc")
    assert "unknown language 'elvish'" in tables.rejects["reason"][0].as_py()


def test_a_pandas_column_is_a_collection_of_texts():
    tables = hacseg.segment_batch(pd.Series(["one", None, "three"], index=[7, 8, 9]))
    assert tables.segments["text"].to_pylist() == ["one", "three"]
    assert tables.rejects["reason"].to_pylist() == ["the text is null"]


def test_ids_follow_content_and_tell_repeats_apart():
    def ids(text, doc_id="a"):
        return [
            s.section_id for s in hacseg.segment(text, format="markdown", doc_id=doc_id).segments
        ]

    before, after = ids("# A\nx\n# B\ny\n# B\ny\n"), ids("# New\nz\n# A\nedited\n# B\ny\n# B\ny\n")
    assert len(set(before)) == 3
    assert after[2:] == before[1:] and before[0] not in after
    assert not set(before) & set(ids("# A\nx\n# B\ny\n# B\ny\n", doc_id="b"))


@both_methods
def test_cutting_again_equals_segmenting_again(texts, method):
    document = hacseg.segment(texts[0], method=method)
    counts = []
    for settings in ({"granularity": 0.4}, {}, {"granularity": 2}, {"n_segments": 3}):
        again = document.recut(**settings)
        assert again.outline == hacseg.segment(texts[0], method=method, **settings).outline
        counts.append(len(again.segments))
    assert counts[0] < counts[1] < counts[2] and counts[3] == 3
    assert document.recut(max_levels=1).boundaries == document.boundaries


def test_a_document_pickles(texts):
    document = hacseg.segment(texts[0])
    assert pickle.loads(pickle.dumps(document)).recut(2).outline == document.recut(2).outline


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hacseg.segment("a", metod="paper"), "did you mean 'method'"),
        (lambda: hacseg.segment("a", granularity=0), "must be above 0"),
        (lambda: hacseg.segment("a", n_segments="3"), "must be a whole number"),
        (lambda: hacseg.segment("a", language="elvish"), "unknown language"),
        (lambda: hacseg.segment(None), "null"),
        (lambda: hacseg.segment(b"a"), "not bytes"),
        (lambda: hacseg.segment("é" * 60, max_document_mb=1e-4), "larger than the limit"),
        (lambda: hacseg.segment_batch("a"), "not a single text"),
        (lambda: hacseg.segment_batch(["a", "b"], ids=[1, 1]), "given twice"),
        (lambda: hacseg.segment_batch(["a", "b"], ids=[1]), "more texts"),
    ],
)
def test_mistakes_get_a_clear_error(call, message):
    with pytest.raises(hacseg.HacsegError, match=message):
        call()


awkward = st.sampled_from(
    ["\n", "\n\n", "\r", " ", ". ", "。", "漢", "\u0301", "cat ", "Dog", "-", "1999"]
)
any_text = st.lists(st.text(max_size=5) | awkward | awkward.map(lambda text: text * 200)).map(
    "".join
)


@given(
    st.lists(any_text, min_size=1, max_size=3),
    st.sampled_from(["paper", "learned"]),
    st.sampled_from(["auto", "paragraph", "line", "sentence"]),
    st.sampled_from([1, 4]),
)
def test_any_text_is_tiled(texts, method, unit, granularity):
    settings = {"method": method, "unit": unit, "granularity": granularity}
    check_document(hacseg.segment(texts[0], **settings))
    check_document(hacseg.segment(texts, **settings))
    tables = hacseg.segment_batch(texts, hacseg.Idf.fit(texts), **settings)
    kept = [texts[int(doc_id)] for doc_id in tables.documents["doc_id"].to_pylist()]
    assert "".join(tables.segments["text"].to_pylist()) == "".join(kept)
    assert len(kept) + len(tables.rejects) == len(texts)


def test_no_text_takes_a_kernel_out_of_bounds(monkeypatch):
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    tests = [
        f"{__file__}::test_any_text_is_tiled",
        "tests/test_headings.py::test_any_blocks_give_a_nested_outline",
    ]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *tests], cwd=ROOT, capture_output=True, text=True
    )
    assert "2 passed" in result.stdout, result.stdout


def test_segmenting_loads_neither_spark_nor_matplotlib():
    code = "import sys, hacseg; str(hacseg.segment('Hello.'));"
    code += "print({'pyspark', 'matplotlib', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"


def test_a_missing_extra_names_its_libraries_for_those_without_a_clone():
    from hacseg.errors import import_extra

    with pytest.raises(ImportError, match=r'install "pypdfium2>=5"`, or .*"\.\[pdf\]"'):
        import_extra("absent", "pdf")


def test_threads_give_the_same_tables():
    texts = [path.read_text() * 30 for path in sorted(ROOT.glob("samples/corpus/*.txt"))] * 4
    one, several = (hacseg.segment_batch(texts, threads=n, max_chars=900) for n in (1, 3))
    assert one.documents["doc_id"].num_chunks > 2 and one == several


def test_the_command_prints_any_script_in_an_ascii_locale(tmp_path):
    (tmp_path / "notes.md").write_text("# Größe 大小\n\nText.", encoding="utf-8")
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "hacseg", "segment", tmp_path / "notes.md"]
    assert "Größe 大小" in subprocess.check_output(command, env=environment).decode()
