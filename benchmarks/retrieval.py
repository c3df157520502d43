"""How much of each question's evidence is retrieved within a budget of tokens.

    python -m benchmarks.retrieval --data FOLDER

The folder holds `questions_df.csv` and `corpora/*.md` from Chroma's chunking_evaluation.
"""

import argparse
import csv
import itertools
import json
import sqlite3
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import bm25s
import numpy as np
from chonkie import RecursiveChunker
from huggingface_hub import hf_hub_download
from langchain_text_splitters import RecursiveCharacterTextSplitter
from tokenizers import Tokenizer

import hacseg
from hacseg.retrieval.spans import Weights

MODEL, ONNX_MODEL = "sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2"
PEERS, CAPS, BUDGETS, HITS = ("LangChain", "Chonkie"), (100, 150, 200), (500, 1000), 100
NEIGHBOUR_WEIGHTS = ((0.1, 0.1), (0.2, 0.2), (0.4, 0.2), (0.4, 0.4))
SECTION_WEIGHTS = (0, 0.3, 0.6, 1.0)


class Passage(NamedTuple):
    doc_id: str
    start_char: int
    end_char: int
    text: str


class Question(NamedTuple):
    text: str
    corpus: str
    evidence: list[tuple[int, int]]


def load(folder, share):
    """The first `share` of each corpus, and the questions that it answers."""
    corpora = {path.stem: path.read_bytes().decode() for path in sorted(folder.glob("corpora/*"))}
    corpora = {name: text[: int(share * len(text))] for name, text in corpora.items()}
    questions = []
    with (folder / "questions_df.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            spans = [
                (one["start_index"], one["end_index"]) for one in json.loads(row["references"])
            ]
            if all(end <= len(corpora[row["corpus_id"]]) for _, end in spans):
                questions.append(Question(row["question"], row["corpus_id"], spans))
    return corpora, questions


@cache
def wordpiece():
    tokenizer = Tokenizer.from_pretrained(MODEL)
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def peer_splitter(peer, cap, tokenizer=None):
    """A function from a text to its pieces, of at most `cap` tokens or characters."""
    if peer == "Chonkie":
        chunker = RecursiveChunker(tokenizer or "character", chunk_size=cap)
        return lambda text: [chunk.text for chunk in chunker.chunk(text)]

    def tokens(text):
        return len(tokenizer.encode(text, add_special_tokens=False))

    return RecursiveCharacterTextSplitter(
        chunk_size=cap, chunk_overlap=0, length_function=tokens if tokenizer else len
    ).split_text


def split(corpora, splitter, cap, method):
    if splitter == "hacseg":
        settings = {"method": method, "max_tokens": cap, "tokenizer": MODEL}
        table = hacseg.segment_batch(corpora.values(), ids=corpora, **settings).chunks
        return [hacseg.Chunk(**row) for row in table.to_pylist()]
    passages = []
    for name, text in corpora.items():
        end = 0
        for piece in peer_splitter(splitter, cap, wordpiece())(text):
            start = text.find(piece, end)
            if start < 0:  # Chonkie decodes a few pieces from their tokens, which alters them
                passages.append(Passage(name, end, end + len(piece), piece))
            else:
                end = start + len(piece)
                passages.append(Passage(name, start, end, piece))
    return passages


@cache
def minilm():
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(hf_hub_download(ONNX_MODEL, "onnx/model.onnx"), options)


def embedded(text, store):
    for (vector,) in store.execute("select vector from vectors where text = ?", [text]):
        return np.frombuffer(vector, np.float32)
    ids = np.array([wordpiece().encode(text).ids[:256]])
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
    vector = minilm().run(None, inputs)[0][0].mean(axis=0)
    vector /= np.linalg.norm(vector)
    store.execute("insert into vectors values (?, ?)", [text, vector.tobytes()])
    return vector


def scores_of(retriever, queries, texts, cache_file):
    """A row of scores per query."""
    if retriever == "BM25":
        index, options = bm25s.BM25(), {"stopwords": "en", "show_progress": False}
        index.index(bm25s.tokenize(texts, **options), show_progress=False)
        words = bm25s.tokenize(queries, return_ids=False, **options)
        return np.array([index.get_scores(query) for query in words])
    cache_file.parent.mkdir(parents=True, exist_ok=True)
    with sqlite3.connect(cache_file) as store:
        store.execute("create table if not exists vectors (text text primary key, vector blob)")
        vectors = np.array([embedded(text, store) for text in queries + texts])
    return vectors[: len(queries)] @ vectors[len(queries) :].T


@cache
def token_ends(text):
    return [end for _, end in wordpiece().encode(text, add_special_tokens=False).offsets]


def recall(question, passages, budget):
    """The share of the evidence's characters in the first passages, the last one cut to fit."""
    found = 0
    for passage in passages:
        ends = token_ends(passage.text)
        last = passage.start_char + ends[budget - 1] if len(ends) > budget else passage.end_char
        for start, end in question.evidence if passage.doc_id == question.corpus else []:
            found += max(0, min(end, last) - max(start, passage.start_char))
        budget -= len(ends)
        if budget <= 0:
            break
    return found / sum(end - start for start, end in question.evidence)


def top(scores):
    contenders = np.flatnonzero(scores >= np.sort(scores)[-HITS:][0])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:HITS]]


def by_rank(questions, passages, scores, weights=(0, 0)):
    """Recalls per budget and question, after adding a share of each neighbour's score."""
    is_joined = np.array([a.doc_id == b.doc_id for a, b in itertools.pairwise(passages)])
    smoothed = scores.copy()
    smoothed[:, 1:] += weights[0] * scores[:, :-1] * is_joined
    smoothed[:, :-1] += weights[1] * scores[:, 1:] * is_joined
    rankings = [[passages[place] for place in top(row)] for row in smoothed]
    return np.array([list(map(recall, questions, rankings, itertools.repeat(b))) for b in BUDGETS])


def by_helper(questions, chunks, scores, variants):
    """Recalls per variant, budget and question. A variant is a number of hits and the weights."""
    by_id = {chunk.chunk_id: chunk for chunk in chunks}
    recalls = {variant: np.zeros((len(BUDGETS), len(questions))) for variant in variants}
    for number, (question, row) in enumerate(zip(questions, scores, strict=True)):
        hits = [(chunks[place].chunk_id, float(row[place])) for place in top(row)]
        for (count, weights), (line, budget) in itertools.product(recalls, enumerate(BUDGETS)):
            spans = hacseg.best_spans(
                hits[:count], by_id, max_tokens=budget, tokenizer=MODEL, weights=weights
            )
            recalls[count, weights][line, number] = recall(question, spans, budget)
    return recalls


def trials(corpora, questions, retriever, options):
    """Per system, the recalls under each of its settings."""
    results = defaultdict(dict)
    for splitter, cap in itertools.product((*PEERS, "hacseg"), CAPS):
        passages = split(corpora, splitter, cap, options.method)
        queries, texts = [one.text for one in questions], [one.text for one in passages]
        run = questions, passages, scores_of(retriever, queries, texts, options.cache)
        results[splitter][cap,] = results[f"{splitter}, cap {cap}"][cap,] = by_rank(*run)
        for pair in NEIGHBOUR_WEIGHTS:
            results[f"{splitter} + smoothing"][cap, *pair] = by_rank(*run, pair)
        if splitter != "hacseg":
            continue
        grid = [Weights(*pair, last) for pair in NEIGHBOUR_WEIGHTS[1:3] for last in SECTION_WEIGHTS]
        defaults = [(10, Weights()), (HITS, Weights())]
        recalls = by_helper(*run, [(HITS, weights) for weights in grid] + defaults)
        for weights in grid:
            name = "hacseg + best_spans" + ("" if weights.section else ", no sections")
            results[name][cap, *weights] = recalls[HITS, weights]
        for count, weights in defaults:
            name = f"hacseg + default best_spans, cap {cap}, {count} hits"
            results[name][cap, *weights] = recalls[count, weights]
    return results


def held_out(recalls, corpora):
    """Each corpus's recalls under the settings that did best on the others, and those settings."""
    result, choices = np.zeros((len(BUDGETS), len(corpora))), []
    for corpus in np.unique(corpora):
        is_own = corpora == corpus
        choices.append(max(recalls, key=lambda settings: recalls[settings][0, ~is_own].mean()))
        result[:, is_own] = recalls[choices[-1]][:, is_own]
    return result, choices


def interval(values, form):
    """The mean in points, with its 95% bootstrap interval over questions."""
    means = np.random.default_rng(0).choice(values, (5000, len(values))).mean(axis=1)
    low, high = 100 * np.percentile(means, [2.5, 97.5])
    return f"{100 * values.mean():{form}} ({low:{form}} to {high:{form}})"


def report(results, corpora):
    recalls = {}
    print(
        "| system | 500 tokens | 1,000 tokens | per corpus, 500 | chosen |\n" + "| --- " * 5 + "|"
    )
    for name in sorted(results):
        recalls[name], choices = held_out(results[name], corpora)
        means = [100 * recalls[name][0, corpora == corpus].mean() for corpus in np.unique(corpora)]
        cells = [interval(row, ".1f") for row in recalls[name]]
        cells += [" ".join(f"{mean:.0f}" for mean in means), " ".join(map(str, sorted({*choices})))]
        print(f"| {name} | {' | '.join(cells)} |")
    print("\n| difference | 500 tokens | 1,000 tokens |\n| --- | --- | --- |")
    helper, smoothed = "hacseg + best_spans", [f"{peer} + smoothing" for peer in PEERS]
    for name, rivals in [
        *((f"hacseg, cap {cap}", [f"{peer}, cap {cap}" for peer in PEERS]) for cap in CAPS),
        ("hacseg", PEERS),
        (helper, PEERS),
        (helper, smoothed),
        (helper, ["hacseg + smoothing"]),
        (helper, [f"{helper}, no sections"]),
    ]:
        rival = max(rivals, key=lambda one: recalls[one][0].mean())
        cells = [interval(row, "+.1f") for row in recalls[name] - recalls[rival]]
        print(f"| {name} against {rival} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--share", type=float, default=1.0, help="of each corpus, for a quick run")
    parser.add_argument("--method", default=hacseg.Settings().method)
    parser.add_argument("--retriever", choices=("BM25", "MiniLM"), help="default: both")
    parser.add_argument(
        "--cache", type=Path, default=Path.home() / ".cache" / "hacseg-benchmarks" / "minilm.sqlite"
    )
    options = parser.parse_args()
    corpora, questions = load(options.data, options.share)
    for retriever in [options.retriever] if options.retriever else ["BM25", "MiniLM"]:
        print(f"\n{retriever}, {len(questions)} questions on {', '.join(corpora)}\n")
        results = trials(corpora, questions, retriever, options)
        report(results, np.array([question.corpus for question in questions]))


if __name__ == "__main__":
    main()
