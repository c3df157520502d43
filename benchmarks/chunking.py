"""The speed of segmenting plus chunking, beside splitters that are blind to topic.

    python -m benchmarks.chunking --data FOLDER --mb 20

The folder holds `train/wikipedia_en_*.jsonl.gz`. Every run has a fresh process and one thread, and
is warmed on other text, so that no tokenizer has met the timed text before.
"""

import argparse
import gzip
import json
import multiprocessing
import os
import time
from pathlib import Path

from tokenizers import Tokenizer

import hacseg
from benchmarks.retrieval import MODEL, PEERS, peer_splitter

TOKENIZERS = {"WordPiece": MODEL, "byte-level BPE": "openai-community/gpt2"}
MAX_CHARS, MAX_TOKENS = 1000, 256


def load(folder, size):
    texts = []
    for path in sorted(folder.glob("train/wikipedia_en_*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for line in lines:
                texts.append("\n\n".join(json.loads(line)["units"]))
                size -= len(texts[-1].encode())
                if size <= 0:
                    return texts
    raise SystemExit(f"{folder} has too little text")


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
    texts, run = load(options.data, options.mb * 1e6), runner(system, unit, options.method)
    warm_up, texts = texts[:3], texts[3:]
    run(warm_up)
    start = time.process_time()
    run(texts)
    elapsed = time.process_time() - start
    return sum(len(text.encode()) for text in texts) / 1e6 / elapsed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--mb", type=float, default=20)
    parser.add_argument("--repeats", type=int, default=3, help="the best one counts")
    parser.add_argument("--method", default=hacseg.Settings().method)
    options = parser.parse_args()
    os.environ.update(TOKENIZERS_PARALLELISM="false", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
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
