import random

import pytest

import hacseg
from benchmarks.browser import long_document
from hacseg.text.document import Block, BlockKind, Document
from hacseg.view.document_page import document_page

from .conftest import TEXTS, marked_words, small_targets, top_of

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!-- &amp; <script>"
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 720}
MARKDOWN = """---
title: Notes
---
# Notes

Some *light* and **heavy** words, `a < b`, a [link](javascript:alert(1)) and [another][far].

3. third
4. fourth

| name | size |
| --- | --- |
| bee | 2<br>cm |

```python
if a:
    b("*c*")
```

![a bee](bee.png) <img src=x onerror="document.title='run'">

<script>document.title = "run"</script>

[far]: page.html
"""


@pytest.fixture(scope="module")
def doc():
    return hacseg.segment(long_document(120), method="paper")


@pytest.fixture(scope="module")
def book():
    """Its paragraphs differ so much in length that no guess of a height is right."""
    chance, units = random.Random(0), long_document(1000)
    sizes = [chance.choice([30, 30, 300, 3000]) for _ in range(0, len(units), 10)]
    return hacseg.segment(
        [(unit * 9)[: sizes[at // 10]] for at, unit in enumerate(units)], method="paper"
    )


@pytest.fixture
def show(page, tmp_path):
    def show(doc):
        (tmp_path / "page.html").write_text(document_page(doc, index="index.html"), "utf-8")
        page.goto((tmp_path / "page.html").as_uri())

    return show


def selected(page):
    return page.locator(".unit.selected").all_text_contents()


def units_of(doc, section):
    return [unit.strip() for unit in doc.units[section.start_unit : section.end_unit]]


def test_a_click_jumps_to_the_section_and_the_address_leads_back(page, show, doc):
    show(doc)
    assert page.locator("nav bdi").all_text_contents() == [s.title for s in doc.sections]
    place, entries = len(doc.sections) * 2 // 3, page.evaluate("history.length")
    for link in (1, 2, place):
        page.locator("nav a").nth(link).click()
    assert page.evaluate("history.length") == entries
    for _ in ("clicked", "reloaded"):
        assert selected(page) == units_of(doc, doc.sections[place])
        assert 0 < top_of(page, ".unit.selected") < 250
        page.reload()


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_every_link_into_a_long_document_lands_on_its_section(page, show, book, screen):
    page.set_viewport_size(screen)
    show(book)
    assert page.locator("nav a").count() == len(book.outline)  # a long outline starts folded
    file, edge = page.url, 4 if screen is DESKTOP else 96
    for number, section in enumerate(random.Random(1).sample(book.sections[1:-9], 12)):
        if number < 2:
            page.goto("about:blank")
        else:  # Chromium's scroll anchoring hides most shifts, and not every browser has it
            page.evaluate("document.documentElement.style.overflowAnchor = 'none'")
        page.goto(f"{file}#at={section.start_char}&level={section.level}")
        assert top_of(page, ".opening:focus") == pytest.approx(edge, abs=2)
        assert selected(page) == units_of(book, section)
    assert screen is PHONE or page.locator("nav [aria-current]").is_visible()


def test_an_address_follows_the_keys_and_names_the_granularity(page, show, doc):
    show(doc)
    for key in "jjj+jjjk":
        page.keyboard.press(key)
    address, chosen, count = page.url, selected(page), page.text_content("#count")
    assert address.endswith("&granularity=1.5")
    assert chosen in [units_of(doc, segment) for segment in doc.recut(granularity=1.5).segments]
    page.goto("about:blank")
    page.goto(address)
    assert (selected(page), page.text_content("#count")) == (chosen, count)
    page.keyboard.press("-")
    page.reload()
    assert page.text_content("#count").endswith("(as run)")
    assert 0 < top_of(page, f".unit >> nth={doc.unit_starts.index(at_of(address))}") < 250


def at_of(address):
    return int(address.partition("#at=")[2].partition("&")[0])


def test_each_boundary_shows_its_strength_and_the_terms_on_either_side(page, show):
    doc = hacseg.segment(["wax comb", "wax comb", "tide sea wax", "tide sea wax"], method="paper")
    show(doc)
    assert page.locator(".before").all_text_contents() == ["comb"]
    assert sorted(page.text_content(".after").split(", ")) == ["sea", "tide"]
    assert page.text_content(".strength") == f"notch · strength{doc.segments[1].strength:.2f}"


def test_inferred_titles_are_marked_even_below_an_authors_heading(page, show):
    text = f"# Moon\n\nA short note.\n\n# Bees\n\n{TEXTS['honeybees']}\n{TEXTS['coffee']}"
    doc = hacseg.segment(text, format="markdown", method="paper", subdivide_words=100)
    show(doc)
    inferred = [one.title for one in doc.sections if one.origin == "inferred" and one.title]
    assert inferred == page.locator("nav a .inferred").all_text_contents() != []
    assert inferred == page.locator(".title:has(.tag) bdi").all_text_contents()
    assert page.locator(".title:not(:has(.tag))").all_text_contents() == ["Moon", "Bees"]
    assert "author" not in page.inner_text("main")


def test_the_slider_shows_other_cuts_and_keeps_the_place(page, show, doc):
    show(doc)
    page.locator('.unit[data-label="70"]').evaluate("(unit) => unit.scrollIntoView()")
    opened = "[...document.querySelectorAll('.opening + .unit')].map((u) => u.dataset.label - 1)"
    assert page.evaluate(opened) == [0, *doc.boundaries]
    top = top_of(page, '.unit[data-label="70"]')
    for key, granularity in [("ArrowLeft", 0.5), ("End", 2.5), ("Home", 0.25)]:
        page.press("#granularity", key)
        cut = doc.recut(granularity=granularity)
        assert page.evaluate(opened) == [0, *cut.boundaries]
        assert page.text_content("#count") == f"{len(cut.segments)} segments"
        assert top_of(page, '.unit[data-label="70"]') == pytest.approx(top, abs=2)


def test_the_keyboard_reaches_everything_and_keeps_its_focus(page, show, doc):
    show(doc)
    for key in ["Tab", "Tab", "Tab", "Tab", "ArrowLeft", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    assert selected(page) == units_of(doc, doc.outline[1])
    first = [segment.start_unit for segment in doc.segments].index(doc.outline[1].start_unit)
    for key in "kkkj":
        page.keyboard.press(key)
    assert selected(page) == units_of(doc, doc.segments[first - 2])
    for keys, holder in [("+", "main"), ("o-", "nav")]:
        page.keyboard.type(keys)
        assert page.locator(f"{holder}:focus-within").count()
    page.keyboard.press("Enter")
    before = page.evaluate("scrollY")
    page.keyboard.press("PageDown")
    page.wait_for_function(f"() => scrollY > {before} + 400")


def test_markdown_is_rendered_but_nothing_in_it_runs_or_loads(page, show):
    show(hacseg.segment(MARKDOWN, format="markdown"))
    shown = {
        "em": ["light"],
        "strong": ["heavy"],
        ".link": ["link", "another"],
        "ol[start='3'] li": ["third", "fourth"],
        "th": ["name", "size"],
        "td": ["bee", "2\ncm"],
        "pre code": ['if a:\n    b("*c*")\n'],
        ".image": ["a bee"],
    }
    assert {name: page.locator(f".unit {name}").all_inner_texts() for name in shown} == shown
    assert "monospace" in page.eval_on_selector("pre code", "(e) => getComputedStyle(e).fontFamily")
    assert "<script>" in page.inner_text("main") and "# Notes" not in page.inner_text("main")
    assert not page.locator("main :is(a, img, script)").count() and page.title() == "Notes"


def test_tables_and_code_of_other_formats_are_set_as_such(page, show):
    text = "name\tsize\n<b>\t2\n\n  if *a*:\n\nPlain *stars*."
    blocks = [Block(0, BlockKind.TABLE, 1), Block(17, BlockKind.CODE), Block(28)]
    show(hacseg.segment(Document(text, blocks)))
    assert page.locator("th, td, pre, .plain").all_text_contents() == [
        *("name", "size", "<b>", "2", "  if *a*:", "Plain *stars*.")
    ]


def test_markup_stays_text(page, show):
    doc = hacseg.segment(f"# `{MARKUP}`\n\n`{MARKUP}` and more", format="markdown", doc_id=MARKUP)
    show(doc)
    page.click("nav a")
    assert page.title() == page.text_content("h1") == page.text_content("nav bdi") == MARKUP
    assert page.text_content(".unit") == f"{MARKUP} and more"
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_emoji_do_not_shift_the_highlights(page, show):
    units = ["🐝🐝🐝 wax 𝒳 comb", "🐝 wax comb", "🌊🌊 tide 👩‍🔬 sea", "🌊 sea 🌊 tide seal"]
    show(hacseg.segment(units, method="paper"))
    page.locator("nav a").last.click()
    assert selected(page) == units[2:]
    assert marked_words(page) == ["tide", "sea", "sea", "tide", "seal"]


def test_on_a_phone_the_outline_opens_at_the_place_and_closes_at_a_tap(page, show):
    page.set_viewport_size(PHONE)
    show(hacseg.segment([*long_document(150), "x" * 500], method="paper", doc_id="y" * 300))
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.click("#fold")
    assert small_targets(page) == []
    page.locator("nav a").nth(-12).click()
    assert not page.is_visible("nav")
    assert page.locator("aside").bounding_box()["height"] < top_of(page, ".unit.selected") < 350
    page.reload()
    page.click("#fold")
    assert 200 < top_of(page, "nav [aria-current]") < 500
    page.mouse.click(200, 700)
    assert not page.is_visible("nav")


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_the_colours_follow_the_system(page, show, scheme, is_dark):
    page.emulate_media(color_scheme=scheme)
    show(hacseg.segment(""))
    page.keyboard.type("jk+o")
    red = page.evaluate(r"Number(getComputedStyle(document.body).backgroundColor.match(/\d+/))")
    assert (red < 60) == is_dark
