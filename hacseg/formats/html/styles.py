"""The little of CSS that decides what a reader sees: whether text is shown, and in which font."""

import re
from collections.abc import Iterable, Iterator

from selectolax.lexbor import LexborNode

from hacseg.formats.html.nodes import remove_all
from hacseg.formats.styled_headings import Font

DEFAULT_FONT = Font(12, False)
_LONGEST_STYLESHEET = 20_000  # characters. A longer one is a whole site's, ruled by its scripts.
_LONGEST_RULE = 500
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_SIMPLE_SELECTOR = re.compile(r"\w*([.#][\w-]+)")
_NAME = re.compile(r"[.#][\w-]+")
_HIDES = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_WEIGHT = re.compile(r"(?<![\w-])font(?:-weight)?\s*:\s*(?:(bold|[6-9]00\b)|normal|[1-5]00\b)")
_SIZE = re.compile(
    r"(?<![\w-])font-size\s*:\s*(?:(\d{1,3}(?:\.\d+)?|\.\d+)(pt|px|r?em|%)|([a-z-]+))"
)
_POSITION = re.compile(r"vertical-align\s*:\s*(super|sub)\b")
_NAMED_SIZES = {"small": 10, "medium": 12, "large": 13.5, "x-large": 18, "xx-large": 24}
_FONT_TAG_SIZES = (7.5, 10, 12, 13.5, 18, 24, 36)

_NEVER_SHOWN = (
    "script,style,template,noscript,noframes,noembed,svg,iframe,select,datalist,textarea,rt,rp,"
    "title,audio,video,canvas,dialog:not([open]),[hidden]:not([hidden=until-found])"
)
_HIDDEN_CLASSES = frozenset(
    {
        *("sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "hidden", "d-none"),
        *("headerlink", "mw-editsection", "copiable-anchor", "anchorjs-link"),  # shown on hover
        *("katex-html", "MathJax_Preview", "linenos", "lineno"),  # beside a formula, or code
    }
)
_SHOWN_ON_WIDE_SCREENS = re.compile(r":(?:block|inline|flex|grid|table)|\bd-(?:sm|md|lg|xl)-")


class Stylesheet:
    """The rules of a page that name one class or id, and that no other rule may override."""

    def __init__(self, sheets: Iterable[str]) -> None:
        self.declarations: dict[str, str] = {}
        overridden: set[str] = set()
        for sheet in sheets:
            if 0 < len(sheet) <= _LONGEST_STYLESHEET:
                self._read(sheet, overridden)
        self.hidden = {name for name, rule in self.declarations.items() if _HIDES.search(rule)}
        self.hidden -= overridden

    def _read(self, sheet: str, overridden: set[str]) -> None:
        depth = 0  # inside `@media` and the like
        for rule in _COMMENT.sub("", sheet).split("}"):
            *openings, declarations = rule.split("{")
            depth = max(0, depth + len(openings) - 1)
            shows = "display" in declarations or "visibility" in declarations
            if not openings or not (shows or "font" in declarations or "vertical" in declarations):
                continue
            shows = shows and not _HIDES.search(declarations)
            for selector in openings[-1].split(","):
                simple = _SIMPLE_SELECTOR.fullmatch(selector.strip())
                if shows:
                    overridden.update(_NAME.findall(selector))
                if simple and not depth:
                    name = simple[1]
                    rules = f"{declarations};{self.declarations.get(name, '')}"  # the latest first
                    self.declarations[name] = " ".join(rules.split())[:_LONGEST_RULE]

    def scripts(self, body: LexborNode) -> Iterator[tuple[LexborNode, bool]]:
        """The spans that a style raises or lowers, each with whether it is raised."""
        names = [name for name, rule in self.declarations.items() if _POSITION.search(rule)]
        selectors = [
            "span[style*=vertical-align]",
            *(f"span[class~='{n[1:]}']" for n in names[:20]),
        ]
        for span in {span.mem_id: span for span in body.css(",".join(selectors))}.values():
            if position := _POSITION.search(self._style(span)):
                yield span, position[1] == "super"

    def _style(self, element: LexborNode) -> str:
        """An element's declarations, those that win first."""
        names = element.attrs.sget("class").split()[:10]
        rules = [self.declarations.get("." + name, "") for name in reversed(names)]
        return ";".join([element.attrs.sget("style"), *rules]).lower()

    def font(self, element: LexborNode, inherited: Font) -> Font:
        size, bold = inherited
        tag, attributes = element.tag, element.attributes
        if tag in ("b", "strong"):
            bold = True
        elif tag in ("big", "small"):
            size *= 1.2 if tag == "big" else 1 / 1.2
        elif tag == "font" and re.fullmatch(r"[+-]?\d", step := attributes.get("size") or ""):
            size = _FONT_TAG_SIZES[min(max(int(step) + 3 * (step[0] in "+-"), 1), 7) - 1]
        style = self._style(element)
        if weight := _WEIGHT.search(style):
            bold = bool(weight[1])
        if stated := _SIZE.search(style):
            number, unit, name = stated.groups()
            points = {"pt": 1, "px": 0.75, "rem": DEFAULT_FONT.size, "em": size, "%": size / 100}
            size = _NAMED_SIZES.get(name, size) if name else float(number) * points[unit]
        return Font(min(size, 100), bold)


def remove_hidden(body: LexborNode, stylesheet: Stylesheet) -> None:
    hidden = body.css(_NEVER_SHOWN)
    names = _HIDDEN_CLASSES.union(name[1:] for name in stylesheet.hidden if name[0] == ".")
    for element in body.css("[class]"):
        classes = element.attrs.sget("class")
        if not names.isdisjoint(classes.split()) and not _SHOWN_ON_WIDE_SCREENS.search(classes):
            hidden.append(element)
    if any(name[0] == "#" for name in stylesheet.hidden):
        hidden += (node for node in body.css("[id]") if f"#{node.id}" in stylesheet.hidden)
    for element in body.css("[style*=none i],[style*=hidden i]"):
        if _HIDES.search(element.attrs.sget("style")):
            hidden.append(element)
    remove_all([element for element in hidden if element.tag != "body"])
