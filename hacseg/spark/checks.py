"""When a run refuses to publish: its input looks like an accident, or its counts are off."""

from collections import Counter

from hacseg.errors import HacsegError
from hacseg.settings import JobSettings
from hacseg.spark.diff import Diff, DiffCounts, rejects
from hacseg.spark.writing import Written
from hacseg.store.commits import TABLES, Commit, DataFile


def check_metadata_kept(last: Commit | None, job: JobSettings) -> None:
    before = last["job"]["metadata_columns"] if last and job.append else []
    if dropped := [name for name in before if name not in job.metadata_columns]:
        raise HacsegError(
            f"--append would drop {', '.join(dropped)} from the earlier documents: "
            f"give --metadata-columns {' '.join([*job.metadata_columns, *dropped])}"
        )


def refuse_accidents(diff: Diff, last: Commit | None, job: JobSettings) -> None:
    counts = diff.counts
    if not counts.rows and not job.allow_empty:
        raise _refusal(f"the input {job.input} holds no documents", "--allow-empty")
    before, removed = last["counts"]["documents"] if last else 0, counts.absent - counts.kept_absent
    if counts.rows and 2 * removed > before and not job.allow_shrink:
        problem = f"the input lacks {removed:,} of the last run's {before:,} ids"
        raise _refusal(problem, "--allow-shrink (or, to add to them, --append)")
    rejected = counts.rejected_rows + (0 if job.append else counts.missing)
    accepted = counts.unchanged + counts.changed
    if rejected > accepted and not job.allow_rejects:
        [(source, doc_id, reason)] = rejects(diff).take(1)
        name = source if doc_id in (None, source) else f"{doc_id[:200]!r} in {source}"
        problem = f"{rejected:,} of {rejected + accepted:,} inputs were rejected"
        raise _refusal(f"{problem}, such as {name} ({reason})", "--allow-rejects")


def checked_counts(
    diff: DiffCounts,
    segmented: list[Written],
    carried: Counter[str],
    written: dict[str, list[DataFile]],
    is_redone: bool,
) -> dict[str, int]:
    """The rows in the written files, which must agree with what the first pass counted."""
    rows = {table: sum(file["rows"] for file in files) for table, files in written.items()}
    new = Counter[str]()
    for label, _ in segmented:
        new[label.table] += label.rows
    expected = diff.changed + (diff.unchanged + diff.kept if is_redone else 0)
    check_count("documents were segmented", new["documents"], expected)
    for table, count in carried.items():
        check_count(f"rows of {table} were carried over", rows[table] - new[table], count)
    accounted = rows["documents"] - diff.kept + rows["rejects"] - diff.missing + diff.duplicate_rows
    check_count("inputs became documents, rejects or duplicates", accounted, diff.rows)
    return {
        "input": diff.rows,
        "segmented": new["documents"],
        "carried": carried["documents"],
        "stale": diff.stale,
        "duplicates": diff.duplicate_rows,
        "text_bytes": sum(label.text_bytes for label, _ in segmented),
        **{table: rows[table] for table in TABLES if table != "idf"},
    }


def check_count(what: str, found: int, expected: int) -> None:
    if found != expected:
        raise HacsegError(
            f"the counts do not add up, so nothing was published: {found:,} {what}, and not "
            f"{expected:,}. Did the input change while it was being read?"
        )


def _refusal(problem: str, flag: str) -> HacsegError:
    return HacsegError(f"{problem}; nothing was published. If that is right, give {flag}")
