"""Building and updating the index of a run, searching it, and opening its pages.

    python -m benchmarks.search --data DATA --gb 1 [flags of `hacseg run`]
    python -m benchmarks.search --data DATA --output OUT

The first form runs the job, edits 1% of the documents and runs it again. The second takes an output
that has those two runs. Queries are the questions of `DATA/retrieval`.
"""

import argparse
import random
import tempfile
import time
import urllib.request
from collections import Counter
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import psutil

import hacseg
from benchmarks.browser import chromium, painted, serving
from benchmarks.corpus import add_arguments, write_corpus
from benchmarks.job import run_job
from benchmarks.nightly import edit_corpus
from benchmarks.search_recall import question_sets
from benchmarks.timing import measured

_INDEXING = """import sys, hacseg
hacseg.open_output(sys.argv[1], int(sys.argv[2]), index_dir=sys.argv[3]).update_index()"""


def report_indexing(path, index_dir):
    newest = hacseg.open_output(path)
    first = hacseg.open_output(path, newest.commit["previous"])
    job, counts = first.commit["timings"]["total"], first.commit["counts"]
    build = measured("-c", _INDEXING, path, first.run, index_dir)
    size = sum(file.stat().st_size for file in Path(index_dir).rglob("*")) / 1e6
    print(f"{counts['text_bytes'] / 1e6:,.0f} MB of text, {counts['chunks']:,} chunks")
    print(
        f"build  {build.seconds:6.1f} s ({build.cpu_seconds:.1f} CPU s), {build.seconds / job:.2f} "
        f"of the job's {job:.1f} s; {build.driver_mb:,.0f} MB of memory, {size:,.0f} MB on disk"
    )
    if newest.run != first.run:
        night = measured("-c", _INDEXING, path, newest.run, index_dir)
        changed = len(newest.changes()["doc_id"].unique()) / counts["documents"]
        print(
            f"update {night.seconds:6.1f} s ({night.cpu_seconds:.1f} CPU s), "
            f"{night.seconds / build.seconds:.2f} of the build, for {changed:.1%} of the documents"
        )


def words_in_share(texts, share):
    """The twenty words that come closest to being in this share of the texts."""
    counts = Counter(word for text in texts for word in set(text.lower().split()) if word.isalpha())
    return sorted(counts, key=lambda word: (abs(counts[word] - share * len(texts)), word))[:20]


def report_times(name, work, inputs):
    times = []
    for one in inputs:
        began = time.perf_counter()
        work(one)
        times.append(1000 * (time.perf_counter() - began))
    median, high = np.percentile(times, [50, 95])
    print(f"{name:44}{median:7.1f} ms median, {high:7.1f} ms at the 95th percentile")


def report_searches(path, index_dir, questions, count):
    out, chance = hacseg.open_output(path, index_dir=index_dir), random.Random(0)
    ids = out.table("documents", ["doc_id"])["doc_id"].to_pylist()
    ids = chance.sample(ids, min(len(ids), 50))
    texts = [out.document(doc_id).text for doc_id in ids]
    tenth, most = words_in_share(texts, 0.1), words_in_share(texts, 1)
    questions, half = chance.sample(questions, count), [("doc_id", ">", sorted(ids)[len(ids) // 2])]
    out.search("the first search opens the index")
    report_times("a question", out.search, questions)
    report_times("a word in a tenth of the documents", out.search, chance.choices(tenth, k=count))
    report_times("a word in nearly all documents", out.search, chance.choices(most, k=count))
    phrases = [f'"the {word}"' for word in chance.choices(tenth, k=count)]
    report_times("a phrase that starts with `the`", out.search, phrases)
    report_times("a question, half filtered out", lambda q: out.search(q, filters=half), questions)

    with serving(path, "--index-dir", index_dir) as root:
        [server] = psutil.Process().children()

        def results(query):
            urllib.request.urlopen(f"{root}?{urlencode({'q': query})}").read()

        report_times("the page of results for a question", results, questions)
        report_times("the same, for a word in a tenth", results, chance.choices(tenth, k=count))
        with chromium() as browser:
            page = browser.new_page()

            def document(doc_id):
                page.goto(f"{root}document?{urlencode({'id': doc_id})}")
                painted(page)

            report_times("a document's page, painted in Chromium", document, ids)
        print(f"the server's memory: {server.memory_info().rss / 1e6:,.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add_arguments(parser, gb=1)
    parser.add_argument("--output", help="an existing output; its newest two runs are used")
    parser.add_argument("--queries", type=int, default=200, help="of each kind")
    options, flags = parser.parse_known_args()
    sets = question_sets(options.data / "retrieval").values()
    with tempfile.TemporaryDirectory() as name:
        corpus, path = Path(name, "corpus"), options.output or f"{name}/out"
        if not options.output:
            write_corpus(options.data, corpus, options.gb, options.growing, options.skew)
            run_job(corpus, Path(path), flags)
            edit_corpus(corpus, 0.01)
            run_job(corpus, Path(path), flags)
        report_indexing(path, f"{name}/index")
        questions = [question.text for _, own in sets for question in own]
        report_searches(path, f"{name}/index", questions, options.queries)


if __name__ == "__main__":
    main()
