"""A web page's article, without the menus, notices, comments and teasers around and inside it.

The element with the most prose of its own is the core. The article is the core's ancestor in which
prose most outweighs clutter, less any furniture inside it. On a page with no sign of a publisher's
furniture, such as a manual's, only navigation counts as clutter.
"""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from hacseg.formats.html.furniture import CONTAINERS, DIVISION, Furniture
from hacseg.formats.html.nodes import HEADING_TAGS, HEADINGS, ancestor_ids, remove_all

# Sizes are in UTF-8 bytes, so that Chinese weighs as much as English, without white space.
_SHORTEST_PARAGRAPH = 50
_SHORTEST_ARTICLE = 150
_LONGEST_NOTICE = 600
_SUSPECT_WEIGHT = 0.1  # of prose in furniture, such as comments, when the core is chosen
_OWN_WEIGHT = 10  # of prose that goes on right beside the article, in elements like its own
_LEAST_GROWTH = 0.2  # that a publisher's article must gain from elements unlike its own
_AROUND_LOOSE_TEXT = "pre,div,td,li,dd,blockquote,section,article,body,div>span,:not(p,a)>font"
_DEEPEST_BOX = 6
_MAIN = "main,[role=main]"
_HEADLINES = (
    f":is(article,{_MAIN}) h1",
    "h1:not(header *,#header *)",  # one in the page's header may be the site's name
    "article>h2:first-child,article>header h2",
    "h1",
)
_WRAPPERS = frozenset(("div", "section", "article", "header", "form", "main", "center", "td", "tr"))
_PARAGRAPHS = ("p", "pre", "span")
_SPACE = re.compile(r"\s+")


def keep_main_content(body: LexborNode, title: str) -> None:
    """Remove all but the main content and its headline."""
    if body.css_first(CONTAINERS) is None:
        return
    headline = _headline(body, title)
    headed = ancestor_ids([headline] if headline else [])
    landmarks = body.css(_MAIN)
    if not landmarks and len(articles := body.css("article")) == 1 and articles[0].mem_id in headed:
        landmarks = articles
    anchors = [*landmarks, *body.css("[itemprop~=articleBody]"), *([headline] if headline else [])]
    furniture = Furniture(body, ancestor_ids(anchors) | {node.mem_id for node in (body, *anchors)})
    prose = _Prose(body, furniture.ids)
    core = prose.core()
    if core is not None and prose.is_suspect(core) and _has_more_text(body, furniture, core):
        core = None  # the only prose is a notice, as on a page of links or tables
    core = core or next(filter(_size, landmarks), body)
    around_core = ancestor_ids([core]) | {core.mem_id}
    remove_all([node for node in furniture.certain if node.mem_id not in around_core])
    beside = [node for node in furniture.beside if node.mem_id not in around_core]
    remove_all(beside if furniture.is_publishers else _not_the_authors(beside))
    limits = furniture.ids | {node.mem_id for node in landmarks}
    article = _widened(core, prose, limits, headed, furniture.is_publishers)
    if furniture.is_publishers:
        _remove_link_boxes(article, prose)
    elif main := next((node for node in landmarks if node.mem_id in around_core), None):
        article = main
    elif prose[article] < min(_LONGEST_NOTICE, _size(body) / 5):
        article = body
    _remove_all_but(body, article, None if article.mem_id in headed else headline)


def _has_more_text(body: LexborNode, furniture: Furniture, core: LexborNode) -> bool:
    """Whether the page has more text outside its furniture than in the core."""
    nests = ancestor_ids([*furniture.certain, *furniture.beside])
    holders, size = [body], 0
    while holders:
        for node in holders.pop().iter():
            if node.mem_id in nests and node.mem_id not in furniture.ids:
                holders.append(node)
            elif node.mem_id not in furniture.ids:
                size += _size(node)
    return _size(core) < min(size, _LONGEST_NOTICE)


def _headline(body: LexborNode, title: str) -> LexborNode | None:
    """The heading that the page's title repeats, else the likeliest."""
    title = _SPACE.sub("", title).lower()
    texts = [(node, _SPACE.sub("", node.text()[:999]).lower()) for node in body.css("h1,h2")[:50]]
    found = [(node, text) for node, text in texts if text in title and 3 * len(text) > len(title)]
    if found:
        return max(found, key=lambda pair: (len(pair[1]), pair[0].tag == "h1"))[0]
    return next(filter(None, map(body.css_first, _HEADLINES)), None)


class _Prose:
    """How much prose each element holds, outside of links and of furniture."""

    def __init__(self, body: LexborNode, suspects: set[int]) -> None:
        self._suspects = suspects
        self._sizes: dict[int, int] = {}
        self._scores: dict[int, float] = {}
        self._nodes = {body.mem_id: body}
        self._parents: dict[int, int] = {}  # in an order that has parents first
        self._weights = {body.mem_id: 1.0}
        for node, size in _paragraphs(body):
            self._add_path(node)
            self._sizes[node.mem_id] = size
            holder = self._parents.get(node.mem_id) if node.tag in _PARAGRAPHS else node.mem_id
            for share in (1, 0.5, 0.25):
                if holder is not None:
                    score = share * size * self._weights[node.mem_id]
                    self._scores[holder] = self._scores.get(holder, 0) + score
                    holder = self._parents.get(holder)
        for child, parent in reversed(self._parents.items()):
            if child not in suspects:
                self._sizes[parent] = self._sizes.get(parent, 0) + self._sizes.get(child, 0)

    def __getitem__(self, node: LexborNode) -> int:
        return self._sizes.get(node.mem_id, 0)

    def is_suspect(self, node: LexborNode) -> bool:
        """Whether an element with prose is furniture, or lies in some."""
        return self._weights[node.mem_id] < 1

    def core(self) -> LexborNode | None:
        """The element with the most prose of its own, if that is enough for an article."""
        best = max(self._scores, key=self._scores.__getitem__, default=None)
        if best is None or self._sizes.get(best, 0) < _SHORTEST_ARTICLE:
            return None
        return self._nodes[best]

    def _add_path(self, node: LexborNode) -> None:
        path = []
        while node.mem_id not in self._nodes and (above := node.parent) is not None:
            path.append(node)
            node = above
        parent = node.mem_id
        for node in reversed(path):
            key = node.mem_id
            self._nodes[key], self._parents[key] = node, parent
            self._weights[key] = self._weights[parent] * _SUSPECT_WEIGHT ** (key in self._suspects)
            parent = key


def _paragraphs(body: LexborNode) -> Iterator[tuple[LexborNode, int]]:
    """Each element with a paragraph's worth of text, and how much of that is not in links."""
    for node in body.css("p"):
        text = node.text_lexbor()
        if (size := _visible_length(text)) >= _SHORTEST_PARAGRAPH:
            size -= sum(_size(child) for child in node.iter() if child.tag == "a")
            if size >= _SHORTEST_PARAGRAPH:
                yield node, size
    for node in body.css(_AROUND_LOOSE_TEXT):
        text = node.text(deep=False)
        if text and (size := _visible_length(text)) >= _SHORTEST_PARAGRAPH:
            yield node, size


def _size(node: LexborNode) -> int:
    return _visible_length(node.text_lexbor())


def _visible_length(text: str) -> int:
    return len(text.encode().translate(None, b" \t\n"))


def _link_size(node: LexborNode) -> int:
    """The characters in links that lead off the page."""
    return sum(map(_size, node.css("a[href]:not([href^='#'])")))


def _not_the_authors(beside: list[LexborNode]) -> list[LexborNode]:
    """Of what is set beside the text, all but the tips and the like among its paragraphs."""
    parents = {node.parent.mem_id: node.parent for node in beside if node.parent}
    with_prose = {key for key, node in parents.items() if any(map(_is_text, node.iter()))}
    nests = ancestor_ids(node for node in beside if node.tag != "p")
    return [
        node
        for node in beside
        if node.mem_id in nests
        or (node.parent and node.parent.mem_id not in with_prose)
        or _is_list_of_links(node)
    ]


def _is_list_of_links(node: LexborNode) -> bool:
    has_sentence = any(p.tag == "p" and _size(p) - _link_size(p) > 30 for p in node.iter())
    return not has_sentence and 2 * _link_size(node) >= _size(node)


def _is_text(node: LexborNode) -> bool:
    return node.tag in ("p", "section", "h1", "h2", "h3")


def _widened(
    core: LexborNode, prose: _Prose, limits: set[int], headed: set[int], is_publishers: bool
) -> LexborNode:
    """The core's ancestor in which prose most outweighs clutter. `headed` hold the headline."""
    best = node = core
    gain = 0
    while node.tag != "body" and node.mem_id not in limits and (parent := node.parent) is not None:
        trusts_parent = parent.tag == "article" or not is_publishers
        for sibling in parent.iter():
            if sibling.mem_id == node.mem_id or not sibling.is_element_node:
                continue
            is_after_the_end = node.mem_id in headed and not _is_alike(sibling, node)
            if not trusts_parent and (is_after_the_end or _holds_teasers(sibling)):
                gain -= _size(sibling)
            elif _continues(sibling, node) and not _is_menu(sibling):
                gain += prose[sibling] * (_OWN_WEIGHT if best.mem_id == node.mem_id else 1)
            elif trusts_parent:
                gain += 2 * prose[sibling] - 2 * _link_size(sibling)
                gain += 0 if is_publishers else _size(sibling)
            else:
                gain += 2 * prose[sibling] - _size(sibling)
        if not is_publishers and node.mem_id not in headed and _follows_heading(node):
            gain = max(gain, 0)
        node = parent
        least = 1 + (0 if trusts_parent else _LEAST_GROWTH * prose[best])
        if gain >= (least if is_publishers else 0):
            best, gain = node, 0
    return best


def _follows_heading(node: LexborNode) -> bool:
    """Whether a heading stands before an element, among its siblings."""
    while (before := node.prev) is not None:
        if before.tag in HEADING_TAGS:
            return True
        node = before
    return False


def _is_menu(node: LexborNode) -> bool:
    """Whether an element without a name has links and next to nothing else."""
    is_bare = node.tag == "div" and not node.attributes and not node.css_first(f"p,{HEADINGS}")
    return is_bare and _link_size(node) > 0.8 * _size(node)


def _holds_teasers(node: LexborNode) -> bool:
    """Whether an element has several headings that lead to other pages."""
    return len(node.css(":is(h2,h3,h4)>a[href]:not([href^='#']),a[href]>:is(h2,h3,h4)")) > 1


def _continues(sibling: LexborNode, node: LexborNode) -> bool:
    """Whether an element is more of the same text, rather than another part of the page."""
    classes = sibling.attrs.sget("class")
    is_division = bool(DIVISION.search(classes)) or (sibling.tag == "section" and not classes)
    return is_division or sibling.tag not in _WRAPPERS or _is_alike(sibling, node)


def _is_alike(first: LexborNode, second: LexborNode) -> bool:
    names = first.attrs.sget("class"), second.attrs.sget("class")
    return first.tag == second.tag and names[0] == names[1] and bool(names[0] or not first.id)


def _remove_link_boxes(article: LexborNode, prose: _Prose) -> None:
    """Remove the teasers for other pages that a publisher sets between paragraphs."""
    holders = [article] if prose[article] >= _SHORTEST_ARTICLE else []
    for _ in range(_DEEPEST_BOX):
        children = [child for holder in holders for child in holder.iter()]
        holders = []
        for node in children:
            if node.tag not in _WRAPPERS or not (size := _size(node)):
                continue
            if 2 * prose[node] > size or _continues(node, article):
                holders.append(node)
            elif 3 * _link_size(node) > size and 5 * prose[node] < prose[article]:
                remove_all([] if node.css_first("table,pre") else [node])


def _remove_all_but(body: LexborNode, article: LexborNode, headline: LexborNode | None) -> None:
    node = article
    while node.mem_id != body.mem_id and (parent := node.parent) is not None:
        remove_all([child for child in parent.iter(True) if child.mem_id != node.mem_id])
        node = parent
    if headline is not None and body.first_child is not None:
        body.first_child.insert_before(headline)
