"""A run's commit file, put as HTML for the index page and for Jupyter."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime
from typing import Any

from hacseg.display.contents import escaped
from hacseg.settings import Settings

_ALWAYS_COUNTED = ("documents", "segments", "rejects")
_COUNTED_IF_ANY = ("chunks", "changes", "stale")


def figures_html(commit: Mapping[str, Any]) -> str:
    """The run's counts, as a description list."""
    counts = commit["counts"]
    names = [*_ALWAYS_COUNTED, *(name for name in _COUNTED_IF_ANY if counts.get(name))]
    return _description_list("figures", {name: f"{counts[name]:,}" for name in names})


def facts_html(commit: Mapping[str, Any]) -> str:
    """When and how the run was made. Of its settings, the method and those that were changed."""
    defaults = asdict(Settings())
    settings = [
        f"{name} = {value}"
        for name, value in commit["settings"].items()
        if name == "method" or (value or None) != (defaults.get(name) or None)
    ]
    finished = datetime.fromisoformat(commit["finished"])
    facts = {
        "Finished": f"{finished:%Y-%m-%d %H:%M %Z}, after {commit['timings']['total']:,.1f} s",
        "Settings": ", ".join(settings),
        "IDF": f"{commit['idf']['origin']}: {commit['idf']['reason']}",
    }
    return _description_list("facts", facts)


def _description_list(name: str, values: dict[str, str]) -> str:
    rows = (
        f"<div><dt>{term}</dt><dd>{escaped(value)}</dd></div>" for term, value in values.items()
    )
    return f'<dl class="{name}">{"".join(rows)}</dl>'
