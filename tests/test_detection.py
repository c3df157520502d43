"""Headings that carry no markup."""

import re
import textwrap

import numpy as np
import pyarrow as pa
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st
from invariants import check_document

import hacseg
from hacseg.structure.detection.candidates import CANDIDATE
from hacseg.structure.detection.numbering import DECIMAL, PATH_BITS
from hacseg.structure.detection.sequences import with_missing_numbers

PROSE = [
    paragraph
    for name in ("coffee", "volcanoes", "honeybees")
    for paragraph in (ROOT / f"samples/corpus/{name}.txt").read_text().strip().split("\n\n")
]
TITLES = ["Origins", "Growing the crop", "Roasting and grinding", "Trade"]


def written(titles, gap="\n\n", width=None, lead=True):
    parts = [PROSE[-1]] * lead
    for index, title in enumerate(titles):
        parts += [title, *PROSE[2 * index : 2 * index + 2]]
    wrapped = (textwrap.fill(part, width) if width and len(part) > 200 else part for part in parts)
    return gap.join(wrapped) + "\n"


def headings_of(text, **settings):
    document = hacseg.segment(text, **settings)
    check_document(document)
    return [(s.level, s.title) for s in document.sections if s.origin == "author"]


@pytest.mark.parametrize("gap", ["\n\n", "\n", "\r\n\r\n", "\r"])
@pytest.mark.parametrize("width", [None, 72])
def test_bare_lines_open_their_sections(gap, width):
    text = written(TITLES, gap, width)
    document = hacseg.segment(text)
    found = [section for section in document.sections if section.origin == "author"]
    assert [(s.title, s.start_char) for s in found] == [(t, text.index(t + gap)) for t in TITLES]
    assert all(len(unit) > 100 for unit in document.units)  # no heading is a unit by itself


def test_lines_stay_the_units_between_headings():
    assert len(hacseg.segment(written(TITLES, "\n")).units) == 9


@pytest.mark.parametrize(
    "forms",
    [
        ["1. {}", "1.1 {}", "1.2 {}", "2. {}"],
        ["I. {}", "A. {}", "B. {}", "II. {}"],
        ["Chapter One: {}", "Article 1 {}", "Article 2 {}", "Chapter Two: {}"],
        ["Chapter 3 {}", "3.1 {}", "3.2 {}", "Appendix A {}"],
    ],
)
def test_numbers_give_levels_and_stay_in_the_title(forms):
    titles = [form.format(title) for form, title in zip(forms, TITLES, strict=True)]
    assert headings_of(written(titles)) == list(zip([1, 2, 2, 1], titles, strict=True))


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        ("## {}", "### {} ###"),
        ("== {} ==", "==={}==="),
        ("{}\n" + "=" * 20, "{}\n" + "-" * 20),
        ("{}\n" + "═" * 20, "{}\n" + "`" * 20),
        ("******\n{}\n******", "{}\n******"),
    ],
)
def test_marks_give_levels_and_leave_the_title(outer, inner):
    forms = (outer, inner, inner, outer)
    text = written([form.format(title) for form, title in zip(forms, TITLES, strict=True)])
    assert headings_of(text) == list(zip([1, 2, 2, 1], TITLES, strict=True))


def test_capitals_outrank_other_headings():
    titles = ["ORIGINS", *TITLES[1:3], "TRADE"]
    assert headings_of(written(titles)) == list(zip([1, 2, 2, 1], titles, strict=True))


def test_a_numbered_list_does_not_take_the_place_of_chapters():
    titles = ["1. Origins", "1.1. Legends", "1. The goatherd", "2. The monks", "1.2. Ports"]
    titles += ["2. Trade", "2.1. Ships"]
    levels = [1, 2, 3, 3, 2, 1, 2]
    assert headings_of(written(titles)) == list(zip(levels, titles, strict=True))


def test_underlined_chapters_stand_above_bare_lines_and_their_numbered_sections():
    titles = ["Preface", "1 Origins", "1.1 Legends", "The goatherd", "1.2 Ports", "2 Trade"]
    titles += ["2.1 Ships", "Index"]
    levels = [1, 1, 2, 3, 2, 1, 2, 1]
    for rule in ("=", ""):
        rules = ["", "*", rule, "", rule, "*", rule, "*"]
        lines = [f"{t}\n{r * len(t)}".strip() for t, r in zip(titles, rules, strict=True)]
        assert headings_of(written(lines)) == list(zip(levels, titles, strict=True))


def test_numbered_parts_stand_above_chapters():
    titles = ["Part 1 Plants", "1. Origins", "1.1. Legends", "2. Farms", "2.1. Soil"]
    titles += ["Part 2 Markets", "3. Trade", "3.1. Ships"]
    levels = [1, 2, 3, 2, 3, 1, 2, 3]
    assert headings_of(written(titles)) == list(zip(levels, titles, strict=True))


def test_a_number_that_the_others_need_is_a_heading():
    rows = np.zeros(6, CANDIDATE)
    rows["numbering"] = DECIMAL
    rows["depth"] = [2, 1, 1, 1, 2, 1]
    rows["path"] = [1 << PATH_BITS | 1, 2, 2, 3, 2 << PATH_BITS | 1, 3]  # 1.1, 2, 2, 3, 2.1, 3
    logits = np.array([5, -2, -6, -1, 5, -1])
    assert with_missing_numbers(rows, logits, logits > 0).nonzero()[0].tolist() == [0, 1, 4]


def test_a_heading_may_touch_the_paragraph_above_it():
    titles = [f"{number}. {title}" for number, title in enumerate(TITLES, 1)]
    text = re.sub(r"\n(\n\d\. )", r"\1", written(titles, width=72))
    assert [title for _, title in headings_of(text)] == titles


def test_front_and_back_matter_stand_beside_numbered_sections():
    titles = ["Abstract", "1. Origins", "2. Trade", "2.1. Ships", "3. Prices", "Acknowledgements"]
    levels = [1, 1, 1, 2, 1, 1]
    assert headings_of(written(titles, lead=False)) == list(zip(levels, titles, strict=True))


@pytest.mark.parametrize("method", ["learned", "paper"])
def test_a_heading_right_under_another_is_its_child(method):
    text = written(["History\n\nEarly years", "Later years", "Economy"])
    assert headings_of(text, method=method)[:2] == [(1, "History"), (2, "Early years")]


def test_a_label_and_its_title_are_one_heading():
    text = written(["CHAPTER I.\nThe Goatherd", "CHAPTER II.\nThe Port"], width=70)
    assert headings_of(text) == [(1, "CHAPTER I. The Goatherd"), (1, "CHAPTER II. The Port")]


@pytest.mark.parametrize(
    ("titles", "sentence"),
    [
        (["История", "Климат"], "Город стоит на высоком берегу реки, и зимой там много снега. "),
        (["第一章 总则", "第二章 职责"], "本城位于河流的北岸，冬季多雪，夏季炎热多雨。"),
        (["التاريخ", "المناخ"], "تقع المدينة على ضفة النهر، ويكثر فيها المطر في الشتاء. "),
        (["इतिहास", "जलवायु"], "यह नगर नदी के किनारे बसा है और यहाँ बहुत वर्षा होती है। "),
    ],
)
def test_headings_in_other_scripts(titles, sentence):
    body = f"{(sentence * 5).strip()}\n\n{(sentence * 4).strip()}"
    text = "\n\n".join([body, titles[0], body, titles[1], body])
    assert [title for _, title in headings_of(text)] == titles


@pytest.mark.parametrize(
    "lookalike",
    [
        "You will need:\n\n- Green beans\n- A heavy pan\n- Patience",
        "1. Heat the pan\n2. Add the beans\n3. Stir often",
        "Figure 1. Ripe cherries on a branch",
        "Table 2\n\nHarvest by country\n\nCountry\tBags\nBrazil\t55\nVietnam\t29",
        "The kettle sings at break of day,\nThe beans are dark and warm,\nAnd we are on our way",
        "```\n# Roast the beans\n\nroast(beans)\n```",
        '"Is it ready?"\n\n"Not yet."',
        f"+-------+\n| Drum  |\n+-------+\n\n{'Figure 4: Example Roaster':^72}",
        "The roaster keeps its settings in\n\n/etc/roaster.conf\n\nand reads them at each start.",
    ],
)
def test_what_only_looks_like_a_heading(lookalike):
    text = written(TITLES).replace(PROSE[2], f"{PROSE[2]}\n\n{lookalike}")
    assert [title for _, title in headings_of(text)] == TITLES


def test_a_table_of_contents_and_page_headers_are_not_headings():
    titles = [f"{number}. {title}" for number, title in enumerate(TITLES, 1)]
    contents = "\n".join(f"   {title} {'.' * 30} {page}" for page, title in enumerate(titles, 2))
    text = f"{contents}\n\n{written(titles, width=72)}"
    for page, index in enumerate((0, 2, 4, 6), 1):
        paragraph = textwrap.fill(PROSE[index], 72)
        text = text.replace(paragraph, f"{paragraph}\n\n{page}\n\f\nA Coffee Handbook")
    assert [title for _, title in headings_of(text)] == titles


@pytest.mark.parametrize("gap", ["\n\n", "\n"])
@pytest.mark.parametrize("remark", ["Thanks.", "Good morning.", "ありがとう。", "Thanks!", "Why?"])
def test_a_short_remark_is_not_a_heading(remark, gap):
    assert headings_of(gap.join(["Good morning.", *PROSE[:2], remark, *PROSE[2:4]])) == []


def test_headings_may_end_as_sentences_where_the_document_shows_that_they_do():
    titles = [f"{title}." for title in TITLES]
    assert [title for _, title in headings_of(written(titles))] == titles
    assert headings_of(written(["## Why?"])) == [(1, "Why?")]


def test_speakers_are_not_headings():
    turns = (f"{('HOST', 'GUEST')[turn % 2]}\n{text}" for turn, text in enumerate(PROSE[:12]))
    assert headings_of("\n\n".join(turns)) == []


def test_a_title_line_names_the_document_and_is_no_segment():
    title = "The spread of coffee growing from Ethiopia to the New World"
    document = hacseg.segment(f"{title}\n\n{written(['Abstract', *TITLES], lead=False)}")
    assert (document.title, document.outline[0].title) == (title, "Abstract")


def test_nothing_is_looked_for_in_a_list_or_when_switched_off():
    text = written(TITLES)
    assert headings_of(text, headings=False) == headings_of(text.split("\n\n")) == []


def test_a_batch_gives_each_text_its_own_result():
    texts = [written(TITLES), PROSE[0], ["Origins", PROSE[0]], written(TITLES[:2], "\n")]
    outline = hacseg.segment_batch(texts).outline.to_pylist()
    alone = [section for text in texts for section in hacseg.segment(text).sections]
    assert [(row["level"], row["title"]) for row in outline] == [(s.level, s.title) for s in alone]


def test_chunks_and_a_new_cut_keep_the_headings():
    document = hacseg.segment(written(TITLES))
    assert document.recut().outline == document.outline
    chunks = [chunk.text for chunk in document.chunks(max_chars=700)]
    assert [title for title in TITLES if any(c.startswith(title) for c in chunks)] == TITLES


def test_new_columns_leave_a_users_columns_alone():
    given = pa.table({"text": ["# Tides\n\nSeas rise."], "format": ["mine"], "title": ["Mine"]})
    tables = hacseg.segment_batch(given, format="markdown", max_chars=99)
    row = tables.documents.to_pylist()[0]
    assert (row["format"], row["metadata_title"]) == ("mine", "Mine")
    assert (row["hacseg_format"], row["title"]) == ("markdown", "Tides")
    assert tables.chunks.select(["format", "language"]).to_pylist() == [
        {"format": "mine", "language": "en"}
    ]


lines = st.sampled_from(
    [*TITLES, *PROSE[:2], "1.", "2.1 Ships", "IV", "第三章", "===", "```", "# ", "**", "\f", "é"]
) | st.text("aZ1.#=* \t─第", max_size=8)


@given(st.lists(st.tuples(lines, st.sampled_from(["\n", "\n\n", "\r\n", " "])), max_size=25))
def test_any_lines_give_a_whole_outline(parts):
    document = hacseg.segment("".join(line + gap for line, gap in parts))
    check_document(document)
    assert all(s.title for s in document.sections if s.origin == "author")
    assert document.recut().outline == document.outline
