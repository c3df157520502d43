"""From words to the terms of the index, alike for documents and queries.

A term is a word's stem followed by its stemmer's language in capitals, such as `tideEN`. That lets
one index hold many languages, and no stem of one is mistaken for a stem of another.
"""

import unicodedata
from collections.abc import Callable
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
import regex
from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

# The languages for which tantivy has a Snowball stemmer, and those with a stop list as well.
_STEMMED_ONLY = {"ar": "arabic", "el": "greek", "ro": "romanian", "ta": "tamil", "tr": "turkish"}
_WITH_STOP_WORDS = {
    "da": "danish",
    "de": "german",
    "en": "english",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "ru": "russian",
    "sv": "swedish",
}
_STEMMERS = _STEMMED_ONLY | _WITH_STOP_WORDS
# tantivy's English list, unlike its others, lacks the words that questions are made of.
_QUESTION_WORDS = """what which who whom whose when where why how do does did can could would should
has have had were been being am from about i me my we our you your he him his she her its them those
so than s t"""

_LETTER = r"[\p{L}\p{M}\p{N}]"
# These scripts put no spaces between words (Korean none before particles), so each character
# counts together with the next one, as in Lucene's CJK analyzer.
_SCRIPTS = ("Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar")
_UNSPACED = "[[" + "".join(rf"\p{{scx={script}}}" for script in _SCRIPTS) + r"]&&[\p{L}\p{M}]"
_UNSPACED += r"--[\u02b0-\u036f]]"  # accents that Latin shares with some of them
WORD = regex.compile(
    rf"(?P<word>[{_LETTER}--{_UNSPACED}]+)|(?=(?P<word>{_UNSPACED}{{1,2}})).", regex.V1
)
IS_UNSPACED = regex.compile(_UNSPACED, regex.V1)
_LATIN_ACCENTS = regex.compile(r"(?<=\p{Latin})\p{M}+")
_LONGEST = 64  # characters of a word that count
_MOST_CACHED = 1_000_000


class _Cache(dict[str, str]):
    """A function's results. A hit costs one look-up in C, and memory is bounded."""

    def __init__(self, function: Callable[[str], str]) -> None:
        self._function = function

    def __missing__(self, text: str) -> str:
        result = self._function(text)
        if len(self) >= _MOST_CACHED:
            self.clear()
        if len(text) <= _LONGEST:
            self[text] = result
        return result


class Analyzer:
    """One language's terms and stop words. Case and Latin accents make no difference to a term."""

    def __init__(self, language: str) -> None:
        self._suffix = language.upper()
        self._stemmer = _filtering(Filter.stemmer(_STEMMERS[language])) if language else None
        stops = []
        if language in _WITH_STOP_WORDS:
            stops.append(Filter.stopword(_WITH_STOP_WORDS[language]))
        if language == "en":
            stops.append(Filter.custom_stopword(_QUESTION_WORDS.split()))
        self._without_stop_words = _filtering(*stops)
        self.term: Callable[[str], str] = _Cache(self._term).__getitem__
        self._token_terms = _Cache(self._terms).__getitem__

    def is_stop_word(self, word: str) -> bool:
        return not self._without_stop_words.analyze(word.lower())

    def analyze(self, texts: pa.StringArray) -> pa.StringArray:
        """Each text as its terms with spaces between them. Python sees each distinct token once."""
        tokens = pc.ascii_split_whitespace(texts)
        encoded = tokens.values.dictionary_encode()
        terms = pa.array(map(self._token_terms, encoded.dictionary.to_pylist()), pa.string())
        lists = pa.ListArray.from_arrays(tokens.offsets, terms.take(encoded.indices))
        return pc.binary_join(lists, " ")

    def _terms(self, token: str) -> str:
        if token.isascii() and token.isalnum():
            return self._term(token)
        return " ".join(map(self.term, WORD.findall(token)))

    def _term(self, word: str) -> str:
        if word.isascii():
            word = word[:_LONGEST].lower()
        else:
            word = unicodedata.normalize("NFKD", word[:_LONGEST]).casefold()
            word = unicodedata.normalize("NFC", "".join(_LATIN_ACCENTS.sub("", word).split()))
        if self._stemmer:
            word = "".join(self._stemmer.analyze(word)) or word
        return word + self._suffix


def analyzer_for(language: str | None) -> Analyzer:
    """All the languages without a stemmer share one analyzer."""
    return _analyzer(language if language in _STEMMERS else "")


_analyzer = cache(Analyzer)


def _filtering(*filters: Filter) -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.raw())
    for one in filters:
        builder = builder.filter(one)
    return builder.build()
