"""Builds a general word table for the wheel from labelled documents.

python -m hacseg.learning.general LANGUAGE FILE...
"""

import re
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from hacseg.learning.labelled import Labelled, read_json_lines
from hacseg.text.idf import Idf

_WORDS = 60_000
_PRIOR_SECTIONS = 30  # shrinks the rates of rare words towards 0


def general_table(documents: list[Labelled], language: str) -> pa.Table:
    idf = Idf.fit((document.units for document in documents), _WORDS, language=language)
    counts = idf.languages[language]
    in_text, in_both = _heading_counts(documents)
    words = counts.table["word"].to_pylist()
    rates: Any = [max(in_both[word] - 1, 0) / (in_text[word] + _PRIOR_SECTIONS) for word in words]
    # Words like "and" are in many headings without naming anything.
    rates = np.where(counts.table["document_count"].to_numpy() < 0.9 * counts.documents, rates, 0)
    table = counts.table.append_column("heading_rate", pa.array(rates, pa.float32()))
    return table.combine_chunks().replace_schema_metadata({"documents": str(counts.documents)})


def _heading_counts(documents: Iterable[Labelled]) -> tuple[Counter[str], Counter[str]]:
    """Per word, the titled sections whose text holds it, and those whose heading does too."""
    in_text: Counter[str] = Counter()
    in_both: Counter[str] = Counter()
    for document in documents:
        for title, start, end in document.titled_spans():
            words = words_in(" ".join(document.units[start:end]))
            in_text.update(words)
            in_both.update(words & words_in(title))
    return in_text, in_both


def words_in(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text.lower()))


def main(language: str, *files: str) -> None:
    documents = [document for file in files for document in read_json_lines(Path(file), language)]
    table = general_table(documents, language)
    target = Path(__file__).parent.parent / "data" / f"general_{language}.arrow"
    options = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 19))
    with pa.ipc.new_file(target, table.schema, options=options) as writer:
        writer.write_table(table)


if __name__ == "__main__":
    main(*sys.argv[1:])
