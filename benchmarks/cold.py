"""The headline speeds: each in a fresh process, on spellings that the process has not met."""

import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

from benchmarks.texts import (
    NOTE_CHARACTERS,
    each_article,
    first_megabytes,
    megabytes,
    pieces,
    plain,
)
from benchmarks.timing import wall_seconds

_PEER_MB, _BATCH_MB, _SINGLE_MB, _NOTES_MB = 3, 50, 10, 1
_SAMPLE = Path(__file__).parent.parent / "samples" / "corpus" / "moon.txt"


def report_headlines(data, rounds=2):
    peer = _best(rounds, _peer, data)[0]
    print("| call | MB per CPU second | times the peer |\n| --- | --- | --- |")
    print(f"| Chonkie's SemanticChunker | {peer:.2f} | 1 |")

    def report(name, *arguments, **settings):
        cpu, wall = _best(rounds, _hacseg, data, *arguments, settings)
        print(f"| {name} | {cpu:.1f} | {cpu / peer:.1f} |", flush=True)
        return cpu, wall

    default, one_core = report("`segment_batch`", "batch", threads=1)
    report('the same with `method="paper"`', "batch", threads=1, method="paper")
    without = report("the same with `headings=False`", "batch", threads=1, headings=False)[0]
    headed = report("the same with the articles' headings left in", "headed", threads=1)[0]
    ignored = report("that text with `headings=False`", "headed", threads=1, headings=False)[0]
    all_cores = report("`segment_batch` on every core", "batch")[1]
    report("`segment(text).outline`, an article a call", "articles")
    notes = report(f"the same on {NOTE_CHARACTERS} characters a call", "notes")[0]
    report("`Idf.fit`", "idf")
    print(f"\nDetection adds {without / default - 1:.0%}, or {ignored / headed - 1:.0%} if headed.")
    print(f"Every core gives {all_cores / one_core:.2f} times one, by the wall clock.")
    print(f"A short call takes {NOTE_CHARACTERS / notes / 1000:.2f} ms.")


def report_first_call():
    command = ("-m", "hacseg", "segment", _SAMPLE)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        print(f"The first `hacseg segment` on a machine takes {wall_seconds(*command):.1f} s.")
        print(f"Later ones take {wall_seconds(*command, rounds=5):.2f} s.")
        del os.environ["NUMBA_CACHE_DIR"]


def _best(rounds, work, *arguments):
    """The best MB per CPU second and per second of some fresh processes."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        speeds = [pool.submit(work, *arguments).result() for _ in range(rounds)]
    return [max(column) for column in zip(*speeds, strict=True)]


def _timed(work, texts):
    cpu, wall = time.process_time(), time.perf_counter()
    work(texts)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    return megabytes(texts) / cpu, megabytes(texts) / wall


def _peer(data):
    from benchmarks.calls import static_peer

    chunk = static_peer()
    chunk([_SAMPLE.read_text()])
    return _timed(chunk, first_megabytes(islice(plain(each_article(data)), 500), _PEER_MB))


def _hacseg(data, kind, settings):
    import hacseg
    from benchmarks.headings import written_out

    articles = each_article(data)
    texts = (
        (written_out(one, "\n\n", 0)[0] for one in articles)
        if kind == "headed"
        else plain(articles)
    )
    size = {"articles": _SINGLE_MB, "notes": _NOTES_MB}.get(kind, _BATCH_MB)
    texts = first_megabytes(texts, size)
    # Loading the kernels and the model is part of the start-up, which is timed on its own.
    sample = [_SAMPLE.read_text(), f"Origin\n\n{_SAMPLE.read_text()}"]
    hacseg.segment_batch(sample, hacseg.Idf.fit(sample), **settings)
    if kind == "idf":
        return _timed(hacseg.Idf.fit, texts)
    if kind in ("articles", "notes"):
        texts = pieces(texts, NOTE_CHARACTERS) if kind == "notes" else texts
        return _timed(lambda texts: [hacseg.segment(text).outline for text in texts], texts)
    return _timed(lambda texts: hacseg.segment_batch(texts, **settings), texts)
