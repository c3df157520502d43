"""Make a Parquet corpus of any size from the English Wikipedia articles in the labelled data.

python -m benchmarks.corpus --data DATA --gb 1 --output corpus/
"""

import argparse
import itertools
import random
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.texts import add_data_argument, each_article

_GROUP_BYTES = 16_000_000
_GROUPS_PER_FILE = 8
_SHORT = 20  # paragraphs, so that 10 GB is over a million documents
_HUGE, _HUGE_EVERY = 1600, 100_000  # articles in one document, and documents between two such
_LETTERS = str.maketrans("0123456789", "aeioubdkmt")


def documents(data: Path, growing: bool, skew: bool) -> Iterator[tuple[str, str]]:
    """Endless copies of the articles, each with an id and a last sentence of its own."""
    originals, chance = [article.units for article in each_article(data)], random.Random(0)
    coined = (f"zq{str(number).translate(_LETTERS)}" for number in itertools.count())
    parts = originals
    if skew:
        starts = ((units, at) for units in originals for at in range(0, len(units), _SHORT))
        parts = [units[at : at + _SHORT] for units, at in starts]
    for number, units in enumerate(itertools.cycle(parts)):
        if skew and number % _HUGE_EVERY == _HUGE_EVERY // 2:
            units = [unit for more in chance.sample(originals, _HUGE) for unit in more]
        if growing:
            units = [f"{unit} {next(coined)}" for unit in units]
        yield f"article/{number}", "\n\n".join(units) + f" This is document {number}."


def write_corpus(
    data: Path, output: Path, gb: float, growing: bool = False, skew: bool = False
) -> None:
    output.mkdir(parents=True)
    groups = _row_groups(documents(data, growing, skew), int(gb * 1e9))
    for file, first in enumerate(groups):
        with pq.ParquetWriter(output / f"part-{file:05d}.parquet", first.schema) as writer:
            for group in (first, *itertools.islice(groups, _GROUPS_PER_FILE - 1)):
                writer.write_table(group)


def _row_groups(rows: Iterator[tuple[str, str]], total: int) -> Iterator[pa.Table]:
    while total > 0:
        ids, texts, size = [], [], 0
        while size < min(total, _GROUP_BYTES):
            name, text = next(rows)
            ids.append(name)
            texts.append(text)
            size += len(text.encode())
        total -= size
        yield pa.table({"id": ids, "text": texts})


def add_arguments(parser: argparse.ArgumentParser, gb: float) -> None:
    add_data_argument(parser)
    parser.add_argument("--gb", type=float, default=gb, help="gigabytes of text")
    parser.add_argument("--growing", action="store_true", help="a new word in every paragraph")
    parser.add_argument("--skew", action="store_true", help="short documents, and a few of 50 MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser, gb=1)
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()
    write_corpus(arguments.data, arguments.output, arguments.gb, arguments.growing, arguments.skew)


if __name__ == "__main__":
    main()
