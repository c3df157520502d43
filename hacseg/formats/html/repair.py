"""What HTML's parsing rules would misread, or would take too long over, is handled beforehand."""

import re
from collections import Counter

from hacseg.errors import InputError
from hacseg.formats.limits import MOST_ELEMENTS, refuse_many_elements

MOST_NESTING = 100_000_000  # the sum, over all tags, of the elements that are open around each
MOST_ATTRIBUTES = 10_000
_MOST_COPIES = 500_000

# In XHTML these are closed. HTML takes all that follows for their content.
_SELF_CLOSED = re.compile(r"<([a-zA-Z][\w:-]*+)((?:\s[^<>]*)?)/>")
_SELF_CLOSED_RAW_TEXT = re.compile(
    r"<(?:script|title|style|textarea|iframe|noscript|SCRIPT|TITLE)\b[^<>]*+(?<=/)>"
)
_IS_XHTML = re.compile(r"<\?xml|xmlns=.http://www.w3.org/1999/xhtml")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())  # noqa: SIM905
_CLOSED_BY_THE_NEXT = frozenset("p li dt dd tr td th thead tbody option rt rp".split())  # noqa: SIM905
_FORMATTING = "b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_FORMATTING_WITH_ATTRIBUTES = re.compile(rf"<(?:{_FORMATTING})[\s/][^<>]*", re.IGNORECASE)
_FORMATTING_TAG = re.compile(rf"</?(?:{_FORMATTING})(?:[\s/][^<>]*)?>", re.IGNORECASE)
_TAG_NAME = re.compile(r"<(/?[a-z][^\s/<>]*)")
_OPENING_TAG = re.compile(r"<[a-z][^>]*")
_QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'")
_NOT_MARKUP = re.compile(r"<!--.*?(?:-->|\Z)|<script.*?(?:</script|\Z)", re.DOTALL)


def repaired(markup: str) -> str:
    tags = markup.count("<")
    if tags > MOST_ELEMENTS:
        refuse_many_elements(tags - markup.count("</"))
    if _IS_XHTML.search(markup, 0, 1000):
        markup = _SELF_CLOSED.sub(_with_end_tag, markup)
        if markup.startswith("<?xml") and "<![CDATA[" in markup:
            markup = _CDATA.sub(_escaped, markup)
    else:
        markup = _SELF_CLOSED_RAW_TEXT.sub(_with_end_tag_if_missing, markup)
    _refuse_many_attributes(markup)
    if tags * tags <= 8 * _MOST_COPIES:
        return markup
    # The parser copies each unclosed formatting element into every later paragraph. It forgets
    # the fourth of a kind, so there must be many kinds.
    kinds = len(set(_FORMATTING_WITH_ATTRIBUTES.findall(markup)))
    if kinds * tags > _MOST_COPIES and _nesting(markup, _FORMATTING.split("|")) > _MOST_COPIES:
        markup = _FORMATTING_TAG.sub("", markup)
    if tags * tags > 2 * MOST_NESTING and _nesting(markup) > MOST_NESTING:
        raise InputError("HTML nested too deeply: thousands of its elements are open at once")
    return markup


def _refuse_many_attributes(markup: str) -> None:
    """The parser compares each attribute of a tag with all before it."""
    starts = range(0, len(markup) - MOST_ATTRIBUTES, MOST_ATTRIBUTES)
    if any(markup.find(">", start, start + MOST_ATTRIBUTES) < 0 for start in starts):
        for tag in _OPENING_TAG.findall(_NOT_MARKUP.sub("", markup.lower())):
            if len(tag) > MOST_ATTRIBUTES and len(_QUOTED.sub(" ", tag).split()) > MOST_ATTRIBUTES:
                raise InputError(f"an HTML tag with over {MOST_ATTRIBUTES:,} attributes")


def _with_end_tag(tag: re.Match[str]) -> str:
    name, attributes = tag.groups()
    is_address = attributes.rpartition("=")[2][:1] not in "\"'" and not attributes[-1].isspace()
    return tag[0] if name.lower() in _VOID or is_address else f"<{name}{attributes}></{name}>"


def _with_end_tag_if_missing(tag: re.Match[str]) -> str:
    """A page may also write `<script/>code</script>`, which browsers run."""
    name = tag[0][1:-2].split()[0]
    following = tag.string.find(name, tag.end(), tag.end() + 20_000)
    return tag[0] if tag.string[following - 2 : following] == "</" else f"{tag[0]}</{name}>"


def _escaped(section: re.Match[str]) -> str:
    return section[1].replace("&", "&amp;").replace("<", "&lt;")


def _nesting(markup: str, names: list[str] | None = None) -> int:
    """The parser's work: the open elements, of these names or of any, summed over all tags."""
    tags = _TAG_NAME.findall(_NOT_MARKUP.sub("", markup.lower()))
    counted = set(names or tags) - _VOID - _CLOSED_BY_THE_NEXT
    open_elements: Counter[str] = Counter()
    depth = total = 0
    for tag in tags:
        if tag[0] == "/":
            if open_elements.get(tag[1:]):
                open_elements[tag[1:]] -= 1
                depth -= 1
        elif tag in counted:
            open_elements[tag] += 1
            depth += 1
        total += depth
    return total
