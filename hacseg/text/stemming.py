"""Each language's stemmer."""

import re
from collections.abc import Callable
from functools import cache

from Stemmer import Stemmer

from hacseg.text.languages import ENGLISH, KOREAN, english_name

_BY_NLTK = {"ar", "da", "de", "es", "fi", "fr", "hu", "it", "nl", "no", "pt", "ro", "ru", "sv"}
# Snowball has these too, but NLTK does not. IDF tables of format 1 may hold them unstemmed.
_BY_PYSTEMMER = {"ca", "cs", "el", "fa", "hi", "id", "lt", "pl", "ta", "tr"}
STEMMED_ON_LOADING = _BY_PYSTEMMER | {KOREAN}

_LONGEST_STEMMED = 64  # NLTK's stemmers are quadratic, or recurse, on longer words

# Porter's step 1b undoubles every consonant but l, s and z. Snowball's version of it knows only
# the common ones, so "trekking" is undoubled here. A y is a consonant only after a vowel.
_RARE_DOUBLE = re.compile(
    r"(?=.*(?:[aeiou]|.y).*(?:ed|ing)s?$)"
    r"(.*([^aeiouybdfgmnprtlsz])(?=\2)|(?:.*[^aeiouy]|(?:.*[aeiou])?y)(?:yy)*y(?=y)).(?:ed|ing)s?"
)
_DOUBLED_ENDING = re.compile(r"([^aeioubdfgmnprtlsz])\1(?:ed|ing)s?\n")

# A Korean word is a stem with particles or a verb's endings. Many nouns end in the syllable of a
# particle, so the ambiguous ones are taken only from longer words.
_KOREAN_PARTICLES = (
    r"들?(?:(?:에서|에게|으로|부터|까지|보다|처럼|마다|에)[는도의만서써]?|[을를는]|"
    r"(?<=..)(?:[로와과][는도의서써]?|이나|이란|만을|[이가의은도만]))|(?<=..)들"
)
KOREAN_VERB_ENDINGS = (
    r"(?:[하되했됐]|시[키켜])[가-힣]+|[한할함합해된될됩돼][가-힣]*[다요까지면서야]|(?<=..)[한할해된될됨적]|"
    r"(?:[이였었았겠]*(?:습니다|습니까|지만|는데|는지|으며|으면|으므로|거나|도록|려면|세요|십시오|라고|라는|다는|다고|다면))|"
    r"입니다|[이였었았]*다|(?<=..)(?:적인|적으로|이며|이고|[며면])|(?<=[있없않같])[고어은음을는기]"
)
_KOREAN_ENDING = re.compile(rf"(?<=.)(?:{KOREAN_VERB_ENDINGS}|{_KOREAN_PARTICLES})$")


def stems_of(words: list[str], language: str) -> list[str]:
    """Porter's stems for English, Snowball's where it has the language, else the words."""
    if not words:
        return words
    if max(map(len, words)) > _LONGEST_STEMMED:
        stems = iter(stems_of([word for word in words if len(word) <= _LONGEST_STEMMED], language))
        return [word if len(word) > _LONGEST_STEMMED else next(stems) for word in words]
    if language == ENGLISH:
        return _porter_stems(words)
    if language == KOREAN:
        return [_KOREAN_ENDING.sub("", word) for word in words]
    if language in _BY_NLTK:
        return list(map(_nltk_stemmer(language), words))
    if language in _BY_PYSTEMMER:
        # Python lower-cases the Turkish İ to an i and a combining dot.
        plain = [word.replace("i\u0307", "i") for word in words]
        return Stemmer(english_name(language), 0).stemWords(plain)
    return words


def _porter_stems(words: list[str]) -> list[str]:
    """The stems of NLTK's `ORIGINAL_ALGORITHM`, from C and without the cost of importing NLTK."""
    lines = "\n".join(words) + "\n"
    undoubled, line, position = list(words), 0, 0
    for ending in _DOUBLED_ENDING.finditer(lines):
        line, position = line + lines.count("\n", position, ending.start()), ending.start()
        if match := _RARE_DOUBLE.fullmatch(words[line]):
            undoubled[line] = match[1]
    return Stemmer("porter", 0).stemWords(undoubled)  # a new one, since threads cannot share it


@cache
def _nltk_stemmer(language: str) -> Callable[[str], str]:
    from nltk.stem import SnowballStemmer

    return SnowballStemmer(english_name(language)).stem
