"""Whether a hyphen at a line's end belongs to the word, or only breaks it for the line."""

import re
from functools import cache
from itertools import pairwise
from typing import Any

from hacseg.formats.pdf.lines import BROKEN_WORD, Line
from hacseg.text.data_files import read_data_file

_PUNCTUATION = ".,;:!?\"'()[]{}<>«»“”‘’„*"
_CONJUNCTIONS = frozenset(["and", "or", "und", "oder", "bzw", "sowie", "och", "og", "eller"])
_CODE = re.compile(r"[\d/_@=]|^-")


def resolve_hyphens(lines: list[Line]) -> dict[int, str]:
    """For each line that ends in a hyphen within a word, what stands in the hyphen's place."""
    halves = {
        index: (above.text[:-1].rpartition(" ")[2], below.text.partition(" ")[0])
        for index, (above, below) in enumerate(pairwise(lines))
        if above.text[-1] in (BROKEN_WORD, "-", "\xad", "‐") and above.text[-2:-1].isalnum()
    }
    if not halves:
        return {}
    halves = {i: (a.strip(_PUNCTUATION), b.strip(_PUNCTUATION)) for i, (a, b) in halves.items()}
    tokens = set(" ".join(line.text for line in lines).lower().split())
    words = {token.strip(_PUNCTUATION) for token in tokens}
    english = _english_words() if {"the", "and"} <= words or {"the", "of"} <= words else set()
    verdicts = {index: _is_real(*pair, words, english) for index, pair in halves.items()}
    # Word processors and browsers rarely break words, so there an unclear hyphen is a real one.
    breaks_words = False in verdicts.values() or len(halves) < 3 or True not in verdicts.values()
    joints = {}
    for index, (_, right) in halves.items():
        is_real = verdicts[index]
        if lines[index].text[-1] == "\xad":
            joints[index] = ""
        elif right in _CONJUNCTIONS and is_real is not False:
            joints[index] = "- "  # as in "pre- and post-war"
        else:
            joints[index] = "-" if (not breaks_words if is_real is None else is_real) else ""
    return joints


@cache
def _english_words() -> set[str]:
    table: Any = read_data_file("general_en")
    return set(table["word"].to_pylist())


def _is_real(left: str, right: str, words: set[str], english: set[str]) -> bool | None:
    """By the document's own spelling, then by the halves' form, then by an English word list."""
    joined, hyphenated = (left + right).lower(), f"{left}-{right}".lower()
    if (joined in words) != (hyphenated in words):
        return hyphenated in words
    if not (left[-1:].isalpha() and right[:1].isalpha()) or _CODE.search(left[-2:]):
        return True
    if right[0].isupper() != left[-1].isupper():
        return True
    last, first = left.rpartition("-")[2].lower(), right.partition("-")[0].lower()
    if last + first in words or last + first in english:
        return False
    is_compound = min(len(last), len(first)) > 3 and last in english and first in english
    return True if is_compound or "-" in left + right else None
