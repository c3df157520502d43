"""Where sentences end, in any script and with no trained model."""

import numpy as np

from hacseg.compiled import in_place, inlined
from hacseg.text.characters import decode, is_among, is_space, skip_space, step_back


def _tokens(words: str) -> np.ndarray:
    """Words of up to seven bytes, each as the number that its bytes spell."""
    return np.array([int.from_bytes(word.encode(), "little") for word in words.split()])


# These stand before a name or a number, so they never end a sentence.
_LEADING = _tokens(
    "Mr Mrs Ms Dr Prof St Mt Gen Col Lt Rev Sen Rep Gov Pres Capt Sgt Maj Cpl Adm Hon Messrs Mme"
    " Mlle Fig Figs Eq No Nr Vol vs al cf ca pp viz approx bzw vgl sog Chr ggf inkl evtl"
)
# These end a sentence only before one of _OPENERS.
_ABBREVIATIONS = _tokens(
    "Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Okt Dez Mon Tue Tues Wed Thu Thur Thurs Fri"
    " Art Arts Sec Secs Sect Ch Chap Para para paras Par Cl Sch Reg Stat Ann Supp App Cir Ct Ex"
    " Tab Tbl Eqs Ref Refs Nos Vols vol vols Pt Ed Eds Abs Abb Kap Bd Tel Ext Est est Rm Apt Ste"
    " Dept dept Univ Inst Assn Assoc Govt govt Natl Intl Inc Co Corp Ltd Bros Jr Sr Esq Dist Div"
    " Ave Blvd Rd Hwy Ln Sq Str Ft Bldg Calif Mass Fla Conn Penn incl excl avg misc"
)
_OPENERS = _tokens(
    "The This That These Those There Then They It Its He His She Her We Our You I A An In On At"
    " For But And If As When While After By To So All Some Each What Who Why How However"
    " Der Die Das Ein Eine Er Sie Es Im Am"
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
        if opening > position and (code != 0x2E or _is_full_stop(data[:end], start, stop, opening)):
            return opening
    return end


@inlined
def _is_full_stop(data: np.ndarray, start: int, stop: int, opening: int) -> bool:
    """Whether the period at `stop` ends more than an initial, an ordinal or an abbreviation."""
    if opening == len(data):
        return True
    position, token = stop, 0
    while position > start and stop - position < 7 and _is_alphanumeric(data[position - 1]):
        position -= 1
        token = token << 8 | data[position]
    length = stop - position
    if length == 1 or (length == 2 and data[position] <= 0x39):
        return False
    if is_among(token, _LEADING):
        return False
    if is_among(token, _ABBREVIATIONS):
        return is_among(_token_at(data, opening), _OPENERS)
    # Before a small letter, a short or capitalized word is an abbreviation that no list has.
    is_capitalized = length < 7 and 0x41 <= data[position] <= 0x5A
    return (length > 3 and not is_capitalized) or not 0x61 <= data[opening] <= 0x7A


@inlined
def _token_at(data: np.ndarray, position: int) -> int:
    token = length = 0
    while length < min(7, len(data) - position) and _is_alphanumeric(data[position + length]):
        token |= data[position + length] << 8 * length
        length += 1
    return token


@inlined
def _is_alphanumeric(byte: int) -> bool:
    return byte >= 0x80 or 0x30 <= byte <= 0x39 or 0x61 <= (byte | 0x20) <= 0x7A
