"""The core's speed beside the fastest topic-aware chunker, and its growth with a document's size.

python -m benchmarks.core --data DATA [--mb 50]

Speeds are MB per CPU second on one core, warm, the best of three rounds.
"""

import argparse
import gzip
import itertools
import json
import multiprocessing
import os
import resource
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import hacseg
from benchmarks.corpus import articles, each_article

METHODS = ("learned", "paper")
PEER_MB = 4


def static_peer():
    """Chonkie's SemanticChunker. Random vectors of its default model's width do the same work."""
    import numpy as np
    from chonkie import Model2VecEmbeddings, SemanticChunker
    from model2vec import StaticModel
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    vectors = np.random.default_rng(0).standard_normal(
        (tokenizer.get_vocab_size(), 512), np.float32
    )
    chunker = SemanticChunker(Model2VecEmbeddings(StaticModel(vectors, tokenizer, normalize=True)))
    return lambda texts: [chunker.chunk(text) for text in texts]


def megabytes(texts):
    return sum(len(text.encode()) for text in texts) / 1e6


def first_megabytes(texts, limit):
    sizes = itertools.accumulate(len(text.encode()) / 1e6 for text in itertools.cycle(texts))
    count = sum(1 for _ in itertools.takewhile(lambda size: size < limit, sizes)) + 1
    return list(itertools.islice(itertools.cycle(texts), count))


def cpu_seconds(work, *arguments):
    began = time.process_time()
    work(*arguments)
    return time.process_time() - began


def speed(work, texts):
    return megabytes(texts) / min(cpu_seconds(work, texts) for _ in range(3))


def joined_units(path):
    with gzip.open(path) as lines:
        return ["\n\n".join(json.loads(line)["units"]) for line in lines]


def shapes(data, wikipedia, chinese):
    """Other kinds of plain text, with their languages."""
    yield "500-byte notes", [t[i : i + 500] for t in wikipedia for i in range(0, len(t), 500)], "en"
    yield (
        "1 MB books",
        ["\n\n".join(wikipedia[i : i + 33]) for i in range(0, len(wikipedia), 33)],
        "en",
    )
    yield "no line breaks", [text.replace("\n\n", " ") for text in wikipedia], "en"
    yield "German", joined_units(data / "dev" / "wikipedia_de.jsonl.gz"), "de"
    if chinese:
        yield "Chinese", [text for path in chinese for text in joined_units(path)], "zh"


def report_speeds(arguments):
    everything = ["\n\n".join(units) for _, units in articles(arguments.data)]
    texts = first_megabytes(everything, arguments.mb)
    peer = speed(static_peer(), first_megabytes(texts, PEER_MB))

    def report(name, value):
        print(f"{name:48}{value:7.1f} MB/s{value / peer:7.1f}x", flush=True)

    report("Chonkie SemanticChunker, static model", peer)
    report("Idf.fit, all articles", speed(hacseg.Idf.fit, everything))
    idf, few = hacseg.Idf.fit(texts), first_megabytes(texts, 10)
    for method in METHODS:
        batch = partial(hacseg.segment_batch, idf=idf, method=method)
        report(f"segment_batch, {method}, first call", megabytes(texts) / cpu_seconds(batch, texts))
        report(f"segment_batch, {method}", speed(batch, texts))
        one = partial(hacseg.segment, idf=idf, method=method)
        report(
            f"segment, {method}, reading its outline",
            speed(lambda t, one=one: [one(x).outline for x in t], few),
        )
        for name, other, language in shapes(arguments.data, few, arguments.chinese):
            work = partial(hacseg.segment_batch, method=method, language=language)
            report(f"segment_batch, {method}, {name}", speed(work, other))


def one_document(data, method, kind, size):
    """CPU seconds and peak MB, in a process of its own."""
    if kind.endswith("paragraphs"):
        units = (unit for _, some in each_article(data) for unit in some)
        units = itertools.repeat(next(units)) if kind.startswith("identical") else units
        text = "\n\n".join(itertools.islice(units, size))
    else:
        text = (
            "Start" + {"spaces": " ", "blank lines": "\n", "letters of one word": "y"}[kind] * size
        )
    work = partial(hacseg.segment_batch, method=method)
    seconds = min(cpu_seconds(work, [text]) for _ in range(3))
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def report_growth(data):
    sizes = {"paragraphs": 10_000, "identical paragraphs": 10_000}
    sizes |= dict.fromkeys(("spaces", "blank lines", "letters of one word"), 1_000_000)
    with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
        for method, (kind, size) in itertools.product(METHODS, sizes.items()):
            (small, _), (large, peak) = (
                pool.apply(one_document, (data, method, kind, n)) for n in (size, 10 * size)
            )
            print(
                f"{method}, {10 * size:,} {kind}: {large:.2f} s, "
                f"{large / small:.1f} times a tenth as many, {peak:.0f} MB"
            )


def report_start_up():
    def seconds(*command):
        began = time.perf_counter()
        subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began

    sample = Path(__file__).parent.parent / "samples" / "corpus" / "moon.txt"
    commands = {
        "import numba, pyarrow": ("-c", "import numba, pyarrow"),
        "hacseg --help": ("-m", "hacseg", "--help"),
        "hacseg segment FILE": ("-m", "hacseg", "segment", sample),
    }
    for name, command in commands.items():
        print(f"{name}: {min(seconds(*command) for _ in range(5)):.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the labelled data's folder")
    parser.add_argument("--mb", type=float, default=50)
    parser.add_argument("--chinese", type=Path, nargs="+", help="labelled files of Chinese text")
    arguments = parser.parse_args()
    os.environ.update(TOKENIZERS_PARALLELISM="false", OPENBLAS_NUM_THREADS="1")
    report_start_up()
    report_growth(arguments.data)
    report_speeds(arguments)


if __name__ == "__main__":
    main()
