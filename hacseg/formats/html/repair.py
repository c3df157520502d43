"""What HTML's parsing rules would misread, or would take too long over, is handled beforehand."""

import re
from collections import Counter

from hacseg.errors import InputError
from hacseg.formats.limits import MOST_ELEMENTS, refuse_many_elements

MOST_NESTING = 100_000_000  # the sum, over all tags, of the elements that are open around each
MOST_ATTRIBUTES = 10_000
_MOST_COPIES = 500_000

_IS_XHTML = re.compile(rb"<\?xml|xmlns=.http://www.w3.org/1999/xhtml")
_VOID = b"area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr"
# In XHTML these are closed. HTML takes all that follows for their content.
_SELF_CLOSED = re.compile(rb"<(?!(?:%s)[\s/])([a-z][\w:-]*+)(\s[^<>]*+|/)(?<=/)>" % _VOID)
_SELF_CLOSED_RAW_TEXT = re.compile(
    rb"<(script|title|style|textarea|iframe|noscript|SCRIPT|TITLE)\b[^<>]*+(?<=/)>"
)
_CDATA = re.compile(rb"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_NEVER_LEFT_OPEN = {*_VOID.split(b"|"), *b"p li dt dd tr td th thead tbody option rt rp".split()}
_FORMATTING = b"b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_FORMATTING_WITH_ATTRIBUTES = re.compile(
    rb"<(?:%s|%s)\s[^<>]*" % (_FORMATTING, _FORMATTING.upper())
)
_FORMATTING_TAG = re.compile(rb"</?(?:%s)(?:[\s/][^<>]*)?>" % _FORMATTING, re.IGNORECASE)
_TAG_NAME = re.compile(rb"<(/?[a-z][^\s/<>]*)")
_QUOTED = re.compile(rb"\"[^\"]*\"|'[^']*'")
_NOT_MARKUP = re.compile(rb"<!--.*?(?:-->|\Z)|<script.*?(?:</script|\Z)", re.DOTALL)


def repaired(markup: bytes) -> bytes:
    tags = markup.count(b"<")
    if tags > MOST_ELEMENTS:
        refuse_many_elements(tags - markup.count(b"</"))
    _refuse_many_attributes(markup)
    if _IS_XHTML.search(markup, 0, 1000):
        markup = _SELF_CLOSED.sub(_with_end_tag, markup)
        if markup.startswith(b"<?xml") and b"<![CDATA[" in markup:
            markup = _CDATA.sub(_escaped, markup)
    else:
        markup = _SELF_CLOSED_RAW_TEXT.sub(_with_end_tag_if_missing, markup)
    if tags * tags <= 8 * _MOST_COPIES:
        return markup
    # The parser copies each unclosed formatting element into every later paragraph. It forgets
    # the fourth of a kind, so there must be many kinds.
    kinds = len(set(_FORMATTING_WITH_ATTRIBUTES.findall(markup)))
    if kinds * tags > _MOST_COPIES and _nesting(markup, _FORMATTING.split(b"|")) > _MOST_COPIES:
        markup = _FORMATTING_TAG.sub(b"", markup)
    if tags * tags > 2 * MOST_NESTING and _nesting(markup) > MOST_NESTING:
        raise InputError("HTML nested too deeply: thousands of its elements are open at once")
    return markup


def _refuse_many_attributes(markup: bytes) -> None:
    """The parser compares each attribute of a tag with all before it."""
    start = 0
    while start < len(markup):
        last = markup.rfind(b">", start, start + 2 * MOST_ATTRIBUTES)
        if last < 0:  # a long tag, or a long text
            last = markup.find(b">", start) % (len(markup) + 1)
            tag = _TAG_NAME.search(markup, start, last)
            in_script = markup.rfind(b"<script", max(0, start - 500), start) >= 0
            words = _QUOTED.sub(b" ", markup[tag.start() : last]).split() if tag else []
            if len(words) > MOST_ATTRIBUTES and not in_script:
                raise InputError(f"an HTML tag with over {MOST_ATTRIBUTES:,} attributes")
        start = last + 1


def _with_end_tag(tag: re.Match[bytes]) -> bytes:
    name, attributes = tag[1], tag[2][:-1]
    ends_in_address = attributes[-1:] not in b"\"' \t\r\n"  # as in `<a href=/news/>`
    return tag[0] if ends_in_address else b"<%s%s></%s>" % (name, attributes, name)


def _with_end_tag_if_missing(tag: re.Match[bytes]) -> bytes:
    """A page may also write `<script/>code</script>`, which browsers run."""
    found = tag.string.find(tag[1], tag.end(), tag.end() + 20_000)
    return tag[0] if tag.string[found - 2 : found] == b"</" else b"%s</%s>" % (tag[0], tag[1])


def _escaped(section: re.Match[bytes]) -> bytes:
    return section[1].replace(b"&", b"&amp;").replace(b"<", b"&lt;")


def _nesting(markup: bytes, names: list[bytes] | None = None) -> int:
    """The parser's work: the open elements, of these names or of any, summed over all tags."""
    tags = _TAG_NAME.findall(_NOT_MARKUP.sub(b"", markup.lower()))
    openings = {tag for tag in names or set(tags) - _NEVER_LEFT_OPEN if not tag.startswith(b"/")}
    closings = {b"/" + name: name for name in openings}
    open_elements: Counter[bytes] = Counter()
    depth = total = 0
    for tag in tags:
        if tag in openings:
            open_elements[tag] += 1
            depth += 1
        elif tag in closings and open_elements[closings[tag]]:
            open_elements[closings[tag]] -= 1
            depth -= 1
        total += depth
    return total
