"""Counting a tokenizer's tokens: exactly for a string, and word by word for a whole batch."""

import hashlib
import json
import re
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hacseg.compiled import inlined, kernel
from hacseg.errors import SettingsError, import_extra
from hacseg.text.buffers import Strings, extended, gather, string_array
from hacseg.text.characters import decode, is_space, step_back
from hacseg.text.hashing import KeyTable, hash_spans

_LONG_WORD, _PART = 64, 24  # bytes; a long word is measured in parts, so that it can be cut
_MOST_WORDS = 2_000_000  # then the remembered counts start afresh, to bound memory
_AT_ONCE = 512  # strings; an encoding takes far more memory than its text
_SPACES = np.isin(np.arange(256), list(b" \t\n\r"))


class Estimate(NamedTuple):
    """`data[a:b]` has about `ruler[b] - ruler[a]` tokens."""

    ruler: np.ndarray
    edges: np.ndarray  # of the words, each with the space before it
    parts: np.ndarray  # the indices of those that are only a part of a long word


class TokenCounter:
    """A tokenizer without its truncation and padding. It pickles as its definition."""

    def __init__(self, definition: str) -> None:
        self._definition = definition
        self._tokenizer = import_extra("tokenizers", "tokens").Tokenizer.from_str(definition)
        self.fingerprint = hashlib.sha256(definition.encode()).hexdigest()
        self.special_tokens = len(self._tokenizer.encode(""))
        self.counts_spaces = len(set(self.count(["a", "a ", "a\n\n"]).tolist())) > 1
        self._is_additive = _is_additive(json.loads(definition))
        self._lock = threading.Lock()
        self._words, self._counts = KeyTable(), np.zeros(0, np.int32)

    def __reduce__(self) -> tuple:
        return _counter, (self._definition,)

    def count(self, texts: list[str]) -> np.ndarray:
        """Each text's tokens, special ones left out."""
        counts: list[int] = []
        for start in range(0, len(texts), _AT_ONCE):
            some = texts[start : start + _AT_ONCE]
            counts += map(len, self._tokenizer.encode_batch_fast(some, add_special_tokens=False))
        return np.array(counts, np.int32)

    def estimate(self, texts: Strings) -> Estimate:
        """Measure a batch. Each distinct word is tokenized once, and remembered."""
        edges, is_part = _words_of(texts.data, texts.offsets)
        starts, ends = edges[:-1], edges[1:]
        with self._lock:
            words, known = self._words, self._counts
            # Put back only on success: an interrupt would leave words numbered but not counted.
            self._words, self._counts = KeyTable(), known[:0]
            numbers, new = words.add(hash_spans(texts.data, starts, ends))
            spellings = string_array(gather(texts.data, starts[new], ends[new])).to_pylist()
            known = extended(known, words.size, self._count_words(spellings))
            if words.size < _MOST_WORDS:
                self._words, self._counts = words, known
        return Estimate(_spread(texts.data, edges, known[numbers]), edges, np.flatnonzero(is_part))

    def known_middles(
        self, estimate: Estimate, starts: np.ndarray, ends: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """In each span, a stretch (perhaps empty) whose removal takes just its estimate away."""
        second = np.searchsorted(estimate.edges, starts, side="right")
        last = np.searchsorted(estimate.edges, ends) - 1
        parts_before, parts_until = np.searchsorted(estimate.parts, [second - 1, last + 1])
        is_known = self._is_additive & (second < last) & (parts_before == parts_until)
        return (
            np.where(is_known, estimate.edges[second], ends),
            np.where(is_known, estimate.edges[last], ends),
        )

    def _count_words(self, words: list[str]) -> np.ndarray:
        if self._is_additive:
            return self.count(words)
        # Some tokenizers add a token to whatever comes first, so a word is counted after another.
        follows = np.array([word[0].isspace() for word in words], np.bool_)
        counts = self.count(["a", *("a" + word if word[0].isspace() else word for word in words)])
        return np.maximum(counts[1:] - follows * counts[0], 0)


def load_counter(name: str) -> TokenCounter:
    """The counter for a Hugging Face name, a tokenizer.json, or a folder that holds one."""
    path = Path(name).expanduser()
    if path.is_dir():
        path /= "tokenizer.json"
    if not path.is_file() and (path.suffix == ".json" or name.startswith(("/", ".", "~"))):
        raise SettingsError(f"there is no tokenizer file {path}")
    if not path.is_file():
        return _load(name, None)
    status = path.stat()
    return _load(str(path.resolve()), (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=8)
def _load(name: str, file_version: tuple[int, int] | None) -> TokenCounter:
    loader = import_extra("tokenizers", "tokens").Tokenizer
    try:
        tokenizer = loader.from_file(name) if file_version else loader.from_pretrained(name)
    except Exception as error:  # the library raises plain Exceptions
        reason = str(error).strip().partition("\n")[0]
        raise SettingsError(f"cannot load the tokenizer {name}: {reason}") from error
    if getattr(tokenizer.model, "dropout", None):
        raise SettingsError(f"the tokenizer {name} has dropout, so its counts are random")
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return _counter(tokenizer.to_str())


@lru_cache(maxsize=8)
def _counter(definition: str) -> TokenCounter:
    """One counter per tokenizer and process, so that a worker's tasks share its words."""
    return TokenCounter(definition)


def _is_additive(definition: dict[str, Any]) -> bool:
    """Whether a text has just the tokens of its words, as in the families of BERT and GPT-2."""
    splitter = definition["pre_tokenizer"] or {}
    normalizer = (definition["normalizer"] or {}).get("type")
    like_bert = splitter.get("type") == "BertPreTokenizer" and normalizer in (
        None,
        "BertNormalizer",
    )
    like_gpt2 = (
        splitter.get("type") == "ByteLevel"
        and normalizer is None
        and splitter["use_regex"]
        and not splitter["add_prefix_space"]
    )
    return (like_bert or like_gpt2) and all(
        re.fullmatch("[!-~]+", token["content"]) and not token["rstrip"]
        for token in definition["added_tokens"]
    )


@kernel
def _words_of(data: np.ndarray, documents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edges of the words, each with the space before it, and which are parts of long ones."""
    edges, is_part = np.empty(len(data), np.int32), np.empty(len(data), np.bool_)
    count = 0
    for document in range(len(documents) - 1):
        position, last = np.int64(documents[document]), np.int64(documents[document + 1])
        while position < last:
            end = _word_end(data, position, last)
            is_long = end - position > _LONG_WORD
            while position < end:
                edges[count], is_part[count] = position, is_long
                count += 1
                is_last = not is_long or position + _PART >= end
                position = end if is_last else step_back(data, position + _PART + 1)
    edges[count] = documents[-1]
    return edges[: count + 1].copy(), is_part[:count].copy()


@inlined
def _word_end(data: np.ndarray, position: int, end: int) -> int:
    """The next plain space that follows no other, not even a no-break space: runs stay whole."""
    while True:
        position = _skip(data, _skip(data, position, end, True), end, False)
        if position == end or not is_space(decode(data, step_back(data, position))[0]):
            return position


@inlined
def _skip(data: np.ndarray, position: int, end: int, spaces: bool) -> int:
    while position < end and _SPACES[data[position]] == spaces:
        position += 1
    return position


@kernel
def _spread(data: np.ndarray, edges: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ruler: each word's tokens lie evenly on its letters, the first on the first."""
    ruler = np.zeros(edges[-1] + 1, np.int32)
    for word in range(len(counts)):
        start, end = np.int64(edges[word]), np.int64(edges[word + 1])
        letters = _skip(data, start, end, True)
        if letters == end:
            letters = start
        for position in range(start + 1, end + 1):
            passed = max(position - letters, 0)
            ruler[position] = ruler[start] - (-counts[word] * passed // (end - letters))
    return ruler
