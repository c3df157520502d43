"""What a run decides from its counts and the last commit: which IDF to use, and what to redo."""

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, NamedTuple

from hacseg import __version__
from hacseg.settings import JobSettings, Settings
from hacseg.settings.job import ColumnSettings
from hacseg.store.commits import Commit
from hacseg.store.folders import without_secrets
from hacseg.text.languages import language_code

# Reading shows in the texts themselves, and the others in the segmenter's fingerprints.
_READING = ("format", "encoding", "extensions", "whole_page")
_SEEN_OTHERWISE = (*_READING, "model", "tokenizer")


class IdfChoice(NamedTuple):
    origin: str  # counted, kept or pinned
    reason: str


def recorded(settings: Settings | JobSettings) -> dict[str, Any]:
    """Settings as a commit file holds them."""
    values = {
        name: without_secrets(value) if isinstance(value, str) else value
        for name, value in vars(settings).items()
    }
    return json.loads(json.dumps(values, default=_function_name))


def choose_idf(
    last: Commit | None, settings: Settings, job: JobSettings, changed_share: float = 0
) -> IdfChoice:
    if job.idf:
        return IdfChoice("pinned", f"--idf names {without_secrets(job.idf)}")
    if last is None:
        return IdfChoice("counted", "this is the first run")
    if job.refresh_idf:
        return IdfChoice("counted", "--refresh-idf was given")
    if last["idf"]["origin"] == "pinned":
        return IdfChoice("counted", "the last run's was pinned, and this run's is not")
    before, now = last["settings"] | last["job"], vars(settings) | vars(job)
    for values in (before, now):
        values["language"] = language_code(values["language"])
    for name in ("language", "language_column", "max_idf_words"):
        if before[name] != now[name]:
            return IdfChoice("counted", f"{name} has changed")
    drift = (
        f"{changed_share:.1%} of the corpus has changed since run "
        f"{last['idf']['counted_in_run']} counted it (the limit is {job.idf_refresh_share:.0%})"
    )
    is_due = changed_share > 0 and changed_share >= job.idf_refresh_share
    return IdfChoice("counted" if is_due else "kept", drift)


def reason_to_redo(
    last: Commit | None, fingerprints: Mapping[str, Any], settings: Settings, job: JobSettings
) -> str | None:
    """Why no document can be carried over, if none can."""
    if last is None:
        return "this is the first run"
    if job.full:
        return "--full was given"
    before = recorded(Settings()) | last["settings"]
    changed = [
        name for name in _differing(before, recorded(settings)) if name not in _SEEN_OTHERWISE
    ]
    changed += _differing(last["fingerprints"], fingerprints)
    return f"changed since the last run: {', '.join(dict.fromkeys(changed))}" if changed else None


def reads_as_before(last: Commit, settings: Settings, job: JobSettings) -> bool:
    """Whether an unchanged file would give the rows that it gave in the last run."""
    names = [*_READING, "input", *(setting.name for setting in fields(ColumnSettings))]
    differing = _differing(last["settings"] | last["job"], recorded(settings) | recorded(job))
    return last["hacseg_version"] == __version__ and not set(differing) & set(names)


def _differing(before: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    return [name for name, value in now.items() if before.get(name) != value]


def _function_name(function: Any) -> str:
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}:{named.__qualname__}"
