import math
import pickle

import naive_paper
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hacseg
from hacseg import Idf

spaced_text = st.text(st.characters(max_codepoint=0x0DFF) | st.sampled_from(" aAbB\n"), min_size=1)


def counts_of(idf):
    return dict(
        zip(*idf.table().select(["word", "document_count"]).to_pydict().values(), strict=True)
    )


@given(st.lists(spaced_text, max_size=8))
def test_document_counts_equal_an_independent_count(texts):
    assert counts_of(Idf.fit(texts)) == naive_paper.document_counts(texts)


def test_counts_hold_while_the_tables_grow():
    def name(number):
        return "".join(chr(97 + int(digit)) for digit in str(number))

    texts = [" ".join(map(name, range(0, 60_000, step))) * 3 for step in (1, 2, 3, 7)]
    assert counts_of(Idf.fit(texts)) == naive_paper.document_counts(texts)


def test_a_stem_takes_its_lowest_idf_and_unseen_words_their_stems():
    idf = Idf.fit(["running"] * 40 + ["runs"] * 10 + ["cats"] * 50)
    assert idf.of("runs") == idf.of("run") == pytest.approx(math.log(100 / 40))
    assert idf.of("zebra") == pytest.approx(math.log(100))
    assert idf.table().to_pylist()[2] == {
        "language": "en",
        "word": "runs",
        "stem": "run",
        "document_count": 10,
        "idf": pytest.approx(math.log(100 / 40)),
        "corpus_documents": 100,
    }


def test_a_small_corpus_leans_on_the_general_table():
    one = Idf.fit(["the telescope"])
    assert one.of("the") < 0.1 and one.of("telescope") > 3
    assert one.of("telescope") == pytest.approx(0.98 * Idf().of("telescope"))


def test_adding_equals_fitting_all_at_once():
    first, second = ["red fish", "blue fish"], ["red bird", "", None]
    whole = Idf.fit(first + second)
    assert whole.documents == 3
    assert Idf.fit(first).add(second).table() == whole.table()
    assert (Idf.fit(second) + Idf.fit(first)).fingerprint == whole.fingerprint
    assert Idf.fit(first).fingerprint != whole.fingerprint


def test_segmenting_sees_what_was_added():
    units = ["red fish", "red bird", "blue bird"]
    idf = Idf.fit(["red"] * 60 + ["fish"])
    assert hacseg.segment(units, idf, method="paper").tree.gaps[0] == 2
    idf.add(["bird"] * 6000)
    assert hacseg.segment(units, idf, method="paper").tree.gaps[0] == 1


def test_pruning_drops_the_rarest_words():
    idf = Idf.fit(["a b c d", "a d c", "a"], max_words=2)
    assert counts_of(idf) == {"a": 3, "c": 2}


def test_languages_have_counts_and_stemmers_of_their_own():
    table = pa.table({"text": ["Häuser", "houses", "Haus"], "language": ["de", None, "German"]})
    rows = Idf.fit(table).table().select(["language", "stem", "corpus_documents"]).to_pylist()
    assert [tuple(row.values()) for row in rows] == [("de", "haus", 2)] * 2 + [("en", "hous", 1)]


def test_saving_and_pickling_keep_everything(tmp_path):
    idf = Idf.fit(["red fish", "blue fishes"]).add(["rote Fische"], language="de")
    idf.save(tmp_path / "idf.parquet")
    for copy in (Idf.load(tmp_path / "idf.parquet"), pickle.loads(pickle.dumps(idf))):
        assert (copy.table(), copy.fingerprint) == (idf.table(), idf.fingerprint)


def test_loading_something_else_is_a_clear_error(tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    with pytest.raises(hacseg.HacsegError, match="not an IDF table"):
        Idf.load(tmp_path / "notes.txt")
    with pytest.raises(hacseg.HacsegError, match="no IDF table"):
        Idf.load(tmp_path / "absent")
