"""The open-class filter: parts of speech from Brill's lexicon, or from NLTK's tagger in context."""

import re
from functools import cache
from typing import Any

import numpy as np

from hacseg.errors import HacsegError
from hacseg.text.buffers import Strings, numbers_of, text_array
from hacseg.text.data_files import read_data_file
from hacseg.text.hashing import KeyTable, hash_strings
from hacseg.text.units import Units
from hacseg.text.words import Words

# Word classes, as fine as a title's grammar needs. Those from UNKNOWN on can name a thing.
(
    CLOSED,  # any other function word
    ARTICLE,
    DETERMINER,  # also adjectives such as "other" and "many"
    SUBJECT,  # a pronoun or modal, after which comes a verb
    WE,  # "we" or "you", which show that the text addresses its reader
    YOUR,  # "your" or "our", likewise
    OF,
    AND,
    TO,
    PREPOSITION,
    AUXILIARY,
    ADVERB,
    FINITE,  # a verb form that is never a noun
    UNKNOWN,
    NAME,
    NOUN,
    PLURAL,  # or any other noun that ends its phrase
    OBLIQUE,  # a noun or adjective in a case that cannot open a title
    ADJECTIVE,
    PARTICIPLE,
    GERUND,
    VERB,  # a base form, which may be a noun after all, as in "the release"
) = range(22)
CLASSES = VERB + 1

_SHORTEST_GUESSED = 4  # bytes
_OPEN_TAGS = ("NN", "VB", "JJ", "RB")
_CLASS_OF_TAG = {
    **dict.fromkeys(["DT", "PDT", "PRP$", "WP$"], DETERMINER),
    **dict.fromkeys(["PRP", "MD", "WP", "WDT"], SUBJECT),
    **dict.fromkeys(["VBZ", "VBD"], FINITE),
    **{"NNS": PLURAL, "VBN": PARTICIPLE, "VBG": GERUND},
    **{"NN": NOUN, "JJ": ADJECTIVE, "VB": VERB, "RB": ADVERB},
}
_WORDS_OF_CLASS = {
    ARTICLE: "the a an",
    WE: "we you",
    YOUR: "your our",
    OF: "of",
    AND: "and",
    TO: "to",
    PREPOSITION: "for in on with without between from about by under during at against into",
    SUBJECT: "i not never please ll don didn doesn cannot gonna wanna",
    AUXILIARY: "be am is are was were been being have has had having do does did doing done re ve "
    "isn aren wasn weren hasn haven hadn wouldn couldn shouldn",
    DETERMINER: "other others many much more most few fewer less least several such same own "
    "various certain particular different following whole entire former latter able",
    CLOSED: "thing things stuff lot lots bit kind sort guy guys something anything nothing "
    "everything someone anyone everyone somebody anybody everybody nobody one ones okay ok yeah "
    "yes um uh mm hmm huh oh ah etc et al eg ie vs thanks fig today yesterday tomorrow http "
    "https www nbsp using used including according regarding based given going getting",
}


# For words in lower case that the lexicon lacks, by their last two letters.
_CLASS_OF_ENDING = np.full((256, 256), UNKNOWN, np.uint8)
_CLASS_OF_ENDING[list(b"abcdefghklmnoprtwy"), ord("s")] = PLURAL
for _endings, _kind in (
    ("ly", ADVERB),
    ("ed", PARTICIPLE),
    ("ng", GERUND),
    ("al ic ar", ADJECTIVE),
):
    for _ending in _endings.split():
        _CLASS_OF_ENDING[tuple(_ending.encode())] = _kind


def english_classes(
    words: Strings, keys: np.ndarray, capitalized: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each word's class, and whether its most likely tag passes the open-class filter."""
    known, classes, is_open = _lexicon()
    rows, ends = known.find(keys), words.offsets[1:]
    guessed = _CLASS_OF_ENDING[words.data[ends - 2], words.data[ends - 1]]
    is_guessed = (rows < 0) & ~capitalized & (ends - words.offsets[:-1] > _SHORTEST_GUESSED)
    return np.where(is_guessed, guessed, classes[rows]), is_open[rows]


def lexicon_tags() -> dict[str, str]:
    """Each lower-case word in Brill's lexicon, with its most likely Penn Treebank tag."""
    rows: Any = read_data_file("lexicon_en")
    return dict(zip(rows["word"].to_pylist(), rows["tag"].to_pylist(), strict=True))


@cache
def _lexicon() -> tuple[KeyTable, np.ndarray, np.ndarray]:
    """The words with their classes and openness. The last row serves unknown words."""
    rows: Any = read_data_file("lexicon_en")
    tags, tag_rows = rows["tag"].dictionary.to_pylist(), numbers_of(rows["tag"].indices)
    listed = {word: kind for kind, text in _WORDS_OF_CLASS.items() for word in text.split()}
    words = KeyTable(hash_strings(rows["word"]))
    listed_rows = words.add(hash_strings(text_array(list(listed))))[0]
    classes, is_open = np.full(words.size + 1, UNKNOWN, np.uint8), np.ones(words.size + 1, np.bool_)
    of_tags = [_CLASS_OF_TAG.get(tag, _CLASS_OF_TAG.get(tag[:2], CLOSED)) for tag in tags]
    classes[: len(rows)] = np.array(of_tags)[tag_rows]
    is_open[: len(rows)] = np.array([tag.startswith(_OPEN_TAGS) for tag in tags])[tag_rows]
    classes[listed_rows] = list(listed.values())
    return words, classes, is_open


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
        is_open[first:last] = [tags[position][1][:2] in _OPEN_TAGS for position in positions]
    return is_open
