"""The open-class filter: parts of speech from Brill's lexicon, or from NLTK's tagger in context."""

import re
from functools import cache
from typing import Any

import numpy as np

from hacseg.errors import HacsegError
from hacseg.text.buffers import Strings, numbers_of
from hacseg.text.data_files import read_data_file
from hacseg.text.hashing import KeyTable, hash_strings
from hacseg.text.units import Units
from hacseg.text.words import Words

CLOSED, UNKNOWN, NOUN, PLURAL, ADJECTIVE, VERB, ADVERB = range(7)
_OPEN_CLASSES = {"NN": NOUN, "JJ": ADJECTIVE, "VB": VERB, "RB": ADVERB}


def word_classes(word_keys: np.ndarray) -> np.ndarray:
    """The class of each English word's most likely tag."""
    words, classes = _lexicon()
    return classes[words.find(word_keys)]


def lexicon_tags() -> dict[str, str]:
    """Each lower-case word in Brill's lexicon, with its most likely Penn Treebank tag."""
    rows: Any = read_data_file("lexicon_en")
    return dict(zip(rows["word"].to_pylist(), rows["tag"].to_pylist(), strict=True))


def _class_of(tag: str) -> int:
    return PLURAL if tag == "NNS" else _OPEN_CLASSES.get(tag[:2], CLOSED)


@cache
def _lexicon() -> tuple[KeyTable, np.ndarray]:
    """The lexicon's words, and their classes. The last class serves unknown words."""
    rows: Any = read_data_file("lexicon_en")
    of_tags = np.array(list(map(_class_of, rows["tag"].dictionary.to_pylist())))
    classes = np.append(of_tags[numbers_of(rows["tag"].indices)], UNKNOWN).astype(np.int8)
    return KeyTable(hash_strings(rows["word"])), classes


def load_tagger() -> Any:
    from nltk.tag import PerceptronTagger

    try:
        return PerceptronTagger()
    except LookupError as error:
        raise HacsegError(
            "tagger 'nltk' needs its model: "
            "python -m nltk.downloader averaged_perceptron_tagger_eng"
        ) from error


def open_in_context(tagger: Any, texts: Strings, words: Words, units: Units) -> np.ndarray:
    """Which words NLTK's tagger takes as open-class, with each unit's punctuation as context."""
    data = texts.data.tobytes()
    starts, ends = words.starts.tolist(), words.ends.tolist()
    is_open = np.zeros(len(starts), np.bool_)
    for unit in range(len(units.start_chars)):
        first, last = units.words[unit : unit + 2]
        tokens: list[str] = []
        positions = []
        for word in range(first, last):
            positions.append(len(tokens))
            following = starts[word + 1] if word + 1 < last else units.starts[unit + 1]
            tokens.append(data[starts[word] : ends[word]].decode())
            tokens += re.findall(r"\d+|\S", data[ends[word] : following].decode())
        tags = tagger.tag(tokens)
        is_open[first:last] = [tags[position][1][:2] in _OPEN_CLASSES for position in positions]
    return is_open
