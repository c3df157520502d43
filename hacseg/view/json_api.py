"""The server's JSON API. Every answer names its run."""

import json
from typing import Any

from flask import Blueprint, Response, abort, request

from hacseg.errors import InputError
from hacseg.retrieval import listings
from hacseg.retrieval.search.passages import best_passages
from hacseg.view.requests import document, follower, narrowed, number

_LARGEST_BUDGET = 100_000

routes = Blueprint("api", __name__, url_prefix="/api")


@routes.get("/search")
def search() -> Response:
    output, index, is_behind = follower().snapshot()
    max_chars, max_tokens = (number(n, most=_LARGEST_BUDGET) for n in ("max_chars", "max_tokens"))
    # A caller must not choose the tokenizer, since that names a file or a download.
    tokenizer = output.settings.tokenizer if max_tokens else None
    if max_tokens and not tokenizer:
        raise InputError("max_tokens needs a run that was chunked by tokens: give max_chars")
    query = request.args.get("q", "")
    spans = best_passages(narrowed(index), query, max_chars, max_tokens, tokenizer)
    return _json(output.run, is_behind=is_behind, passages=[span.to_dict() for span in spans])


@routes.get("/documents")
def documents() -> Response:
    output, index, is_behind = follower().snapshot()
    listing = listings.documents_of(narrowed(index).catalog, number("page") or 1)
    return _json(output.run, is_behind=is_behind, **listing._asdict())


@routes.get("/outline")
def outline() -> Response:
    return _json(follower().output().run, **listings.outline_of(document(), number("max_level")))


@routes.get("/section")
def section() -> Response:
    doc, offset, size = document(), number("offset", least=0) or 0, number("max_chars")
    try:
        values = listings.section_of(doc, request.args.get("section", ""), offset, size)
    except InputError as error:
        abort(404, str(error))
    return _json(follower().output().run, **values)


@routes.get("/run")
def run() -> Response:
    output = follower().output()
    values = {name: output.commit[name] for name in ("started", "finished", "counts", "timings")}
    inputs = {name: listing.rows for name, listing in listings.unread_inputs(output).items()}
    return _json(output.run, **values, **inputs)


@routes.get("/changes")
def changes() -> Response:
    output = follower().output()
    counts, changed = listings.changes_of(output)
    listing = listings.page_of(changed, number("page") or 1)
    return _json(output.run, previous=output.commit["previous"], counts=counts, **listing._asdict())


def _json(run: int, **values: Any) -> Response:
    """Metadata of a type that JSON lacks, such as a date, becomes text. NaN becomes null."""
    text = json.dumps({"run": run, **values}, default=str)
    strict = json.dumps(json.loads(text, parse_constant=lambda _: None), ensure_ascii=False)
    return Response(strict.encode(errors="replace"), mimetype="application/json")
