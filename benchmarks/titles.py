"""Inferred titles and keywords against the authors' hidden headings, beside top TF-IDF words.

python -m benchmarks.titles --data DATA [--show 50] [--speed]

Only inferred sections that span exactly an author's titled section are scored. Words are
compared by their stems, and those with an IDF under 0.2 do not count.
"""

import argparse
import random
import re
import time
from collections import Counter
from functools import cache
from statistics import mean

import hacseg
from benchmarks.texts import add_data_argument
from hacseg.learning.corpora import read_collections
from hacseg.learning.scoring import segment_labelled
from hacseg.pipeline.segmenter import Segmenter
from hacseg.structure import batch
from hacseg.text.stemming import stems_of

GENERAL = hacseg.Idf()
COLUMNS = (
    *("title's F1", "top 2 TF-IDF words' F1", "a keyword is in the heading"),
    *("a top 5 TF-IDF word is", "two words or more", "repeats a top-level title"),
)


@cache
def stem_and_idf(word, language):
    return stems_of([word], language)[0], GENERAL.of(word, language)


def terms(text, language):
    pairs = (stem_and_idf(word, language) for word in re.findall(r"[^\W\d_]+", text.lower()))
    return Counter(pair for pair in pairs if pair[1] >= 0.2)


def f1(found, wanted):
    return 2 * len(set(found) & set(wanted)) / (len(found) + len(wanted))


def matched_sections(documents, outline):
    """The author's title, the inferred section's row, its text and its language."""
    inferred = {(int(row["doc_id"]), row["start_unit"], row["end_unit"]): row for row in outline}
    for position, document in enumerate(documents):
        for title, start, end in document.titled_spans():
            if (position, start, end) in inferred and terms(title, document.language):
                text = " ".join(document.units[start:end])
                yield title, inferred[position, start, end], text, document.language


def scores(title, row, text, language):
    wanted, counts = terms(title, language), terms(text, language)
    plain = sorted(counts, key=lambda term: -counts[term] * term[1])
    keywords = terms(" ".join(row["keywords"]), language)
    return (
        f1(terms(row["title"], language), wanted),
        f1(plain[:2], wanted),
        bool(set(keywords) & set(wanted)),
        bool(set(plain[:5]) & set(wanted)),
        " " in row["title"],
    )


def repeated_share(outline):
    titles = [(row["doc_id"], row["title"]) for row in outline if row["level"] == 1]
    return 1 - len(set(titles)) / len(titles)


def report_speed(texts):
    """The share of `segment_batch`'s time that titles and keywords take."""
    name_sections, spent = batch.name_sections, []

    def timed(*arguments):
        start = time.process_time()
        result = name_sections(*arguments)
        spent.append(time.process_time() - start)
        return result

    hacseg.segment_batch(texts[:2])
    batch.name_sections, start = timed, time.process_time()
    hacseg.segment_batch(texts, threads=1)
    total, megabytes = time.process_time() - start, sum(map(len, texts)) / 1e6
    print(
        f"titles take {1000 * sum(spent) / megabytes:.2f} ms a MB, {sum(spent) / total:.1%} of all"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    parser.add_argument("--show", type=int, default=0, help="print this many pairs, at random")
    parser.add_argument("--speed", action="store_true", help="time the titles instead")
    arguments = parser.parse_args()
    collections = read_collections([str(arguments.data / "dev")], hacseg.Settings(language="en"))
    if arguments.speed:
        documents = [each for documents in collections.values() for each in documents]
        report_speed(["\n\n".join(each.units) for each in documents if each.language == "en"])
        return
    print(f"| set | sections | {' | '.join(COLUMNS)} |")
    pairs = []
    for name, documents in collections.items():
        outline = segment_labelled(documents, Segmenter(hacseg.Settings())).outline.to_pylist()
        matched = list(matched_sections(documents, outline))
        columns = zip(*(scores(*section) for section in matched), strict=True)
        cells = " | ".join(
            f"{mean(column):.3f}" for column in [*columns, [repeated_share(outline)]]
        )
        print(f"| {name.collection} | {len(matched):,} | {cells} |")
        pairs += [(title, row["title"], row["keywords"]) for title, row, _, _ in matched]
    for title, inferred, keywords in random.Random(0).sample(pairs, arguments.show):
        print(f"{title[:40]:42}{inferred:44}{', '.join(keywords)}")


if __name__ == "__main__":
    main()
