"""A night with 1% of the documents edited, beside a full run, and how many ids an edit spares.

python -m benchmarks.nightly --data DATA --gb 2 [flags of `hacseg run`]
"""

import argparse
import random
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import hacseg
from benchmarks.corpus import add_arguments, write_corpus
from benchmarks.job import run_job, warm_up
from benchmarks.texts import each_article

_ADDITION = " A later survey gave a different account of this."
_LONG = 60  # paragraphs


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add_arguments(parser, gb=2)
    parser.add_argument("--ids", action="store_true", help="measure only how steady ids are")
    arguments, flags = parser.parse_known_args()
    if arguments.ids:
        report_steady_ids(arguments.data)
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        corpus, output = folder / "corpus", folder / "out"
        write_corpus(arguments.data, corpus, arguments.gb, arguments.growing, arguments.skew)
        warm_up(folder, flags)
        full = run_job(corpus, output, flags)
        print(f"full  {full}")
        edit_corpus(corpus, 0.01)
        night = run_job(corpus, output, flags)
        print(f"night {night}")
        commit = hacseg.open_output(output).commit
        print(f"{night.seconds / full.seconds:.2f} of the full run, on {arguments.gb:g} GB")
        print("counts", commit["counts"])
        print("stages", commit["timings"])


if __name__ == "__main__":
    main()
