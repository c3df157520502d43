"""How much of each question's evidence `out.search` finds, beside Chonkie with BM25.

    python -m benchmarks.search_recall --data DATA/retrieval [--runs FOLDER]

The folder holds Chroma's chunking_evaluation and further sets as `*.jsonl.gz`. Each set is one
collection, and a question is never told its document.
"""

import argparse
import gzip
import itertools
import json
import tempfile
from pathlib import Path

import bm25s
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import hacseg
from benchmarks.retrieval import MODEL, Question, load, recall, split, top
from hacseg.cli import main as hacseg_command
from hacseg.retrieval.search.terms import WORD, analyzer_for
from hacseg.spark.session import job_session

CAPS = (128, 256, None)  # tokens; without a cap, the index holds segments
BUDGET, LONGER_BUDGETS = 500, {"meetings": 2000}
PREVIOUS, NEXT, DOCUMENT = 0.3, 0.2, 0.5


def question_sets(folder):
    sets = {"chroma": load(folder, 1.0)}
    for path in sorted(folder.glob("*.jsonl.gz")):
        with gzip.open(path) as lines:
            rows = [json.loads(line) for line in lines]
        questions = [
            Question(one["question"], str(row["id"]), one["evidence"])
            for row in rows
            for one in row["questions"]
        ]
        sets[path.name.partition(".")[0]] = {str(r["id"]): r["text"] for r in rows}, questions
    return sets


def make_runs(sets, folder):
    """A run for each set and cap, unless it is there already."""
    missing = [
        (name, cap)
        for name, cap in itertools.product(sets, CAPS)
        if not (folder / f"{name}-{cap}").exists()
    ]
    if not missing:
        return
    folder.mkdir(parents=True, exist_ok=True)
    with job_session():
        for name, cap in missing:
            corpus, (texts, _) = folder / f"{name}.parquet", sets[name]
            pq.write_table(pa.table({"id": list(texts), "text": list(texts.values())}), corpus)
            flags = ["--input", str(corpus), "--output", str(folder / f"{name}-{cap}")]
            flags += ["--max-tokens", str(cap), "--tokenizer", MODEL] if cap else []
            if hacseg_command(["run", *flags]):
                raise SystemExit(f"the run of {name} failed")


def plain_words(texts):
    return bm25s.tokenize(texts, stopwords="en", return_ids=False, show_progress=False)


def our_terms(texts):
    english = analyzer_for("en")
    return [
        [english.term(word) for word in WORD.findall(text) if not english.is_stop_word(word)]
        for text in texts
    ]


def bm25(queries, texts, tokenize):
    """A row of scores for each query, scaled so that the best is 1."""
    index = bm25s.BM25()
    index.index(tokenize(texts), show_progress=False)
    # bm25s refuses an empty query, and ignores an unknown word.
    scores = np.array([index.get_scores([*words, "-"]) for words in tokenize(queries)])
    return scores / np.maximum(scores.max(axis=1, keepdims=True), 1e-9)


def peer_rankings(texts, questions, cap):
    """Chonkie's chunks for each question: by BM25 alone, and with the text around them."""
    chunks, queries = split(texts, "Chonkie", cap, None), [one.text for one in questions]
    owners = np.array([list(texts).index(chunk.doc_id) for chunk in chunks])
    is_joined = owners[1:] == owners[:-1]
    for name, tokenize in (("", plain_words), (", our stems", our_terms)):
        own = bm25(queries, [chunk.text for chunk in chunks], tokenize)
        smoothed = own + DOCUMENT * bm25(queries, list(texts.values()), tokenize)[:, owners]
        smoothed[:, 1:] += PREVIOUS * own[:, :-1] * is_joined
        smoothed[:, :-1] += NEXT * own[:, 1:] * is_joined
        for system, scores in (("BM25", own), ("BM25, neighbours and document", smoothed)):
            rankings = [[chunks[place] for place in top(row)] for row in scores]
            yield f"Chonkie, {system}{name}", rankings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--runs", type=Path, help="keep the runs here, and use those that are")
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    sets, means = question_sets(options.data), {}
    with tempfile.TemporaryDirectory() as scratch:
        runs = options.runs or Path(scratch)
        make_runs(sets, runs)
        for cap, (name, (texts, questions)) in itertools.product(CAPS, sets.items()):
            budget = LONGER_BUDGETS.get(name, BUDGET)
            out = hacseg.open_output(runs / f"{name}-{cap}", index_dir=scratch)
            ours = [out.search(one.text, max_tokens=budget, tokenizer=MODEL) for one in questions]
            peers = peer_rankings(texts, questions, cap) if cap and not options.no_peer else ()
            for system, rankings in [*peers, ("hacseg search", ours)]:
                recalls = list(map(recall, questions, rankings, itertools.repeat(budget)))
                means.setdefault((cap, system), []).append(100 * np.mean(recalls))
    print(f"| cap | system | {' | '.join(sets)} | mean |\n" + "| --- " * (len(sets) + 3) + "|")
    for (cap, system), row in means.items():
        cells = " | ".join(f"{value:.1f}" for value in [*row, np.mean(row)])
        print(f"| {cap or 'none'} | {system} | {cells} |")


if __name__ == "__main__":
    main()
