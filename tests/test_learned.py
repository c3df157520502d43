import io
import itertools
import re

import numpy as np
import pytest
from conftest import ROOT
from format_1_model import write_format_1_model
from invariants import check_document

import hacseg
from hacseg.learning.corpora import read_collections
from hacseg.learning.examples import labelled_in_sentences
from hacseg.learning.scoring import found_by, score
from hacseg.pipeline.segmenter import Segmenter
from hacseg.structure.learned.decoding import Decoding, proposed_levels
from hacseg.structure.learned.model import load_model
from hacseg.text.buffers import strings_of, text_array
from hacseg.text.hashing import hash_strings

SAMPLES = [
    path.read_text().strip().split("\n\n") for path in sorted(ROOT.glob("samples/corpus/*.txt"))
]


def dev_set(data, name):
    (documents,) = read_collections(
        [str(data / "dev" / f"{name}.jsonl.gz")], hacseg.Settings()
    ).values()
    return documents


@pytest.mark.parametrize(
    ("name", "in_sentences", "pk", "top_f1", "all_f1"),
    [
        ("wikipedia_en", False, 0.25, 0.59, 0.67),
        ("peps", False, 0.27, 0.54, 0.67),
        ("pmc", False, 0.18, 0.58, 0.64),
        ("openstax", False, 0.28, 0.47, 0.61),
        ("wikipedia_de", False, 0.26, 0.56, 0.66),
        ("talks", False, 0.32, 0.57, 0.59),
        ("terms", False, 0.32, 0.59, 0.70),
        ("workplace", False, 0.35, 0.50, 0.67),
        ("meetings", False, 0.38, 0.13, 0.16),
        ("wikipedia_en", True, 0.26, 0.52, 0.60),
    ],
)
def test_quality_does_not_drop(data, name, in_sentences, pk, top_f1, all_f1):
    documents = dev_set(data, name)
    if in_sentences:
        documents = list(map(labelled_in_sentences, documents[:100]))
    scores = score(documents, found_by(Segmenter(hacseg.Settings()), documents))
    assert scores["top_level"]["pk"].value <= pk
    assert scores["top_level"]["f1"].value >= top_f1
    assert scores["all_headings"]["f1"].value >= all_f1


def test_short_texts_on_one_topic_stay_whole(data):
    sections = [
        document.units[start:end]
        for document in dev_set(data, "openstax")
        for start, end in itertools.pairwise(document.boundaries())
        if 2 <= end - start <= 5
    ]
    boundaries = hacseg.segment_batch(sections).documents["boundaries"].to_pylist()
    assert boundaries.count([]) >= 0.9 * len(sections)


def test_a_book_is_cut_where_its_subject_changes_whatever_shares_its_batch():
    articles = SAMPLES * 45  # several passages, and more units than are judged at once
    book = [unit for article in articles for unit in article]
    document = hacseg.segment(book, doc_id="1")
    check_document(document)
    assert set(itertools.accumulate(map(len, articles[:-1]))) <= set(document.boundaries)
    rows = hacseg.segment_batch(
        [SAMPLES[0], book[:700], SAMPLES[1], *articles]
    ).documents.to_pylist()
    for row, units in zip(rows, [SAMPLES[0], book[:700], SAMPLES[1], *SAMPLES], strict=False):
        assert row["proximities"] == list(hacseg.segment(units).tree.proximities)


def test_every_section_is_a_node_of_the_tree():
    document = hacseg.segment([unit for article in SAMPLES for unit in article])
    tree, units = document.tree, len(document.units)
    nodes = {
        (gap - tree.sizes[left], gap + tree.sizes[right])
        for gap, left, right in zip(tree.gaps, tree.left, tree.right, strict=True)
    }
    nodes |= {(unit, unit + 1) for unit in range(units)}
    assert {(section.start_unit, section.end_unit) for section in document.sections} <= nodes
    assert {section.level for section in document.sections} <= {1, 2, 3}


@pytest.mark.parametrize("count", [1, 2, 7, 1000])
def test_n_segments_is_exact_up_to_the_units(count):
    assert len(hacseg.segment(SAMPLES[0], n_segments=count).segments) == min(count, len(SAMPLES[0]))


def cuts(probabilities, words_per_unit=10, **decoding):
    documents = np.array([0, len(probabilities)], np.int32)
    words = words_per_unit * np.arange(len(probabilities) + 1)
    columns = np.repeat(probabilities[:, None], 3, axis=1)
    return np.flatnonzero(proposed_levels(documents, words, columns, Decoding(**decoding))).tolist()


def test_one_cut_stands_for_a_cluster_of_doubtful_gaps():
    probabilities = np.full(30, 0.001)
    probabilities[14:17] = [0.24, 0.25, 0.23]
    assert cuts(probabilities) == [15]


def test_a_lone_peak_is_cut_where_the_model_is_unsure_of_every_gap():
    probabilities = np.full(300, 0.01)
    probabilities[150] = 0.2
    assert cuts(probabilities, 5, pk_weight=0.0) == [150]
    assert cuts(probabilities, 5, pk_weight=0.0, adaptation=0.0) == []


def test_no_segment_is_longer_than_the_limit():
    probabilities = np.full(100, 0.001)
    probabilities[[2, 40]] = [0.004, 0.003]
    assert cuts(probabilities, 10, most_words=700) == [40]
    assert np.diff([0, *cuts(probabilities, 100, most_words=700), 100]).max() <= 7


@pytest.mark.parametrize("separator", [" ", "\n", "\n\n"])
def test_a_lecture_with_no_punctuation_is_cut_near_its_changes_of_subject(separator):
    parts = [re.findall(r"[a-z']+", " ".join(sample).lower()) for sample in SAMPLES[:5]]
    lines = [" ".join(part[at : at + 9]) for part in parts for at in range(0, len(part), 9)]
    document = hacseg.segment(separator.join(lines))
    starts = np.array([len(document.text[: each.start_char].split()) for each in document.segments])
    changes = np.cumsum([len(part) for part in parts[:-1]])
    assert sum(np.abs(starts - change).min() <= 45 for change in changes) >= 3
    assert len(starts) <= 25


def test_a_model_of_format_1_gives_the_results_that_its_release_gave(tmp_path):
    text = (ROOT / "samples" / "corpus" / "moon.txt").read_text()
    write_format_1_model(tmp_path / "old.npz", text)
    (tmp_path / "again.npz").write_bytes(load_model(str(tmp_path / "old.npz")).to_bytes())
    for name in ("old.npz", "again.npz"):
        document = hacseg.segment(text.strip().split("\n\n"), model=tmp_path / name)
        assert [section.start_unit for section in document.outline] == [0, 4, 5, 11, 12]
        assert list(document.boundaries) == [1, 2, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14]
        proximities = document.tree.proximities[np.argsort(document.tree.gaps)]
        assert proximities[::3] == pytest.approx([0.248, 0.5565, 0.7094, 0.2546, 0.344], abs=2e-4)


def test_a_word_has_the_vector_of_its_translation_whatever_its_ending():
    words = text_array(["family", "rodzina", "семья", "가족", "가족들에게", "zzqqxx"])
    model_words, keys = load_model(None).words, hash_strings(words)
    family, *others, unknown = model_words.rows_of(strings_of(words), keys, is_english=False)
    assert (others, unknown) == ([family] * 4, 0)
    assert model_words.rows_of(strings_of(words), keys, is_english=True)[4] == 0


def rewritten(model, **changes):
    archive = io.BytesIO()
    np.savez(archive, **dict(np.load(io.BytesIO(model))) | changes)
    return archive.getvalue()


def test_a_damaged_or_foreign_model_gets_one_clear_line(tmp_path):
    model = (ROOT / "hacseg" / "data" / "model.npz").read_bytes()
    assert len(model) < 10_000_000
    flipped = model[:5_000_000] + bytes([model[5_000_000] ^ 1]) + model[5_000_001:]
    cases = [
        (b"", "not a hacseg model"),
        (model[:100_000], "not a hacseg model"),
        (flipped, "is damaged"),
        (rewritten(model, format=3), "has model format 3"),
        (rewritten(model, format=1), "is damaged"),
        (rewritten(model, word_rows=load_model(None).word_rows + 9), "word_rows is wrong"),
        (rewritten(model, to_gates=np.zeros((3, 3), np.float32)), "to_gates is wrong"),
        (rewritten(model, topics=np.array([print])), "not a hacseg model"),
    ]
    for index, (data, message) in enumerate(cases):
        (tmp_path / str(index)).write_bytes(data)
        with pytest.raises(hacseg.HacsegError, match=message):
            hacseg.segment("Text.", model=tmp_path / str(index))
    with pytest.raises(hacseg.HacsegError, match="No such file"):
        hacseg.segment("Text.", model=tmp_path / "absent")
    (tmp_path / "copy").write_bytes(load_model(None).to_bytes())
    assert load_model(str(tmp_path / "copy")).fingerprint == load_model(None).fingerprint
