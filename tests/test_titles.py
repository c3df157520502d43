import gzip
import json

import pyarrow.compute as pc
import pytest

import hacseg


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Mites breed in the cells. Mites feed on larvae, and mites spread.", "Mites"),
        ("The GPLv3 is strict. Under the GPLv3, changes stay free, as the GPLv3 says.", "GPLv3"),
        ("In Sri Lanka it rains. Sri Lanka grows tea, and Sri Lanka ships it.", "Sri Lanka"),
        (
            "The solar eclipse was long. A solar eclipse is rare, and each solar eclipse ends.",
            "solar eclipse",
        ),
        ("Die Wärmepumpe heizt das Haus. Eine Wärmepumpe braucht Strom.", "Wärmepumpe"),
        ("蜜蜂采蜜。蜜蜂筑巢。蜜蜂跳舞。", "蜜蜂"),
        ("12345 + 678", "12345 + 678"),
    ],
)
def test_a_title_is_a_phrase_in_the_texts_own_spelling(text, title):
    assert hacseg.segment(text).segments[0].title == title


def test_sections_with_nothing_else_to_say_are_numbered():
    titles = [
        section.title
        for section in hacseg.segment(["Bees."] * 3, n_segments=3, max_levels=1).sections
    ]
    assert titles == ["Bees", "Bees (2)", "Bees (3)"]


def test_no_title_depends_on_the_document_before_it(data):
    texts = [
        json.loads(line)["units"]
        for line in gzip.decompress(
            (data / "dev" / "wikipedia_en.jsonl.gz").read_bytes()
        ).splitlines()
    ]
    texts.append(["Weaving makes cloth. The basic weaves are plain and twill."])
    ids = list(map(str, range(len(texts))))
    after_adjectives = hacseg.segment_batch(
        [each for text in texts for each in ("It is beautiful.", text)],
        ids=[each for name in ids for each in (f"before {name}", name)],
    ).outline
    alone = hacseg.segment_batch(texts).outline
    assert after_adjectives.filter(pc.field("doc_id").isin(ids)) == alone


def test_an_inferred_title_avoids_its_author_titled_siblings():
    preamble, section = hacseg.segment(
        "Bees, bees and honey.\n# bees\nMore.", format="markdown"
    ).outline
    assert (preamble.title, section.title) == ("honey", "bees")
