"""Language names and their stemmers."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from hacseg.errors import SettingsError

ENGLISH = "en"

# Each ISO 639-1 code with its English name, which is also Snowball's, and its longer codes.
_STEMMED = {
    "ar": ("arabic", "ara"),
    "da": ("danish", "dan"),
    "de": ("german", "deu", "ger"),
    "en": ("english", "eng"),
    "es": ("spanish", "spa"),
    "fi": ("finnish", "fin"),
    "fr": ("french", "fra", "fre"),
    "hu": ("hungarian", "hun"),
    "it": ("italian", "ita"),
    "nl": ("dutch", "nld", "dut"),
    "no": ("norwegian", "nor", "nb", "nn", "nob"),
    "pt": ("portuguese", "por"),
    "ro": ("romanian", "ron", "rum"),
    "ru": ("russian", "rus"),
    "sv": ("swedish", "swe"),
}
_UNSTEMMED = {
    "ja": ("japanese", "jpn"),
    "ko": ("korean", "kor"),
    "th": ("thai", "tha"),
    "zh": ("chinese", "zho", "chi"),
}
_CODES = {name: code for code, names in (_STEMMED | _UNSTEMMED).items() for name in names}
KNOWN_LANGUAGES = frozenset(_CODES.values())

_LONGEST_STEMMED = 64  # NLTK's stemmers are quadratic, or recurse, on longer ones
# Every rule of Porter's algorithm needs one of these endings, and half of all rare words lack them.
_PORTER_ENDINGS = ("s", "e", "y", "i", "l", "ed", "ng", "er", "or", "on", "sm", "ic", "nt", "ou")


@lru_cache
def language_code(name: str) -> str:
    """`de` for `de`, `de-AT`, `deu` or `German`."""
    base = re.split("[-_]", name.strip().lower())[0]
    if base not in _CODES and not re.fullmatch("[a-z]{2,3}", base):
        raise SettingsError(f"unknown language {name!r}; give an ISO 639 code such as 'en' or 'pl'")
    return _CODES.get(base, base)


def stems_of(words: list[str], language: str) -> list[str]:
    """Porter's stems for English, Snowball's where it has the language, else the words."""
    if language not in _STEMMED or not words:
        return words
    stem = _stemmer(language)
    endings = _PORTER_ENDINGS if language == ENGLISH else ""
    return [
        stem(word) if word.endswith(endings) and len(word) <= _LONGEST_STEMMED else word
        for word in words
    ]


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    from nltk.stem import PorterStemmer, SnowballStemmer

    if language == ENGLISH:
        return PorterStemmer(PorterStemmer.ORIGINAL_ALGORITHM).stem
    return SnowballStemmer(_STEMMED[language][0]).stem
