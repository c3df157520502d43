"""hacseg as a LlamaIndex node parser: chunks are the leaves, and sections their parents."""

import copy
import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from hacseg.api.calls import idf_from, segment
from hacseg.errors import SettingsError, import_extra
from hacseg.pipeline.pieces import Chunk, Section
from hacseg.retrieval.adapting import (
    checked_cap,
    chunks_of_each,
    flat_metadata,
    loaded_document,
    path_text,
)
from hacseg.settings import Settings
from hacseg.text.document import Document
from hacseg.text.idf import Idf

import_extra("llama_index.core", "llamaindex")

from llama_index.core.node_parser import NodeParser  # noqa: E402
from llama_index.core.node_parser.node_utils import default_id_func  # noqa: E402
from llama_index.core.schema import BaseNode, MetadataMode, NodeRelationship, TextNode  # noqa: E402

_OPTIONS = ("parents", "include_metadata", "include_prev_next_rel", "callback_manager")
_TEMPLATES = ("text_template", "metadata_template", "metadata_separator")


class HacsegNodeParser(NodeParser):
    """Keywords are those of `Settings` and of `NodeParser`; `max_chars` or `max_tokens` is needed.

    With `parents=True` the sections come too, for an `AutoMergingRetriever`. They are over the
    cap, so store them all but embed only `get_leaf_nodes(nodes)`.
    """

    settings: dict[str, Any]
    parents: bool = False
    idf_fingerprint: str | None = None  # a pipeline's cache must tell tables apart
    _idf: Idf | None = None

    def __init__(self, idf: Idf | None = None, **keywords: Any) -> None:
        table = idf_from(idf)
        own = {name: keywords.pop(name) for name in (*_OPTIONS, "id_func") if name in keywords}
        own |= {"settings": keywords, "idf_fingerprint": table and table.fingerprint}
        checked_cap(keywords)
        super().__init__(**own)
        self._idf = table

    @classmethod
    def class_name(cls) -> str:
        return "HacsegNodeParser"

    @classmethod
    def from_dict(cls, data: dict[str, Any], **keywords: Any) -> "HacsegNodeParser":
        """`to_dict` holds no IDF table and no function, so give `idf` and `id_func` again."""
        options = {name: data[name] for name in _OPTIONS if name in data}
        parser = cls(**data["settings"] | options | keywords)
        if parser.idf_fingerprint != data["idf_fingerprint"]:
            raise SettingsError("this parser was made with another IDF table: give that as idf=")
        return parser

    def _parse_nodes(
        self, nodes: Sequence[BaseNode], show_progress: bool = False, **kwargs: Any
    ) -> list[BaseNode]:
        settings = Settings.of(self.settings)
        documents = [
            loaded_document(source.get_content(MetadataMode.NONE), _file_of(source), settings)
            for source in nodes
        ]
        ids = [source.node_id for source in nodes]
        chunks = chunks_of_each(documents, ids, self._idf, self.settings)
        each = zip(nodes, documents, chunks, strict=True)
        return list(itertools.chain.from_iterable(itertools.starmap(self._nodes_of, each)))

    def _postprocess_parsed_nodes(self, nodes: list[BaseNode], parent_doc_map: Any) -> Any:
        # The base class searches for each node's text, and so misplaces text that is repeated.
        return nodes

    def _nodes_of(self, source: BaseNode, loaded: Document, chunks: list[Chunk]) -> list[TextNode]:
        origin = source.source_node or source.as_related_node_info()
        inherited = source.metadata if self.include_metadata else {}
        templates = {name: getattr(source, name) for name in _TEMPLATES if hasattr(source, name)}

        def node(node_id: str, content: str, start: int, end: int, own: dict) -> TextNode:
            metadata = {**copy.deepcopy(inherited), **own}
            hidden = [name for name in own if name != "heading_path"]
            return TextNode(
                id_=node_id
                if self.id_func is default_id_func
                else self.id_func(len(nodes), source),
                text=content,
                start_char_idx=start,
                end_char_idx=end,
                metadata=metadata,
                excluded_embed_metadata_keys=list(metadata),  # or it would break the cap
                excluded_llm_metadata_keys=[*source.excluded_llm_metadata_keys, *hidden],
                relationships={NodeRelationship.SOURCE: origin},
                **templates,
            )

        nodes: list[TextNode] = []
        held: dict[str, list[Any]] = defaultdict(list)
        for chunk in chunks:
            place = chunk.start_char, chunk.end_char
            nodes.append(node(chunk.chunk_id, chunk.text, *place, flat_metadata(chunk)))
            held[chunk.section_id].append(nodes[-1])
        for before, after in itertools.pairwise(nodes if self.include_prev_next_rel else []):
            before.relationships[NodeRelationship.NEXT] = after.as_related_node_info()
            after.relationships[NodeRelationship.PREVIOUS] = before.as_related_node_info()
        if not self.parents or len(chunks) < 2:
            return nodes
        document = segment(loaded, self._idf, doc_id=source.node_id, **self.settings)

        def top_nodes(section: Section) -> list[Any]:
            """The section's node, or none if it holds no chunk, or else its only child."""
            inner = [top for child in section.children for top in top_nodes(child)]
            children = sorted(held[section.section_id] + inner, key=lambda one: one.end_char_idx)
            if len(children) < 2:
                return children
            start, end = children[0].start_char_idx, children[-1].end_char_idx
            own = {
                "section_id": section.section_id,
                "heading_path": path_text(section.heading_path),
            }
            nodes.append(node(section.section_id, document.text[start:end], start, end, own))
            _adopt(nodes[-1], children)
            return nodes[-1:]

        for section in document.outline:
            top_nodes(section)
        return nodes


def _file_of(source: BaseNode) -> str | None:
    return source.metadata.get("file_name") or source.metadata.get("file_path")


def _adopt(parent: TextNode, children: list[TextNode]) -> None:
    parent.relationships[NodeRelationship.CHILD] = [
        child.as_related_node_info() for child in children
    ]
    for child in children:
        child.relationships[NodeRelationship.PARENT] = parent.as_related_node_info()
