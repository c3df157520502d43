"""Small operations on a parsed page. Each takes linear time, however deep the tree is."""

from collections.abc import Iterable, Sequence

from selectolax.lexbor import LexborNode

HEADINGS = "h1,h2,h3,h4,h5,h6"
HEADING_TAGS = frozenset(HEADINGS.split(","))


def remove(root: LexborNode, selector: str) -> None:
    """Remove the elements under `root` that match."""
    remove_all([node for node in root.css(selector) if node.mem_id != root.mem_id])


def remove_all(nodes: Sequence[LexborNode]) -> None:
    for node in nodes:
        node.decompose(recursive=False)  # unlinks it, with all that it holds


def ancestor_ids(nodes: Iterable[LexborNode]) -> set[int]:
    """The ids of all that holds any of these nodes."""
    found = set()
    for node in nodes:
        parent = node.parent
        while parent is not None and parent.mem_id not in found:
            found.add(parent.mem_id)
            parent = parent.parent
    return found


def integer(text: str | None, default: int) -> int:
    """An attribute's number."""
    text = (text or "").strip()
    return int(text) if text.removeprefix("-").isdecimal() and len(text) < 10 else default
