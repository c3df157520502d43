"""The commands that search a run. Each imports what it needs when it runs, so help is instant."""

import argparse
import json
import shutil
import sys
import textwrap
import time
from typing import TYPE_CHECKING

from hacseg.errors import import_extra

if TYPE_CHECKING:
    from hacseg.retrieval.output import SearchableOutput
    from hacseg.retrieval.spans import Span


def _add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="OUTPUT")
    parser.add_argument(
        "--index-dir", metavar="DIR", help="keep the search index here (default: ~/.cache/hacseg)"
    )


def _add_search(parser: argparse.ArgumentParser) -> None:
    _add_output(parser)
    add = parser.add_argument
    add("query", nargs="+", metavar="QUERY", help='words, a question, or a "quoted phrase"')
    add("--max-chars", type=int, metavar="N", help="the budget for all passages (default: 2000)")
    add("--max-tokens", type=int, metavar="N", help="the budget in tokens instead")
    add("--tokenizer", metavar="TOKENIZER", help="for --max-tokens (default: the run's)")
    add("--where", action="append", metavar="CONDITION", help="such as team=legal or 'year>=2020'")
    add("--language", dest="only", metavar="CODE", help="search only documents in this language")
    add("--json", action="store_true", help="print one JSON object a passage")


def _add_serve(parser: argparse.ArgumentParser) -> None:
    _add_output(parser)
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    add("--port", type=int, default=8000, metavar="N", help="0 picks a free one (default: 8000)")
    add("--allow-host", action="append", metavar="NAME", help="also answer to this host name")


def _output(arguments: argparse.Namespace) -> "SearchableOutput":
    from hacseg.retrieval.output import open_output

    return open_output(arguments.path, index_dir=arguments.index_dir)


def _index(arguments: argparse.Namespace) -> None:
    from hacseg.display.contents import counted

    output, began = _output(arguments), time.perf_counter()
    index, base, indexed = output.update_index()
    work = f"{counted(indexed, 'document')} in {time.perf_counter() - began:.1f} s"
    if base == output.run:
        print(f"The index is at run {output.run} already")
    elif base:
        print(f"Brought the index from run {base} to run {output.run}: {work}")
    else:
        print(f"Indexed run {output.run}: {work}")
    print(f"Index: {index.folder.parent}")


def _search(arguments: argparse.Namespace) -> None:
    from hacseg.retrieval.search.catalog import parse_condition

    spans = _output(arguments).search(
        " ".join(arguments.query),
        max_chars=arguments.max_chars,
        max_tokens=arguments.max_tokens,
        tokenizer=arguments.tokenizer,
        filters=[*map(parse_condition, arguments.where or ())],
        language=arguments.only,
    )
    if not spans:
        print("hacseg: nothing was found", file=sys.stderr)
    elif arguments.json:
        print("\n".join(json.dumps(span.to_dict(), ensure_ascii=False) for span in spans))
    else:
        print("\n\n".join(map(_as_text, spans)))


def _as_text(span: "Span") -> str:
    from hacseg.display.contents import printable
    from hacseg.view.places import page_or_time, trail

    place, width = page_or_time(span), min(shutil.get_terminal_size().columns, 100)
    heading = " > ".join(filter(None, [span.doc_id, trail(span, " > ")])) + (
        place and f" ({place})"
    )
    lines = [
        line
        for paragraph in span.text.splitlines()
        for line in textwrap.wrap(paragraph, width, initial_indent="  ", subsequent_indent="  ")
    ]
    return "\n".join(map(printable, [heading, *lines]))


def _serve(arguments: argparse.Namespace) -> None:
    from hacseg.view.server import serve

    serve(_output(arguments), arguments.host, arguments.port, arguments.allow_host or ())


def _mcp(arguments: argparse.Namespace) -> None:
    import_extra("mcp", "mcp")
    from hacseg.retrieval.mcp_server import create_server

    create_server(_output(arguments)).run("stdio")


# By name: the line of help, the function that adds the arguments, and the one that runs it.
COMMANDS = {
    "index": ("build the search index, or bring it up to the newest run", _add_output, _index),
    "search": ("print the passages of a run that best match a query", _add_search, _search),
    "serve": ("search and browse a run in a browser", _add_serve, _serve),
    "mcp": ("let an agent search and read a run, over stdio", _add_output, _mcp),
}
