import textwrap
import unicodedata

import pytest

import hacseg
from hacseg.text.buffers import strings_of
from hacseg.text.document import Document
from hacseg.text.inputs import batch_of
from hacseg.text.words import find_words, spellings_at

SENTENCES = [
    "Bees gather nectar from the flowers of the café garden and carry it home to the hive.",
    "The queen lays her eggs in wax cells, which the workers build through the whole spring.",
    "Glaciers grind down the rock beneath them as their ice creeps slowly along the valley.",
    "Meltwater carries the fine dust into lakes, and turns them a milky shade of green.",
]
PARAGRAPHS = [f"{SENTENCES[n // 4 * 2]} {SENTENCES[n // 4 * 2 + 1]}" for n in range(8)]
LAYOUTS = {
    "blank lines": ("\n\n".join(PARAGRAPHS), "paragraph"),
    "spaces on blank lines": ("\n \t\n\u00a0\n".join(PARAGRAPHS), "paragraph"),
    "hard-wrapped": ("\n\n".join(textwrap.fill(text, 50) for text in PARAGRAPHS), "paragraph"),
    "one a line": ("\n".join(PARAGRAPHS), "line"),
    "indented": (
        "\n".join(textwrap.fill(p, 50, initial_indent="   ") for p in PARAGRAPHS),
        "paragraph",
    ),
}


def units_of(text, **settings):
    return [" ".join(unit.split()) for unit in hacseg.segment(text, **settings).units]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("method", ["paper", "learned"])
def test_every_layout_gives_the_same_paragraphs_and_tree(method, layout, line_end):
    text, unit = LAYOUTS[layout]
    document = hacseg.segment(text.replace("\n", line_end) + line_end, method=method)
    assert [" ".join(unit.split()) for unit in document.units] == PARAGRAPHS
    assert document.unit == unit
    assert not any(unit[0].isspace() for unit in document.units[1:])
    clean = hacseg.segment(PARAGRAPHS, method=method)
    assert list(document.tree.proximities) == list(clean.tree.proximities)


@pytest.mark.parametrize("text", [" ".join(PARAGRAPHS), textwrap.fill(" ".join(PARAGRAPHS), 60)])
def test_sentences_serve_where_there_are_no_breaks(text):
    assert hacseg.segment(text).unit == "sentence"
    assert units_of(text) == SENTENCES[:2] * 4 + SENTENCES[2:] * 4


def test_a_short_paragraph_is_one_unit_and_an_overlong_one_is_split():
    assert units_of(PARAGRAPHS[0]) == PARAGRAPHS[:1]
    text = f"{PARAGRAPHS[7]}\n\n{' '.join(PARAGRAPHS[:1] * 30)}\n\n{PARAGRAPHS[7]}"
    assert units_of(text) == [PARAGRAPHS[7], *SENTENCES[:2] * 30, PARAGRAPHS[7]]


def test_ready_made_units_are_never_split():
    units = [" ".join(PARAGRAPHS * 5), "", "one\n\ntwo"]
    document = hacseg.segment(units)
    assert document.text == "\n\n".join(units)
    assert [unit.strip() for unit in document.units] == units


def test_speech_without_stops_is_cut_into_even_pieces():
    document = hacseg.segment("so we went on " * 150)
    assert [len(unit.split()) for unit in document.units] == [30] * 20


@pytest.mark.parametrize(
    "sentences",
    [
        [
            "Dr. Watt met J. R. Hill at No. 5, e.g. at noon.",
            "It cost $3.50!",
            '"Why?"',
            "Nobody knew.",
        ],
        ["Am 3. Mai kam er.", "Über Nacht blieb er."],
        ["we talked for hours.", "then we left."],
        ["蜜蜂采集花蜜。", "「真的吗？」", "冰川很冷！"],
        ["See Art. 9 and Sec. 2 of the Oct. 4 rule.", "Harbour Blvd. West has a Dept. Store."],
        ["The Agric. board met in Feb.", "The vote went to Acme Ltd.", "It was close."],
    ],
)
def test_sentence_ends(sentences):
    separator = " " if sentences[0].isascii() else ""
    assert units_of(separator.join(sentences), unit="sentence") == sentences


def words_of(text):
    texts = strings_of(batch_of([Document(text)])["text"])
    words = find_words(texts)
    return spellings_at(texts, words, slice(None))


def test_words_are_runs_of_letters_and_marks_or_pairs_of_unspaced_letters():
    assert words_of("It's 42 Straßen, हिन्दी и мир") == ["It", "s", "Straßen", "हिन्दी", "и", "мир"]
    assert words_of("用Spark处理文本。好") == ["用", "Spark", "处理", "理文", "文本", "好"]
    assert words_of("น้ำดี") == ["น้ำ", "ำดี"]


@pytest.mark.parametrize("method", ["paper", "learned"])
def test_composed_and_decomposed_accents_match(method):
    units = ["Été à Zürich, 1999 déjà.", "Zürich en été", "がっこう", "がっこうへ"]
    mixed = [
        unicodedata.normalize("NFD", unit) if n % 2 == 0 else unit for n, unit in enumerate(units)
    ]
    composed, other = (
        hacseg.segment(each, method=method, language="en").tree for each in (units, mixed)
    )
    assert list(composed.proximities) == list(other.proximities)


@pytest.mark.parametrize(
    ("language", "first", "second"),
    [
        ("zh", "蜜蜂在蜂巢里酿造蜂蜜，蜂王产卵。", "冰川沿着山谷移动，冰川融水流入湖泊。"),
        ("ja", "ミツバチは巣で蜂蜜を作る。", "氷河が谷をゆっくり削る。"),
        ("th", "ผึ้งเก็บน้ำหวานจากดอกไม้", "ธารหิมะเคลื่อนผ่านหุบเขา"),
        ("ru", "Пчёлы собирают нектар.", "Ледники сползают в долину."),
    ],
)
@pytest.mark.parametrize("method", ["paper", "learned"])
def test_cohesion_finds_the_change_of_topic_in_any_script(method, language, first, second):
    for chosen in (language, "en"):
        units = [first * 3] * 6 + [second * 3] * 6
        assert hacseg.segment(units, method=method, language=chosen).tree.gaps[-1] == 6
