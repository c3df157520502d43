"""The fastest topic-aware chunker, and every call of the Python API on every shape of text."""

from functools import partial

import hacseg
from benchmarks.retrieval import MODEL
from benchmarks.texts import first_megabytes, megabytes
from benchmarks.timing import cpu_seconds
from hacseg.retrieval.langchain import HacsegTextSplitter
from hacseg.retrieval.llamaindex import HacsegNodeParser
from hacseg.view.document_page import document_page

_FOR_BATCHES_MB, _FOR_ONE_MB = 8, 1  # of each shape


def static_peer():
    """Chonkie's SemanticChunker. Random vectors of its default model's width do the same work."""
    import numpy as np
    from chonkie import Model2VecEmbeddings, SemanticChunker
    from model2vec import StaticModel
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained(MODEL)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    vectors = np.random.default_rng(0).standard_normal(
        (tokenizer.get_vocab_size(), 512), np.float32
    )
    chunker = SemanticChunker(Model2VecEmbeddings(StaticModel(vectors, tokenizer, normalize=True)))
    return lambda texts: [chunker.chunk(text) for text in texts]


def speed(work, texts, rounds=3):
    return megabytes(texts) / cpu_seconds(work, texts, rounds=rounds)


def report_shapes(shapes):
    """MB per CPU second, warm."""
    print(f"| call | {' | '.join(shapes)} |\n{'| --- ' * (len(shapes) + 1)}|")
    for name, (work, size) in _CALLS.items():
        speeds = (
            speed(partial(work, language=language), first_megabytes(texts, size), rounds=2)
            for texts, language in shapes.values()
        )
        print(f"| {name} | {' | '.join(f'{one:.1f}' for one in speeds)} |", flush=True)


def _outlines(texts, **settings):
    return [hacseg.segment(text, **settings).outline for text in texts]


def _chunks(texts, **settings):
    return [hacseg.segment(text, **settings).chunks(max_chars=1000) for text in texts]


def _pages(texts, **settings):
    return [document_page(hacseg.segment(text, **settings)) for text in texts]


def _langchain(texts, **settings):
    return HacsegTextSplitter(max_chars=1000, **settings).create_documents(texts)


def _llamaindex(texts, **settings):
    from llama_index.core import Document

    parser = HacsegNodeParser(max_chars=1000, **settings)
    return parser.get_nodes_from_documents([Document(text=text) for text in texts])


_CALLS = {
    "`Idf.fit`": (hacseg.Idf.fit, _FOR_BATCHES_MB),
    "`segment_batch`": (hacseg.segment_batch, _FOR_BATCHES_MB),
    "with `paper`": (partial(hacseg.segment_batch, method="paper"), _FOR_BATCHES_MB),
    "with `max_chars`": (partial(hacseg.segment_batch, max_chars=1000), _FOR_BATCHES_MB),
    "with `max_tokens`": (
        partial(hacseg.segment_batch, max_tokens=256, tokenizer=MODEL),
        _FOR_ONE_MB,
    ),
    "`segment(text).outline`": (_outlines, _FOR_ONE_MB),
    "`segment(text).chunks()`": (_chunks, _FOR_ONE_MB),
    "LangChain splitter": (_langchain, _FOR_ONE_MB),
    "LlamaIndex parser": (_llamaindex, _FOR_ONE_MB),
    "a browser page": (_pages, _FOR_ONE_MB),
}
