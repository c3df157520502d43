"""HTML: the text is what a reader sees of the page's main content."""

import pytest

from hacseg import formats
from hacseg.errors import InputError
from hacseg.settings import Settings
from tests.reading import CODE, HEADING, PROSE, TABLE, TIDES, WAVES, WHOLE, headings, pieces


def read(page, **settings):
    return formats.parse_text(page, "html", Settings(**settings))


def test_blocks_are_kept_and_the_rest_is_left_out():
    page = """<title>Tab</title><style>p {}</style><nav><h2>Menu</h2></nav>
        <h1>Fish &amp; <em>chips</em><a class=headerlink>¶</a></h1><script>let a</script>
        Loose
        te<b>xt</b><br>second line<br><br>Next<p hidden>no
        <ul><li>one<li><p>two<ol><li>inner</ol></ul><pre>  a\n\n  <span class=comment>b</pre>
        <table><tr><th>x<th>y<tr><td>1<td>2</table>
        <table><tr><td><h2>In a layout</h2><p>A<p>B</table><footer>Imprint</footer>"""
    assert pieces(read(page)) == [
        (HEADING, 1, "Fish & chips"),
        (PROSE, 0, "Loose text\nsecond line\n\nNext"),
        (WHOLE, 0, "one\ntwo\n1. inner"),
        (CODE, 0, "  a\n\n  b"),
        (TABLE, 1, "x\ty\n1\t2"),
        (HEADING, 2, "In a layout"),
        (PROSE, 0, "A\n\nB"),
    ]


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("10<sup>-3</sup> m<sup>n + 1</sup> on the 2<sup>nd</sup>", "10^-3 m^(n + 1) on the 2nd"),
        ("in 1953<a href=#n><sup>4</sup></a>, they say.<sup>5</sup>", "in 1953[4], they say.[5]"),
        ("<style>.u{vertical-align:super}</style>10<span class=u>9</span>", "10^9"),
        ("<math><mover><mi>s</mi><mo>^</mo></mover></math>", "s\u0302"),
        ("H<sub>2</sub>O, x<sub>i</sub>, 1<sup>3</sup>/<sub>4</sub>", "H2O, x_i, 1 3/4"),
        (
            "<math><mfrac><mn>1</mn><msqrt><mi>g</mi><mo>+</mo><mn>2</mn></msqrt></mfrac>",
            "1/(√(g+2))",
        ),
        ("a<i style='VISIBILITY: hidden'>b</i><i class=sr-only>c</i><dialog>d</dialog>", "a"),
        (
            "<style>.x{display:none} @media{.y{display:none}}</style><p class=x>a<p class=y>b",
            "b",
        ),
        ("<style>.x{display:none} .open .x{display:block}</style><p class=x>a", "a"),
        ("<ol type=i start=4><li><p>a<li value=9>b</ol>", "iv. a\nix. b"),
        ("<ol reversed><li>a<ul><li>b</ul><li>c</ol>", "2. a\nb\n1. c"),
        ("<h2><a href=#a>#</a>C#<a href=/p#a> ¶</a></h2>", "C#"),
        ("<head><title/><script src='a.js'/></head>a", "a"),
        ("<?xml version='1.0'?><p><a id='a'/><span hidden=''/><![CDATA[a<b]]></p>", "a<b"),
        ("<table><td>" * 2000 + "deep", "deep"),
        ("".join(f"<p><font size={size}>a</p>" for size in range(4000)), "\n\n".join("a" * 4000)),
    ],
    ids=lambda value: value[:30],
)
def test_the_text_is_what_a_reader_sees(page, text):
    assert read(page).text == text


def test_each_value_stays_in_its_column():
    page = """<table><caption>Tolls</caption><thead><tr><th><th colspan=2><p>Price<p>in pence
        <tbody><tr><td rowspan=2>Ferry<td><td>7<tr><td>5<td><table><td>a<td>b</table>"""
    assert pieces(read(page)) == [
        (PROSE, 0, "Tolls"),
        (TABLE, 1, "\tPrice in pence\t\nFerry\t\t7\n\t5\ta b"),
    ]


def test_numbered_prose_is_prose():
    paragraphs = "\n\n".join(f"{number}. {TIDES}" for number in range(1, 13))
    assert pieces(read("<ol>" + f"<li>{TIDES}" * 12)) == [(PROSE, 0, paragraphs)]


def test_bold_and_larger_lines_are_headings_where_there_are_no_others():
    page = f"""<style>.c1 {{font-weight: 700}}</style><p><font size=5>The sea</font><p>{TIDES}
        <p><b>Tides</b><br>{TIDES}<p><b>Never turn your back on it.</b><p><b>Note:</b> {TIDES}
        <p><span class=c1>Waves</span><p>{WAVES}<p><b>The end</b>"""
    assert headings(read(page)) == [(1, "The sea"), (2, "Tides"), (2, "Waves")]
    assert headings(read(f"<h2>A</h2><h2>B</h2>{page}")) == [(2, "A"), (2, "B")]
    assert headings(read(f"<p><b>Ann</b><p>{TIDES}<p><b>Bo</b><p>{WAVES}" * 3)) == []


NEWS = f"""<title>Spring tides | Coast News</title>
    <div class=top><h1>Coast News</h1><a href=/sport>Sport</a> <a href=/weather>Weather</a></div>
    <div class=cookieNotice><p>We keep small files on your machine, if you agree to it.</div>
    <div class="page has-sidebar"><h2>Spring tides</h2>
      <div class=story><p>{TIDES}<div class=share-bar>Share this</div><p>{WAVES}<h3>Times</h3>
        <ul><li><a href=/noon>At noon</a></ul><div><a href=/storm>Read about the storm</a></div>
        <p>{TIDES}</div>
      <div id=comments>{f"<div class=comment><p>I doubt it. {WAVES}</div>" * 9}</div></div>
    <div>© Coast News</div>"""


def test_an_article_is_read_without_its_furniture():
    document = read(NEWS)
    assert document.text.split("\n\n") == ["Spring tides", TIDES, WAVES, "Times", "At noon", TIDES]
    assert document.properties[:2] == ("Spring tides", "html")
    whole = read(NEWS, whole_page=True).text
    assert all(part in whole for part in ("Weather", "if you agree", "I doubt it", "©"))


def test_a_lone_article_with_the_headline_is_the_main_content():
    page = f"<h1>News</h1><article><h1>Tides</h1><p>{TIDES}</article><aside><p>{WAVES}</aside>"
    assert read(page).text == f"Tides\n\n{TIDES}"


def test_a_page_without_furniture_loses_nothing():
    page = f"""<div class=titlepage><h1>Manual</h1>Version 2</div><p>A short preface.
        <div class=sect1><h2>Tides</h2>{f"<p>{TIDES}" * 20}<aside><p>A tip.</aside></div>
        <div id=cookies><h2>Cookies</h2><p>None are set.</div>
        <section id=comments><h2>Comments</h2><p>They start with a hash.</section>
        <div id=pagination-note class=box-tip><p>Pages count from one.</div>
        <div class=sect1><h2>See also</h2><ul><li><a href=a.html>Ocean currents</a></ul></div>"""
    assert read(page) == read(page, whole_page=True)


@pytest.mark.parametrize(
    "bar",
    [
        "<div class=header><p>Next: <a href=b.html rel=next>Waves</a></div>",
        "<table class=header><td>[<a href=c.html title='Table of contents'>Contents</a>]</table>",
    ],
)
def test_a_manuals_paging_links_are_left_out(bar):
    assert read(f"{bar}<h3>Tides</h3><p>{TIDES}</p>{bar}").text == f"Tides\n\n{TIDES}"


def test_a_manuals_heading_is_not_lost_with_the_links_beside_it():
    links = "<a href=a.html>Shared packages</a> " * 5
    page = f"<div><h3>Tides</h3><div class=see>{links}</div><dl><dd>{f'<p>{TIDES}' * 20}</dl></div>"
    assert read(page) == read(page, whole_page=True)


def test_a_page_of_links_is_not_given_up_for_its_footer():
    page = (
        f"<div>{'<a href=a.html>An entry</a> ' * 200}</div><div class=footer><p>{TIDES * 3}</div>"
    )
    assert read(page).text == " ".join(["An entry"] * 200)


@pytest.mark.parametrize("tag", ["div", "article", "x-y"])
def test_endless_nesting_is_refused(tag):
    with pytest.raises(InputError, match="nested too deeply"):
        read(f"</{tag}>" * 80_000 + f"<{tag}>" * 80_000)
