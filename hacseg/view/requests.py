"""What the server's pages and its JSON API both read from a request."""

from flask import abort, current_app, request

from hacseg.api.results import Segmentation
from hacseg.errors import InputError
from hacseg.retrieval.following import Follower
from hacseg.retrieval.search.catalog import parse_condition
from hacseg.retrieval.search.index import SearchIndex

FOLLOWER = "hacseg"  # its key among the application's extensions


def follower() -> Follower:
    return current_app.extensions[FOLLOWER]


def number(name: str, least: int = 1, most: int = 10**9) -> int | None:
    text = request.args.get(name)
    if not text:
        return None
    if not (text.isdecimal() and len(text) < 12 and least <= int(text) <= most):
        raise InputError(f"{name} must be a whole number from {least} to {most:,}")
    return int(text)


def conditions() -> list[str]:
    return [text.strip() for text in request.args.getlist("where") if text.strip()]


def narrowed(index: SearchIndex) -> SearchIndex:
    """The documents that the parameters `where` and `language` ask for."""
    return index.where([*map(parse_condition, conditions())], request.args.get("language"))


def document() -> Segmentation:
    """The document that the parameter `id` names."""
    output = follower().output()
    try:
        return output.document(request.args.get("id", ""))
    except InputError as error:
        abort(404, str(error))
