import itertools
import pickle

import pytest
from chunk_inputs import TEXTS, long_text, save_tokenizer, token_counter
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

import hacseg
from hacseg.errors import InputError, SettingsError
from hacseg.retrieval.adapting import chunks_of_each
from hacseg.text.document import Document

LINES = [f"Paragraph {number} says its piece in a few words.\n\n" for number in range(10)]
MANUAL = "".join(["# A\n\n", *LINES[:5], "# B\n\n", *LINES[5:]])


@pytest.fixture(scope="module")
def manual():
    chunks = hacseg.segment(MANUAL, format="markdown").chunks(max_chars=55)
    assert len(chunks) == len(LINES)
    return chunks


@pytest.fixture(scope="module")
def table():
    return hacseg.segment_batch(TEXTS[:2], max_chars=300, overlap=40, heading_prefix=True).chunks


@pytest.fixture(scope="module")
def bytes_tokenizer(tmp_path_factory):
    return save_tokenizer("bytes", tmp_path_factory.mktemp("tokenizer") / "tokenizer.json")


def hits_on(chunks, scores):
    return {chunks[number].chunk_id: score for number, score in scores.items()}


def test_a_hit_brings_its_neighbours_as_one_span(manual):
    [span] = hacseg.best_spans(hits_on(manual, {2: 0.3}), manual, max_chars=1000)
    assert span.text == "".join(LINES[1:4])
    assert span.chunk_ids == [chunk.chunk_id for chunk in manual[1:4]]
    assert span.heading_path == ["A"]


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (0.01, 0.8), (3, -100)])
def test_a_hit_in_the_best_section_beats_a_better_one_elsewhere(manual, scale, shift):
    scores = {0: 10, 3: 8.8, 7: 9, 9: 1}
    hits = hits_on(manual, {number: score * scale + shift for number, score in scores.items()})
    spans = hacseg.best_spans(hits, manual, max_chars=len(manual[0].text + LINES[3]))
    assert [span.text for span in spans] == [manual[0].text, LINES[3]]


def test_the_last_chunk_is_cut_at_a_word_on_its_far_side(manual):
    def texts(scores, budget):
        spans = hacseg.best_spans(hits_on(manual, scores), manual, max_chars=budget)
        return [span.text for span in spans]

    assert texts({2: 1}, len(LINES[2]) + 14) == [LINES[2] + "Paragraph 3 "]
    assert texts({9: 1}, len(LINES[9]) + 13) == ["few words.\n\n" + LINES[9]]
    assert texts({2: 1}, 4) == ["Para"]


@settings(max_examples=60)
@given(
    scores=st.dictionaries(st.integers(-12, 12), st.floats(-5, 5), min_size=1),
    budget=st.integers(8, 1500),
    in_tokens=st.booleans(),
)
def test_spans_are_the_documents_text_within_the_budget(
    table, bytes_tokenizer, scores, budget, in_tokens
):
    chunks = [hacseg.Chunk(**row) for row in table.to_pylist()]
    hits, count, limit = hits_on(chunks, scores), len, {"max_chars": budget}
    if in_tokens:
        count = token_counter(Tokenizer.from_file(bytes_tokenizer), special=False)
        limit = {"max_tokens": budget, "tokenizer": bytes_tokenizer}
    spans = hacseg.best_spans(hits, table, **limit)
    assert 0 < sum(count(span.text) for span in spans) <= budget
    assert [span.score for span in spans] == sorted((span.score for span in spans), reverse=True)
    for span in spans:
        assert span.text == TEXTS[int(span.doc_id)][span.start_char : span.end_char]
    for one, other in itertools.combinations(spans, 2):
        is_apart = one.end_char < other.start_char or other.end_char < one.start_char
        assert is_apart or one.doc_id != other.doc_id
    by_id = {chunk.chunk_id: chunk for chunk in chunks}
    for source in (chunks, by_id, lambda ids: map(by_id.get, ids)):
        assert hacseg.best_spans(list(hits.items()), source, **limit) == spans


def test_faulty_hits_are_named(manual):
    assert hacseg.best_spans({}, manual, max_chars=10) == []
    with pytest.raises(SettingsError, match="need a budget"):
        hacseg.best_spans({}, manual)
    with pytest.raises(InputError, match="'stale' is not the id"):
        hacseg.best_spans({"stale": 1}, manual, max_chars=10)
    with pytest.raises(InputError, match="is nan"):
        hacseg.best_spans(hits_on(manual, {0: float("nan")}), manual, max_chars=10)


def test_documents_that_share_an_id_are_not_merged_into_one_text():
    chunks = [chunk for text in TEXTS[:2] for chunk in hacseg.segment(text).chunks(max_chars=300)]
    spans = hacseg.best_spans({chunk.chunk_id: 1 for chunk in chunks}, chunks, max_chars=10**6)
    assert sorted(span.text for span in spans) == sorted(TEXTS[:2])


def test_langchain_splitter():
    pytest.importorskip("langchain_text_splitters")
    from langchain_core.documents import Document as LangChainDocument
    from langchain_core.embeddings import DeterministicFakeEmbedding
    from langchain_core.vectorstores import InMemoryVectorStore

    from hacseg.retrieval.langchain import HacsegTextSplitter

    text = LINES[0] * 20 + TEXTS[0]
    splitter = HacsegTextSplitter(max_chars=200)
    assert "".join(splitter.split_text(text)) == text
    assert splitter.split_text(" \n") == []
    sources = [LangChainDocument(text, id="moon", metadata={"year": 1969}), LangChainDocument("")]
    documents = splitter.transform_documents(sources)
    chunks = hacseg.segment(text, doc_id="moon").chunks(max_chars=200)
    assert [(one.id, one.page_content, one.metadata["start_index"]) for one in documents] == [
        (chunk.chunk_id, chunk.text, chunk.start_char) for chunk in chunks
    ]
    store = InMemoryVectorStore.from_documents(documents, DeterministicFakeEmbedding(size=16))
    [found] = store.similarity_search(chunks[-1].text, k=1)
    assert found.metadata["year"] == 1969
    assert found.metadata["heading_path"] == " > ".join(chunks[-1].heading_path)
    assert splitter.create_documents(["One."], [{"page": 2}])[0].metadata["page"] == 2
    with pytest.raises(SettingsError, match="need a cap"):
        HacsegTextSplitter()


def test_langchain_takes_the_format_and_steady_ids_from_the_source():
    pytest.importorskip("langchain_text_splitters")
    from hacseg.retrieval.langchain import HacsegTextSplitter

    splitter = HacsegTextSplitter(chunk_size=70, chunk_overlap=10)

    def split(text, source):
        return splitter.create_documents([text], [{"source": source}])

    before, after = (split(text, "docs/a.md") for text in (MANUAL, MANUAL + "More words."))
    chunks = hacseg.segment(MANUAL, doc_id="docs/a.md", format="markdown").chunks(
        max_chars=70, overlap=10
    )
    assert [(one.id, one.page_content) for one in before] == [(c.chunk_id, c.text) for c in chunks]
    assert [one.id for one in before[:-1]] == [one.id for one in after[: len(before) - 1]]
    [page] = split("<h1>Tides</h1><p>The sea rises.", "https://example.org/a.html?lang=en")
    assert (page.page_content, page.metadata["heading_path"]) == (
        "Tides\n\nThe sea rises.",
        "Tides",
    )
    assert split("Already text: a <b> tag.", "a.html")[0].page_content == "Already text: a <b> tag."
    sources = [{"source": "a.pdf", "page": 0}, {"source": "a.pdf", "page": 1}, {}, {}]
    pages = splitter.create_documents(["The same."] * 4, sources)
    assert len({page.id for page in pages} - {None}) == 4
    assert splitter.create_documents(["The same."], sources[1:2])[0].id == pages[1].id
    with pytest.raises(SettingsError, match="not both"):
        HacsegTextSplitter(chunk_size=70, max_chars=80)


def test_llamaindex_parser_takes_id_func_and_keeps_templates():
    core = pytest.importorskip("llama_index.core")
    from hacseg.retrieval.llamaindex import HacsegNodeParser

    source = core.Document(
        text=MANUAL,
        id_="m",
        metadata={"file_name": "m.md"},
        text_template="{content}[{metadata_str}]",
        metadata_template="{key}={value}",
        metadata_separator=";",
    )
    parser = HacsegNodeParser(max_chars=55, id_func=lambda i, source: f"{source.id_}-{i}")
    nodes = parser.get_nodes_from_documents([source])
    assert [node.id_ for node in nodes] == [f"m-{index}" for index in range(len(LINES))]
    assert nodes[0].next_node.node_id == "m-1"
    assert nodes[1].get_content("llm") == f"{LINES[1]}[file_name=m.md;heading_path=A]"


def test_a_batch_for_an_adapter_may_repeat_ids_and_loses_no_text_in_silence():
    texts, ids = [TEXTS[0], " ", TEXTS[1], TEXTS[0]], ["a", "b", "a", "a"]
    assert chunks_of_each(list(map(Document, texts)), ids, None, {"max_chars": 200}) == [
        hacseg.segment(text, doc_id=name).chunks(max_chars=200) if text.strip() else []
        for text, name in zip(texts, ids, strict=True)
    ]
    with pytest.raises(InputError, match="larger than the limit"):
        chunks_of_each(
            [Document("word " * 100)], ["a"], None, {"max_chars": 200, "max_document_mb": 1e-4}
        )


def test_llamaindex_parser_is_rebuilt_from_its_dict():
    pytest.importorskip("llama_index.core")
    from hacseg.retrieval.llamaindex import HacsegNodeParser

    idf = hacseg.Idf.fit(LINES)
    saved = HacsegNodeParser(idf, max_chars=200, parents=True).to_dict()
    assert HacsegNodeParser.from_dict(saved, idf=idf).to_dict() == saved
    with pytest.raises(SettingsError, match="another IDF table"):
        HacsegNodeParser.from_dict(saved)


def test_llamaindex_parser_keeps_the_cap_and_the_offsets():
    core = pytest.importorskip("llama_index.core")
    from hacseg.retrieval.llamaindex import HacsegNodeParser

    text = LINES[0] * 20 + TEXTS[0]
    source = core.Document(text=text, metadata={"note": "long " * 100})
    parser = pickle.loads(pickle.dumps(HacsegNodeParser(max_chars=200)))
    nodes = parser.get_nodes_from_documents([source, core.Document(text="")])
    chunks = hacseg.segment(text).chunks(max_chars=200)
    assert [(node.start_char_idx, node.get_content("embed")) for node in nodes] == [
        (chunk.start_char, chunk.text) for chunk in chunks
    ]
    assert {node.ref_doc_id for node in nodes} == {source.doc_id}
    assert nodes[1].metadata["note"] == source.metadata["note"]
    assert (nodes[1].prev_node.node_id, nodes[0].next_node.node_id) == (nodes[0].id_, nodes[1].id_)


def test_llamaindex_merges_chunks_into_their_section():
    core = pytest.importorskip("llama_index.core")
    from llama_index.core.node_parser import get_leaf_nodes
    from llama_index.core.retrievers import AutoMergingRetriever

    from hacseg.retrieval.llamaindex import HacsegNodeParser

    class ByHalf(core.MockEmbedding):
        def _get_text_embedding(self, text):
            return [1.0, float(text.count("Paragraph") and text not in LINES[6:9])]

        def _get_query_embedding(self, query):
            return [1.0, 0.0]

    parser = HacsegNodeParser(max_chars=55, format="markdown", parents=True)
    nodes = parser([core.Document(text=MANUAL)])
    storage = core.StorageContext.from_defaults()
    storage.docstore.add_documents(nodes)
    index = core.VectorStoreIndex(
        get_leaf_nodes(nodes), storage_context=storage, embed_model=ByHalf(embed_dim=2)
    )
    retriever = AutoMergingRetriever(index.as_retriever(similarity_top_k=3), storage)
    assert [hit.text for hit in retriever.retrieve("any")] == [MANUAL[MANUAL.index("# B") :]]


def test_llamaindex_parents_are_their_children_joined():
    core = pytest.importorskip("llama_index.core")
    from llama_index.core.node_parser import get_leaf_nodes

    from hacseg.retrieval.llamaindex import HacsegNodeParser

    text = long_text(80)
    parser = HacsegNodeParser(max_chars=900, method="paper", parents=True)
    nodes = {node.node_id: node for node in parser([core.Document(text=text)])}
    assert "".join(node.text for node in get_leaf_nodes(list(nodes.values()))) == text
    parents = [node for node in nodes.values() if node.child_nodes]
    assert parents
    for parent in parents:
        assert "".join(nodes[child.node_id].text for child in parent.child_nodes) == parent.text
