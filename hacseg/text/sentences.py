"""Where sentences end, in any script and with no trained model."""

import numpy as np

from hacseg.compiled import in_place, inlined
from hacseg.text.characters import decode, is_among, is_space, skip_space, step_back

_ABBREVIATIONS = np.array(
    [
        int.from_bytes(word.encode(), "little")
        for word in (
            *("Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Mt", "Jr", "Sr", "Gen", "Col", "Lt", "Rev"),
            *("Fig", "Figs", "Eq", "No", "Nr", "Vol", "Inc", "Co", "vs", "al", "cf", "ca", "pp"),
            *("bzw", "vgl", "sog", "Chr", "approx"),
        )
    ]
)
_OWN_STOPS = np.array([ord(stop) for stop in "。！？．｡؟۔।॥։๚๛။።។"])
_CLOSERS = np.array([ord(closer) for closer in "\"')]«»’”」』）"])


@inlined
def _is_spaced_stop(code: int) -> bool:
    """Marks that end a sentence when a space follows: . ! ? and the ellipsis."""
    return (code == 0x2E) | (code == 0x21) | (code == 0x3F) | (code == 0x2026)


@inlined
def _is_own_stop(code: int) -> bool:
    """The stops of Chinese, Japanese, Arabic, Indic and other scripts, which need no space."""
    return is_among(code, _OWN_STOPS)


@inlined
def _is_closer(code: int) -> bool:
    """Quotation marks and brackets that may follow a stop."""
    return is_among(code, _CLOSERS)


@in_place
def ends_sentence(data: np.ndarray, start: int, end: int) -> bool:
    """Whether `data[start:end]` ends in a stop or a colon, closers and spaces aside."""
    while end > start:
        end = step_back(data, end)
        code = decode(data, end)[0]
        if not (is_space(code) or _is_closer(code)):
            return _is_spaced_stop(code) or _is_own_stop(code) or code == 0x3A
    return False


@in_place
def next_sentence(data: np.ndarray, start: int, end: int) -> int:
    """The start of the sentence after the one at `start`, or `end`."""
    position = start
    while position < end:
        byte = data[np.uint64(position)]
        if byte < 0xC0 and not _is_spaced_stop(np.int64(byte)):
            position += 1
            continue
        stop = position
        code, position = decode(data, stop)
        if not (_is_spaced_stop(code) or _is_own_stop(code)):
            continue
        while position < end:
            trailing, following = decode(data, position)
            if not (_is_closer(trailing) or _is_own_stop(trailing)):
                break
            position = following
        opening = skip_space(data, position, end)[0]
        if _is_own_stop(code):
            return opening
        if opening > position and (code != 0x2E or _is_full_stop(data, start, stop, opening)):
            return opening
    return end


@inlined
def _is_full_stop(data: np.ndarray, start: int, stop: int, opening: int) -> bool:
    """Whether the period at `stop` ends more than an initial, an ordinal or an abbreviation."""
    position, token = stop, 0
    while position > start and stop - position < 7 and _is_alphanumeric(data[position - 1]):
        position -= 1
        token = token << 8 | data[position]
    length = stop - position
    if length == 1 or (length == 2 and data[position] <= 0x39):
        return False
    if is_among(token, _ABBREVIATIONS):
        return False
    return length > 3 or not 0x61 <= data[opening] <= 0x7A


@inlined
def _is_alphanumeric(byte: int) -> bool:
    return byte >= 0x80 or 0x30 <= byte <= 0x39 or 0x61 <= (byte | 0x20) <= 0x7A
