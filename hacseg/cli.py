"""The `hacseg` command. Each subcommand imports what it needs when it runs, so help is instant."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Callable, Collection, Sequence
from dataclasses import fields
from typing import Any, NoReturn

from hacseg import __version__
from hacseg.errors import HacsegError, SettingsError
from hacseg.settings import JobSettings, Settings, load_settings
from hacseg.settings.fields import value_type
from hacseg.view.commands import COMMANDS

_ALL_SETTINGS = [*fields(JobSettings), *fields(Settings)]
_READING = ("language", "format", "extensions", "whole_page", "encoding", "max_document_mb")
_COLUMNS = ("id_column", "text_column", "text_format", "language_column")
_ONE_DOCUMENT = (*(setting.name for setting in fields(Settings)), *_COLUMNS, "idf")

Command = Callable[[argparse.Namespace, Settings, JobSettings], None]


def launch() -> NoReturn:
    """As a process. Collecting garbage while importing, and at exit, would only slow it."""
    gc.set_threshold(1_000_000)
    if isinstance(sys.stdout, io.TextIOWrapper):  # titles come in every script, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    code = main()
    gc.freeze()
    sys.exit(code)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    flags = {s.name: getattr(arguments, s.name) for s in _ALL_SETTINGS if s.name in arguments}
    try:
        arguments.command(arguments, *load_settings(arguments.config, flags))
        sys.stdout.flush()
    except BrokenPipeError:  # as in `hacseg segment FILE | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (HacsegError, OSError) as error:
        print(f"hacseg: {error}", file=sys.stderr)
        return 2 if isinstance(error, SettingsError) else 1
    except KeyboardInterrupt:
        return 130
    return 0


def _run(arguments: argparse.Namespace, settings: Settings, job: JobSettings) -> None:
    from hacseg.spark.launch import run_job

    run_job(settings, job)


def _idf(arguments: argparse.Namespace, settings: Settings, job: JobSettings) -> None:
    from hacseg.spark.launch import run_idf

    run_idf(settings, job)


def _runs(arguments: argparse.Namespace, settings: Settings, job: JobSettings) -> None:
    from hacseg.store.reports import list_runs

    print(list_runs(arguments.path, as_json=arguments.json))


def _segment(arguments: argparse.Namespace, settings: Settings, job: JobSettings) -> None:
    from hacseg.store.files import segment_file

    for document in segment_file(arguments.path, settings, job):
        if arguments.json:
            print(document.to_json())
        else:
            print(document.to_markdown() if arguments.markdown else document)


def _view(arguments: argparse.Namespace, settings: Settings, job: JobSettings) -> None:
    from hacseg.view.site import write_site

    page = write_site(
        arguments.path, arguments.html, settings, job, ids=arguments.ids, limit=arguments.limit
    )
    print(f"Open {page}")


def _evaluate(arguments: argparse.Namespace, settings: Settings, job: JobSettings) -> None:
    from hacseg.learning.evaluate import evaluation_report

    print(evaluation_report(arguments.paths, settings, job, as_json=arguments.json))


def _train(arguments: argparse.Namespace, settings: Settings, job: JobSettings) -> None:
    from hacseg.learning.train import Recipe, train_command

    chosen = {name: getattr(arguments, name) for name in Recipe._fields if name in arguments}
    print(train_command(arguments.paths, arguments.target, settings, Recipe(**chosen)))


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"hacseg: {message} (see `{self.prog} --help`)\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="hacseg", description="Find the topical structure of documents.")
    parser.add_argument("--version", action="version", version=f"hacseg {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(command: Command, purpose: str, settings: Collection[str]) -> argparse.ArgumentParser:
        name = command.__name__.lstrip("_")
        added = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        added.set_defaults(command=command, config=None)
        if settings:
            _add_settings(added, settings)
        return added

    add(_run, "segment a collection into Parquet tables", [s.name for s in _ALL_SETTINGS])
    counting = ("input", "output", *_COLUMNS, "max_idf_words", *_READING)
    add(_idf, "count a collection's IDF table, and nothing else", counting)

    runs = add(_runs, "list an output's runs, with their counts and timings", ())
    runs.add_argument("path", metavar="OUTPUT")
    runs.add_argument("--json", action="store_true", help="print the commit files, one a line")

    segment = add(_segment, "print one file's outline, without Spark", _ONE_DOCUMENT)
    segment.add_argument("path", metavar="FILE")
    style = segment.add_mutually_exclusive_group()
    style.add_argument("--json", action="store_true", help="print one JSON object a document")
    style.add_argument("--markdown", action="store_true", help="print a Markdown list")

    view = add(_view, "write pages for a browser", _ONE_DOCUMENT)
    view.add_argument("path", metavar="FILE|FOLDER|OUTPUT")
    view.add_argument("--html", required=True, metavar="DIR", help="the folder for the pages")
    view.add_argument("--ids", nargs="+", metavar="ID", help="show only these documents")
    view.add_argument(
        "--limit", type=int, metavar="N", help="show at most this many documents (default: 3,000)"
    )

    for name, (purpose, add_arguments, run) in COMMANDS.items():
        added = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        added.set_defaults(command=lambda arguments, *_, run=run: run(arguments), config=None)
        add_arguments(added)

    scoring = (
        *_READING,
        "method",
        "model",
        "unit",
        "granularity",
        "max_levels",
        "tagger",
        "idf",
        "headings",
    )
    evaluate = add(_evaluate, "score outlines against the authors' headings", scoring)
    evaluate.add_argument("paths", nargs="+", metavar="PATH")
    evaluate.add_argument("--json", action="store_true", help="print the scores as JSON")

    train = add(_train, "fit a model to documents with headings", (*_READING, "model"))
    train.add_argument("paths", nargs="+", metavar="PATH")
    train.add_argument("--output", dest="target", required=True, metavar="MODEL")
    optional: dict[str, Any] = {"default": argparse.SUPPRESS}
    train.add_argument("--from-scratch", action="store_true", help="adapt no model", **optional)
    train.add_argument("--steps", type=int, metavar="N", help="batches to train on", **optional)
    train.add_argument("--seed", type=int, metavar="N", **optional)
    train.add_argument(
        "--teachers",
        nargs="+",
        metavar="MODEL",
        help="learn these models' mean verdict",
        **optional,
    )
    return parser


def _add_settings(parser: argparse.ArgumentParser, names: Collection[str]) -> None:
    group = parser.add_argument_group("settings")
    group.add_argument(
        "--config", metavar="FILE", help="a TOML file of settings; flags override it"
    )
    for setting in (setting for setting in _ALL_SETTINGS if setting.name in names):
        kind = value_type(setting)
        shown = f" (default: {setting.default})" if setting.default else ""
        options: dict[str, Any] = {"type": kind, "choices": setting.metadata.get("choices")}
        if kind is bool:
            options = {"action": argparse.BooleanOptionalAction}
        elif kind is tuple:
            options = {"nargs": "+", "metavar": "ITEM", "action": "extend"}
        elif "named" in setting.metadata:
            options = {"type": lambda text: int(text) if text.isdecimal() else text, "metavar": "N"}
        elif not options["choices"]:
            options["metavar"] = "N" if kind is not str else setting.name.split("_")[-1].upper()
        flag = "--" + setting.name.replace("_", "-")
        group.add_argument(
            flag, default=argparse.SUPPRESS, help=setting.metadata["help"] + shown, **options
        )
