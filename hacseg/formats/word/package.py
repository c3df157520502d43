"""The parts of a Word file. Pictures and all else without text are never opened."""

import posixpath

from hacseg.formats.xml_files import Archive, Budget, Element, parse_xml

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_STRICT_NAMESPACES = {
    W: b"http://purl.oclc.org/ooxml/wordprocessingml/main",
    M: b"http://purl.oclc.org/ooxml/officeDocument/math",
    R: b"http://purl.oclc.org/ooxml/officeDocument/relationships",
}


class Package:
    def __init__(self, data: bytes, budget: Budget) -> None:
        self.archive = Archive(data, budget)
        self._top = self._relationships("")
        self._main = self._top.get("officeDocument", "word/document.xml")
        self._parts = self._relationships(self._main)

    def body(self) -> Element:
        body = self._parse(self._main).find(f"{W}body")
        if body is None:
            raise ValueError("it has no body")
        return body

    def part(self, kind: str) -> Element | None:
        """The root of the document's styles, numbering or the like, if it has them."""
        name = self._parts.get(kind, "")
        return self._parse(name) if name in self.archive else None

    def embedded(self, relationship_id: str) -> tuple[str, bytes]:
        """The name and content of a file inside this one."""
        name = self._parts.get(relationship_id, relationship_id)
        return name, self.archive.read(name)

    def title(self) -> str | None:
        name = self._top.get("core-properties", "")
        return self._parse(name).findtext("{*}title") if name in self.archive else None

    def _parse(self, name: str) -> Element:
        """Strict Open XML differs from the usual kind, for our purpose, only in its namespaces."""
        data = self.archive.read(name)
        if b"//purl.oclc.org/ooxml/" in data[:10_000]:
            for usual, strict in _STRICT_NAMESPACES.items():
                data = data.replace(strict, usual[1:-1].encode())
        return parse_xml(data)

    def _relationships(self, source: str) -> dict[str, str]:
        """The parts that one part points to, both by their ids and by their kinds."""
        folder, name = posixpath.split(source)
        listing = posixpath.join(folder, "_rels", name + ".rels")
        found = {}
        for link in parse_xml(self.archive.read(listing)) if listing in self.archive else ():
            if link.get("TargetMode") != "External":
                target = self.archive.resolve(source, link.get("Target", ""))
                found[link.get("Id", "")] = found[link.get("Type", "").rpartition("/")[2]] = target
        return found


def value(parent: Element | None, name: str) -> str | None:
    """The `val` of a child element."""
    if parent is not None:
        for child in parent.iterchildren(W + name):
            return child.get(f"{W}val")
    return None


def number(parent: Element | None, name: str, default: int) -> int:
    text = value(parent, name) or ""
    return int(text) if text.isdecimal() and len(text) < 10 else default


def is_on(switch: Element) -> bool:
    return switch.get(f"{W}val") not in ("0", "false", "off")
