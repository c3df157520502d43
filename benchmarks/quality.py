"""The quality table: hacseg and its peers against the authors' hidden headings.

python -m benchmarks.quality --data DATA [--peers 20]

Peers are slow, so they and hacseg also run on each English set's first few documents. A peer's
cuts move to the nearest paragraph gap, and it gets the better of two settings in each cell.
"""

import argparse
import itertools
from functools import cache

import numpy as np

from benchmarks.texts import add_data_argument
from hacseg import Settings
from hacseg.learning.corpora import read_collections
from hacseg.learning.evaluate import evaluate
from hacseg.learning.scoring import Found, score
from hacseg.text.tags import lexicon_tags

SETS = ("wikipedia_en", "peps", "pmc", "openstax", "wikipedia_de")
FURTHER_SETS = ("talks", "terms", "workplace", "meetings")
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_vectors = {}


@cache
def encoder():
    import torch
    from transformers import AutoModel, AutoTokenizer

    return AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER).to(
        torch.bfloat16
    )


def embed(texts):
    import torch

    tokenizer, model = encoder()
    new = sorted(set(texts) - _vectors.keys(), key=len)
    for batch in (new[start : start + 16] for start in range(0, len(new), 16)):
        inputs = tokenizer(
            batch, padding=True, truncation=True, max_length=256, return_tensors="pt"
        )
        with torch.inference_mode():
            sums = (
                model(**inputs).last_hidden_state.float() * inputs["attention_mask"][..., None]
            ).sum(1)
        _vectors.update(zip(batch, torch.nn.functional.normalize(sums).numpy(), strict=True))
    return [_vectors[text] for text in texts]


def text_tiling(policy):
    from nltk.tokenize import TextTilingTokenizer

    closed = {
        word for word, tag in lexicon_tags().items() if tag[:2] not in ("NN", "VB", "JJ", "RB")
    }
    return TextTilingTokenizer(stopwords=closed, cutoff_policy=policy).tokenize


def langchain_semantic(percentile):
    from langchain_core.embeddings import Embeddings
    from langchain_experimental.text_splitter import SemanticChunker

    class MiniLM(Embeddings):
        def embed_documents(self, texts):
            return embed(texts)

        def embed_query(self, text):
            return embed([text])[0]

    return SemanticChunker(MiniLM(), breakpoint_threshold_amount=percentile).split_text


def chonkie_semantic(threshold):
    from chonkie import BaseEmbeddings, SemanticChunker

    class MiniLM(BaseEmbeddings):
        dimension = 384

        def embed(self, text):
            return embed([text])[0]

        def embed_batch(self, texts):
            return embed(texts)

        def get_tokenizer(self):
            return "word"

    chunker = SemanticChunker(MiniLM(), threshold=threshold, chunk_size=100_000)
    return lambda text: [chunk.text for chunk in chunker.chunk(text)]


PEERS = {
    "NLTK TextTiling": (text_tiling, (0, 1)),
    "LangChain SemanticChunker": (langchain_semantic, (95, 85)),
    "Chonkie SemanticChunker": (chonkie_semantic, (0.8, 0.3)),
}


def found_by_peer(split, units):
    """Positions count letters and digits, since peers change the white space."""

    def ends(pieces):
        return np.cumsum([sum(map(str.isalnum, piece)) for piece in pieces])

    try:
        cuts = ends(split("\n\n".join(units)))[:-1]
    except ValueError:  # TextTiling refuses a short text
        cuts = []
    gaps = np.append(0, ends(units))
    nearest = sorted({int(np.abs(gaps - cut).argmin()) for cut in cuts} - {0, len(units)})
    return Found(nearest, nearest)


def cell(*runs):
    top, every = ([run[scope] for run in runs] for scope in ("top_level", "all_headings"))
    values = (
        min(s["pk"].value for s in top),
        *(max(s["f1"].value for s in scope) for scope in (top, every)),
    )
    return " / ".join(f"{value:.3f}".removeprefix("0") for value in values)


def print_row(name, cells):
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def print_methods(collections, suffix, settings, methods=None):
    results = [evaluate(documents, settings) for documents in collections]
    for method in methods or results[0]:
        print_row(method + suffix, [cell(result[method]) for result in results])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    parser.add_argument("--peers", type=int, default=20, help="documents of each set for the peers")
    arguments = parser.parse_args()
    for names in (FURTHER_SETS, SETS):
        paths = [str(arguments.data / "dev" / f"{name}.jsonl.gz") for name in names]
        whole = list(read_collections(paths, Settings()).values())
        print()
        print_row("method", names)
        print_row("---", itertools.repeat("---", len(names)))
        print_methods(whole, "", Settings())
        sentences = Settings(unit="sentence")
        print_methods(whole, ", sentence units", sentences, ["learned", "no boundaries"])
    if not arguments.peers:
        return
    firsts, suffix = (
        [documents[: arguments.peers] for documents in whole[:-1]],
        f", first {arguments.peers}",
    )
    print_methods(firsts, suffix, Settings(), ["learned"])
    for name, (make, settings) in PEERS.items():
        splitters = [make(setting) for setting in settings]
        runs = [
            [
                score(first, [found_by_peer(split, each.units) for each in first])
                for split in splitters
            ]
            for first in firsts
        ]
        print_row(name + suffix, [cell(*pair) for pair in runs])


if __name__ == "__main__":
    main()
