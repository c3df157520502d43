"""Train the weights behind keywords and titles, and write them into the package.

python -m hacseg.learning.titles LANGUAGE FILE...

LANGUAGE is the language of the labelled documents in the files. `any` makes the weights for all
other languages from English documents, which are then read without the lexicon.
"""

import argparse
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from hacseg.learning.labelled import Labelled, read_json_lines
from hacseg.learning.titles.examples import read_examples
from hacseg.learning.titles.heading_words import count_heading_words, heading_word_arrays
from hacseg.learning.titles.scorers import (
    fit_phrase_scorer,
    fit_term_scorer,
    phrase_rows,
    term_rows,
)
from hacseg.learning.titles.stock import no_stock_headings, train_stock_headings
from hacseg.text import title_model
from hacseg.text.languages import ENGLISH
from hacseg.text.title_model import ANY_LANGUAGE, heading_words_of, model_of

_FOLDS = 5
_BALANCE = 0.7  # 1 would make every genre count the same, and 0 every section
_ON_ONE_SUBJECT = ("talks", "meetings")  # their headings, such as Taproot, suit no other text


def train_titles(genres: dict[str, list[Labelled]], name: str) -> dict[str, np.ndarray]:
    """The arrays of a weights file.

    The scorers see each fold with counts from the other folds only. They would otherwise learn to
    trust the counts too much.
    """
    is_general = name == ANY_LANGUAGE
    language = ENGLISH if is_general else name
    sizes = [sum(len(document.headings) for document in genre) for genre in genres.values()]
    documents = [
        (document, (max(sizes) / size) ** _BALANCE)
        for genre, size in zip(genres.values(), sizes, strict=True)
        for document in genre
    ]
    folds = [read_examples(documents[n::_FOLDS], language, not is_general) for n in range(_FOLDS)]
    counts = list(map(count_heading_words, folds))
    if is_general:
        counts = [
            each._replace(sections=0 * each.sections, phrases=0 * each.phrases) for each in counts
        ]
    held_out = [heading_word_arrays(counts[:n] + counts[n + 1 :]) for n in range(_FOLDS)]
    pairs = list(zip(folds, held_out, strict=True))
    arrays = (
        no_stock_headings()
        if is_general
        else train_stock_headings(folds, language, _general_headings(genres))
    )
    arrays |= fit_term_scorer([term_rows(fold, heading_words_of(known)) for fold, known in pairs])
    unfinished = arrays | {"phrase_weights": np.zeros(0)}
    arrays |= fit_phrase_scorer(
        [phrase_rows(fold, model_of(unfinished | known)) for fold, known in pairs]
    )
    return arrays | heading_word_arrays(counts)


def _general_headings(genres: dict[str, list[Labelled]]) -> set[str]:
    """Those that may become stock headings, in lower case."""
    return {
        heading.title.lower()
        for genre, documents in genres.items()
        if genre not in _ON_ONE_SUBJECT
        for document in documents
        for heading in document.headings
        if heading.title
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language")
    parser.add_argument("files", nargs="+", type=Path, help="one for each genre, or NAME_0, NAME_1")
    arguments = parser.parse_args()
    genres: dict[str, list[Labelled]] = defaultdict(list)
    for file in arguments.files:
        genres[re.sub(r"(_\d+)?\..*", "", file.name)] += read_json_lines(file, arguments.language)
    target = Path(title_model.__file__).parents[1] / "data" / f"titles_{arguments.language}.npz"
    arrays: Any = train_titles(genres, arguments.language)
    np.savez_compressed(target, **arrays)


if __name__ == "__main__":
    main()
