"""Gives the common words of other languages the vectors of their English translations.

What the network learns of English, such as that "however" seldom opens a section, then holds for
languages in which it saw few documents or none. A translation is the nearest English word under a
multilingual encoder, and the common words come from the `wordfreq` package.
"""

import re
from dataclasses import replace

import numpy as np
import wordfreq

from hacseg.learning.word_vectors import encode_words
from hacseg.structure.learned.embeddings import TOPIC_WIDTH
from hacseg.structure.learned.model import Model
from hacseg.text.buffers import sizes_of, strings_of, text_array
from hacseg.text.hashing import hash_strings
from hacseg.text.words import find_words, normalized

# How many of each language's commonest words. German has enough documents of its own.
_WORDS = {
    9000: "ar pl ru tr",
    6000: "es fr hi it ja ko pt uk zh",
    4000: "cs el fa fi he hu id nl ro sv vi",
    2500: "bg ca da nb sh sk ur",
}
_ENGLISH_WORDS = 20_000
_LATIN_SCRIPT = "cs da de es fi fr hu id it nl pl pt ro sv tr"
_LEAST_SIMILARITY, _LEAST_TO_REPLACE = 0.4, 0.7  # for an unknown word, and for a known one
_FREQUENCY_PENALTY = 0.06  # per factor e between a word's frequency and its translation's


def with_translations(model: Model) -> Model:
    english, foreign = _english_words(model), _foreign_words(model)
    nearest, similarities = _nearest(foreign, english)
    is_known = _rows(model, list(foreign)) > 0
    kept = similarities > np.where(is_known, _LEAST_TO_REPLACE, _LEAST_SIMILARITY)
    keys = np.append(hash_strings(text_array(list(foreign)))[kept], model.word_keys)
    rows = np.append(_rows(model, list(english))[nearest[kept]], model.word_rows)
    keys, firsts = np.unique(keys, return_index=True)
    # Drop the vectors that no word has any more.
    used, rows = np.unique(np.append(0, rows[firsts]), return_inverse=True)
    return replace(
        model,
        word_keys=keys,
        word_rows=rows[1:].astype(np.int32),
        vectors=model.vectors[used],
        strips_endings=True,
    )


def _english_words(model: Model) -> dict[str, float]:
    """With their frequencies. Short rare words and foreign ones would attract false matches."""
    english = wordfreq.get_frequency_dict("en")
    others = [wordfreq.get_frequency_dict(code, "small") for code in _LATIN_SCRIPT.split()]
    words = _common_words("en", _ENGLISH_WORDS)
    return {
        word: english[word]
        for word, row in zip(words, _rows(model, words), strict=True)
        if row
        and english[word] > {1: 5e-3, 2: 5e-5, 3: 5e-5}.get(len(word), 0)
        and (english[word] > 1e-3 or all(english[word] > other.get(word, 0) for other in others))
    }


def _foreign_words(model: Model) -> dict[str, float]:
    """Those with no trained cue, and more at home in their language than in English or German."""
    homes = [wordfreq.get_frequency_dict(language) for language in ("en", "de")]
    has_cue = np.count_nonzero(model.vectors[:, TOPIC_WIDTH:], axis=1) > 0
    has_cue[0] = False
    found: dict[str, float] = {}
    for count, languages in _WORDS.items():
        for language in languages.split():
            own = wordfreq.get_frequency_dict(language, "small")
            words = _common_words(language, count)
            for word, is_trained in zip(words, has_cue[_rows(model, words)], strict=True):
                if not is_trained and all(own[word] > 2 * home.get(word, 0) for home in homes):
                    # wordfreq folds Greek's final sigma, which lower-casing keeps.
                    spelling = normalized(re.sub("σ$", "ς", word))
                    found[spelling] = max(own[word], found.get(spelling, 0))
    return found


def _common_words(language: str, count: int) -> list[str]:
    """Only those that hacseg's tokenizer reads as one word."""
    words = wordfreq.top_n_list(language, 2 * count, "small")
    strings = strings_of(text_array(words))
    found = find_words(strings)
    firsts = np.minimum(found.offsets[:-1], len(found.starts) - 1)
    is_whole = (found.ends - found.starts)[firsts] == sizes_of(strings.offsets)
    is_word = is_whole & (sizes_of(found.offsets) == 1)
    return [word for word, kept in zip(words, is_word, strict=True) if kept][:count]


def _rows(model: Model, words: list[str]) -> np.ndarray:
    return model.words.rows_of_keys(hash_strings(text_array(words)))


def _nearest(words: dict[str, float], targets: dict[str, float]) -> tuple[np.ndarray, np.ndarray]:
    """For each word, the target most alike in meaning and in frequency, and their cosine."""
    vectors, target_vectors = encode_words(list(words)), encode_words(list(targets))
    mean = target_vectors.mean(axis=0)
    for matrix in (vectors, target_vectors):
        matrix -= mean
        matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
    logs, target_logs = (np.log(list(each.values()), dtype=np.float32) for each in (words, targets))
    nearest = np.empty(len(words), np.int64)
    for part in np.array_split(np.arange(len(words)), 1 + len(words) // 500):
        # A word has fewer forms in English, so each of them is more frequent.
        penalties = _FREQUENCY_PENALTY * np.abs(logs[part, None] + 0.5 - target_logs)
        nearest[part] = (vectors[part] @ target_vectors.T - penalties).argmax(axis=1)
    return nearest, np.einsum("ij,ij->i", vectors, target_vectors[nearest])
