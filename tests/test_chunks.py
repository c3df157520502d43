import itertools
import pickle
import random
import shutil
from pathlib import Path

import pytest
from chunk_inputs import KINDS, TEXTS, long_text, save_tokenizer, token_counter
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models

import hacseg
from hacseg.errors import SettingsError
from hacseg.structure.chunks import chunker_for

FAMILY, FLAG = "👩‍👩‍👧‍👦", "🇫🇷"
HARD_TEXTS = {
    "chinese": "火山是地壳的裂口，岩浆由此喷出。它们多在板块边缘！" * 40,
    "chinese without stops": "天地玄黄宇宙洪荒" * 150,
    "thai": "ภาษาไทยไม่มีช่องว่างระหว่างคำ" * 40,
    "korean": "화산은 지각의 틈이다. " * 60,
    "emoji": (FAMILY + "👍🏽" + FLAG) * 60,
    "urls": "See https://example.org/a/b?c=%20d&e=f#" + "x1/y2-" * 200 + " for more.",
    "long word": "It starts here.\n\n" + "abcdefghij" * 1000 + " and it ends.",
    "special tokens": "[SEP] [CLS][CLS] <|endoftext|> x[SEP]y [PAD " * 50,
    "white space": " \n" * 300 + "one" + " " * 700 + "two\r\n" * 50 + "\t\x0b\x0c\x85\xa0" * 90,
    "odd spaces": "a\xa0 \n b\x0c\n\nc\u2003  d\x1c \n's [SEP]\n\n\x85 e " * 40,
    "marks": "e" + "\u0301" * 300 + " cafe\u0301 \x00 \ufffd\u200b" * 40,
}
FRAGMENTS = [
    *("The moon ", "rises. ", "Lava", " ", "  ", "\n", "\n\n", "\r\n", "\x0c", "\xa0", ", ", "é"),
    *(
        "e\u0301",
        "中文",
        "。",
        FAMILY,
        FLAG,
        "[SEP]",
        "http://a.b/c",
        "z" * 70,
        "7",
        "\n\n# Tides\n\n",
    ),
    *("\n\n## A heading that goes on for rather too long\n\n", TEXTS[0][:300], "\n\n```\nx = 1\n"),
    *("\n```\n", "\n\n| a | b |\n|-|-|\n", "| One. Two | 3 |\n" * 4, "\n- An item. More\n"),
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), min_size=1, max_size=60).map(
    lambda parts: "".join(parts) + "."
)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokenizers")
    return {kind: save_tokenizer(kind, folder / f"{kind}.json") for kind in KINDS}


@pytest.fixture(scope="module", params=["characters", *KINDS])
def measure(request, files):
    """The keywords that set a cap, and an independent count of a string's size."""
    if request.param == "characters":
        return lambda cap: {"max_chars": cap}, len
    path = files[request.param]
    count = token_counter(Tokenizer.from_file(path))
    return lambda cap: {"max_tokens": cap, "tokenizer": path}, count


def checked_chunks(doc, count, **options):
    chunks = doc.chunks(**options)
    cap = options.get("max_chars") or options["max_tokens"]
    sections = {section.section_id: section for section in doc.sections}
    own_start = 0
    for chunk in chunks:
        body = doc.text[chunk.start_char : chunk.end_char]
        assert chunk.size == count(chunk.text) <= cap
        assert chunk.text.endswith(body) if options.get("heading_prefix") else chunk.text == body
        assert chunk.start_char <= own_start < chunk.end_char
        assert chunk.start_char == own_start or options["overlap"]
        section = sections[chunk.section_id]
        assert chunk.heading_path == section.heading_path
        assert section.start_char < chunk.end_char and own_start < section.end_char
        if section.level > 1:
            assert section.start_char <= own_start and chunk.end_char <= section.end_char
        own_start = chunk.end_char
    assert own_start == len(doc.text)
    assert all(one.start_char < other.start_char for one, other in itertools.pairwise(chunks))
    ids = [chunk.chunk_id for chunk in chunks]
    assert len(set(ids) - set(sections)) == len(ids)
    assert [chunk.previous_id for chunk in chunks] == [None, *ids[:-1]]
    assert [chunk.next_id for chunk in chunks] == [*ids[1:], None]
    assert [chunk.ordinal for chunk in chunks] == list(range(len(chunks)))
    return chunks


@settings(max_examples=120)
@given(
    text=texts,
    cap=st.integers(24, 150),
    overlap=st.sampled_from([0, 0, 0.2, 0.7]),
    min_size=st.sampled_from([None, 0, 12, 24]),
    prefix=st.booleans(),
    markdown=st.booleans(),
)
def test_cap_tiling_and_links_hold_for_any_text(
    measure, text, cap, overlap, min_size, prefix, markdown
):
    capped, count = measure
    doc = hacseg.segment(text, format="markdown" if markdown else "text")
    options = {"overlap": int(cap * overlap), "min_size": min_size, "heading_prefix": prefix}
    checked_chunks(doc, count, **capped(cap), **options)


@pytest.mark.parametrize("name", HARD_TEXTS)
def test_cap_holds_for_hard_texts(measure, name):
    capped, count = measure
    doc = hacseg.segment(HARD_TEXTS[name])
    for cap in (8, 50):
        checked_chunks(doc, count, **capped(cap))
    checked_chunks(doc, count, **capped(40), overlap=10, heading_prefix=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "sentence-transformers/all-MiniLM-L6-v2",
        "openai-community/gpt2",
        "FacebookAI/roberta-base",
        "FacebookAI/xlm-roberta-base",
    ],
)
def test_cap_holds_with_published_tokenizers(name):
    count = token_counter(Tokenizer.from_pretrained(name))
    for text in [*TEXTS, *HARD_TEXTS.values()]:
        doc = hacseg.segment(text)
        checked_chunks(doc, count, max_tokens=200, tokenizer=name)
        checked_chunks(doc, count, max_tokens=32, tokenizer=name, overlap=8, heading_prefix=True)


def test_extreme_caps():
    doc = hacseg.segment("Ça va, 中文 👍🏽\r\n\r\nBien.")
    assert [chunk.text for chunk in doc.chunks(max_chars=1)] == list(doc.text)
    assert [chunk.text for chunk in doc.chunks(max_chars=10**30)] == [doc.text]
    checked_chunks(doc, len, max_chars=5, overlap=4, heading_prefix=True)


def pieces(text, cap, **options):
    return [chunk.text for chunk in hacseg.segment(text, max_chars=cap, **options).chunks()]


def test_cuts_prefer_paragraphs_then_sentences_then_words():
    text = long_text(40)
    assert all(piece.endswith("\n\n") for piece in pieces(text, 1500, min_size=0)[:-1])
    assert all(piece.rstrip().endswith("matter.") for piece in pieces(text, 250, min_size=0))
    assert [word for piece in pieces(text, 25) for word in piece.split()] == text.split()


def test_a_word_that_fits_stays_whole_even_beside_a_scrap():
    assert pieces("a " + "b" * 19 + " cc", 20) == ["a ", "b" * 19 + " ", "cc"]


def test_chinese_is_cut_after_its_stops():
    assert all(piece[-1] in "。！" for piece in pieces(HARD_TEXTS["chinese"], 60))


@pytest.mark.parametrize("character", [FAMILY, FLAG, "👍🏽", "e\u0301", "กิ", "\u1112\u1161\u11ab"])
def test_what_a_reader_sees_as_one_character_stays_whole(character):
    for cap in (15, 16, 17):
        assert not any(piece.replace(character, "") for piece in pieces(character * 70, cap))


def test_the_cut_falls_on_the_change_of_topic():
    bees, lava = "Bees gather nectar for the hive.\n\n", "Molten lava leaves the crater.\n\n"
    assert pieces(bees * 3 + lava * 5, 200, method="paper") == [bees * 3, lava * 5]


def test_no_scraps_and_chunks_are_well_filled(measure):
    capped, _ = measure
    doc = hacseg.segment(long_text(120))
    for cap in (120, 400, 1500):
        sizes = [chunk.size for chunk in doc.chunks(**capped(cap), min_size=cap // 3)]
        assert min(sizes) >= cap // 3 * (1 if "max_chars" in capped(cap) else 0.7)
        assert sum(sizes) > 0.5 * cap * len(sizes)


def test_headings_are_crossed_only_by_scraps_or_when_everything_fits():
    body = "Words about nothing much. " * 4
    text = f"# One\n\n{body}\n\n# Two\n\n{body}\n\n# Three\n\n{body}\n\n"
    doc = hacseg.segment(text, format="markdown")
    paths = [chunk.heading_path for chunk in doc.chunks(max_chars=300)]
    assert paths == [["One"], ["Two"], ["Three"]]
    assert len(doc.chunks(max_chars=300, min_size=150)) == 2
    assert len(doc.chunks(max_chars=len(text))) == 1


def guide(seed):
    """Markdown with headings, code, tables and lists of many sizes, and those blocks."""
    chance, parts, blocks = random.Random(seed), [], []
    for number in range(30):
        lines = [f"Step {number}.{row}. Do it. " + "x " * chance.randint(0, 9) for row in range(30)]
        lines = lines[: chance.choice([1, 4, 7, 9, 30])]
        blocks.append(
            chance.choice(
                [
                    "```\n" + "".join(f"  {line}\n" for line in lines) + "```",
                    "| Task | Due |\n|---|---|\n" + "\n".join(f"| {line} | 1 |" for line in lines),
                    "\n".join(f"- {line}." for line in lines),
                ]
            )
        )
        parts += [f"## Part {number}"] * chance.randint(0, 1)
        parts += [long_text(1, number)[: chance.randint(9, 900)], blocks[-1]]
    return "\n\n".join(parts), blocks


@pytest.mark.parametrize("options", [{}, {"overlap": 30}, {"min_size": 90}])
def test_blocks_stay_whole_or_are_cut_between_lines(measure, options):
    capped, count = measure
    text, blocks = guide(len(str(options)))
    cap = 300 if count is len else 180
    doc = hacseg.segment(text, format="markdown")
    chunks = checked_chunks(doc, count, **capped(cap), **{"overlap": 0, **options})
    cuts = [chunk.end_char for chunk in chunks]
    for block in blocks:
        start = text.index(block)
        inside = [cut for cut in cuts if start < cut < start + len(block)]
        assert all(text[cut - 1] == "\n" for cut in inside)
        assert not inside or count(block) > cap - 3 * (count is not len)
    assert not any(
        chunk.text.rstrip().rpartition("\n")[2].startswith("## Part") for chunk in chunks
    )


def test_a_block_of_exactly_the_cap_is_not_cut():
    code = "```\n" + "x = 1. Y = 2\n" * 9 + "```"
    assert code in pieces(f"# Title\n\n{code}\n\nEnd.", len(code), format="markdown", overlap=9)


@pytest.mark.parametrize("overlap", [0, 20])
def test_a_continued_table_repeats_its_header(measure, overlap):
    capped, count = measure
    header = "| Port | Tide |\n|---|---|\n"
    rows = [f"| Quay {number} | High. Then low. |\n" for number in range(60)]
    doc = hacseg.segment(f"# Sea\n\n{header}{''.join(rows)}", format="markdown")
    chunks = checked_chunks(doc, count, **capped(200), heading_prefix=True, overlap=overlap)
    opening = f"Sea\n\n{header}"
    assert chunks[0].text.startswith(f"Sea\n\n# Sea\n\n{header}{rows[0]}")
    assert len(chunks) > 3 and all(
        chunk.text.startswith(opening + "| Quay") for chunk in chunks[1:]
    )
    assert "".join(chunk.text.partition(header)[2] for chunk in chunks) == "".join(rows)


def test_the_prefix_opens_with_the_documents_title():
    body = f"# Tides\n\n{long_text(1)}\n\n# Almanac\n\n{long_text(1, 1)}"
    doc = hacseg.segment(f"---\ntitle: Almanac\n---\n{body}", format="markdown")
    chunks = doc.chunks(max_chars=200, heading_prefix=True)
    assert {chunk.text.partition("\n")[0] for chunk in chunks} == {"Almanac > Tides", "Almanac"}


def test_overlap_repeats_whole_words_up_to_its_size():
    doc = hacseg.segment(long_text(30))
    for one, other in itertools.pairwise(doc.chunks(max_chars=400, overlap=80)):
        assert 40 <= one.end_char - other.start_char <= 80
        assert doc.text[other.start_char - 1].isspace()


def test_the_prefix_is_the_heading_path_and_gives_way_to_the_text(measure):
    capped, count = measure
    text = f"# Sky\n\n## Moon\n\n{long_text(5)}\n\n## {'Very long title ' * 25}\n\n{long_text(5)}"
    doc = hacseg.segment(text, format="markdown", n_segments=2)
    chunks = checked_chunks(doc, count, **capped(120), heading_prefix=True)
    assert chunks[0].text.startswith("Sky > Moon\n\n# Sky")
    assert chunks[-1].text.startswith("Very long title")
    assert all(count(chunk.text.partition("\n\n")[0]) <= 42 for chunk in chunks)


@pytest.mark.parametrize("method", ["learned", "paper"])
@pytest.mark.parametrize("cap", [300, 1200])
def test_an_edit_leaves_nearly_all_ids_alone(method, cap):
    def ids(paragraphs):
        doc = hacseg.segment("\n\n".join(paragraphs), method=method, max_chars=cap)
        return {chunk.chunk_id for chunk in doc.chunks()}

    paragraphs = long_text(300).split("\n\n")
    before = ids(paragraphs)
    for place in (0, 7, 150):
        edited = paragraphs.copy()
        edited[place] += " This sentence was added a day later, and it is not short." * 3
        assert 1 <= len(before - ids(edited)) <= 0.05 * len(before)


def test_a_batch_gives_each_document_its_own_chunks(measure):
    capped, _ = measure
    documents = [*HARD_TEXTS.values(), "x", TEXTS[0], TEXTS[0]]
    options = {**capped(60), "overlap": 9, "heading_prefix": True}
    rows = hacseg.segment_batch(documents, **options).chunks.to_pylist()
    alone = [
        chunk
        for number, text in enumerate(documents)
        for chunk in hacseg.segment(text, doc_id=number).chunks(**options)
    ]
    assert [hacseg.Chunk(**row) for row in rows] == alone


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_chars": 50, "overlap": 50}, "overlap must be less"),
        ({"max_chars": 50, "min_size": 51}, "min_size must be at most"),
        ({"max_chars": 50, "max_tokens": 50}, "not both"),
        ({"max_tokens": 50}, "needs a tokenizer"),
        ({"max_chars": 50, "tokenizer": "any"}, "the cap is max_chars"),
        ({"max_tokens": 50, "tokenizer": "missing/tokenizer.json"}, "no tokenizer file"),
        ({"max_tokens": 50, "tokenizer": __file__}, "cannot load the tokenizer"),
    ],
)
def test_impossible_settings_are_refused_before_any_text(options, message):
    with pytest.raises(SettingsError, match=message):
        hacseg.segment_batch([], **options)


def test_caps_that_a_tokenizer_cannot_keep_are_refused(files, tmp_path):
    with pytest.raises(SettingsError, match="at least 6"):
        hacseg.segment("text", max_tokens=5, tokenizer=files["bytes"])
    with pytest.raises(SettingsError, match="alone takes"):
        hacseg.segment("a ﷺ").chunks(max_tokens=8, tokenizer=files["metaspace"])
    Tokenizer(models.BPE(dropout=0.1)).save(str(tmp_path / "tokenizer.json"))
    with pytest.raises(SettingsError, match="dropout"):
        hacseg.segment("text", max_tokens=50, tokenizer=tmp_path)


def test_a_chunker_carries_its_tokenizer_and_knows_it_by_content(files, tmp_path):
    def chunker(path, cap=50):
        return chunker_for(hacseg.Settings(max_tokens=cap, tokenizer=path))

    copy = Path(shutil.copy(files["bytes"], tmp_path))
    first = chunker(copy)
    assert chunker(copy).counter is first.counter
    assert first.fingerprint == chunker(files["bytes"]).fingerprint != chunker(copy, 51).fingerprint
    shutil.copy(files["wordpiece"], copy)
    assert chunker(copy).fingerprint != first.fingerprint
    copy.unlink()
    shipped = pickle.loads(pickle.dumps(first))
    assert shipped.fingerprint == first.fingerprint
    assert shipped.count(TEXTS).tolist() == first.count(TEXTS).tolist()
