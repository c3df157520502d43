"""The paper's own experiment: Stargazers, with document counts from the British National Corpus.

python -m benchmarks.stargazers --data DATA
"""

import argparse
import gzip

import pyarrow as pa

import hacseg
from benchmarks.texts import add_data_argument
from hacseg.learning.labelled import read_json_lines
from hacseg.text.counting import COUNTS_SCHEMA

BNC_FILES = 4124


def bnc_idf(path):
    """The list counts files per word and tag, so a word's count is its commonest tag's."""
    counts = {"": BNC_FILES}
    with gzip.open(path, "rt", encoding="latin-1") as lines:
        for _, word, _, files in map(str.split, lines):
            if word.isalpha():
                counts[word] = max(counts.get(word, 0), int(files))
    columns = [["en"] * len(counts), list(counts), list(counts.values())]
    return hacseg.Idf.from_counts(pa.table(columns, schema=COUNTS_SCHEMA))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    data = parser.parse_args().data
    (article,) = read_json_lines(data / "published" / "stargazers.jsonl.gz", "en")
    idf, judges = bnc_idf(data / "bnc" / "all.num.o5.gz"), article.boundaries()
    print("judges", judges)
    for method in ("paper", "learned"):
        found = hacseg.segment(article.units, idf, method=method).boundaries
        hits = len(set(found) & set(judges))
        print(method, found, f"precision {hits / len(found):.0%}, recall {hits / len(judges):.0%}")


if __name__ == "__main__":
    main()
