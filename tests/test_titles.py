import gzip
import json

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

import hacseg
from hacseg.text.document import Block, BlockKind, Document, Properties

SAMPLES = [path.read_text() for path in sorted((ROOT / "samples" / "corpus").glob("*.txt"))]


def only_section(text, **settings):
    (section,) = hacseg.segment(text, n_segments=1, headings=False, **settings).sections
    return section


@pytest.mark.parametrize(
    ("text", "language", "title"),
    [
        ("Mites are in there. Mites are on them, and mites are everywhere.", "en", "Mites"),
        ("The GPLv3 is strict. Under the GPLv3, it stays so, as the GPLv3 says.", "en", "GPLv3"),
        ("In Sri Lanka it is wet. Sri Lanka is green, and Sri Lanka is hot.", "en", "Sri Lanka"),
        (
            "The solar eclipse was long. A solar\r\n  eclipse is rare, as each solar eclipse is.",
            "en",
            "Solar eclipse",
        ),
        ("It is a varroa\n    mite.", "en", "Varroa mite"),
        ("It is a varroa\n\xa0\xa0 mite.", "en", "Varroa mite"),
        ("La qualità è qui. Una qualità è là, e la qualità è qui.", "it", "Qualità"),
        ("The iPhone is small. An iPhone is light, and the iPhone is thin.", "en", "iPhone"),
        ("Die Wärmepumpe heizt gut. Eine Wärmepumpe braucht wenig.", "de", "Wärmepumpe"),
        ("Une éclipse de lune est rare. Vous verrez une éclipse de lune.", "fr", "Éclipse de lune"),
        ("Bu iklim için bir iklim var ve iklim çok.", "tr", "İklim"),
        ("꿀벌은 날아갑니다. 꿀벌이 있습니다. 꿀벌을 좋아합니다.", "ko", "꿀벌"),
        ("蜜蜂是我的。蜜蜂在这。蜜蜂很多。", "zh", "蜜蜂"),
        ("パッケージ管理はたのしい。パッケージ管理をする。", "ja", "パッケージ管理"),
        ("12345 + 678", "en", "12345 + 678"),
    ],
)
def test_a_title_is_a_capitalised_phrase_of_the_text(text, language, title):
    assert only_section(text, language=language).title == title


def test_a_speaker_names_no_section():
    said = ["Is the lagoon deep?", "The lagoon is not.", "Why is that?", "It is all mud."]
    text = "\n\n".join(f"Speaker {'AB'[turn % 2]} Quarry: {said[turn]}" for turn in range(4))
    assert set(only_section(text).keywords) == {"lagoon", "deep", "mud"}


def test_a_phrase_is_not_cut_short():
    text = "They have held water ice for billions of years."
    assert not only_section(text).title.endswith("billions")


def test_keywords_are_whole_words_without_particles():
    assert only_section("キーボードはここ。キーボードです。", language="ja").keywords == [
        "キーボード"
    ]
    assert only_section("DVD에서 있습니다.", language="ko").keywords == ["DVD"]


def test_a_stock_heading_is_used_where_it_clearly_fits():
    text = (
        "Summers are hot and dry, and winters are mild and wet. July is the warmest month, with "
        "average temperatures of 29 °C, and January the coldest. Rainfall is heaviest in autumn, "
        "and snow is rare."
    )
    assert only_section(text).title == "Climate"


@pytest.mark.parametrize(
    "markup",
    [
        '<span class="wide banner" style="font-size: large">',
        "https://gardening.example/shop/spring-catalogue?colour=yellow",
        "[it](../gardening/spring-catalogue.md)",
        "www.gardening.example or sales@gardening.example",
        "&nbsp;&copy; {{ site.banner }} \\textbf",
    ],
)
def test_markup_and_addresses_name_nothing(markup):
    section = only_section(f"{markup} The tulips are here. {markup} So are the bulbs. {markup}")
    assert sorted(section.keywords) == ["bulbs", "tulips"]
    assert set(section.title.lower().split()) <= {"tulips", "and", "bulbs"}
    assert only_section('<p class="wide"> https://gardening.example/shop').title == "Untitled"


def test_a_title_page_is_front_matter_and_an_introduction_is_not():
    def first_title(opening):
        text = f"{opening}\n\n# Soil\n\nDig it.\n\n# Water\n\nPour it."
        return hacseg.segment(text, format="markdown").outline[0].title

    assert first_title("Tulip Handbook\nSecond edition, March 2020") == "Front matter"
    assert first_title("This is how the tulips are, and the tulips are ours.") == "Tulips"


def test_code_gives_keywords_only_where_nothing_else_does():
    code = "```\nwidget = factory(widget, widget)\nwidget = factory(widget)\n```\n"
    assert only_section(f"{code}\nIt is for tulips.", format="markdown").keywords[0] == "tulips"
    assert "widget" in only_section(code, format="markdown").keywords


@given(
    st.lists(
        st.sampled_from(["Bees.", "bees", "Honey bees", "Wax and bees.", "7", "It is."]),
        min_size=4,
        max_size=12,
    )
)
def test_no_title_repeats_its_parents_or_the_documents(units):
    text = "\n\n".join(units)
    document = Document(text, properties=Properties(title="BEES"))
    for section in hacseg.segment(document, n_segments=len(units), headings=False).sections:
        *above, own = (title.casefold() for title in section.heading_path)
        assert own and own not in {"bees", *above[-1:]}
        assert "(" not in own and not section.title[:1].islower()


def test_an_edit_changes_no_title_in_another_top_level_section():
    def chapters(texts):
        marked = "".join(f"# Chapter {n}\n\n{text}\n\n" for n, text in enumerate(texts))
        document = hacseg.segment(marked, format="markdown", method="paper", subdivide_words=1)
        return {
            (section.heading_path[0], section.text): (section.title, section.keywords)
            for section in document.sections
        }

    before = chapters([SAMPLES[0], *SAMPLES])
    added = " ".join(f"The {title.lower()} matters." for title, _ in before.values())
    after = chapters([f"{added}\n\n{SAMPLES[0]}", *SAMPLES])
    untouched = [key for key in before if key in after and key[0] != "Chapter 0"]
    assert len(untouched) > 20
    assert [after[key] for key in untouched] == [before[key] for key in untouched]


def test_no_title_depends_on_the_documents_beside_it(data):
    lines = gzip.decompress((data / "dev" / "wikipedia_en.jsonl.gz").read_bytes()).splitlines()
    texts = [json.loads(line)["units"] for line in lines[:40]]
    texts.append(["Weaving makes cloth. The basic weaves are plain and twill"])
    ids = list(map(str, range(len(texts))))
    mixed = hacseg.segment_batch(
        [each for text in texts for each in ("_ It is <b a beautiful/", text)],
        ids=[each for name in ids for each in (f"before {name}", name)],
    ).outline
    assert mixed.filter(pc.field("doc_id").isin(ids)) == hacseg.segment_batch(texts).outline


def test_a_huge_heading_is_cut_at_a_word():
    heading = "tulip " * 5000
    blocks = [Block(0, BlockKind.HEADING, 1, heading), Block(len(heading))]
    title = hacseg.segment(Document(heading + "\n\nBulbs.", blocks)).outline[0].title
    assert len(title) <= 300 and title.endswith(" tulip…")


def test_a_huge_id_or_metadata_value_is_refused():
    rows = {"id": ["i" * 5000, "b", "c", "d"], "text": ["Bulbs."] * 4}
    rows |= {"note": ["", "n" * 200_000, "", ""], "tags": [[], [], ["t" * 200_000], ["t"]]}
    tables = hacseg.segment_batch(pa.table(rows))
    assert tables.documents["doc_id"].to_pylist() == ["d"]
    assert tables.rejects["doc_id"].to_pylist() == ["i" * 4096, "b", "c"]
