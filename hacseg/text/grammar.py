"""A little grammar for languages without a lexicon: enough to keep verbs out of titles."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np

from hacseg.text.languages import GERMAN, KOREAN
from hacseg.text.stemming import KOREAN_VERB_ENDINGS, stems_of
from hacseg.text.tags import (
    ADJECTIVE,
    AND,
    ARTICLE,
    CLOSED,
    FINITE,
    OBLIQUE,
    OF,
    PLURAL,
    UNKNOWN,
)


class Grammar(NamedTuple):
    """Words are separated by spaces, and endings are regular expressions."""

    conjunction: str = ""
    articles: str = ""
    of: str = ""  # words that join two nouns
    verb_endings: str = ""  # also those of adverbs, and of other words that no title has
    oblique_endings: str = ""
    adjective_endings: str = ""  # of adjectives that come before their noun


_GRAMMARS = {
    "ar": Grammar(verb_endings="^(?:[وف]?(?:ي|ست|سي|[بوفك]ال|لل)...+)|ا\u064b|\u064bا|ها|هم"),
    "ca": Grammar(
        "i", "el la els les l un una", "de del dels d", "ment|[aei]r|eu|[ae]n|ant|[aei]rà"
    ),
    "cs": Grammar(
        "a",
        verb_endings="[aiíě]t|te|me|uje|ují|[aiy]l[aoiy]|ně",
        oblique_endings="ů|ou|ch|[eí]m|mi|ho|mu|u",
        adjective_endings="ý|[nkv][áé]",
    ),
    "da": Grammar("og", "den det de en et", "af", "ere[rst]?|ende|[ae]des|ligt|[gkrvd]es"),
    "de": Grammar(
        "und",
        "der die das den dem ein eine einer eines",
        "der des von",
        ".",
        adjective_endings="(?:isch|lich|ig|al|iv|är|ell|bar|los|sam|end|neu|alt|früh|groß)e[rs]?",
    ),
    "el": Grammar(
        "και", "ο η το οι τα", "του της των", "ετε|στε|ει|ουν|ται|ουμε|είτε", "ων|ου|ους"
    ),
    "es": Grammar(
        "y",
        "el la los las un una",
        "de del",
        "mente|[aei]r(?:se|l[oa]s?|án?|ían?|on)?|ndo|[aei]mos|[^óg]en|an|ó|aba",
        "[ai]d[oa]s?|bles?",
    ),
    "fi": Grammar(
        "ja", verb_endings="[aä]{2}n|v[aä]t|sti|n[uy]t|t[aä]{2}|d[aä]|ss[aä]|st[aä]|ll[aäe]|ksi|iin"
    ),
    "fr": Grammar(
        "et",
        "le la les l un une",
        "de du des d",
        "ez|[^i]er|[^o]ir|[^m]ent|[aei]mment|[aeiouy](?:l|v|s|t|r)ement|ai(?:en)?t|r[ao](?:nt)?",
        "ée?s?|ant[es]*|[ai]bles?",
    ),
    "hi": Grammar("और", "", "का की के", "[तन][ाीे]|ें|ेगा|ेगी|ेंगे|या|कर", "ों"),
    "hu": Grammar(
        "és", "a az egy", "", "ni|b[ae]n|n[ae]k|h[oeö]z|v[ae]l|[rbt][óő]l|j[ae]|h[ae]t|[oeö]tt"
    ),
    "id": Grammar("dan", verb_endings="^(?:me[mnl]|di|ber|ter)...+"),
    "it": Grammar(
        "e",
        "il lo la i gli le l un una",
        "di del dello della dei degli delle dell",
        "mente|[aei]re|[aei]r(?:si|l[oaie]|à|anno)|ndo|[ao]no|iamo",
        "[aiu]t[oaie]|bil[ei]",
    ),
    "nl": Grammar("en", "de het een", "van", "eren|eert|^ge.+[dt]|end|[bgklmpr]t"),
    "no": Grammar("og", "den det de en et", "av", "ere[rst]?|ende|[gkrvd]es"),
    "pl": Grammar(
        "i",
        verb_endings="[aeiyąu]ć|ł[aoy]|[aiy]ł|[ae]my|esz|asz|uj[eą]?|[aą]ją|jąc|nij|rz|an[oy]",
        oblique_endings="ów|ach|ami|em|om|ego|emu|[iy]ch|[iy]mi?|ej|ą|ę|u",
        adjective_endings="(?:ow|n|sk|cz)y|ow[ae]",
    ),
    "pt": Grammar(
        "e",
        "o a os as um uma",
        "de do da dos das",
        "mente|[aei]r(?:á|ão|iam?|am)?|ndo|[aei]mos|am|[^g]em|ou|ava",
        "[ai]d[oa]s?|ve(?:l|is)",
    ),
    "ro": Grammar("și", "un o", "de al ale", "ază|[aeiî][țţ]i|[șş]te|[âi]nd|esc", "ului|lor|ei"),
    "ru": Grammar(
        "и",
        verb_endings="[аеиуыя]ть|ся|сь|[аеёую]ет|[аяую]ют|[аиеёй]те|[аиы]л[аио]|[аеё]н[аоы]|[ьч]но|[вщ]ш?и[йехм]",
        oblique_endings="ов|ев|[еоы]й|[ая]ми?|[ая]х|[ое]м|[ое]го|[ое]му|[ыи]х|[ыи]ми?|[ую]|ии|[вдзклмнпрст]е|теля",
        adjective_endings="ый|[кчн]ий|ая|ое|ые|кие",
    ),
    "sv": Grammar("och", "den det de en ett", "av", "era[rst]?|[ae]des?|ligt|[gkrvdt]as"),
    "tr": Grammar(
        "ve",
        verb_endings="[dt][ıiuü]r|yor|m[ae]k|[ae]r[ae]k|[ae]c[ae]k|bilir|[ıiuü]n[ıiuü]z|m[ıiuü]ş|"
        "[ıiuü]r|[dt][ae]n?|[ıiuü]n[ıiuüae]|y[ıiuüae]|yl[ae]|[ıiuü]ğ[ıiuü]|[ly][ae]n|[^n][ıiuü]n|ken|ki|[rn]s[ae]",
        adjective_endings="n[ıiuü]n|l[ıiuü]",
    ),
    "uk": Grammar(
        "і",
        verb_endings="[аиуія]ти|ся|сь|є|ють|те|іть|[аи]л[аио]|но",
        oblique_endings="ів|[еоі]ю|[ая]ми?|[ая]х|[ое]м|ого|ому|их|ими?|[ую]|ії|ої",
        adjective_endings="ий|н[аеі]",
    ),
    "vi": Grammar("và"),
}
_HIRAGANA = re.compile("[\u3041-\u309f]")
_CHINESE_PARTICLES = re.compile(
    "[的了是在和与與或及就都也而你您我他她它们們这這那些把被吗嗎呢很将將会會要从從]"
)
_KOREAN_VERB = re.compile(f"(?<=.)(?:{KOREAN_VERB_ENDINGS})$")


def guessed_classes(
    words: list[str],
    capitalized: np.ndarray,
    is_function_word: np.ndarray,
    is_listed: np.ndarray,
    language: str,
) -> np.ndarray:
    """Classes for lower-cased words. `is_listed` says which of them the general table has."""
    classes = np.full(len(words), UNKNOWN, np.uint8)
    grammar = _GRAMMARS.get(language, Grammar())
    for kind, pattern in _endings(grammar):
        matches = _matching(pattern, words)
        classes[matches & ~capitalized if language == GERMAN else matches] = kind
    if language == "ja":
        classes[_matching(_HIRAGANA, words)] = CLOSED
    elif language == "zh":
        # Words are overlapping pairs of letters. An unlisted pair straddles two real words.
        classes[~is_listed & ~_matching(re.compile("[a-z]"), words)] = OF
        classes[_matching(_CHINESE_PARTICLES, words)] = CLOSED
    elif language == KOREAN:
        stems = stems_of(words, language)
        classes[[stem != word for stem, word in zip(stems, words, strict=True)]] = PLURAL
        classes[_matching(_KOREAN_VERB, words) | [len(stem) < 2 for stem in stems]] = FINITE
    classes[is_function_word] = CLOSED
    listed = _listed_classes(grammar)
    for index in np.flatnonzero([word in listed for word in words]).tolist():
        classes[index] = listed[words[index]]
    return classes


def ending_sizes(words: list[str], language: str) -> np.ndarray:
    """The bytes that each word has beyond its dictionary form, where they can simply be cut."""
    if language != KOREAN:
        return np.zeros(len(words), np.uint8)
    pairs = zip(words, stems_of(words, language), strict=True)
    return np.array([len(word[len(stem) :].encode()) for word, stem in pairs], np.uint8)


def _matching(pattern: re.Pattern, words: list[str]) -> np.ndarray:
    return np.array([pattern.search(word[-40:]) is not None for word in words], np.bool_)


@cache
def _endings(grammar: Grammar) -> list[tuple[int, re.Pattern]]:
    """Later patterns overrule earlier ones. Short words are left alone."""
    endings = {
        OBLIQUE: grammar.oblique_endings,
        FINITE: grammar.verb_endings,
        ADJECTIVE: grammar.adjective_endings,
    }
    return [(kind, re.compile(f"(?:{text})(?<=....)$")) for kind, text in endings.items() if text]


@cache
def _listed_classes(grammar: Grammar) -> dict[str, int]:
    words = {ARTICLE: grammar.articles, OF: grammar.of, AND: grammar.conjunction}
    return {word: kind for kind, text in words.items() for word in text.split()}
