import json
import random
import re
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st
from nltk.metrics import segmentation

import hacseg
from hacseg.cli import main
from hacseg.formats import parse_text
from hacseg.learning import renderings
from hacseg.learning.augmentation import augmented
from hacseg.learning.bare_headings import written_out
from hacseg.learning.corpora import hide_headings, read_collections
from hacseg.learning.examples import example_of
from hacseg.learning.labelled import Heading, Labelled
from hacseg.learning.metrics import compare, summarize
from hacseg.learning.sampler import PADDING_LEVEL, Sampler, collection_shares
from hacseg.learning.train import Recipe, train
from hacseg.structure.learned.embeddings import pool
from hacseg.structure.learned.model import load_model
from hacseg.structure.learned.network import heading_probabilities

PARAGRAPHS = [
    unit
    for path in sorted(ROOT.glob("samples/corpus/*.txt"))
    for unit in path.read_text().split("\n\n")
]


@pytest.fixture
def minutes(tmp_path):
    """A genre with a habit that no shipped model knows: one made-up word opens every section."""
    chance, folder = random.Random(0), tmp_path / "minutes"
    folder.mkdir()
    for number in range(30):
        sections = [chance.sample(PARAGRAPHS, chance.randint(2, 5)) for _ in range(5)]
        text = "".join(
            f"## Item\n\nZorblat. {(chr(10) * 2).join(section)}\n\n" for section in sections
        )
        (folder / f"{number}.md").write_text(f"# Minutes\n\n{text}")
    return folder


@given(
    st.integers(3, 40).flatmap(
        lambda units: st.tuples(st.just(units), *[st.sets(st.integers(1, units - 1))] * 2)
    )
)
def test_pk_and_window_diff_equal_nltks(case):
    units, reference, found = case
    gaps = [
        "".join(str(int(gap in side)) for gap in range(1, units)) for side in (reference, found)
    ]
    window = max(1, round(units / (len(reference) + 1) / 2))
    comparison = compare(sorted(reference), sorted(found), units)
    assert comparison.pk == pytest.approx(segmentation.pk(*gaps, window))
    assert comparison.window_diff == pytest.approx(segmentation.windowdiff(*gaps, window))


def test_f1_pools_its_counts_and_has_an_interval():
    scores = summarize([compare([2, 4, 6], [2, 4, 6], 8), compare([4], [3, 5], 8)])
    assert [scores[name].value for name in ("precision", "recall", "f1")] == pytest.approx(
        [3 / 5, 3 / 4, 2 / 3]
    )
    assert (scores["f1"].low, scores["f1"].high) == (0, 1)


@pytest.mark.parametrize(
    ("format", "text"),
    [
        (
            "markdown",
            "---\na: b\n---\n# Title\n\nLead.\n\n## A\n### B\nOne.\n\nTwo.\n## C\n\n- x\n- y\n",
        ),
        (
            "html",
            "<h1>Title</h1><p>Lead.<h3>A</h3><h4>B</h4><p>One.<p>Two."
            "<h3>C</h3><ul><li>- x<li>- y</ul>",
        ),
    ],
)
def test_headings_are_hidden_and_become_the_labels(format, text):
    document = hide_headings(parse_text(text, format), "name", "en")
    assert document.units == ["Lead.", "One.", "Two.", "- x\n- y"]
    assert document.headings == [(1, 1, "A"), (1, 2, "B"), (3, 1, "C")]


@pytest.mark.parametrize(
    ("before", "after", "top"),
    [("", "", [1, 4]), ("Build: passing.\n\n", "", [2, 5]), ("", "# Summary\n\nEnd.", [1, 4, 7])],
)
def test_a_title_heading_is_not_the_top_level(before, after, top):
    text = "# Title\n\nLead.\n\n" + "## Part\n\nOne.\n\nTwo.\n\nThree.\n\n" * 2
    document = hide_headings(parse_text(before + text + after, "markdown"), "name", "en")
    assert (document.title, document.boundaries(deepest=1)) == ("Title", top)


REPORT = Labelled(
    "report",
    "en",
    "paragraph",
    ["Ann: Bees hum. They fly.", "Bob: 00:00:09", "Ships sail.\nFar off.", "", "Moons rise."],
    [Heading(0, 1, None), Heading(1, 1, "Sea"), Heading(1, 2, "Ships"), Heading(4, 2, "Sky")],
)


def test_every_augmentation_keeps_a_label_for_each_unit():
    random = np.random.default_rng(0)
    texts, levels = zip(*(augmented(example_of(REPORT), random) for _ in range(400)), strict=True)
    found = hacseg.segment_batch(texts).documents["unit_starts"].to_pylist()
    assert list(map(len, found)) == list(map(len, levels))


def test_a_heading_moves_with_its_text():
    example = renderings.in_lines(renderings.without_speakers(example_of(REPORT)))
    assert example.units == ["Bees hum. They fly.", "Ships sail.", "Far off.", "Moons rise."]
    assert (example.levels.tolist(), example.titles[1]) == ([0, 1, 0, 2], ("Sea", "Ships"))


def test_a_document_is_written_out_with_bare_headings():
    text, headings, top_starts = written_out(REPORT, "\n")
    sea, sky = text.index("\nSea\nShips\nBob") + 1, text.index("\nSky\nMoons") + 1
    assert (headings, top_starts) == ({(sea, "Sea"), (sea, "Ships"), (sky, "Sky")}, {sea})


def test_evaluate_reads_headed_and_labelled_files(minutes, tmp_path, capsys):
    row = {
        "units": ["Bees make honey."] * 4 + ["Ships cross seas."] * 4,
        "sections": [{"start": 4, "level": 1}],
    }
    (tmp_path / "tiny.jsonl").write_text(json.dumps(row))
    (minutes / "package.json").write_text("{}")
    assert main(["evaluate", str(minutes), str(tmp_path / "tiny.jsonl"), "--json"]) == 0
    headed, labelled = map(json.loads, capsys.readouterr().out.splitlines())
    assert (headed["documents"], labelled["documents"]) == (30, 1)
    assert list(labelled["methods"]) == ["learned", "paper", "no boundaries", "even spacing"]
    assert labelled["methods"]["even spacing"]["top_level"]["f1"]["value"] == 1
    assert labelled["methods"]["no boundaries"]["top_level"]["pk"]["value"] == pytest.approx(2 / 6)
    assert labelled["bare_headings"] == {}
    assert list(headed["bare_headings"]) == ["blank lines", "single line ends"]
    assert main(["evaluate", str(tmp_path / "tiny.jsonl")]) == 0
    assert "With the headings hidden, hacseg cuts at exactly" in capsys.readouterr().out


@pytest.mark.parametrize("command", [["evaluate"], ["train", "--output", "model.npz"]])
def test_input_without_headings_gets_one_line(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plain.md").write_text("No headings.\n\nNone at all.")
    assert main([*command, "."]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "no document with headings" in line


@pytest.mark.parametrize("section", ['"start": Infinity', '"start": 1, "title": 7'])
def test_a_bad_labelled_line_is_named(section, tmp_path, capsys):
    line = '{"units": ["a", "b"], "sections": [{"level": 1, ' + section + "}]}"
    (tmp_path / "bad.jsonl").write_text(line)
    assert main(["evaluate", str(tmp_path / "bad.jsonl")]) == 1
    assert "line 1: not a labelled document" in capsys.readouterr().err


def test_training_replaces_nothing_but_a_model(minutes, capsys):
    assert main(["train", str(minutes), "--output", str(minutes / "0.md")]) == 1
    assert "not replaced" in capsys.readouterr().err
    assert (minutes / "0.md").read_text().startswith("# Minutes")


def test_the_compiled_network_equals_the_one_that_is_trained(minutes):
    torch = pytest.importorskip("torch")
    from hacseg.learning.trainable import TrainableModel

    model = load_model(None)
    collections = read_collections([str(minutes)], hacseg.Settings())
    batch = Sampler(collections, collection_shares(collections), model, 0)[0][0]
    is_unit = batch.levels != PADDING_LEVEL
    trainable = TrainableModel(model, np.arange(10), batch.features[is_unit]).eval()
    with torch.no_grad():
        expected = np.minimum.accumulate(trainable(batch)[0].sigmoid().numpy()[is_unit], axis=1)
    documents = np.append(0, is_unit.sum(axis=1).cumsum()).astype(np.int32)
    for each in (model, trainable.trained()):
        pooled = pool(batch.spans[is_unit], batch.rows, each.vectors)
        probabilities = heading_probabilities(
            each.network, documents, pooled, batch.features[is_unit]
        )
        assert probabilities == pytest.approx(expected, abs=2e-3)


def test_training_adapts_to_a_genre_and_says_so(minutes, tmp_path, capsys):
    pytest.importorskip("torch")
    for name in ("one.npz", "again.npz"):
        assert main(["train", str(minutes), "--output", str(tmp_path / name), "--steps", "60"]) == 0
        report = capsys.readouterr().out
        assert "On the 6 documents held out, the new model beats" in report
    assert (
        load_model(str(tmp_path / "one.npz")).fingerprint
        == load_model(str(tmp_path / "again.npz")).fingerprint
    )
    new, shipped = map(float, re.findall(r"mean F1 ([.\d]+) against ([.\d]+)\.", report)[0])
    assert new > shipped + 0.15


def test_processes_that_draw_batches_leave_the_model_the_same(minutes):
    pytest.importorskip("torch")
    collections = read_collections([str(minutes)], hacseg.Settings())
    one, other = (
        train(collections, collection_shares(collections), load_model(None), recipe)
        for recipe in (Recipe(steps=10), Recipe(steps=10, workers=2))
    )
    assert one.fingerprint == other.fingerprint != load_model(None).fingerprint


def test_a_model_learns_its_teachers_predictions_rather_than_the_headings(minutes, tmp_path):
    pytest.importorskip("torch")
    teacher, student, unmoved = (str(tmp_path / name) for name in ("teacher", "student", "unmoved"))
    shipped = str(tmp_path / "shipped")
    Path(shipped).write_bytes(load_model(None).to_bytes())
    command = ["train", str(minutes), "--steps", "40", "--output"]
    assert main([*command, teacher]) == 0
    assert main([*command, student, "--teachers", teacher]) == 0
    assert main([*command, unmoved, "--teachers", shipped]) == 0
    [[document, *_]] = read_collections([str(minutes)], hacseg.Settings()).values()

    def distance(*models):
        trees = (hacseg.segment(document.units, model=model).tree for model in models)
        one, other = (tree.proximities[np.argsort(tree.gaps)] for tree in trees)
        return np.abs(one - other).mean()

    assert distance(student, teacher) < distance(student, shipped) / 2
    assert distance(unmoved, shipped) < distance(unmoved, teacher) / 2
