"""One document's page: its outline beside its text, at several granularities."""

import bisect
import html
import itertools
from typing import Any

from hacseg.api.results import Segmentation
from hacseg.display.contents import counted, escaped, place_of, printable, section_numbers
from hacseg.display.rules import rules_of
from hacseg.text.document import BlockKind
from hacseg.view.markup import page

_SCALES = (0.25, 0.5, 1.5, 2.5)  # of the document's own granularity
_UNITS_A_SHEET = 20  # the browser lays out only the sheets in sight


def document_page(doc: Segmentation, index: str | None = None) -> str:
    """The page's HTML. `index` is the address of the page that lists it."""
    cuts = _cuts(doc)
    chosen = cuts.index(doc)
    back = f'<a class="back" href="{index}">← All documents</a>' if index else ""
    body = f"""<a class="skip" href="#text">Skip to the text</a>
<aside>
<header>
{back}
<h1 dir="auto">{escaped(doc.doc_id)}</h1>
<p class="quiet">{counted(len(doc.unit_starts), doc.unit)} · {doc.settings.method} method</p>
</header>
<div class="controls">
<label for="granularity">Granularity</label>
<output id="count" for="granularity" class="quiet"></output>
<input id="granularity" type="range" min="0" max="{len(cuts) - 1}" value="{chosen}"
 autocomplete="off"{" disabled" * (len(cuts) == 1)}>
<button id="fold" aria-controls="outline" aria-expanded="false">Outline</button>
</div>
<nav id="outline" aria-label="Outline"></nav>
<footer class="quiet"><kbd>j</kbd> <kbd>k</kbd> next, previous ·
<kbd>-</kbd> <kbd>+</kbd> granularity</footer>
</aside>
<main id="text" tabindex="-1">
{_sheets(doc)}
</main>"""
    rules = rules_of(doc)
    data = {"chosen": chosen, "cuts": [_cut_data(cut, rules) for cut in cuts]}
    return page("document", doc.doc_id, body, data)


def _cuts(doc: Segmentation) -> list[Segmentation]:
    """The document's own outline among coarser and finer ones, no two of the same size."""
    scales = _SCALES if len(doc.unit_starts) > 1 else ()
    others = [doc.recut(granularity=doc.settings.granularity * scale) for scale in scales]
    by_size = {len(cut.boundaries): cut for cut in [*others, doc]}
    return [by_size[size] for size in sorted(by_size)]


def _cut_data(cut: Segmentation, rules: dict[int, str]) -> list[dict[str, Any]]:
    """Sections are placed by unit and never by character, which JavaScript counts differently."""
    return [
        {
            "number": number,
            "title": printable(section.title),
            "keywords": section.keywords,
            "level": section.level,
            "start": section.start_unit,
            "end": section.end_unit,
            "place": place_of(section, cut.unit),
            "author": section.origin == "author",
            "strength": round(section.strength, 2),
            "rule": rules.get(section.start_unit),
        }
        for number, section in zip(section_numbers(cut.sections), cut.sections, strict=True)
    ]


def _sheets(doc: Segmentation) -> str:
    units = [
        f'<p class="unit" data-number="{number}" dir="auto">{content}</p>'
        for number, content in enumerate(_unit_contents(doc), 1)
    ]
    return "\n".join(
        f'<div class="sheet">{"".join(units[first : first + _UNITS_A_SHEET])}</div>'
        for first in range(0, len(units), _UNITS_A_SHEET)
    )


def _unit_contents(doc: Segmentation) -> list[str]:
    """Each unit's text. A heading that its section's title shows in full is marked as repeated."""
    titles = {(section.start_unit, section.title) for section in doc.sections}
    body_starts = list(doc.unit_starts)
    for block, following in itertools.pairwise(doc.blocks):
        unit = bisect.bisect_right(doc.unit_starts, block.start) - 1
        is_shown = block.kind == BlockKind.HEADING and (unit, block.title) in titles
        if is_shown and block.start == body_starts[unit]:
            body_starts[unit] = following.start
    contents = []
    for text, start, body_start in zip(doc.units, doc.unit_starts, body_starts, strict=True):
        heading, body = text[: body_start - start], text[body_start - start :]
        repeated = f'<span class="repeated">{html.escape(heading)}</span>' if heading else ""
        contents.append(repeated + html.escape(body.lstrip("\r\n").rstrip(), quote=False))
    return contents
