"""Builds the word tables that ship in the wheel: the general tables and the language detector's.

python -m hacseg.learning.general counted LANGUAGE FILE...
python -m hacseg.learning.general estimated

The first counts labelled documents. The second covers all other languages, and the detector,
from the package wordfreq. Function words come from the package stopwordsiso.
"""

import argparse
import gzip
import unicodedata
from collections import Counter
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
import pyarrow as pa
from stopwordsiso import stopwords
from wordfreq import get_frequency_dict

from hacseg.learning.labelled import read_json_lines
from hacseg.text.buffers import strings_of, text_array
from hacseg.text.data_files import write_data_file
from hacseg.text.detection import SCORE_UNIT, SCRIPT_SIZE, SCRIPTS
from hacseg.text.hashing import hash_strings
from hacseg.text.idf import Idf
from hacseg.text.languages import ENGLISH, GERMAN, KNOWN_LANGUAGES, TURKISH
from hacseg.text.stemming import stems_of
from hacseg.text.words import find_words, spellings_at

_COUNTED_WORDS, _ESTIMATED_WORDS = 60_000, 15_000
# An estimated table is that of an imagined corpus, about as large as the counted English one.
_DOCUMENTS, _WORDS_PER_DOCUMENT = 5000, 1800
_ALWAYS_FUNCTION = 0.002  # a word with this share of all text is a function word, listed or not
_WORDFREQ_CODES = {"hr": "sh", "no": "nb", "sr": "sh"}
# wordfreq lacks these languages, but each has a script to itself.
_BY_SCRIPT = {
    "th": "ก",
    "ka": "ა",
    "pa": "ਕ",
    "gu": "ક",
    "te": "క",
    "kn": "ಕ",
    "ml": "ക",
    "km": "ក",
}
_BY_WORDS = [ENGLISH, *sorted(KNOWN_LANGUAGES - {ENGLISH, *_BY_SCRIPT})]
_DETECTING_WORDS = 600  # of each language
_LOWEST_SCORE = -5.0  # what one foreign word costs a language, at most
_ENGLISH_SHARE = 0.03  # text in any language quotes some English


def counted_table(files: list[Path], language: str) -> pa.Table:
    texts = (document.units for file in files for document in read_json_lines(file, language))
    counts = Idf.fit(texts, _COUNTED_WORDS, language=language).languages[language]
    return _with_function_words(counts.table, language, counts.documents)


def estimated_table(language: str) -> pa.Table:
    """Document counts as if words were scattered at random."""
    size = _ESTIMATED_WORDS * (2 if language == "zh" else 1)  # simplified and traditional
    words, shares = zip(*sorted(_shares(language).most_common(size)), strict=True)
    counts = np.ceil(_DOCUMENTS * -np.expm1(-_WORDS_PER_DOCUMENT * np.array(shares)))
    columns = {
        "word": words,
        "document_count": counts.astype(np.int16),
        "stem": stems_of(list(words), language),
    }
    return _with_function_words(pa.table(columns), language, _DOCUMENTS)


def detector_table() -> pa.Table:
    """A row for each script, then one for each common word, with a score for each language."""
    common = {word for each in _BY_WORDS for word, _ in _shares(each).most_common(_DETECTING_WORDS)}
    # A lone Latin or Greek letter is as likely a variable. Han and kana go by script alone.
    words = sorted(word for word in common if len(word) > (word < "\u0400") and word < "\u3000")
    languages = [*_BY_WORDS, *_BY_SCRIPT]
    shares = np.zeros((SCRIPTS + len(words), len(languages)))
    for column, language in enumerate(_BY_WORDS):
        shares[:SCRIPTS, column] = _script_shares(_shares(language))
        shares[SCRIPTS:, column] = [_shares(language)[word] for word in words]
    for language, letter in _BY_SCRIPT.items():
        shares[ord(letter) // SCRIPT_SIZE, languages.index(language)] = 0.5
    shares = np.maximum(shares, _ENGLISH_SHARE * shares[:, :1]) + 1e-30
    scores = np.maximum(np.log(shares / shares.max(axis=1, keepdims=True)), _LOWEST_SCORE)
    seen: set[str] = set()
    keys = [np.zeros(0, np.uint64)] * SCRIPTS
    for word in words:
        cases = {word, word.capitalize(), word.upper()}
        spellings = sorted({*cases, *(unicodedata.normalize("NFD", each) for each in cases)} - seen)
        seen.update(spellings)
        keys.append(hash_strings(text_array(spellings)))
    flat = pa.array(np.round(scores * SCORE_UNIT).astype(np.int8).ravel())
    columns = {
        "spelling_keys": pa.array(keys, pa.list_(pa.uint64())),
        "scores": pa.FixedSizeListArray.from_arrays(flat, len(languages)),
    }
    return pa.table(columns, metadata={"languages": " ".join(languages)})


def _script_shares(shares: Counter[str]) -> np.ndarray:
    """The share of a language's letters in each script. Accented Latin says too little."""
    scripts = np.zeros(SCRIPTS)
    for word, share in shares.most_common(_ESTIMATED_WORDS):
        for code in map(ord, word):
            if code < SCRIPTS * SCRIPT_SIZE and "LATIN" not in unicodedata.name(chr(code), ""):
                scripts[code // SCRIPT_SIZE] += share / len(word)
    for first, end in ((0x3400, 0xA000), (0xAC00, 0xD800)):  # Han and Hangul span many blocks
        blocks = slice(first // SCRIPT_SIZE, end // SCRIPT_SIZE)
        scripts[blocks] = scripts[blocks].sum()
    scripts[0x1100 // SCRIPT_SIZE : 0x1200 // SCRIPT_SIZE] = scripts[
        0xAC00 // SCRIPT_SIZE
    ]  # in parts
    # Languages that share their main script tie, and their words decide.
    return np.where(scripts > 0.002, np.minimum(scripts, 0.5), 0)


@cache
def _shares(language: str) -> Counter[str]:
    """Each word's share of running text, with words as hacseg's tokenizer finds them."""
    if language == "mr":  # not in wordfreq: its own function words stand among Hindi's other words
        hindi = stopwords("hi")
        shared = {word: share for word, share in _shares("hi").items() if word not in hindi}
        return Counter(shared | dict.fromkeys(stopwords(language), _ALWAYS_FUNCTION))
    listed = get_frequency_dict(_WORDFREQ_CODES.get(language, language), "small")
    if language == "sr":
        listed = {_in_cyrillic(word): share for word, share in listed.items()}
    if language == "zh":
        listed = listed | {_in_traditional(word): share for word, share in listed.items()}
    texts = strings_of(text_array(list(listed)))
    words = find_words(texts)
    shares: Any = Counter()
    for word, share in zip(
        spellings_at(texts, words, np.arange(len(words.starts))),
        np.repeat(list(listed.values()), np.diff(words.offsets)).tolist(),
        strict=True,
    ):
        shares[word.upper().lower() if language == "el" else word] += share  # the final sigma
    if language == TURKISH:  # as Python lower-cases a capital İ or I
        for word, share in shares.most_common(_DETECTING_WORDS):
            if word[0] in "iı":
                shares[{"i": "i\u0307", "ı": "i"}[word[0]] + word[1:]] += share / 10
    return shares


def _in_cyrillic(serbian: str) -> str:
    letters = str.maketrans("abvgdđežzijklmnoprstćufhcčš", "абвгдђежзијклмнопрстћуфхцчш")
    return serbian.replace("lj", "љ").replace("nj", "њ").replace("dž", "џ").translate(letters)


def _in_traditional(chinese: str) -> str:
    return chinese.translate(_traditional_letters())


@cache
def _traditional_letters() -> dict[int, str]:
    """Each simplified letter's first traditional form in Big5, which lists common ones first."""
    path = resources.files("wordfreq") / "data" / "_chinese_mapping.msgpack.gz"
    simplified = msgpack.unpackb(gzip.decompress(path.read_bytes()), strict_map_key=False)
    pairs = [(chr(code).encode("big5", "ignore"), code, new) for code, new in simplified.items()]
    return {ord(new): chr(code) for big5, code, new in sorted(pairs, reverse=True) if big5}


def _with_function_words(table: pa.Table, language: str, documents: int) -> pa.Table:
    listed = set(map(_in_cyrillic, stopwords("hr"))) if language == "sr" else stopwords(language)
    if language == "zh":
        listed = listed | set(map(_in_traditional, listed))
    shares = _shares(language)
    words = table["word"].to_pylist()
    is_function = [word in listed or shares[word] >= _ALWAYS_FUNCTION for word in words]
    table = table.append_column("is_function_word", pa.array(is_function))
    return table.replace_schema_metadata({"documents": str(documents)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("estimated")
    counted = commands.add_parser("counted")
    counted.add_argument("language")
    counted.add_argument("files", nargs="+", type=Path)
    arguments = parser.parse_args()
    if arguments.command == "counted":
        language = arguments.language
        write_data_file(f"general_{language}", counted_table(arguments.files, language))
        return
    write_data_file("languages", detector_table())
    for language in sorted(set(_BY_WORDS) - {ENGLISH, GERMAN}):
        write_data_file(f"general_{language}", estimated_table(language))


if __name__ == "__main__":
    main()
