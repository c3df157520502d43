"""The page that lists a collection's documents, with its run's summary and rejects."""

from typing import Any

from hacseg.api.results import Segmentation
from hacseg.display.contents import counted, escaped, printable, section_numbers, summary_of
from hacseg.display.run_summary import facts_html, figures_html
from hacseg.store.output import Output
from hacseg.view.markup import page

_MOST_REJECTS = 500
_REJECT_COLUMNS = {"doc_id": "Id", "source": "Source", "reason": "Reason"}


def index_entry(doc: Segmentation, address: str) -> dict[str, Any]:
    """What the index lists and searches of one document."""
    sections = [
        {
            "number": number,
            "level": section.level,
            "title": printable(section.title),
            "keywords": section.keywords,
        }
        for number, section in zip(section_numbers(doc.sections), doc.sections, strict=True)
    ]
    name = printable(doc.doc_id)
    return {"id": name, "address": address, "summary": summary_of(doc), "sections": sections}


def index_page(
    name: str, entries: list[dict[str, Any]], is_partial: bool, output: Output | None
) -> str:
    """The page's HTML. Without an `output`, the documents are the rows of one file."""
    title = f"Run {output.run} of {name}" if output else name
    body = f"""<main>
<h1 dir="auto">{escaped(title)}</h1>
{figures_html(output.commit) + facts_html(output.commit) if output else ""}
{_rejects_html(output) if output else ""}
<h2>Documents</h2>
{_limit_html(len(entries), output) if is_partial else ""}
<input id="search" type="search" aria-label="Search titles, keywords and ids"
 placeholder="Search titles, keywords and ids (press /)">
<p id="count" class="quiet" role="status"></p>
<ul id="documents"></ul>
<button id="more" hidden>Show more</button>
</main>"""
    return page("index", title, body, entries)


def _limit_html(shown: int, output: Output | None) -> str:
    whole = f"the run's {output.commit['counts']['documents']:,}" if output else "the file's"
    return (
        f'<p class="notice">These pages, and this search, cover {shown:,} of {whole} documents. '
        "Choose others with <code>--ids</code>, or more with <code>--limit</code>.</p>"
    )


def _rejects_html(output: Output) -> str:
    total = output.commit["counts"]["rejects"]
    if not total:
        return ""
    rejects = output.dataset("rejects").head(_MOST_REJECTS, list(_REJECT_COLUMNS))
    head = "".join(f"<th>{heading}</th>" for heading in _REJECT_COLUMNS.values())
    rows = "".join(map(_reject_html, rejects.to_pylist()))
    cut = f" ({len(rejects):,} are listed; the table rejects has all)" * (total > len(rejects))
    return f"""<details id="rejects"{" open" * (total <= 5)}>
<summary>{counted(total, "input")} could not be segmented{cut}</summary>
<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>
</details>"""


def _reject_html(reject: dict[str, str | None]) -> str:
    cells = (f'<td dir="auto">{escaped(value or "")}</td>' for value in reject.values())
    return f"<tr>{''.join(cells)}</tr>"
