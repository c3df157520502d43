"""Displays for Jupyter. They hold no script, so they also work in an untrusted notebook."""

from collections.abc import Mapping
from importlib import resources
from typing import Any

from hacseg.display.contents import (
    UNNAMED,
    counted,
    escaped,
    further_keywords,
    is_inferred,
    label_of,
    place_of,
    summary_of,
)
from hacseg.display.document import SegmentedDocument
from hacseg.display.run_summary import facts_html, figures_html
from hacseg.pipeline.pieces import Section

_MOST_ROWS_UNFOLDED = 40
_MOST_SECTIONS = 2_000  # these two keep a notebook small, whatever the document
_EXCERPT = 400  # characters of each segment


def outline_html(doc: SegmentedDocument) -> str:
    """A collapsible outline, in which each segment opens to its first lines."""
    name = doc.title or ("" if doc.doc_id == UNNAMED else doc.doc_id)
    name = name and f"<b><bdi>{escaped(name)}</bdi></b> "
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


def run_html(commit: Mapping[str, Any], path: str) -> str:
    name = f'<p><b>Run {commit["run"]}</b> <span class="aside">{escaped(path)}</span></p>'
    return _display(name + figures_html(commit) + facts_html(commit))


def _section_html(section: Section, unit: str) -> str:
    keywords = ", ".join(further_keywords(section)[:3])
    notes = filter(
        None, ["inferred title" * is_inferred(section), place_of(section, unit), keywords]
    )
    style = f' class="{section.origin}"'
    summary = (
        f"<summary{style}><bdi>{escaped(label_of(section))}</bdi> "
        f'<span class="aside">{escaped(" · ".join(notes))}</span></summary>'
    )
    if section.children:
        return summary
    text = section.text.strip()
    excerpt = " ".join(text[:_EXCERPT].split()) + "…" * (len(text) > _EXCERPT)
    return f'{summary}<p class="excerpt" dir="auto">{escaped(excerpt)}</p>'


def _display(content: str) -> str:
    """The classes stop Jupyter from typesetting what lies between two dollar signs."""
    rules = (resources.files("hacseg.display") / "notebook.css").read_text(encoding="utf-8")
    style = f"<style>{rules}</style>"
    return f'<div class="hacseg tex2jax_ignore mathjax_ignore">{style}{content}</div>'
