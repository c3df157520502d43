"""A page's characters as spans: stretches in one font and size, on one baseline, without gaps.

PDFium tells about one character a call, which is too slow from Python, so a kernel makes the calls.
"""

import ctypes
import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pypdfium2.raw as pdfium
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from hacseg.compiled import in_place, inlined

# What parts a span from the one before it.
NOTHING, GAP, NEW_LINE = range(3)
WIDE_SPACE = 1  # a code that tells the words of letter-spaced text apart
_GAP_EMS = 0.9
_F = ord("f")  # which in italics overhangs the space after it
_STROKED = 2  # text that is filled and outlined, which is how writers imitate bold

# Coordinates are in points, along the text's own direction and upwards from it.
SPAN = np.dtype(
    [
        ("start", np.int64),
        ("font", np.int64),
        ("left", np.float64),
        ("right", np.float64),
        ("baseline", np.float64),
        ("size", np.float64),
        ("angle", np.int16),
        ("parted_by", np.int8),
        ("is_stroked", np.bool_),
    ],
    align=True,
)


class _Addresses(NamedTuple):
    """Of the PDFium functions with these names."""

    FPDFText_GetUnicode: int
    FPDFText_GetTextObject: int
    FPDFText_GetCharOrigin: int
    FPDFText_GetLooseCharBox: int
    FPDFText_GetMatrix: int
    FPDFTextObj_GetFont: int
    FPDFTextObj_GetFontSize: int
    FPDFTextObj_GetTextRenderMode: int


@cache
def _addresses() -> _Addresses:
    return _Addresses(*(_address(getattr(pdfium, name)) for name in _Addresses._fields))


def _address(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


def read_spans(text_page: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The code points of a page with `count` characters, without line ends, and their spans."""
    codes, spans = np.empty(2 * count, np.uint32), np.empty(count, SPAN)
    scratch = np.zeros(2, np.float64), np.zeros(6, np.float32)
    length, found = _read(_addresses(), _address(text_page), codes, spans, *scratch)
    return codes[:length], spans[:found].copy()


@intrinsic
def _call(_: Any, *arguments: Any) -> Any:
    """Call the C function at an address, with integers and pointers, for an integer."""

    def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
        word = ir.IntType(64)
        address, *values = (
            context.cast(builder, builder.extract_value(packed[0], index), kind, types.int64)
            for index, kind in enumerate(arguments)
        )
        function = ir.FunctionType(word, [word] * len(values))
        return builder.call(builder.inttoptr(address, function.as_pointer()), values)

    return types.int64(types.StarArgTuple.from_types(arguments)), generate


@in_place
def _read(
    api: _Addresses,
    page: int,
    codes: np.ndarray,
    spans: np.ndarray,
    point: np.ndarray,
    floats: np.ndarray,
) -> tuple[int, int]:
    """Fill `codes` and `spans`, and count both. PDFium writes its answers to the other arrays."""
    length = found = text_object = font = angle = word_start = 0
    size, cos, sin = 1.0, 1.0, 0.0
    last_left = last_right = last_baseline = last_gap = word_edge = 0.0
    is_stroked = is_backwards = after_line_end = False
    for index in range(len(spans)):
        code = _call(api.FPDFText_GetUnicode, page, index) & 0xFFFFFFFF
        if 0x1B <= code <= 0x1F:  # TeX's bitmap fonts have ligatures here, and name no characters
            code += 0xFB00 - 0x1B
        if code <= 0x20 and code != 2:  # 2 is PDFium's mark for a hyphen at a line's end
            after_line_end |= code == 0x0A
            if length and codes[length - 1] != 0x20:
                codes[length] = 0x20
                length += 1
            continue
        owner = _call(api.FPDFText_GetTextObject, page, index)
        is_new_object = owner != 0 and owner != text_object
        if is_new_object:
            text_object = owner
            font = _call(api.FPDFTextObj_GetFont, owner)
            is_stroked = _call(api.FPDFTextObj_GetTextRenderMode, owner) & 0xFF == _STROKED
            size, cos, sin = _size_and_direction(api, page, index, owner, floats)
            angle = round(math.degrees(math.atan2(sin, cos))) if sin or cos < 0 else 0
        _call(api.FPDFText_GetCharOrigin, page, index, point.ctypes.data, point[1:].ctypes.data)
        _call(api.FPDFText_GetLooseCharBox, page, index, floats.ctypes.data)
        left, baseline = point[0] * cos + point[1] * sin, point[1] * cos - point[0] * sin
        right = max(floats[0] * cos, floats[2] * cos) + max(floats[1] * sin, floats[3] * sin)
        span = spans[max(found - 1, 0)]
        parted_by = _parting(span, left, right, baseline, size, after_line_end)
        if parted_by == GAP and _runs_leftwards(code) and 0 < span.left - right < 4 * size:
            parted_by = NOTHING  # this may be the far end of the next word
        if not found or angle != span.angle or codes[length - 1] == 2:
            parted_by = NEW_LINE
        is_shifted = abs(baseline - span.baseline) > 0.1 * size
        gap = (left - last_right) / size
        if not parted_by and after_line_end and abs(gap) < 0.15:
            length -= 1  # the space that stood for the line end
        elif not (parted_by or is_shifted):
            length = _mend_space(codes, length, code, gap, last_gap, is_new_object)
        if parted_by or is_shifted or font != span.font or abs(size - span.size) > 0.05:
            span = spans[found]
            found += 1
            span.start, span.font, span.size, span.angle = length, font, size, angle
            span.left, span.right, span.baseline = left, right, baseline
            span.parted_by, span.is_stroked = parted_by, is_stroked
        span.left, span.right = min(span.left, left), max(span.right, right)
        codes[length] = code if code <= 0x10FFFF else 0xFFFD
        if not _runs_leftwards(code) or parted_by or not _runs_leftwards(codes[length - 1]):
            word_start, word_edge, is_backwards = length, left, False
        elif left == last_left and baseline == last_baseline:
            _order_ligature(codes, length)
        elif left > word_edge and (is_backwards or not _is_vowel_mark(code)):
            # PDFium leaves some writers' words in the order of drawing, from left to right.
            for place in range(length, word_start, -1):
                codes[place] = codes[place - 1]
            codes[word_start], word_edge, is_backwards = code, left, True
        last_left, last_right, last_baseline = left, right, baseline
        last_gap, after_line_end = 1.0 if parted_by else gap, False
        length += 1
    return length, found


@inlined
def _size_and_direction(
    api: _Addresses, page: int, index: int, text_object: int, floats: np.ndarray
) -> tuple[float, float, float]:
    """A character's font size on the page, and the cosine and sine of its direction."""
    _call(api.FPDFTextObj_GetFontSize, text_object, floats.ctypes.data)
    size = abs(np.float64(floats[0]))
    _call(api.FPDFText_GetMatrix, page, index, floats.ctypes.data)
    a, b, c, d = np.float64(floats[0]), np.float64(floats[1]), floats[2], floats[3]
    length = math.hypot(a, b)
    if not length > 0:
        return 10.0, 1.0, 0.0
    size *= abs(a * d - b * c) / length
    # Bitmap fonts carry their scale in their glyphs, and state a size such as 1.
    return size if 2 < size < 1e4 else 10.0, a / length, b / length


@inlined
def _parting(
    span: Any, left: float, right: float, baseline: float, size: float, after_line_end: bool
) -> int:
    """What lies between a span and a character. PDFium also ends lines at some superscripts."""
    em = max(size, span.size)
    rise = abs(baseline - span.baseline)
    if after_line_end and (rise > 0.6 * em or left < span.right - em):
        return NEW_LINE
    if rise > em and left < span.right - 2 * em:
        return NEW_LINE
    return GAP if max(left - span.right, span.left - right) > _GAP_EMS * em else NOTHING


@inlined
def _mend_space(
    codes: np.ndarray, length: int, code: int, gap: float, last_gap: float, is_new_object: bool
) -> int:
    """The length of `codes` with a space before `code` where a reader sees one.

    Some writers part words by spacing letters, and kern with spaces of no width. Gaps are in ems.
    """
    last = codes[length - 1]
    if code >= 0x590 or last >= 0x590:  # scripts that run leftwards, or have no spaces
        return length
    if last == 0x20:
        codes[length - 1] = WIDE_SPACE if gap > 0.45 else 0x20
        return length - (abs(gap) < 0.04 and not is_new_object and codes[length - 2] != _F)
    is_tracked = last_gap > 0.1 and code < 0x61 and last < 0x61  # as in a heading's capitals
    if gap < 0.2 or is_tracked:
        return length
    codes[length] = 0x20
    return length + 1


@inlined
def _runs_leftwards(code: int) -> bool:
    """Whether a character is a Hebrew or Arabic letter or mark. Their digits run rightwards."""
    return 0x591 <= code <= 0x5F2 or 0x620 <= code <= 0x65F or 0x66E <= code <= 0x6D3


@inlined
def _is_vowel_mark(code: int) -> bool:
    return code < 0x5D0 or 0x64B <= code <= 0x65F or code == 0x670


@inlined
def _order_ligature(codes: np.ndarray, last: int) -> None:
    """PDFium reverses right-to-left text letter by letter, inside the lam-alef ligature too."""
    alef = codes[last - 1]
    if codes[last] == 0x644 and (alef == 0x627 or alef == 0x622 or alef == 0x623 or alef == 0x625):
        codes[last - 1], codes[last] = 0x644, alef
