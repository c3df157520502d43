import gzip
import json
import random
import shutil

import naive_paper
import nltk
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from invariants import boundary_levels, check_document

import hacseg
from hacseg.text.stemming import stems_of

VOCABULARY = [
    *("star", "stars", "Starring", "moon", "moons", "orbit", "orbiting", "planet", "life", "lives"),
    *("carbon", "bonds", "bonding", "quickly", "bright", "Zürich", "naïve", "xqzzy", "happy"),
    *("the", "of", "and", "which", "1984", "it's", "co-operate", "everywhere"),
]
_random = random.Random(0)
CORPUS = [" ".join([*_random.sample(VOCABULARY[:-6], 7), "everywhere"]) for _ in range(60)]

paragraph = st.lists(st.sampled_from(VOCABULARY), min_size=1, max_size=8).map(" ".join)
# Drawing from a few paragraphs makes repeats, and so ties.
documents = st.one_of(
    st.lists(paragraph, min_size=1, max_size=25),
    st.lists(paragraph, min_size=1, max_size=4).flatmap(
        lambda few: st.lists(st.sampled_from(few), min_size=2, max_size=25)
    ),
)


@pytest.fixture(scope="module")
def idf():
    return hacseg.Idf.fit(CORPUS)


def check_against_the_paper(paragraphs, idf, naive_idf, notch_size=1, max_levels=3):
    root, merges = naive_paper.cluster(paragraphs, naive_idf)
    levels = naive_paper.boundary_levels(root, notch_size)
    document = hacseg.segment(
        paragraphs, idf, method="paper", notch_size=notch_size, max_levels=max_levels
    )
    assert list(document.tree.gaps) == [gap for gap, _ in merges]
    assert list(document.tree.proximities) == pytest.approx([near for _, near in merges], abs=2e-9)
    assert document.tree.heights[-1] == root.height
    assert boundary_levels(document) == {
        gap: min(level, max_levels) for gap, level in levels.items()
    }
    check_document(document)


@settings(max_examples=300)
@given(documents, st.integers(1, 3), st.sampled_from([1, 2, 3, 30]))
def test_merges_boundaries_and_levels_equal_the_naive_transcription(idf, paragraphs, n, levels):
    check_against_the_paper(paragraphs, idf, naive_paper.stem_idf(CORPUS), n, levels)


def test_real_articles_equal_the_naive_transcription(data):
    with gzip.open(data / "dev" / "peps.jsonl.gz") as lines:
        articles = [json.loads(line)["units"] for line in lines][:50]
    corpus = ["\n\n".join(units) for units in articles]
    idf, naive_idf = hacseg.Idf.fit(corpus), naive_paper.stem_idf(corpus)
    for units in [units for units in articles if 15 < len(units) < 45][:5]:
        check_against_the_paper(units, idf, naive_idf)


def test_identical_paragraphs_make_one_long_chain():
    document = hacseg.segment(["The moon orbits the planet."] * 5000, method="paper")
    assert list(document.tree.gaps) == list(range(1, 5000))
    assert document.tree.heights[-1] == 4999
    assert document.boundaries == list(range(1001, 5000))
    check_document(document)


def test_stems_equal_porters_list(data):
    words = (data / "porter" / "voc.txt").read_text().splitlines()
    assert stems_of(words, "en") == (data / "porter" / "output.txt").read_text().splitlines()


def test_the_contextual_tagger_changes_only_which_words_count(data, tmp_path, monkeypatch):
    shutil.copytree(data / "nltk_data", tmp_path / "nltk_data")
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path / "nltk_data")])
    # The lexicon knows "like" only as a preposition; in context it can be a verb.
    units = ["We would like tea.", "They might like rain.", "Planets orbit stars."]
    assert hacseg.segment(units, method="paper").tree.proximities[0] == 0
    assert hacseg.segment(units, method="paper", tagger="nltk").tree.proximities[0] > 0


def test_a_missing_tagger_model_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [])
    with pytest.raises(hacseg.HacsegError, match=r"nltk\.downloader"):
        hacseg.segment("Some text.", tagger="nltk")
