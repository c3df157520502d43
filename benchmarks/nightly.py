"""A night on which 1% of the collection has changed, beside a full run.

python -m benchmarks.nightly --data DATA shard edits [--gb 1] [flags of `hacseg run`]
python -m benchmarks.nightly --data DATA files [--files 20000]
python -m benchmarks.nightly --data DATA ids

`shard` adds one Parquet file, `edits` changes rows all over the Parquet files, and `files` changes
PDF, HTML and Word files. `ids` measures how many ids an edit leaves alone.
"""

import argparse
import html
import io
import itertools
import random
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import hacseg
from benchmarks.corpus import add_arguments, documents, write_corpus
from benchmarks.job import run_job, warm_up
from benchmarks.texts import each_article
from benchmarks.timing import Cost

_ADDITION = " A later survey gave a different account of this."
_LONG = 60  # paragraphs
_SHARE = 0.01
_ORIGINALS = 40  # articles, of which the files are copies


def edited(units: list[str], chance: random.Random) -> list[str]:
    place = chance.randrange(len(units))
    return [*units[:place], units[place] + _ADDITION, *units[place + 1 :]]


def edit_corpus(corpus: Path, share: float) -> None:
    chance = random.Random(0)
    for path in sorted(corpus.iterdir()):
        file = pq.ParquetFile(path)
        groups = [file.read_row_group(group) for group in range(file.num_row_groups)]
        with pq.ParquetWriter(path, file.schema_arrow) as writer:
            for group in groups:
                texts = [
                    "\n\n".join(edited(text.split("\n\n"), chance))
                    if chance.random() < share
                    else text
                    for text in group["text"].to_pylist()
                ]
                writer.write_table(group.set_column(1, "text", pa.array(texts)))


def report_steady_ids(data: Path) -> None:
    everything = [article.units for article in each_article(data)]
    idf, chance = hacseg.Idf.fit(everything), random.Random(0)
    before = [units for units in everything if len(units) >= _LONG]
    after = [edited(units, chance) for units in before]
    for method in ("learned", "paper"):
        old, new = (
            hacseg.segment_batch(texts, idf, method=method, max_chars=1000)
            for texts in (before, after)
        )
        for table, column in (("segments", "segment_id"), ("chunks", "chunk_id")):
            ids, later = (set(getattr(tables, table)[column].to_pylist()) for tables in (old, new))
            print(
                f"{method}: {len(ids & later) / len(ids):.1%} of {len(ids):,} {column}s outlive an "
                f"edit to one paragraph, in {len(before):,} articles of {_LONG} or more"
            )


def add_shard(corpus: Path, data: Path) -> None:
    rows = sum(pq.read_metadata(path).num_rows for path in corpus.iterdir())
    more = list(itertools.islice(documents(data, False, False), max(int(rows * _SHARE), 1)))
    table = pa.table(
        {"id": [f"new/{name}" for name, _ in more], "text": [text for _, text in more]}
    )
    pq.write_table(table, corpus / "part-new.parquet")


def as_file(units: list[str], format: str) -> bytes:
    import docx
    from reportlab.platypus import Paragraph, SimpleDocTemplate

    stream = io.BytesIO()
    if format == "html":
        return "".join(f"<p>{html.escape(unit)}</p>" for unit in units).encode()
    if format == "pdf":
        SimpleDocTemplate(stream).build([Paragraph(html.escape(unit)) for unit in units])
    else:
        document = docx.Document()
        for unit in units:
            document.add_paragraph(unit)
        document.save(stream)
    return stream.getvalue()


def file_contents(data: Path, edit: bool) -> list[tuple[str, bytes]]:
    articles = [article.units for article in itertools.islice(each_article(data), _ORIGINALS)]
    articles = [edited(units, random.Random(0)) if edit else units for units in articles]
    return [(kind, as_file(units, kind)) for units in articles for kind in ("pdf", "html", "docx")]


def write_documents(corpus: Path, contents: list[tuple[str, bytes]], numbers: range) -> None:
    for number in numbers:
        format, content = contents[number % len(contents)]
        path = corpus / str(number // 500) / f"{number}.{format}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def timed_run(corpus: Path, output: Path, flags: list[str]) -> tuple[Cost, float]:
    """A run's cost, and its seconds from the moment that Spark's session is up to the commit."""
    time.sleep(2)  # so that no file has changed too recently to be known by its stamp
    cost, commit = run_job(corpus, output, flags), hacseg.open_output(output).commit
    print(f"{cost}\n  {commit['counts']}\n  {commit['timings']}")
    return cost, commit["timings"]["total"] - commit["timings"]["start"]


def report_nights(cases: list[str], arguments: argparse.Namespace, flags: list[str]) -> None:
    """The nights of `cases` follow one full run."""
    with tempfile.TemporaryDirectory() as name:
        corpus, output, data = Path(name, "corpus"), Path(name, "out"), arguments.data
        if cases == ["files"]:
            write_documents(corpus, file_contents(data, False), range(arguments.files))
        else:
            write_corpus(data, corpus, arguments.gb, arguments.growing, arguments.skew)
        warm_up(Path(name), flags)
        # Much of Spark's start-up comes with its first queries, so it is timed on eight documents.
        least = warm_up(Path(name, "again"), flags).seconds
        print(f"start-up: a run on eight documents takes {least:.1f} s\nfull", end=" ")
        full, full_work = timed_run(corpus, output, flags)
        for case in cases:
            if case == "files":
                every = range(0, arguments.files, round(1 / _SHARE))
                write_documents(corpus, file_contents(data, True), every)
            elif case == "shard":
                add_shard(corpus, data)
            else:
                edit_corpus(corpus, _SHARE)
            print(case, end=" ")
            night, work = timed_run(corpus, output, flags)
            print(
                f"{case}: {(night.seconds - least) / (full.seconds - least):.2f} of the full run "
                f"less start-up, {work / full_work:.2f} less only the session's start, "
                f"{night.seconds / full.seconds:.2f} in all"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("cases", nargs="+", choices=("shard", "edits", "files", "ids"))
    parser.add_argument("--files", type=int, default=20_000)
    add_arguments(parser, gb=1)
    arguments, flags = parser.parse_known_args()
    if "ids" in arguments.cases:
        report_steady_ids(arguments.data)
    for group in (("shard", "edits"), ("files",)):
        if cases := [case for case in group if case in arguments.cases]:
            report_nights(cases, arguments, flags)


if __name__ == "__main__":
    main()
