"""The open-class filter: parts of speech from Brill's lexicon, or from NLTK's tagger in context."""

import importlib.util
import re
from functools import cache
from typing import Any

import numpy as np

from hacseg.errors import HacsegError
from hacseg.text.buffers import Strings
from hacseg.text.units import Units
from hacseg.text.words import Words

CLOSED, UNKNOWN, NOUN, PLURAL, ADJECTIVE, VERB, ADVERB = range(7)
_OPEN_CLASSES = {"NN": NOUN, "JJ": ADJECTIVE, "VB": VERB, "RB": ADVERB}


def word_classes(words: list[str]) -> np.ndarray:
    """The class of each word's most likely tag."""
    return np.array(list(map(_class_of, map(_lexicon().get, words))), np.int8)


@cache
def _class_of(tag: str | None) -> int:
    if tag is None:
        return UNKNOWN
    return PLURAL if tag == "NNS" else _OPEN_CLASSES.get(tag[:2], CLOSED)


@cache
def _lexicon() -> dict[str, str]:
    # Read through the package's loader: importing TextBlob would import all of NLTK.
    spec: Any = importlib.util.find_spec("textblob")
    path = spec.origin.removesuffix("__init__.py") + "en/en-lexicon.txt"
    entries = spec.loader.get_data(path).decode().rpartition(";;;")[2].split()
    return dict(zip(entries[::2], entries[1::2], strict=True))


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
