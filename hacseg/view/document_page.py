"""One document's page: its outline beside its text, at several granularities."""

from bisect import bisect_right
from typing import Any

from markupsafe import Markup

from hacseg.api.results import Segmentation
from hacseg.display.contents import clock_time, counted, printable
from hacseg.display.rules import rules_of
from hacseg.view.pages import render
from hacseg.view.places import page_or_time, page_ranges
from hacseg.view.text_html import units_html

_SCALES = (0.25, 0.5, 1.5, 2.5)  # of the document's own granularity


def document_page(doc: Segmentation, index: str | None = None) -> str:
    """The page's HTML. `index` is the address of the page that lists it."""
    cuts, rules = _cuts(doc), rules_of(doc)
    shown = set.intersection(
        *(
            {(section.start_unit, section.title) for section in cut.sections}
            for cut in cuts.values()
        )
    )
    data = {
        "starts": doc.unit_starts,
        "scales": list(cuts),
        "cuts": [_cut_data(cut, rules) for cut in cuts.values()],
    }
    return render(
        "document",
        doc=doc,
        index=index,
        description=" · ".join(_description(doc)),
        blank_pages=doc.pages_without_text and page_ranges(doc.pages_without_text),
        units=list(zip(_margin_labels(doc), map(Markup, units_html(doc, shown)), strict=True)),
        data=data,
    )


def _cuts(doc: Segmentation) -> dict[float, Segmentation]:
    """By scale, the document's own outline among coarser and finer ones, no two of one size."""
    scales = _SCALES if len(doc.unit_starts) > 1 else ()
    cuts = {scale: doc.recut(granularity=doc.settings.granularity * scale) for scale in scales}
    cuts[1] = doc
    by_size = {len(cut.boundaries): scale for scale, cut in cuts.items()}
    return {by_size[size]: cuts[by_size[size]] for size in sorted(by_size)}


def _cut_data(cut: Segmentation, rules: dict[int, str]) -> list[dict[str, Any]]:
    """Sections are placed by unit and never by character, which JavaScript counts differently."""
    return [
        {
            "title": printable(section.title),
            "keywords": section.keywords,
            "level": section.level,
            "start": section.start_unit,
            "end": section.end_unit,
            "place": page_or_time(section),
            "author": section.origin == "author",
            "strength": round(section.strength, 2),
            "rule": rules.get(section.start_unit),
        }
        for section in cut.sections
    ]


def _description(doc: Segmentation) -> list[str]:
    facts = [doc.format, doc.language]
    if doc.page_starts:
        facts.append(counted(len(doc.page_starts), "page"))
    if times := [section.end_time for section in doc.outline if section.end_time is not None]:
        facts.append(clock_time(max(times)))
    facts += [counted(len(doc.unit_starts), doc.unit), f"{doc.settings.method} method"]
    return list(filter(None, facts))


def _margin_labels(doc: Segmentation) -> list[str]:
    """Each unit's number. In a document with pages, the page of the first unit on each."""
    if not doc.page_starts:
        return [str(number + 1) for number in range(len(doc.unit_starts))]
    pages = [max(bisect_right(doc.page_starts, start), 1) for start in doc.unit_starts]
    pairs = zip([0, *pages], pages, strict=False)
    return [f"p. {page}" if page != previous else "" for previous, page in pairs]
