import re

import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st
from invariants import check_document

import hacseg
from hacseg.text.document import Block, BlockKind, Document

BEES = "Bees gather nectar from flowers and carry it home to the hive, where honey ripens.\n\n"
ICE = "Glaciers grind down the rock as their ice creeps along the valley to the lake.\n\n"


def outline_of(text, **settings):
    document = hacseg.segment(text, format="markdown", **settings)
    check_document(document)
    return [(s.level, s.title if s.origin == "author" else None) for s in document.sections]


def test_headings_become_sections_with_their_titles_and_nesting():
    text = f"{BEES}## Bees\n\n{BEES}#### Hives\n{BEES}## Ice\n### Lakes\n\n{ICE}"
    assert outline_of(text) == [
        (1, None),
        (1, "Bees"),
        (2, None),
        (2, "Hives"),
        (1, "Ice"),
        (2, "Lakes"),
    ]
    last = hacseg.segment(text, format="markdown").segments[-1]
    assert (last.text, last.heading_path, last.strength) == (
        f"## Ice\n### Lakes\n\n{ICE}",
        ["Ice", "Lakes"],
        1,
    )


def test_headings_in_a_row_are_all_kept():
    assert outline_of(f"# A\n# B\n## C\n## D\n{BEES}# E") == [
        (1, "A"),
        (1, "B"),
        (2, "C"),
        (2, "D"),
        (1, "E"),
    ]


@pytest.mark.parametrize("method", ["paper", "learned"])
def test_only_long_sections_are_divided_further(method):
    text = f"# Short\n\n{BEES * 3}{ICE * 3}# Long\n\n{BEES * 20}{ICE * 20}"
    settings = {"format": "markdown", "method": method}
    for limit in (0, "never", 1000):
        assert len(hacseg.segment(text, subdivide_words=limit, **settings).segments) == 2
    short, long = hacseg.segment(text, subdivide_words=500, **settings).outline
    assert not short.children
    assert 26 in [child.start_unit for child in long.children]


def test_a_long_index_is_not_subdivided():
    entries = [f"{word}_size (variable), {n}" for word in ("hive", "ice") for n in range(400)]
    blocks = "\n\n".join("\n".join(entries[at : at + 20]) for at in range(0, 800, 20))
    text = f"# Bees\n\n{BEES}# Index\n\n{blocks}"
    assert len(hacseg.segment(text, format="markdown", method="paper").segments) == 2
    as_prose = text.replace("_size (variable),", " is the variable of size")
    assert len(hacseg.segment(as_prose, format="markdown", method="paper").segments) > 2


def test_an_authors_section_is_not_cut_into_crumbs():
    files = sorted((ROOT / "samples/corpus").glob("*.txt"))
    body = "\n\nSee below.\n\n".join(file.read_text(encoding="utf-8") for file in files)
    text = f"# Bees\n\n{BEES}# All the rest\n\n{body}"

    def sizes(limit):
        segments = hacseg.segment(text, format="markdown", subdivide_words=limit).segments
        return [len(re.findall(r"\w+", segment.text)) for segment in segments[1:]]

    assert min(sizes(1)) < 200 <= min(sizes(2400))
    assert len(sizes(2400)) > 5


def test_a_setting_ignores_headings():
    assert outline_of(f"# Bees\n\n{BEES}# More\n\n{BEES}", headings=False, method="paper") == [
        (1, None)
    ]


def test_front_matter_stays_in_the_text_but_is_not_prose():
    text = f"---\ntags: zebra zebra zebra\n---\n\n{BEES}"
    document = hacseg.segment(text, format="markdown")
    assert document.units == [text]
    assert "zebra" not in document.segments[0].keywords
    assert "zebra" not in hacseg.Idf.fit([text], format="markdown").table()["word"].to_pylist()


def test_sections_know_their_pages():
    document = Document(BEES * 2 + ICE * 2, page_starts=[0, 100, 2 * len(BEES)])
    segments = hacseg.segment(document, method="paper").segments
    assert [(segment.start_page, segment.end_page) for segment in segments] == [(1, 2), (3, 3)]


pieces = st.one_of(
    st.tuples(
        st.sampled_from([BEES * 40, ICE, " \n"]),
        st.sampled_from(BlockKind).filter(lambda k: k != 2),
        st.just(0),
    ),
    st.tuples(
        st.sampled_from(["Bees\n", '  "honey"\\\n']), st.just(BlockKind.HEADING), st.integers(1, 4)
    ),
)


@given(
    st.lists(pieces, min_size=1, max_size=12),
    st.sampled_from(["paper", "learned"]),
    st.none() | st.integers(1, 9),
)
def test_any_blocks_give_a_nested_outline(parts, method, n_segments):
    text, blocks = "", []
    for part, kind, level in parts:
        blocks.append(Block(len(text), kind, level, part if level else None))
        text += part
    document = hacseg.segment(Document(text, blocks), method=method, n_segments=n_segments)
    check_document(document)
    if n_segments:
        assert len(document.segments) == min(n_segments, len(document.units))
    else:
        titles = [section.title for section in document.sections if section.origin == "author"]
        assert titles == [part.strip() for part, _, level in parts if level]
    assert document.recut(n_segments=n_segments).outline == document.outline
