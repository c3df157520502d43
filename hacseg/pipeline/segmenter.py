"""The one core behind the API, the CLI and the Spark job: input batches in, tables out."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hacseg.pipeline.fingerprints import resources_fingerprint
from hacseg.pipeline.plain_text import document_titles, headings_in, nest_bare_headings, with_blocks
from hacseg.pipeline.rows import chunk_rows, structure_tables
from hacseg.pipeline.schemas import output_schemas
from hacseg.pipeline.threads import mapped
from hacseg.settings import Settings
from hacseg.structure.batch import StructuredBatch, outline_batch
from hacseg.structure.chunks import chunker_for
from hacseg.structure.cuts import Clustering
from hacseg.structure.headings import heading_tiers, place_headings
from hacseg.structure.learned.method import boundary_probabilities, cluster_by_probability
from hacseg.structure.learned.model import load_model
from hacseg.structure.paper import cluster_by_cosine
from hacseg.structure.titler import Titler
from hacseg.text.analysis import Analysis, analyse
from hacseg.text.batches import by_language, conformed, screened, slices
from hacseg.text.document import INPUT_SCHEMA
from hacseg.text.idf import Idf
from hacseg.text.languages import language_code
from hacseg.text.tags import load_tagger

# Raise this with any change that alters results: the next nightly run then redoes its documents.
ALGORITHM_VERSION = 2
_GENERAL_IDF = Idf()


class Tables(NamedTuple):
    """Documents keep their input order, and each one's rows are together and in order."""

    documents: pa.Table
    segments: pa.Table
    outline: pa.Table
    chunks: pa.Table
    rejects: pa.Table


class Segmenter:
    """Settings with all that they name already loaded. It pickles, so executors load nothing."""

    def __init__(self, settings: Settings, idf: Idf | None = None) -> None:
        language_code(settings.language)
        self.settings, self.idf = settings, idf or _GENERAL_IDF
        self.tagger = load_tagger() if settings.tagger == "nltk" else None
        self.model = load_model(settings.model) if settings.method == "learned" else None
        self.chunker = chunker_for(settings)
        self.titler = Titler(settings.titler) if settings.titler else None

    @property
    def model_fingerprint(self) -> str | None:
        return self.model.fingerprint if self.model else None

    @property
    def fingerprints(self) -> dict[str, str | int | None]:
        """With the settings, all that a document's rows depend on besides its own input."""
        return {
            "algorithm": ALGORITHM_VERSION,
            "model": self.model_fingerprint,
            "chunker": self.chunker.fingerprint if self.chunker else None,
            "idf": self.idf.fingerprint,
            "titler": self.titler.fingerprint if self.titler else None,
            "resources": resources_fingerprint(),
        }

    def tables(self, batches: Iterable[pa.RecordBatch], threads: int = 1) -> Tables:
        """Segment batches of `INPUT_SCHEMA`, whose `doc_id`s are distinct."""
        schemas = output_schemas(INPUT_SCHEMA)

        def pieces() -> Iterator[tuple[pa.RecordBatch, dict[str, pa.Schema]]]:
            nonlocal schemas
            for batch in map(conformed, batches):
                schemas = output_schemas(batch.schema)
                yield from ((piece, schemas) for piece in slices(batch))

        # A user's titler need not be safe in threads.
        results = list(mapped(self._segment, pieces(), 1 if self.titler else threads))
        return Tables(
            *(
                pa.Table.from_batches(
                    [rows[name] for rows in results if name in rows], schemas[name]
                )
                for name in Tables._fields
            )
        )

    def outline(self, batch: pa.RecordBatch, language: str) -> StructuredBatch:
        """Every step from screened texts in one language to titled sections."""
        detection = headings_in(batch) if self.settings.headings else None
        known = self.model.words if self.model else None
        marked = with_blocks(batch, detection.column()) if detection else batch
        analysis = analyse(marked, language, self.idf, self.settings.unit, self.tagger, known)
        probabilities = self._probabilities(analysis)
        if detection:
            nest_bare_headings(detection, analysis, probabilities)
        headings = place_headings(analysis, self.settings.headings)
        tiers = heading_tiers(headings, analysis.units.offsets)
        if self.model and probabilities is not None:
            clustering = Clustering(
                *cluster_by_probability(analysis, tiers, probabilities, self.model)
            )
        else:
            clustering = Clustering(*cluster_by_cosine(analysis, tiers, self.settings))
        titles = document_titles(marked, analysis, headings, detection)
        outlined = outline_batch(marked, analysis, clustering, headings, self.settings, titles)
        if self.titler:
            outlined = self.titler.retitle(outlined, marked)
        return outlined._replace(detected_blocks=detection.column()) if detection else outlined

    def _probabilities(self, analysis: Analysis) -> np.ndarray | None:
        if self.model and len(analysis.units.start_chars) == 1:  # there is no gap to judge
            return np.zeros((1, 3))
        return boundary_probabilities(analysis, self.model) if self.model else None

    def _rows(
        self, batch: pa.RecordBatch, outlined: StructuredBatch, schemas: dict[str, pa.Schema]
    ) -> dict[str, pa.RecordBatch]:
        rows = structure_tables(batch, outlined, self.settings.method, schemas)
        if self.chunker:
            rows["chunks"] = chunk_rows(batch, outlined, self.chunker, schemas["chunks"])
        return rows

    def _segment(
        self, batch: pa.RecordBatch, schemas: dict[str, pa.Schema]
    ) -> dict[str, pa.RecordBatch]:
        accepted, rejects = screened(batch, self.settings)
        results = [
            self._rows(rows, self.outline(rows, language), schemas)
            for language, rows in by_language(accepted)
        ]
        if len(results) > 1:
            results = [_in_input_order(results, accepted["doc_id"])]
        return {"rejects": rejects, **(results[0] if results else {})}


def _in_input_order(
    results: list[dict[str, pa.RecordBatch]], doc_ids: pa.Array
) -> dict[str, pa.RecordBatch]:
    joined = {name: pa.concat_batches([rows[name] for rows in results]) for name in results[0]}
    return {
        name: rows.take(pc.sort_indices(pc.index_in(rows["doc_id"], doc_ids)))
        for name, rows in joined.items()
    }
