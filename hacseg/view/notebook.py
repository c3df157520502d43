"""Displays for Jupyter. They hold no script, so they also work in an untrusted notebook."""

from typing import TYPE_CHECKING

from hacseg.segmentation import Section, Segmentation
from hacseg.view.contents import UNNAMED, counted, further_keywords, place_of, summary_of
from hacseg.view.markup import asset, escaped

if TYPE_CHECKING:
    from hacseg.store.output import Output

_MOST_ROWS_UNFOLDED = 40
_MOST_SECTIONS = 2_000  # these two keep a notebook small, whatever the document
_EXCERPT = 400  # characters of each segment


def outline_html(doc: Segmentation) -> str:
    """A collapsible outline, in which each segment opens to its first lines."""
    name = "" if doc.doc_id == UNNAMED else f"<b><bdi>{escaped(doc.doc_id)}</bdi></b> "
    shown = doc.sections[:_MOST_SECTIONS]
    is_open = len(shown) <= _MOST_ROWS_UNFOLDED
    parts = [f'<p>{name}<span class="aside">{summary_of(doc)}</span></p>']
    next_levels = [*(section.level for section in shown), 1][1:]
    for section, next_level in zip(shown, next_levels, strict=True):
        parts.append("<details open>" if is_open and section.children else "<details>")
        parts.append(_section_html(section, doc.unit))
        parts.append("</details>" * (section.level - next_level + 1))
    if left_out := len(doc.sections) - len(shown):
        parts.append(f'<p class="aside">and {counted(left_out, "more section")}</p>')
    return _display("".join(parts))


def run_html(output: "Output") -> str:
    from hacseg.view.run_summary import facts_html, figures_html

    name = f'<p><b>Run {output.run}</b> <span class="aside">{escaped(output.path)}</span></p>'
    return _display(name + figures_html(output) + facts_html(output))


def _section_html(section: Section, unit: str) -> str:
    notes = filter(None, [place_of(section, unit), ", ".join(further_keywords(section)[:3])])
    summary = (
        f"<summary><bdi>{escaped(section.title)}</bdi> "
        f'<span class="aside">{escaped(" · ".join(notes))}</span></summary>'
    )
    if section.children:
        return summary
    text = section.text.strip()
    excerpt = " ".join(text[:_EXCERPT].split()) + "…" * (len(text) > _EXCERPT)
    return f'{summary}<p class="excerpt" dir="auto">{escaped(excerpt)}</p>'


def _display(content: str) -> str:
    """The classes stop Jupyter from typesetting what lies between two dollar signs."""
    style = f"<style>{asset('notebook.css')}</style>"
    return f'<div class="hacseg tex2jax_ignore mathjax_ignore">{style}{content}</div>'
