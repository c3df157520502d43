"""An EPUB book: its chapters, which are XHTML, in reading order."""

from hacseg.errors import InputError
from hacseg.formats.decoding import decode
from hacseg.formats.extracted import ExtractedText
from hacseg.formats.html import add_page, parse_tree
from hacseg.formats.xml_files import Archive, Budget, Element, parse_xml
from hacseg.settings import Settings
from hacseg.text.document import Document

_ENCRYPTION = "META-INF/encryption.xml"


def parse_epub(data: bytes, settings: Settings) -> Document:
    archive = Archive(data, Budget(settings))
    root = parse_xml(archive.read("META-INF/container.xml")).find(".//{*}rootfile")
    if root is None:
        raise ValueError("it names no package document")
    path = archive.resolve("", root.get("full-path", ""))
    package = parse_xml(archive.read(path))
    items = {item.get("id"): item for item in package.iterfind("{*}manifest/{*}item")}
    names = {key: archive.resolve(path, item.get("href", "")) for key, item in items.items()}
    spine = dict.fromkeys(link.get("idref") for link in package.iterfind("{*}spine/{*}itemref"))
    chapters = [names[key] for key in spine if key in items and _is_chapter(items[key])]
    _refuse_encrypted(archive, chapters)
    contents = _contents(archive, {names[key]: item for key, item in items.items()}, settings)
    stylesheets: dict[str, str] = {}
    extracted = ExtractedText()
    for name in chapters:
        tree = parse_tree(decode(archive.read(name), settings, is_html=True))
        links = (link.attrs.sget("href") for link in tree.css("link[rel=stylesheet]")[:10])
        sheets = [sheet for link in links if (sheet := archive.resolve(name, link)) in archive]
        for sheet in set(sheets) - set(stylesheets):
            stylesheets[sheet] = decode(archive.read(sheet), settings)
        for mark in tree.css(r"[role=doc-pagebreak],[epub\:type~=pagebreak]:not(section,div,p)"):
            mark.decompose(recursive=False)  # a page number of the printed book
        chapter = ExtractedText()
        add_page(chapter, tree, linked_css=[stylesheets[sheet] for sheet in sheets])
        if name in contents and chapter.texts and not chapter.heading_count():
            chapter.open_with_heading(*contents[name])
        extracted.extend(chapter)
    return extracted.document(package.findtext("{*}metadata//{*}title"))


def _is_chapter(item: Element) -> bool:
    return "html" in item.get("media-type", "") and "nav" not in item.get("properties", "").split()


def _refuse_encrypted(archive: Archive, chapters: list[str]) -> None:
    if _ENCRYPTION in archive:
        links = parse_xml(archive.read(_ENCRYPTION)).iter("{*}CipherReference")
        if not {archive.resolve("", link.get("URI", "")) for link in links}.isdisjoint(chapters):
            raise InputError("an EPUB whose text is encrypted (DRM)")


def _contents(
    archive: Archive, items: dict[str, Element], settings: Settings
) -> dict[str, tuple[str, int]]:
    """The title and level that the table of contents gives each file."""
    entries = []
    for name, item in items.items():
        is_ncx = item.get("media-type") == "application/x-dtbncx+xml"
        if name in archive and (is_ncx or "nav" in item.get("properties", "").split()):
            # Read as HTML, since many are not well-formed XML.
            tree = parse_tree(decode(archive.read(name), settings, is_html=True))
            entry, target = ("navpoint", "content") if is_ncx else ("li", "a")
            scope = tree.css_first("navmap" if is_ncx else "nav")
            levels: dict[int, int] = {}
            for node in scope.css(f"{entry},ol") if scope else ():
                above = levels.get(node.parent.mem_id, 0) if node.parent else 0
                levels[node.mem_id] = level = min(above + (node.tag == entry), 6)
                link, label = node.css_first(target), node.css_first("text,a")
                if node.tag == entry and link and label:
                    address = link.attrs.sget("src" if is_ncx else "href")
                    entries.append((archive.resolve(name, address), (label.text(), level)))
    return dict(reversed(entries))
