"""The elements of a page whose tag, role, class or id says that they are not its content."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

from hacseg.formats.html.nodes import HEADING_TAGS, HEADINGS

CONTAINERS = "div,section,aside,header,footer,nav,form,dialog,button,ul,ol,table,article,main"
DIVISION = re.compile(r"(?<![\w-])(?:\w*sect(?:ion|\d)|chapter|appendix|level\d)(?![\w-])")

# Words in a class or an id. Any page may have the first kind, and only a publisher's the second.
_CONTROLS = frozenset(
    re.findall(
        r"\w+",
        """nav navbar navigation navheader navfooter subnav docnav breadcrumb breadcrumbs toc
        pagination pager skip toolbar masthead footer sphinxsidebar modal popup""",
    )
)
_PUBLISHERS = frozenset(
    re.findall(
        r"\w+",
        """share shares sharing sharedaddy sharebar social addthis follow likes
        comment comments commentlist disqus respond cookie cookies consent gdpr
        related relatedposts recommended recommendations recirc popular trending outbrain taboola
        ad ads adv advert advertisement advertising sponsor sponsored promo promos promotion
        newsletter subscribe subscription signup login paywall cta donate byline
        comentarios comentario commentaires kommentare compartir partage publicidad werbung""",
    )
)
_BESIDE = frozenset(
    ("sidebar", "rail", "aside", "banner", "teaser", "menu", "widget", "overlay", "tags")
)
_TELLING = _CONTROLS | _PUBLISHERS | _BESIDE
_STATES = frozenset(("has", "with", "no", "not", "is", "enabled", "tag", "category", "language"))
_WORD_OF_TAG = {"nav": "nav", "dialog": "modal", "aside": "aside", "button": "toolbar"}
_WORD_OF_ROLE = {
    **dict.fromkeys(("navigation", "search", "toolbar", "menu", "menubar"), "nav"),
    **dict.fromkeys(("dialog", "alertdialog"), "modal"),
    **{"banner": "masthead", "contentinfo": "footer", "complementary": "aside"},
}
_PASSAGE = re.compile(r"^paragraph$|\b(?:admonition|caution|important|note|tip|warning)\b")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TEXT_TAGS = HEADING_TAGS | {"p", "ul", "ol", "dl", "table", "pre", "blockquote", "a", "span"}
_NEWS_METADATA = "meta[property='og:type'][content=article],meta[property^='article:']"
_PAGING = "a:is([rel=next],[rel=prev],[rel=up],[rel=contents],[title='Table of contents'])"
_NO_WORDS: frozenset[str] = frozenset()


class Furniture:
    """`certain` is never content, unless it holds the article. `beside` may be the author's own."""

    def __init__(self, body: LexborNode, protected: set[int]) -> None:
        self.certain: list[LexborNode] = []
        self.beside: list[LexborNode] = []
        seen: set[str] = set()
        for node in body.css(CONTAINERS + ",:is(p,li,figure,dl,a)[class]"):
            if (words := _telling_words(node)) and node.mem_id not in protected:
                seen |= words
                (self.beside if words <= _BESIDE else self.certain).append(node)
        self.ids = {node.mem_id for node in (*self.certain, *self.beside)}
        head = body.parent and body.parent.first_child
        is_news = head is not None and head.css_first(_NEWS_METADATA) is not None
        self.is_publishers = len(seen & _PUBLISHERS) + is_news > 1


def _telling_words(node: LexborNode) -> frozenset[str]:
    attributes, tag = node.attrs, node.tag or ""
    classes, name = attributes.sget("class"), node.id
    words = _words_in(classes)
    if name and _words_in(name) and not _is_anchor(node, name, classes):
        words |= _words_in(name)
    if word := _WORD_OF_TAG.get(tag) or _WORD_OF_ROLE.get(attributes.sget("role")):
        words |= {word}
    if classes == "header" and node.css_first(_PAGING) and not node.css_first(HEADINGS):
        words |= {"nav"}  # as Texinfo sets above every section
    if "footnote" in classes or "sidenote" in classes:
        return _NO_WORDS
    if not words and tag != "footer":
        return words
    parent = node.parent.tag if node.parent else None
    if parent in ("pre", "code", "h2", "h3", "h4", "h5", "h6") or (tag, parent) == ("a", "p"):
        return _NO_WORDS  # a comment in code, a heading that unfolds, or a word in a sentence
    if tag == "table" and node.css_first("th"):
        return words & _CONTROLS
    return words | {tag} if tag == "footer" and parent not in ("blockquote", "figure") else words


def _is_anchor(node: LexborNode, name: str, classes: str) -> bool:
    """Whether an id only names a part of the text to link to, which may well be "Cookies"."""
    is_part = DIVISION.search(classes) or _PASSAGE.search(classes)
    if is_part or node.tag not in ("div", "ul", "section", "form") or name.count("-") > 2:
        return True
    tags = [child.tag for child in node.iter() if child.is_element_node]
    if node.tag == "section":
        return not classes and not HEADING_TAGS.isdisjoint(tags) and "form" not in tags
    is_text = "p" in tags and tags[0] in HEADING_TAGS and _TEXT_TAGS.issuperset(tags)
    return is_text and _words_in(name) <= _PUBLISHERS and not node.css_first("button,input")


@lru_cache(maxsize=8192)
def _words_in(names: str) -> frozenset[str]:
    """The telling words of some class names. `has-sidebar` and `tag-cookies` tell nothing."""
    found = _NO_WORDS
    if _TELLING.isdisjoint(map(str.lower, _WORD.findall(names))):
        return found
    for name in names[:500].split():
        words = {word.lower() for word in _WORD.findall(name)}
        if words.isdisjoint(_STATES):
            found |= words & _TELLING
    return found
