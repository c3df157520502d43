"""hacseg as a LlamaIndex node parser: chunks are the leaves, and sections their parents."""

import copy
import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from hacseg.api import segment
from hacseg.errors import import_extra
from hacseg.retrieval.adapting import checked_cap, flat_metadata
from hacseg.segmentation import Section
from hacseg.text.idf import Idf

import_extra("llama_index.core", "llamaindex")

from llama_index.core.node_parser import NodeParser  # noqa: E402
from llama_index.core.schema import BaseNode, MetadataMode, NodeRelationship, TextNode  # noqa: E402

_OPTIONS = ("parents", "include_metadata", "include_prev_next_rel", "callback_manager")


class HacsegNodeParser(NodeParser):
    """Keywords are those of `Settings` and of `NodeParser`; `max_chars` or `max_tokens` is needed.

    With `parents=True` the sections come too, for an `AutoMergingRetriever`. They are over the
    cap, so store them all but embed only `get_leaf_nodes(nodes)`.
    """

    settings: dict[str, Any]
    parents: bool = False
    _idf: Idf | None = None

    def __init__(self, idf: Idf | None = None, **keywords: Any) -> None:
        own = {name: keywords.pop(name) for name in _OPTIONS if name in keywords}
        own["settings"] = keywords
        checked_cap(keywords)
        super().__init__(**own)
        self._idf = idf

    @classmethod
    def class_name(cls) -> str:
        return "HacsegNodeParser"

    def _parse_nodes(
        self, nodes: Sequence[BaseNode], show_progress: bool = False, **kwargs: Any
    ) -> list[BaseNode]:
        return [node for source in nodes for node in self._nodes_of(source)]

    def _postprocess_parsed_nodes(self, nodes: list[BaseNode], parent_doc_map: Any) -> Any:
        # The base class searches for each node's text, and so misplaces text that is repeated.
        return nodes

    def _nodes_of(self, source: BaseNode) -> list[TextNode]:
        text = source.get_content(MetadataMode.NONE)
        if not text.strip():
            return []
        document = segment(text, self._idf, doc_id=source.node_id, **self.settings)
        origin = source.source_node or source.as_related_node_info()
        inherited = source.metadata if self.include_metadata else {}

        def node(node_id: str, content: str, start: int, end: int, own: dict) -> TextNode:
            metadata = {**copy.deepcopy(inherited), **own}
            hidden = [name for name in own if name != "heading_path"]
            return TextNode(
                id_=node_id,
                text=content,
                start_char_idx=start,
                end_char_idx=end,
                metadata=metadata,
                excluded_embed_metadata_keys=list(metadata),  # or it would break the cap
                excluded_llm_metadata_keys=[*source.excluded_llm_metadata_keys, *hidden],
                relationships={NodeRelationship.SOURCE: origin},
            )

        nodes: list[TextNode] = []
        held: dict[str, list[Any]] = defaultdict(list)
        for chunk in document.chunks():
            place = chunk.start_char, chunk.end_char
            nodes.append(node(chunk.chunk_id, chunk.text, *place, flat_metadata(chunk)))
            held[chunk.section_id].append(nodes[-1])
        for before, after in itertools.pairwise(nodes if self.include_prev_next_rel else []):
            before.relationships[NodeRelationship.NEXT] = after.as_related_node_info()
            after.relationships[NodeRelationship.PREVIOUS] = before.as_related_node_info()

        def top_nodes(section: Section) -> list[Any]:
            """The section's node, or none if it holds no chunk, or else its only child."""
            inner = [top for child in section.children for top in top_nodes(child)]
            children = sorted(held[section.section_id] + inner, key=lambda one: one.end_char_idx)
            if len(children) < 2:
                return children
            start, end = children[0].start_char_idx, children[-1].end_char_idx
            own = {
                "section_id": section.section_id,
                "heading_path": " > ".join(section.heading_path),
            }
            nodes.append(node(section.section_id, document.text[start:end], start, end, own))
            _adopt(nodes[-1], children)
            return nodes[-1:]

        for section in document.outline if self.parents else []:
            top_nodes(section)
        return nodes


def _adopt(parent: TextNode, children: list[TextNode]) -> None:
    parent.relationships[NodeRelationship.CHILD] = [
        child.as_related_node_info() for child in children
    ]
    for child in children:
        child.relationships[NodeRelationship.PARENT] = parent.as_related_node_info()
