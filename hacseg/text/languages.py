"""Languages' codes and names."""

import re
from functools import lru_cache

from hacseg.errors import SettingsError

AUTO = "auto"  # not a language: each document's is detected
ENGLISH, GERMAN, KOREAN, TURKISH = "en", "de", "ko", "tr"

# Each ISO 639-1 code with its English name, which is also Snowball's, and its other codes.
_NAMES = {
    "ar": ("arabic", "ara"),
    "bg": ("bulgarian", "bul"),
    "bn": ("bengali", "ben"),
    "ca": ("catalan", "cat"),
    "cs": ("czech", "ces", "cze"),
    "da": ("danish", "dan"),
    "de": ("german", "deu", "ger"),
    "el": ("greek", "ell", "gre"),
    "en": ("english", "eng"),
    "es": ("spanish", "spa"),
    "fa": ("persian", "fas", "per"),
    "fi": ("finnish", "fin"),
    "fr": ("french", "fra", "fre"),
    "he": ("hebrew", "heb"),
    "hi": ("hindi", "hin"),
    "hr": ("croatian", "hrv"),
    "hu": ("hungarian", "hun"),
    "id": ("indonesian", "ind"),
    "it": ("italian", "ita"),
    "ja": ("japanese", "jpn"),
    "ko": ("korean", "kor"),
    "lt": ("lithuanian", "lit"),
    "lv": ("latvian", "lav"),
    "mr": ("marathi", "mar"),
    "nl": ("dutch", "nld", "dut"),
    "no": ("norwegian", "nor", "nb", "nn", "nob"),
    "pl": ("polish", "pol"),
    "pt": ("portuguese", "por"),
    "ro": ("romanian", "ron", "rum"),
    "ru": ("russian", "rus"),
    "sk": ("slovak", "slk", "slo"),
    "sl": ("slovenian", "slv"),
    "sr": ("serbian", "srp"),
    "sv": ("swedish", "swe"),
    "ta": ("tamil", "tam"),
    "th": ("thai", "tha"),
    "tr": ("turkish", "tur"),
    "uk": ("ukrainian", "ukr"),
    "ur": ("urdu", "urd"),
    "vi": ("vietnamese", "vie"),
    "zh": ("chinese", "zho", "chi"),
}
_CODES = {name: code for code, names in _NAMES.items() for name in names}
KNOWN_LANGUAGES = frozenset(_NAMES)


@lru_cache
def language_code(name: str) -> str:
    """`de` for `de`, `de-AT`, `deu` or `German`. `auto` stays as it is."""
    base = re.split("[-_]", name.strip().lower())[0]
    if base not in _CODES and not re.fullmatch(f"[a-z]{{2,3}}|{AUTO}", base):
        raise SettingsError(
            f"unknown language {name!r}; give 'auto' or an ISO 639 code such as 'en' or 'pl'"
        )
    return _CODES.get(base, base)


def english_name(language: str) -> str:
    return _NAMES[language][0]
