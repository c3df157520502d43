"""Markdown and MDX: the text stays as it is, and its blocks are found."""

import pytest

from hacseg import formats
from tests.reading import CODE, HEADING, HIDDEN, PROSE, TABLE, TIDES, WHOLE, headings, pieces

MARKDOWN = """---
title: Café
---
# The *first* `one` {#anchor}
## Straight after

Prose é.

More prose.
```sh
# no heading

ls
```
 - a list

 - with gaps

Setext
------
| a |
|---|

<!-- a comment -->

[link]: https://example.org
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_markdown_keeps_its_text_with_exact_offsets(newline):
    text = MARKDOWN.replace("\n", newline)
    document = formats.parse_text("\ufeff" + text, "markdown")
    assert document.text == text
    assert [
        (kind, level, text.replace(newline, "\n")) for kind, level, text in pieces(document)
    ] == [
        (HIDDEN, 0, "---\ntitle: Café\n---"),
        (HEADING, 1, "# The *first* `one` {#anchor}"),
        (HEADING, 2, "## Straight after"),
        (PROSE, 0, "Prose é.\n\nMore prose."),
        (CODE, 0, "```sh\n# no heading\n\nls\n```"),
        (WHOLE, 0, " - a list\n\n - with gaps"),
        (HEADING, 2, "Setext\n------"),
        (TABLE, 2, "| a |\n|---|"),
        (HIDDEN, 0, "<!-- a comment -->"),
        (HIDDEN, 0, "[link]: https://example.org"),
    ]
    titles = [block.title for block in document.blocks if block.title]
    assert titles == ["The first one", "Straight after", "Setext"]
    assert document.properties[:2] == ("Café", "markdown")


def test_prose_between_rules_is_not_front_matter():
    document = formats.parse_text("---\n\nAn opening.\n\n---\nkey: prose\n\nEnd.", "markdown")
    assert [kind for kind, _, _ in pieces(document)] == [HIDDEN, PROSE, HIDDEN, PROSE]


def read(text):
    return formats.parse_text(text, "markdown")


@pytest.mark.parametrize(
    "math",
    [
        "$$\nv\n=\n\\sqrt{gd}\n$$",
        "$$ v\n---\n$$ (1)",
        "\\[\n# v\n\\]",
        "\\begin{a}\nv\n=\n\\end{a}",
    ],
)
def test_math_is_a_block_like_code(math):
    assert pieces(read(f"It is\n{math}\nin the shallows.")) == [
        (PROSE, 0, "It is"),
        (CODE, 0, math),
        (PROSE, 0, "in the shallows."),
    ]


def test_dollars_that_open_no_formula_hide_no_heading():
    assert headings(read("$$\n\n# Prices\n\n```\n$$\n```\n# More")) == [(1, "Prices"), (1, "More")]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_components_and_admonitions_are_seen_through(newline):
    blocks = [
        (
            HIDDEN,
            0,
            "import {\n  Map,\n} from 'maps'\nexport const a = {\n\n  b: 1 }\n<Map a={b => 1}>",
        ),
        (HEADING, 2, "    ## Côte {/* coast */}"),
        (PROSE, 0, "    Indented prose."),
        (CODE, 0, "    ```\n    <Map>\n    # no heading\n    ```"),
        (HIDDEN, 0, '</Map>\n!!! tip "Boots"'),
        (PROSE, 0, "    Wear them.\nimport duties are high."),
        (HIDDEN, 0, '<a id="old-name"></a>'),
        (HEADING, 2, "Reef [¶](#reef)\n---"),
        (HIDDEN, 0, "[![Build](build.svg)](https://example.org)\n"),
        (HIDDEN, 0, "<details>"),
        (HEADING, 3, "### [#](#c) 10<sup>3</sup> in C#"),
    ]
    document = read("\n".join(text for _, _, text in blocks).replace("\n", newline))
    expected = [(kind, level, text.rstrip().replace("\n", newline)) for kind, level, text in blocks]
    assert pieces(document) == expected
    assert headings(document) == [(2, "Côte"), (2, "Reef"), (3, "10^3 in C#")]


def test_code_in_a_list_and_long_numbered_paragraphs_stand_alone():
    assert pieces(read("1. Run:\n   ```\n   ls\n   ```\n2. Done.")) == [
        (WHOLE, 0, "1. Run:"),
        (CODE, 0, "   ```\n   ls\n   ```"),
        (WHOLE, 0, "2. Done."),
    ]
    assert pieces(read(f"1. {TIDES}\n" * 12)) == [(WHOLE, 0, f"1. {TIDES}")] * 12


def test_a_heading_in_html_counts_and_an_endless_one_does_not():
    assert headings(read('<h1 align="center">Tides</h1>\n<p>A guide</p>')) == [(1, "Tides")]
    assert headings(read(f"# {'word ' * 200}\n## Waves")) == [(2, "Waves")]
