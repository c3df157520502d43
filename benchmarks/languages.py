"""Language detection: how often it is right, and its share of `segment_batch`'s time.

python -m benchmarks.languages FOLDER [--speed]

FOLDER holds labelled documents in many languages, as `python -m hacseg.learning.debian` writes.
"""

import argparse
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

import pyarrow as pa

import hacseg
from hacseg.learning.labelled import read_json_lines
from hacseg.text.batches import conformed, slices
from hacseg.text.buffers import strings_of, text_array
from hacseg.text.detection import detect_languages
from hacseg.text.languages import language_code


def detected(texts):
    pieces = slices(conformed(pa.record_batch({"text": text_array(texts)})))
    return [code for piece in pieces for code in detect_languages(strings_of(piece["text"]))]


def report_accuracy(name, by_language):
    shares, mistakes = {}, Counter()
    for language, texts in by_language.items():
        found = Counter(detected(texts))
        shares[language] = found.pop(language, 0) / len(texts)
        mistakes.update({f"{language} as {other}": count for other, count in found.items()})
    total = sum(map(len, by_language.values()))
    print(
        f"{name}: {1 - mistakes.total() / total:.1%} of {total:,}, "
        f"{mean(shares.values()):.1%} as a mean over {len(shares)} languages"
    )
    print("  lowest:", *(f"{x} {shares[x]:.0%}" for x in sorted(shares, key=shares.get)[:8]))
    print("  commonest mistakes:", mistakes.most_common(8))


def report_speed(texts):
    hacseg.segment_batch(texts[:2])
    column = conformed(pa.record_batch({"text": text_array(texts)}))
    start = time.process_time()
    for piece in slices(column):
        detect_languages(strings_of(piece["text"]))
    middle = time.process_time()
    hacseg.segment_batch(texts, threads=1)
    print(f"detection takes {(middle - start) / (time.process_time() - middle):.1%} of the time")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--speed", action="store_true", help="also time it on the English texts")
    arguments = parser.parse_args()
    documents, paragraphs = defaultdict(list), defaultdict(list)
    for path in sorted(arguments.folder.glob("*.jsonl.gz")):
        for document in read_json_lines(path, "en"):
            language = language_code(document.language)
            documents[language].append("\n\n".join(document.units))
            paragraphs[language].append(
                max(document.units, key=lambda unit: unit.count(". "))[:200]
            )
    report_accuracy("documents", documents)
    report_accuracy("200 characters", paragraphs)
    if arguments.speed:
        report_speed(documents["en"])


if __name__ == "__main__":
    main()
