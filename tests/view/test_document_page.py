import pytest

import hacseg
from benchmarks.browser import long_document
from hacseg.view.document_page import document_page

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!-- &amp; <script>"


@pytest.fixture(scope="module")
def doc():
    return hacseg.segment(long_document(120), method="paper")


@pytest.fixture
def show(page, tmp_path):
    def show(doc):
        (tmp_path / "page.html").write_text(document_page(doc), "utf-8")
        page.goto((tmp_path / "page.html").as_uri())

    return show


def selected(page):
    return page.locator(".unit.selected").all_text_contents()


def units_of(doc, section):
    return [unit.strip() for unit in doc.units[section.start_unit : section.end_unit]]


def top_of(page, selector):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    return page.locator(selector).first.bounding_box()["y"]


def test_a_click_jumps_to_the_section_and_the_address_leads_back(page, show, doc):
    show(doc)
    assert page.locator("nav bdi").all_text_contents() == [s.title for s in doc.sections]
    place = len(doc.sections) * 2 // 3
    page.locator("nav a").nth(place).click()
    for _ in ("clicked", "reloaded"):
        assert selected(page) == units_of(doc, doc.sections[place])
        assert 0 < top_of(page, ".unit.selected") < 250
        page.reload()


def test_each_boundary_shows_its_strength_and_the_terms_on_either_side(page, show):
    doc = hacseg.segment(["wax comb", "wax comb", "tide sea wax", "tide sea wax"], method="paper")
    show(doc)
    assert page.locator(".before").all_text_contents() == ["comb"]
    assert sorted(page.text_content(".after").split(", ")) == ["sea", "tide"]
    assert page.text_content(".strength") == f"notch · strength{doc.segments[1].strength:.2f}"


def test_the_slider_shows_other_cuts_and_keeps_the_place(page, show, doc):
    show(doc)
    page.locator('.unit[data-number="70"]').evaluate("(unit) => unit.scrollIntoView()")
    opened = "[...document.querySelectorAll('.opening + .unit')].map((u) => u.dataset.number - 1)"
    assert page.evaluate(opened) == [0, *doc.boundaries]
    top = top_of(page, '.unit[data-number="70"]')
    for key, granularity in [("ArrowLeft", 0.5), ("End", 2.5), ("Home", 0.25)]:
        page.press("#granularity", key)
        cut = doc.recut(granularity=granularity)
        assert page.evaluate(opened) == [0, *cut.boundaries]
        assert page.text_content("#count") == f"{len(cut.segments)} segments"
        assert top_of(page, '.unit[data-number="70"]') == pytest.approx(top, abs=2)


def test_the_keyboard_reaches_everything(page, show, doc):
    show(doc)
    for key in ["Tab", "Tab", "Tab", "ArrowLeft", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    assert selected(page) == units_of(doc, doc.outline[1])
    first = [segment.start_unit for segment in doc.segments].index(doc.outline[1].start_unit)
    for key in "kkkj":
        page.keyboard.press(key)
    assert selected(page) == units_of(doc, doc.segments[first - 2])


def test_a_long_outline_starts_folded_and_a_far_section_is_reached(page, show):
    doc = hacseg.segment(long_document(1500), method="paper")
    show(doc)
    assert page.locator("nav a").count() == len(doc.outline)
    number = str(doc).splitlines()[-40].split()[0]
    page.goto(f"{page.url}#section-{number}")
    assert 0 < top_of(page, ".unit.selected") < 250
    assert selected(page) == units_of(doc, doc.sections[-40])
    assert page.locator("nav [aria-current]").is_visible()


def test_markup_stays_text(page, show):
    body = f"`{MARKUP}` and more"
    doc = hacseg.segment(f"# `{MARKUP}`\n\n{body}", format="markdown", doc_id=MARKUP)
    show(doc)
    page.click("nav a")
    assert page.title() == page.text_content("h1") == page.text_content("nav bdi") == MARKUP
    assert page.text_content(".unit") == doc.text
    assert page.inner_text(".unit") == body
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_emoji_do_not_shift_the_highlights(page, show):
    units = ["🐝🐝🐝 wax 𝒳 comb", "🐝 wax comb", "🌊🌊 tide 👩‍🔬 sea", "🌊 sea 🌊 tide"]
    show(hacseg.segment(units, method="paper"))
    page.locator("nav a").last.click()
    assert selected(page) == units[2:]
    marked = page.evaluate(
        """[...CSS.highlights.get("keywords")].map(
            (range) => range.startContainer.data.slice(range.startOffset, range.endOffset))"""
    )
    assert marked == ["tide", "sea", "sea", "tide"]


def test_a_narrow_screen_folds_the_outline_away(page, show):
    page.set_viewport_size({"width": 340, "height": 700})
    show(hacseg.segment([*long_document(40), "x" * 500], method="paper", doc_id="y" * 300))
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    page.click("#fold")
    page.locator("nav a").nth(6).click()
    assert not page.is_visible("nav")
    assert page.locator("aside").bounding_box()["height"] < top_of(page, ".unit.selected") < 350


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_the_colours_follow_the_system(page, show, scheme, is_dark):
    page.emulate_media(color_scheme=scheme)
    show(hacseg.segment(""))
    red = page.evaluate(r"Number(getComputedStyle(document.body).backgroundColor.match(/\d+/))")
    assert (red < 60) == is_dark
