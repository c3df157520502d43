"""What a night decides from its counts and the last commit: the IDF, what to redo, when to stop."""

from typing import Any, NamedTuple

from hacseg.errors import HacsegError
from hacseg.pipeline.segmenter import ALGORITHM_VERSION, Segmenter
from hacseg.settings import JobSettings, Settings
from hacseg.store.commits import Commit
from hacseg.store.folders import without_secrets
from hacseg.text.languages import language_code

# Reading shows in the texts themselves, and the rest in the model's and chunker's fingerprints.
_SEEN_OTHERWISE = ("format", "encoding", "model", "tokenizer")


class IdfChoice(NamedTuple):
    origin: str  # counted, kept or pinned
    reason: str


def choose_idf(
    previous: Commit | None, settings: Settings, job: JobSettings, changed_share: float
) -> IdfChoice:
    if job.idf:
        return IdfChoice("pinned", f"--idf names {without_secrets(job.idf)}")
    if previous is None:
        return IdfChoice("counted", "this is the first run")
    if job.refresh_idf:
        return IdfChoice("counted", "--refresh-idf was given")
    if previous["idf"]["origin"] == "pinned":
        return IdfChoice("counted", "the last run's was pinned, and this run's is not")
    before = previous["settings"] | previous["job"]
    now = vars(settings) | vars(job)
    for values in (before, now):
        values["language"] = language_code(values["language"])
    for name in ("language", "language_column", "max_idf_words"):
        if before[name] != now[name]:
            return IdfChoice("counted", f"{name} has changed")
    drift = (
        f"{changed_share:.1%} of the corpus has changed since run "
        f"{previous['idf']['counted_in_run']} counted it (the limit is {job.idf_refresh_share:.0%})"
    )
    is_due = changed_share > 0 and changed_share >= job.idf_refresh_share
    return IdfChoice("counted" if is_due else "kept", drift)


def fingerprints(segmenter: Segmenter, columns: str) -> dict[str, Any]:
    """With the settings, all that a document's rows depend on besides its own input."""
    chunker: Any = segmenter.chunker
    return {
        "algorithm": ALGORITHM_VERSION,
        "model": segmenter.model_fingerprint,
        "chunker": chunker and chunker.fingerprint,
        "idf": segmenter.idf.fingerprint,
        "columns": columns,
    }


def reason_to_redo(
    previous: Commit | None, prints: dict[str, Any], settings: Settings, job: JobSettings
) -> str | None:
    """Why no document can be carried over, if none can."""
    if previous is None:
        return "this is the first run"
    if job.full:
        return "--full was given"
    before = vars(Settings()) | previous["settings"]
    changed = [
        name
        for name, value in vars(settings).items()
        if name not in _SEEN_OTHERWISE and before[name] != value
    ]
    changed += [name for name in prints if previous["fingerprints"].get(name) != prints[name]]
    return f"changed since the last run: {', '.join(changed)}" if changed else None


def check_metadata_kept(previous: Commit | None, job: JobSettings) -> None:
    before = previous["job"]["metadata_columns"] if previous and job.append else []
    if dropped := [name for name in before if name not in job.metadata_columns]:
        raise HacsegError(
            f"--append would drop {', '.join(dropped)} from the earlier documents: "
            f"give --metadata-columns {' '.join([*job.metadata_columns, *dropped])}"
        )


def check_not_empty(rows: int, job: JobSettings) -> None:
    if not rows and not job.allow_empty:
        raise _refusal(f"the input {job.input} holds no documents", "--allow-empty")


def check_not_shrunk(removed: int, before: int, job: JobSettings) -> None:
    if 2 * removed > before and not job.allow_shrink:
        problem = f"the input lacks {removed:,} of the last run's {before:,} ids"
        raise _refusal(problem, "--allow-shrink (or, to add to them, --append)")


def is_mostly_rejects(rejects: int, accepted: int, job: JobSettings) -> bool:
    return rejects > accepted and not job.allow_rejects


def too_many_rejects(rejects: int, accepted: int, example: str) -> HacsegError:
    problem = f"{rejects:,} of {rejects + accepted:,} inputs were rejected, such as {example}"
    return _refusal(problem, "--allow-rejects")


def _refusal(problem: str, flag: str) -> HacsegError:
    return HacsegError(f"{problem}; nothing was published. If that is right, give {flag}")
