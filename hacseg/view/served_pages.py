"""The server's pages."""

import itertools
import re
import threading
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, request

from hacseg.errors import InputError, SettingsError
from hacseg.retrieval import listings
from hacseg.retrieval.listings import Listing
from hacseg.retrieval.search.catalog import metadata_columns
from hacseg.retrieval.search.index import SearchIndex
from hacseg.retrieval.search.passages import Snippet, snippets
from hacseg.store.output import Output
from hacseg.view.document_page import document_page
from hacseg.view.pages import output_name, render
from hacseg.view.places import page_or_time, trail
from hacseg.view.requests import conditions, document, follower, narrowed, number

_RESULTS_A_PAGE = 20
# A snippet may start or end inside any construct, so a parser would not do better.
_MARKDOWN_MARKS = re.compile(
    r"```\w*|`|\*\*|(?<!\S)#+ |\]\([^)]*\)|\]\[[^\]]*\]|(?<!\S)!?\[|<!--|-->"
)
_ONE_AT_A_TIME = threading.Lock()  # cutting a tree again fills caches that threads would share

routes = Blueprint("pages", __name__)


def warm_up(output: Output) -> None:
    """A run's first page would otherwise wait for the IDF table and the compiled code to load."""
    for doc_id in output.dataset("documents").head(1, ["doc_id"])["doc_id"].to_pylist():
        with _ONE_AT_A_TIME:
            document_page(output.document(doc_id))


@routes.get("/")
def search() -> tuple[str, int]:
    """The results of a search, or without one the list of documents."""
    output, index, is_behind = follower().snapshot()
    query, listing, error = request.args.get("q", "").strip(), None, None
    try:
        chosen, page = narrowed(index), number("page") or 1
        listing = (
            _results(chosen, query, page) if query else listings.documents_of(chosen.catalog, page)
        )
    except (InputError, SettingsError) as mistake:  # the form stays, so that it can be corrected
        error = str(mistake)
    columns = metadata_columns(index.catalog)
    values: dict[str, Any] = {
        "languages": index.languages,
        "language": request.args.get("language"),
    }
    values |= {"conditions": conditions(), "columns": columns, "example": _example(index, columns)}
    values |= {"query": query, "listing": listing, "error": error, "is_behind": is_behind}
    return _page("search", output, **values), 400 if error else 200


@routes.get("/document")
def one_document() -> str:
    with _ONE_AT_A_TIME:
        return document_page(document(), index="/")


@routes.get("/changes")
def changes() -> str:
    output = follower().output()
    counts, changed = listings.changes_of(output)
    listing = listings.page_of(changed, number("page") or 1)
    previous = output.commit["previous"]
    return _page("changes", output, previous=previous, counts=counts, listing=listing)


@routes.get("/run")
def run() -> str:
    output = follower().output()
    return _page("run", output, commit=output.commit, **listings.unread_inputs(output))


def _page(template: str, output: Output, **values: Any) -> str:
    return render(
        template,
        name=output_name(output),
        run=output.run,
        path=request.path,
        page_address=lambda page: _address(request.path, page=page),
        document_address=_document_address,
        **values,
    )


def _address(path: str, **changed: Any) -> str:
    """The address with this request's parameters, so that a search outlasts a click."""
    return f"{path}?{urlencode(request.args.to_dict(flat=False) | changed, doseq=True)}"


def _document_address(doc_id: str) -> str:
    if request.path != "/":
        return f"/document?{urlencode({'id': doc_id})}"
    return _address("/document", id=doc_id)


def _results(index: SearchIndex, query: str, page: int) -> Listing:
    found, total = snippets(index, query, (page - 1) * _RESULTS_A_PAGE, _RESULTS_A_PAGE)
    return Listing([*map(_result, found)], total, page, listings.page_count(total, _RESULTS_A_PAGE))


def _result(snippet: Snippet) -> dict[str, Any]:
    """`pieces` are the text's unmarked and marked stretches in turn."""
    span, marks, is_markdown = snippet
    edges = itertools.pairwise([0, *itertools.chain(*marks), len(span.text)])
    pieces = [span.text[start:end] for start, end in edges]
    if is_markdown:
        pieces[::2] = [_MARKDOWN_MARKS.sub("", piece) for piece in pieces[::2]]
    if not re.search(r"[.!?。！？\n]\W*\Z", span.text):
        pieces[-1] += "…"
    if span.text[:1].islower():
        pieces[0] = f"…{pieces[0]}"
    start = span.end_char - len(span.text.lstrip())
    place = {"at": start, "to": span.end_char, "mark": list(dict.fromkeys(pieces[1::2]))}
    return {
        "span": span,
        "address": f"{_document_address(span.doc_id)}#{urlencode(place, doseq=True)}",
        "trail": trail(span, " › "),
        "place": page_or_time(span),
        "pieces": pieces,
    }


def _example(index: SearchIndex, columns: list[str]) -> str:
    """A filter that would work in this collection."""
    for row in index.catalog.select(columns).slice(0, 1).to_pylist():
        for name, value in row.items():
            if isinstance(value, str | int) and len(str(value)) < 20:
                return f"{name}={value}"
    return "characters>10000"
