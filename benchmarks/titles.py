"""Inferred titles and keywords against the authors' hidden headings, beside top TF-IDF words.

python -m benchmarks.titles --data DATA [--show 50]

Only inferred sections that span exactly an author's titled section are scored. Words are
compared by their stems, and those with an IDF under 0.2 do not count.
"""

import argparse
import random
from collections import Counter
from functools import cache
from statistics import mean

from nltk import regexp_tokenize

import hacseg
from benchmarks.texts import add_data_argument
from hacseg.learning.corpora import read_collections
from hacseg.learning.scoring import segment_labelled
from hacseg.pipeline.segmenter import Segmenter
from hacseg.text.stemming import stems_of

GENERAL = hacseg.Idf()


@cache
def stem_and_idf(word, language):
    return stems_of([word], language)[0], GENERAL.of(word, language)


def terms(text, language):
    pairs = (stem_and_idf(word, language) for word in regexp_tokenize(text.lower(), r"[^\W\d_]+"))
    return Counter(pair for pair in pairs if pair[1] >= 0.2)


def f1(found, wanted):
    return 2 * len(set(found) & set(wanted)) / (len(found) + len(wanted))


def matched_sections(documents):
    """The author's title, the inferred section's row, its text and its language."""
    outline = segment_labelled(documents, Segmenter(hacseg.Settings())).outline.to_pylist()
    inferred = {(int(row["doc_id"]), row["start_unit"], row["end_unit"]): row for row in outline}
    for position, document in enumerate(documents):
        for title, start, end in document.titled_spans():
            if (position, start, end) in inferred and terms(title, document.language):
                yield (
                    title,
                    inferred[position, start, end],
                    " ".join(document.units[start:end]),
                    document.language,
                )


def scores(title, row, text, language):
    wanted, counts = terms(title, language), terms(text, language)
    plain = sorted(counts, key=lambda term: -counts[term] * term[1])
    keywords = terms(" ".join(row["keywords"]), language)
    return (
        f1(terms(row["title"], language), wanted),
        f1(plain[:2], wanted),
        bool(set(keywords) & set(wanted)),
        bool(set(plain[:5]) & set(wanted)),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    parser.add_argument("--show", type=int, default=0, help="print this many pairs, at random")
    arguments = parser.parse_args()
    print("| set | sections | title F1 | top 2 TF-IDF | a keyword in the heading | top 5 TF-IDF |")
    pairs = []
    for name, documents in read_collections(
        [str(arguments.data / "dev")], hacseg.Settings()
    ).items():
        matched = list(matched_sections(documents))
        columns = zip(*(scores(*section) for section in matched), strict=True)
        cells = " | ".join(f"{mean(column):.2f}" for column in columns)
        print(f"| {name.collection} | {len(matched):,} | {cells} |")
        pairs += [(title, row["title"], row["keywords"]) for title, row, _, _ in matched]
    for title, inferred, keywords in random.Random(0).sample(pairs, arguments.show):
        print(f"{title[:40]:42}{inferred:36}{', '.join(keywords)}")


if __name__ == "__main__":
    main()
