"""Make a Parquet corpus of any size from the English Wikipedia articles in the labelled data.

python -m benchmarks.corpus --data DATA --gb 1 --output corpus/
"""

import argparse
import gzip
import itertools
import json
import random
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

_GROUP_BYTES = 16_000_000
_GROUPS_PER_FILE = 8
_LETTERS = str.maketrans("0123456789", "aeioubdkmt")


def each_article(data: Path) -> Iterator[tuple[str, list[str]]]:
    for path in sorted(data.glob("train/wikipedia_en_*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            yield from ((article["id"], article["units"]) for article in map(json.loads, lines))


def articles(data: Path) -> list[tuple[str, list[str]]]:
    found = list(each_article(data))
    if not found:
        raise SystemExit(f"no train/wikipedia_en_*.jsonl.gz in {data}")
    return found


def documents(data: Path, growing: bool, skew: bool) -> Iterator[tuple[str, str]]:
    """Endless copies of the articles, each with an id and a last sentence of its own."""
    originals, chance, coined = articles(data), random.Random(0), itertools.count()
    for number, (name, units) in enumerate(itertools.cycle(originals)):
        if skew and number % 2000 == 1999:  # a book among the articles
            units = [unit for _, more in chance.sample(originals, 1000) for unit in more]
        if growing:
            units = [f"{unit} zq{str(next(coined)).translate(_LETTERS)}" for unit in units]
        yield f"{name}/{number}", "\n\n".join(units) + f" This is document {number}."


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
    parser.add_argument("--data", type=Path, required=True, help="the labelled data's folder")
    parser.add_argument("--gb", type=float, default=gb, help="gigabytes of text")
    parser.add_argument("--growing", action="store_true", help="a new word in every paragraph")
    parser.add_argument("--skew", action="store_true", help="a few documents of about 20 MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser, gb=1)
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()
    write_corpus(arguments.data, arguments.output, arguments.gb, arguments.growing, arguments.skew)


if __name__ == "__main__":
    main()
