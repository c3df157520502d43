"""The speed of segmenting plus chunking, beside splitters that are blind to topic.

    python -m benchmarks.chunking --data FOLDER --mb 20

The folder holds `train/wikipedia_en_*.jsonl.gz`. Every run has a fresh process and one thread, and
is warmed on other text, so that no tokenizer has met the timed text before.
"""

import argparse
import multiprocessing
import os

from tokenizers import Tokenizer

import hacseg
from benchmarks.retrieval import MODEL, PEERS, peer_splitter
from benchmarks.texts import add_data_argument, each_article, first_megabytes, megabytes, plain
from benchmarks.timing import ONE_THREAD, cpu_seconds

TOKENIZERS = {"WordPiece": MODEL, "byte-level BPE": "openai-community/gpt2"}
MAX_CHARS, MAX_TOKENS = 1000, 256


def runner(system, unit, method):
    name = TOKENIZERS.get(unit)
    if system == "hacseg":
        cap = {"max_chars": MAX_CHARS} if unit else {}
        cap = {"max_tokens": MAX_TOKENS, "tokenizer": name} if name else cap
        return lambda texts: hacseg.segment_batch(texts, method=method, **cap)
    tokenizer = name and Tokenizer.from_pretrained(name)
    if tokenizer:
        tokenizer.no_truncation()
        tokenizer.no_padding()
    split = peer_splitter(system, MAX_TOKENS if name else MAX_CHARS, tokenizer)
    return lambda texts: [split(text) for text in texts]


def speed(system, unit, options):
    """Megabytes per CPU second."""
    texts = first_megabytes(plain(each_article(options.data)), options.mb)
    run = runner(system, unit, options.method)
    run(texts[:3])
    return megabytes(texts[3:]) / cpu_seconds(run, texts[3:], rounds=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    parser.add_argument("--mb", type=float, default=20)
    parser.add_argument("--repeats", type=int, default=3, help="the best one counts")
    parser.add_argument("--method", default=hacseg.Settings().method)
    options = parser.parse_args()
    os.environ.update(ONE_THREAD)
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:

        def best(system, unit):
            return max(pool.apply(speed, (system, unit, options)) for _ in range(options.repeats))

        alone = best("hacseg", None)
        print(f"MB per CPU second. Segmenting alone ({options.method}): {alone:.1f}\n")
        print(f"| cap in | hacseg | {' | '.join(PEERS)} | time added to segmenting |")
        print("| --- " * 5 + "|")
        for unit in ("characters", *TOKENIZERS):
            speeds = [best(system, unit) for system in ("hacseg", *PEERS)]
            cells = " | ".join(f"{one:.1f}" for one in speeds)
            print(f"| {unit} | {cells} | {alone / speeds[0] - 1:.0%} |", flush=True)


if __name__ == "__main__":
    main()
