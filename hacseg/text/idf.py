"""`Idf`: a corpus's document frequencies, per language."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hacseg.errors import InputError
from hacseg.settings import JobSettings, Settings
from hacseg.text.buffers import number_array, strings_of, text_array
from hacseg.text.counting import COUNTS_SCHEMA, DocumentCounter
from hacseg.text.files import replace_file
from hacseg.text.frequencies import Frequencies, general_frequencies
from hacseg.text.hashing import hash_strings
from hacseg.text.inputs import input_batches
from hacseg.text.languages import ENGLISH, language_code
from hacseg.text.stemming import STEMMED_ON_LOADING, stems_of
from hacseg.text.words import normalized

EXACT_FROM = 50  # documents; a smaller corpus leans on the general table
IDF_SCHEMA = pa.schema(
    [
        ("language", pa.string()),
        ("word", pa.string()),
        ("stem", pa.string()),
        ("document_count", pa.int64()),
        ("idf", pa.float64()),
        ("corpus_documents", pa.int64()),
    ]
)


class Idf:
    """How many documents of a corpus hold each word. An empty one gives the general table's."""

    def __init__(self, max_words: int = JobSettings.max_idf_words) -> None:
        self.max_words = max_words
        self.languages: dict[str, Frequencies] = {}

    @classmethod
    def fit(
        cls, texts: Iterable[Any], max_words: int = JobSettings.max_idf_words, **settings: Any
    ) -> "Idf":
        """Count a corpus, given as to `segment_batch`; keep each language's commonest words."""
        return cls(max_words).add(texts, **settings)

    def add(self, more: "Iterable[Any] | Idf", **settings: Any) -> "Idf":
        """Add further texts, or another table's counts, in place. Returns this table."""
        if isinstance(more, Idf):
            counts = more._counts()
        else:
            chosen = Settings.of(settings)
            language_code(chosen.language)
            counter = DocumentCounter(chosen)
            for batch in input_batches(more, chosen):
                counter.add(batch)
            counts = counter.drain()
        merged = pa.concat_tables([self._counts(), counts])
        self.languages = Idf.from_counts(merged, self.max_words, stems=self).languages
        return self

    def __add__(self, other: "Idf") -> "Idf":
        return Idf(self.max_words).add(self).add(other)

    @classmethod
    def from_counts(
        cls,
        counts: pa.Table,
        max_words: int = JobSettings.max_idf_words,
        stems: "Idf | None" = None,
    ) -> "Idf":
        """From rows of `COUNTS_SCHEMA`, which are summed. Stems known to `stems` are reused."""
        idf = cls(max_words)
        for language, rows in _each_language(counts):
            sums = rows.group_by("word", use_threads=False).aggregate([("document_count", "sum")])
            sums = sums.rename_columns({"document_count_sum": "document_count"})
            # The empty word, which counts the documents, sorts first.
            sums = sums.sort_by([("document_count", "descending"), ("word", "ascending")])
            words = sums.slice(1, max_words)
            stem_column = (stems or idf)._stems(words["word"].combine_chunks(), language)
            table = words.append_column("stem", stem_column)
            if len(table):
                idf.languages[language] = Frequencies(
                    language, table, sums["document_count"][0].as_py()
                )
        return idf

    @classmethod
    def from_table(cls, table: pa.Table) -> "Idf":
        """From rows of `IDF_SCHEMA`, in any order; the `idf` column is not needed."""
        idf = cls(max(JobSettings.max_idf_words, len(table)))
        for language, rows in _each_language(table):
            words = rows.select(["word", "document_count", "stem"])
            words = words.sort_by([("document_count", "descending"), ("word", "ascending")])
            if language in STEMMED_ON_LOADING:
                stems = text_array(stems_of(words["word"].to_pylist(), language))
                words = words.set_column(2, "stem", stems)
            idf.languages[language] = Frequencies(
                language, words, rows["corpus_documents"][0].as_py()
            )
        return idf

    def table(self) -> pa.Table:
        """One row per word, in `IDF_SCHEMA`, commonest first within each language."""
        tables = [IDF_SCHEMA.empty_table()]
        for language, counts in sorted(self.languages.items()):
            size = len(counts.table)
            columns = [pa.repeat(language, size)]
            columns += counts.table.select(["word", "stem", "document_count"]).columns
            columns += [self.weights(counts.stem_keys, language), pa.repeat(counts.documents, size)]
            tables.append(pa.table(columns, schema=IDF_SCHEMA))
        return pa.concat_tables(tables)

    def to_bytes(self) -> bytes:
        """The table as a Parquet file."""
        import pyarrow.parquet as pq

        sink = pa.BufferOutputStream()
        pq.write_table(self.table(), sink, compression="zstd", use_dictionary=["language"])
        return sink.getvalue().to_pybytes()

    def save(self, path: str | os.PathLike) -> None:
        replace_file(Path(path), self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike) -> "Idf":
        """Read what `save` or `hacseg idf` wrote, or a run's `idf` folder."""
        files = sorted(Path(path).glob("[!._]*.parquet")) or [Path(path)]
        return cls.from_files(map(Path.read_bytes, files), os.fspath(path))

    @classmethod
    def from_files(cls, contents: Iterable[bytes], where: str) -> "Idf":
        """From the bytes of Parquet files, which may be read only now."""
        import pyarrow.parquet as pq

        try:
            files = (pq.ParquetFile(pa.BufferReader(content)) for content in contents)
            table = pa.concat_tables([file.read().select(IDF_SCHEMA.names) for file in files])
            return cls.from_table(table.cast(IDF_SCHEMA))
        except FileNotFoundError as error:
            raise InputError(f"there is no IDF table at {where}") from error
        except (OSError, KeyError, pa.ArrowException) as error:
            raise InputError(f"{where} is not an IDF table, or is damaged") from error

    @property
    def documents(self) -> int:
        """The documents counted, over all languages."""
        return sum(counts.documents for counts in self.languages.values())

    @property
    def fingerprint(self) -> str:
        """The same for equal counts, however they were made or stored."""
        digest = hashlib.sha256()
        for language, counts in sorted(self.languages.items()):
            digest.update(f"{language} {counts.documents}".encode())
            data, offsets = strings_of(counts.table["word"].combine_chunks())
            digest.update(data[: offsets[-1]].data)
            digest.update(offsets.data)
            digest.update(counts.table["document_count"].to_numpy().tobytes())
        return digest.hexdigest()[:16]

    def of(self, word: str, language: str = ENGLISH) -> float:
        """The IDF that a word's stem has in segmentation."""
        language = language_code(language)
        stems = text_array(stems_of([normalized(word)], language))
        return float(self.weights(hash_strings(stems), language)[0])

    def weights(self, stem_keys: np.ndarray, language: str) -> np.ndarray:
        """The IDF of stems, by key. Below `EXACT_FROM` documents the general table has a share."""
        own = self.languages.get(language)
        if own and own.documents >= EXACT_FROM:
            return own.idf(stem_keys)
        general = general_frequencies(language).idf(stem_keys)
        if own is None:
            return general
        share = own.documents / EXACT_FROM
        return share * own.idf(stem_keys) + (1 - share) * general

    def tables_of(self, language: str) -> list[Frequencies]:
        """Those that know stems of a language: this corpus's, then the general one."""
        tables = (self.languages.get(language), general_frequencies(language))
        return [counts for counts in tables if counts and counts.language == language]

    def __repr__(self) -> str:
        words = sum(len(counts.table) for counts in self.languages.values())
        return f"Idf({self.documents:,} documents, {words:,} words)"

    def _counts(self) -> pa.Table:
        totals = [
            {"language": language, "word": "", "document_count": counts.documents}
            for language, counts in self.languages.items()
        ]
        words = self.table().select(COUNTS_SCHEMA.names)
        return pa.concat_tables([pa.Table.from_pylist(totals, COUNTS_SCHEMA), words])

    def _stems(self, words: pa.StringArray, language: str) -> pa.StringArray:
        """The words' stems. Only those that neither this table nor the general one has are made."""
        keys, stems = hash_strings(words), pa.nulls(len(words), pa.string())
        for counts in self.tables_of(language):
            rows = counts.rows_of(keys)
            known = counts.table["stem"].combine_chunks().take(number_array(rows, rows >= 0))
            stems = pc.coalesce(stems, known)
        unknown = stems.is_null()
        made = text_array(stems_of(words.filter(unknown).to_pylist(), language))
        return pc.replace_with_mask(stems, unknown, made)


def _each_language(table: pa.Table) -> Iterable[tuple[str, pa.Table]]:
    for language in table["language"].unique().to_pylist():
        yield language, table.filter(pc.equal(table["language"], language))
