import itertools

import numpy as np
import pytest
from matplotlib.figure import Figure

import hacseg
from benchmarks.browser import long_document

# The merges are (0, 1), (2, 3), those two, then 4: a notch at 2 and a cliff at 4.
UNITS = ["wax comb", "wax comb", "tide sea wax", "tide sea wax", "lava"]


def drawn(doc, kind, **options):
    figure = Figure(figsize=(10, 4.8), layout="constrained")
    ax = figure.subplots()
    assert doc.plot(kind, ax=ax, **options) is ax
    figure.draw_without_rendering()
    return ax


def marks(ax, label):
    return next(line for line in ax.lines if line.get_label() == label).get_xydata().tolist()


def titles(ax):
    return ax.child_axes[0].get_xticklabels()


def test_the_dendrogram_has_a_bracket_for_each_merge_and_dashed_boundaries():
    ax = drawn(hacseg.segment(UNITS, method="paper"), "dendrogram", reference=[0, 3])
    assert [bracket.tolist() for bracket in ax.collections[0].get_segments()] == [
        [[1, 0], [1, 1], [2, 1], [2, 0]],
        [[3, 0], [3, 1], [4, 1], [4, 0]],
        [[1.5, 1], [1.5, 2], [3.5, 2], [3.5, 1]],
        [[2.5, 2], [2.5, 3], [5, 3], [5, 0]],
    ]
    dashed = [lines for lines in ax.collections if lines.get_linestyle()[0][1]]
    assert sorted(line[0, 0] for lines in dashed for line in lines.get_segments()) == [2.5, 4.5]
    assert [x for x, _ in marks(ax, "reference")] == [3.5]


def test_the_outline_of_depths_marks_notches_and_cliffs():
    ax = drawn(hacseg.segment(UNITS, method="paper"), "depths")
    depths = np.interp(np.arange(1, 5.5, 0.5), *ax.lines[0].get_data())
    assert depths.tolist() == [3, 2, 3, 1, 3, 2, 3, 0, 1]
    assert (marks(ax, "notch"), marks(ax, "cliff")) == ([[2.5, 1]], [[4.5, 0]])


@pytest.mark.parametrize("method", ["paper", "learned"])
@pytest.mark.parametrize("size", [20, 500])
def test_titles_do_not_overlap(size, method):
    ax = drawn(hacseg.segment(long_document(size), method=method, n_segments=size // 4), "depths")
    assert len(titles(ax)) >= 2
    for one, other in itertools.pairwise(titles(ax)):
        if one.get_rotation():
            (left, _), (right, _) = (ax.transData.transform(t.get_position()) for t in (one, other))
            between_baselines = (right - left) * np.sin(np.radians(one.get_rotation()))
            assert between_baselines * 72 / ax.figure.dpi >= one.get_fontsize()
        else:
            assert not one.get_window_extent().overlaps(other.get_window_extent())


def test_a_title_is_not_read_as_mathematics():
    doc = hacseg.segment("# From $5 ^ to $9\n\nPrices.", format="markdown")
    assert [title.get_text() for title in titles(drawn(doc, "depths"))] == ["From $5 ^ to $9"]


@pytest.mark.parametrize("kind", ["dendrogram", "depths"])
@pytest.mark.parametrize("text", ["", "One unit."])
def test_a_tree_without_merges_is_drawn(text, kind):
    assert drawn(hacseg.segment(text), kind).get_xlim() == (0.5, 1.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"kind": "pie"}, "dendrogram or depths"), ({"reference": [5]}, "from 1 to 4, not 5")],
)
def test_a_wrong_argument_is_named(options, message):
    with pytest.raises(hacseg.HacsegError, match=message):
        hacseg.segment(UNITS).plot(**options)
