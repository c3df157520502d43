"""Commit files, put for people."""

import json
from contextlib import suppress

from hacseg.store.commits import Commit, TornCommitError, committed_runs, read_commit
from hacseg.store.folders import ArrowFolder

_LISTED = ("documents", "segments", "chunks", "rejects", "stale", "segmented", "changes")
_SHOWN_TYPES = 10


def list_runs(path: str, as_json: bool = False) -> str:
    """A line for each run that an output keeps, oldest first."""
    folder = ArrowFolder(path)
    read_commit(folder)  # says so if there is none
    commits = []
    for run in committed_runs(folder):
        with suppress(TornCommitError):
            commits.append(read_commit(folder, run))
    if as_json:
        return "\n".join(map(json.dumps, commits))
    rows = [["run", "finished", *_LISTED, "idf", "seconds"], *map(_cells, commits)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in rows)


def closing_summary(commit: Commit, path: str) -> str:
    counts, seconds = commit["counts"], commit["timings"]["total"]
    megabytes = counts["text_bytes"] / 1e6
    tables = ["documents", "segments", *(["chunks"] if counts["chunks"] else []), "rejects"]
    lines = [
        f"Run {commit['run']}: " + ", ".join(f"{counts[name]:,} {name}" for name in tables),
        f"Segmented {counts['segmented']:,} documents ({_figure(megabytes)} MB) "
        f"in {seconds:.1f} s, {_figure(megabytes / seconds)} MB/s; "
        f"carried over {counts['carried']:,}",
        f"IDF {commit['idf']['origin']}: {commit['idf']['reason']}",
    ]
    notes = {
        "stale": "Unreadable tonight, and kept as last read",
        "duplicates": "Repeats of an id with the same text, left out",
    }
    lines += [f"{note}: {counts[name]:,}" for name, note in notes.items() if counts[name]]
    if counts["skipped"]:
        types = [f"{type}: {count:,}" for type, count in commit["skipped_types"].items()]
        listed = ", ".join(types[:_SHOWN_TYPES]) + (", ..." if types[_SHOWN_TYPES:] else "")
        lines.append(f"Skipped, and named in the table `skipped`: {counts['skipped']:,} ({listed})")
    return "\n".join([*lines, f"Output: {path}"])


def _figure(value: float) -> str:
    return f"{value:,.1f}" if value >= 1 else f"{value:.3f}"


def _cells(commit: Commit) -> list[str]:
    counts = [f"{commit['counts'][name]:,}" for name in _LISTED]
    seconds = f"{commit['timings']['total']:.1f}"
    return [str(commit["run"]), commit["finished"], *counts, commit["idf"]["origin"], seconds]
