import json

import pyromark
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

import hacseg
from hacseg.text.document import Block, BlockKind, Document

NESTED = "# Bees\n\n## Wax\n\nComb is wax.\n\n## Honey\n\nNectar dries.\n\n# Tides\n\nSeas rise.\n"


def headed(title, **keywords):
    blocks = [Block(0, BlockKind.HEADING, 1, title), Block(9)]
    return hacseg.segment(Document("Heading\n\nSome text.", blocks), **keywords)


def test_text_is_a_numbered_and_indented_outline():
    lines = str(hacseg.segment(NESTED, format="markdown", doc_id="notes.md")).splitlines()
    assert lines[0] == "notes.md: 3 segments in 3 paragraphs"
    starts = [
        "1  Bees       paragraphs 1-2",
        "  1.1  Wax    paragraph 1",
        "  1.2  Honey  paragraph 2",
        "2  Tides      paragraph 3",
    ]
    assert [line[: len(start)] for line, start in zip(lines[1:], starts, strict=True)] == starts


def test_text_gives_pages_where_there_are_any():
    doc = hacseg.segment(Document("One page.\n\nAnother page.", page_starts=[0, 11]), n_segments=2)
    assert ["page 1" in line for line in str(doc).splitlines()] == [False, True, False]


def test_an_id_cannot_drive_the_terminal():
    shown = str(headed("Title", doc_id="a\x1b[2J\nb\u202e"))
    assert shown.startswith("a�[2J�b�: 1 segment in 1 paragraph\n")


def test_markdown_nests():
    doc = hacseg.segment(NESTED, format="markdown")
    assert doc.to_markdown() == "- Bees\n  - Wax\n  - Honey\n- Tides"


@given(st.text("a1. )-+*_#<>[]()!`\\&;|~=:/", min_size=1, max_size=12).filter(str.strip))
def test_a_title_stays_text_in_markdown(title):
    doc = headed(title)
    rendered = BeautifulSoup(pyromark.html(doc.to_markdown()), "html.parser")
    assert [tag.name for tag in rendered.find_all()] == ["ul", "li"]
    assert rendered.li.text == doc.outline[0].title


def test_json_holds_the_whole_outline():
    doc = hacseg.segment(NESTED, format="markdown")
    value = json.loads(doc.to_json())
    assert (value["doc_id"], value["unit"], value["boundaries"]) == ("0", "paragraph", [1, 2])
    honey = value["outline"][0]["children"][1]
    assert NESTED[honey["start_char"] : honey["end_char"]] == "## Honey\n\nNectar dries.\n\n"
    assert (honey["level"], honey["origin"], honey["start_page"]) == (2, "author", None)
    assert (honey["keywords"], honey["children"]) == (doc.segments[1].keywords, [])


def test_jupyter_shows_a_collapsible_outline():
    shown = BeautifulSoup(hacseg.segment(NESTED, format="markdown")._repr_html_(), "html.parser")
    depths = {tag.bdi.text: len(tag.find_parents("details")) for tag in shown("summary")}
    assert depths == {"Bees": 1, "Wax": 2, "Honey": 2, "Tides": 1}


def test_markup_stays_text_in_jupyter():
    markup = "</summary><img src=x>"
    doc = hacseg.segment(f"{markup} text", doc_id=markup)
    for shown in (doc._repr_html_(), headed(markup)._repr_html_()):
        parsed = BeautifulSoup(shown, "html.parser")
        assert not parsed("img") and markup in parsed.text


@pytest.mark.parametrize("text", ["", " \n"])
def test_an_empty_text_has_an_empty_outline(text):
    doc = hacseg.segment(text)
    assert len(str(doc).splitlines()) == 1 + len(doc.sections)
    assert len(json.loads(doc.to_json())["outline"]) == len(doc.outline)
    assert doc._repr_html_().count("<details") == len(doc.sections)
