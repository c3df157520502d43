"""One document's result, as `segment` and `open_output(...).document` give it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from hacseg.display.contents import as_json, as_markdown, as_text
from hacseg.display.notebook import outline_html
from hacseg.display.plots import plot
from hacseg.errors import SettingsError
from hacseg.lazy import cached_property
from hacseg.pipeline.pieces import Chunk, Section, chunks_in
from hacseg.pipeline.rows import Columns, chunk_rows, section_columns, tree_columns
from hacseg.pipeline.schemas import SCHEMAS
from hacseg.settings import Settings
from hacseg.structure.batch import StructuredBatch, outline_batch
from hacseg.structure.chunks import chunker_for
from hacseg.structure.cuts import Clustering
from hacseg.structure.headings import place_headings
from hacseg.structure.merging import Merges
from hacseg.structure.outline import INFERRED, Sections, leaves_of
from hacseg.structure.tree import Tree, tree_of
from hacseg.text.analysis import Analysis, analyse
from hacseg.text.document import INPUT_SCHEMA, PLAIN_TEXT, Block, Properties
from hacseg.text.hashing import hash_strings
from hacseg.text.idf import Idf
from hacseg.text.paragraphs import UNIT_NAMES
from hacseg.text.tags import load_tagger

_SECTION_COLUMNS = list(Section.__dataclass_fields__)[:-3]
_KEPT_INPUT = ("doc_id", "language", "blocks", "page_starts")


class Segmentation:
    """A document with its tree and outline.

    `values` are those of its row of `documents`, and `outline` its sections' columns. `idf` is the
    table that it was segmented with, or loads it when the tree is cut again.
    """

    def __init__(
        self,
        text: str,
        values: dict[str, Any],
        outline: Columns,
        settings: Settings,
        idf: Idf | Callable[[], Idf],
    ) -> None:
        self.text, self.settings = text, settings
        self._values, self._outline, self._idf = values, outline, idf
        self.doc_id: str = values["doc_id"]
        self.unit: str = values["unit"]  # the tree's leaves: paragraph, line or sentence
        self.unit_starts: list[int] = values["unit_starts"]  # offsets in the text
        self.boundaries: list[int] = values["boundaries"]  # units that open a segment, but for 0
        self.language: str = values["language"]
        self.page_starts: list[int] = values["page_starts"] or []
        # Output format 1 has none of the rest.
        self.title: str | None = values.get("title")
        self.format: str | None = values.get("format")
        self.pages_without_text: list[int] = values.get("pages_without_text") or []

    @classmethod
    def of(
        cls,
        text: str,
        row: pa.RecordBatch,
        outlined: StructuredBatch,
        settings: Settings,
        idf: Idf | Callable[[], Idf],
    ) -> "Segmentation":
        """From one input row, and what the core made of it."""
        values = {name: row[name].tolist()[0] for name in _KEPT_INPUT}
        values |= row["_properties"].tolist()[0] or PLAIN_TEXT._asdict()
        values["title"] = outlined.document_titles.tolist()[0]
        if outlined.detected_blocks:
            values["detected_blocks"] = outlined.detected_blocks.tolist()[0]
        values["unit"] = UNIT_NAMES[outlined.analysis.unit_kinds[0]]
        values |= {name: flat.tolist() for name, (flat, _) in tree_columns(outlined).items()}
        outline = section_columns(row, outlined, np.zeros(len(outlined.ids), np.intp))
        return cls(text, values, outline, settings, idf)

    @cached_property
    def units(self) -> list[str]:
        ends = [*self.unit_starts[1:], len(self.text)]
        return [self.text[start:end] for start, end in zip(self.unit_starts, ends, strict=True)]

    @cached_property
    def blocks(self) -> list[Block]:
        """The headings, code, lists and front matter that the format marked or the text showed."""
        blocks = self._values["blocks"] or self._values.get("detected_blocks") or []
        return [Block(**block) for block in blocks]

    @cached_property
    def tree(self) -> Tree:
        gaps = np.array(self._values["merges"], np.int32)
        return tree_of(gaps, np.array(self._values["proximities"], np.float64))

    @cached_property
    def sections(self) -> list[Section]:
        """Every section, each before its children."""
        missing = [None] * len(self._outline["level"])
        columns = [
            self._outline[name].tolist() if name in self._outline else missing
            for name in _SECTION_COLUMNS
        ]
        sections: list[Section] = []
        ancestors: list[Section] = []
        for values in zip(*columns, strict=True):
            section = Section(*values, [], [], self.text)  # type: ignore[call-arg]
            del ancestors[section.level - 1 :]
            if ancestors:
                ancestors[-1].children.append(section)
            ancestors.append(section)
            section.heading_path = [ancestor.title for ancestor in ancestors]
            sections.append(section)
        return sections if self.text else []

    @property
    def outline(self) -> list[Section]:
        """The level-1 sections."""
        return [section for section in self.sections if section.level == 1]

    @property
    def segments(self) -> list[Section]:
        """The sections without children, which tile the text."""
        return [section for section in self.sections if not section.children]

    def recut(
        self, granularity: float = 1.0, n_segments: int | None = None, max_levels: int | None = None
    ) -> "Segmentation":
        """The same tree, cut more coarsely or finely and titled afresh."""
        settings = replace(
            self.settings,
            granularity=granularity,
            n_segments=n_segments,
            max_levels=self.settings.max_levels if max_levels is None else max_levels,
        )
        analysis, clustering = self._analysed()
        headings = place_headings(analysis, settings.headings)
        title = self._batch["_properties"].field("title")
        outlined = outline_batch(self._batch, analysis, clustering, headings, settings, title)
        return self.of(self.text, self._batch, outlined, settings, self._idf)

    def chunks(
        self,
        *,
        max_chars: int | None = None,
        max_tokens: int | None = None,
        **settings: Any,
    ) -> list[Chunk]:
        """Pieces under a cap, cut along the tree. Other keywords are the chunk settings."""
        if max_chars is not None or max_tokens is not None:
            settings |= {"max_chars": max_chars, "max_tokens": max_tokens}
        if max_chars is not None:
            settings.setdefault("tokenizer", None)
        chunker = chunker_for(Settings.of(vars(self.settings) | settings))
        if chunker is None:
            raise SettingsError("chunks need a cap: give max_chars, or max_tokens and a tokenizer")
        if not self.text:
            return []
        rows = chunk_rows(self._batch, self._structured(), chunker, SCHEMAS["chunks"])
        return chunks_in(rows)

    def plot(self, kind: str = "dendrogram", **options: Any) -> Any:
        """Draw the paper's figure 2 (`dendrogram`) or 3 (`depths`); takes `ax` and `reference`."""
        return plot(self, kind, **options)

    def to_markdown(self) -> str:
        """The table of contents as a nested Markdown list."""
        return as_markdown(self)

    def to_json(self) -> str:
        """The boundaries and the nested outline as one line of JSON."""
        return as_json(self)

    def __str__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return outline_html(self)

    def __repr__(self) -> str:
        return (
            f"<Segmentation: {len(self.segments)} segments of {len(self.unit_starts)} {self.unit}s>"
        )

    @cached_property
    def _batch(self) -> pa.RecordBatch:
        """The input that gave this document."""
        kept = {name: self._values[name] for name in _KEPT_INPUT}
        kept["blocks"] = self.blocks
        kept["_properties"] = {name: self._values.get(name) for name in Properties._fields}
        return pa.RecordBatch.from_pylist([{**kept, "text": self.text}], INPUT_SCHEMA)

    def _structured(self) -> StructuredBatch:
        """The outline as it stands, whichever release or titler made it."""
        analysis, clustering = self._analysed()
        rows, ancestors = [], [-1]
        for index, section in enumerate(self.sections):
            del ancestors[section.level :]
            block = 0 if section.origin == "author" else INFERRED
            rows.append((section.start_unit, section.end_unit, section.level, ancestors[-1], block))
            ancestors.append(index)
        sections = Sections(np.array([0, len(rows)], np.int32), *np.array(rows, np.int32).T.copy())
        return StructuredBatch(
            analysis,
            clustering,
            1 - clustering.merges.proximities,
            sections,
            leaves_of(sections),
            hash_strings(self._batch["doc_id"]),
            self._batch["_properties"].field("title"),
            *(self._outline[name] for name in ("section_id", "title", "keywords")),
        )

    def _analysed(self) -> tuple[Analysis, Clustering]:
        """The stored units and tree. The text is read again only for its words."""
        settings = self.settings
        tagger = load_tagger() if settings.tagger == "nltk" else None
        idf = self._idf() if callable(self._idf) else self._idf
        unit_starts = np.array(self.unit_starts, np.int32)
        analysis = analyse(self._batch, self._values["language"], idf, unit_starts, tagger)
        analysis.unit_kinds[0] = UNIT_NAMES.index(self.unit)
        gaps = self.tree.gaps
        proximities, levels = np.zeros(len(unit_starts)), np.zeros(len(unit_starts), np.int8)
        proximities[gaps], levels[gaps] = self.tree.proximities, self._values["proposed_levels"]
        return analysis, Clustering(Merges(np.insert(gaps, 0, 0), proximities), levels)
