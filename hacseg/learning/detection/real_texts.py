"""Real plain text from Debian 12, labelled by its HTML edition or by its underlines."""

import gzip
import random
import re
from collections.abc import Iterator
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from hacseg.learning.detection.layouts import Example

# Each package with its licence. These ship the same manual as text and as HTML.
TWINNED = {
    "debian-faq": "copies and changes allowed under the same notice",
    "debian-faq-de": "copies and changes allowed under the same notice",
    "debian-reference-en": "GPL-2+",
    "debian-reference-fr": "GPL-2+",
    "debian-reference-ja": "GPL-2+",
    "debian-reference-zh-cn": "GPL-2+",
    "installation-guide-amd64": "GPL-2",
}
TWINNED_FOR_TESTING = ("debian-history", "maint-guide", "maint-guide-ru", "maint-guide-vi")
UNDERLINED = {
    "coreutils": ("GFDL-1.3+", "*.info.gz"),
    "git-doc": ("GPL-2", "*.txt"),
    "grep": ("GFDL-1.3+", "*.info.gz"),
    "linux-doc-6.1": ("GPL-2", "*.rst.txt"),
    "python3.11-doc": ("PSF-2.0", "*.rst.txt"),
    "sed": ("GFDL-1.3+", "*.info.gz"),
}
VERSES = {"fortunes": "BSD", "fortunes-de": "GPL-2", "fortunes-zh": "GPL-3+"}

_DOCUMENT_BYTES = 40_000
_NUMBERED = re.compile(r"(?:\w+ ?)?(?:\d+|[A-Z])((?:\.\d+)*)\w?\.? ")
_PARAGRAPH = re.compile(rb"(?:^|(?<=\n\n))[ \n]*(\S.*(?:\n.*\S.*)?)\n(?=\n|[-=*~]{3})")
_UNDERLINED = re.compile(
    rb"(?:^|(?<=\n\n))((?:([-=*~^#+])\2{2,}\n)?) ?(\S.*)\n([-=*~^#+.])\4{2,}\n"
)


def twinned_examples(package: Path) -> Iterator[Example]:
    """A numbered title of the HTML edition is a heading where the text has it for the last time."""
    titles = {
        " ".join(node.text().split())
        for page in package.rglob("*.html")
        for node in LexborHTMLParser(page.read_bytes()).css("h1,h2,h3,h4,h5,h6")
    }
    numbered = {"".join(title.split()): m for title in titles if (m := _NUMBERED.match(title))}
    for path in sorted(package.rglob("*.txt.gz")):
        data = re.sub(rb"(?m)[ \t]+$", b"", _read(path))
        found = {"".join(m[1].decode().split()): m.start(1) for m in _PARAGRAPH.finditer(data)}
        levels = {
            at: 1 + numbered[key][1].count(".") for key, at in found.items() if key in numbered
        }
        if len(levels) > 20:
            yield from _split(data, levels, min(levels))


def underlined_examples(package: Path, pattern: str, chance: random.Random) -> Iterator[Example]:
    """Most lose their underlines, which leaves bare headings among real code, lists and tables."""
    paths = sorted(package.rglob(pattern))
    for path in chance.sample(paths, min(len(paths), 500)):
        data, keeps_rules = _read(path), chance.random() < 0.35
        levels: dict[int, int] = {}
        parts, styles, position, size = [], [], 0, 0
        for match in _UNDERLINED.finditer(data):
            rule = match[0].split()[-1]
            is_listing = match[2] == b"-" and pattern == "*.txt"  # AsciiDoc sets code between rules
            if is_listing or len(rule) < len(match[3].decode()) - 2:
                continue
            style = bool(match[1]), match[4]
            styles += [style] * (style not in styles)
            parts += [data[position : match.start()], match[0] if keeps_rules else match[3] + b"\n"]
            size += len(parts[-2])
            is_title = not levels and size < 2
            levels[size] = 0 if is_title else max(styles.index(style), 1)
            position, size = match.end(), size + len(parts[-1])
        yield from _split(b"".join([*parts, data[position:]]), levels, 0)


def verses_in(package: Path) -> list[str]:
    """Poems, jokes and quotations of several lines."""
    paths = (path for path in sorted(package.rglob("games/fortunes/**/*")) if not path.suffix)
    texts = (_read(path).decode() for path in paths if path.is_file())
    entries = (entry for text in texts for entry in re.sub(r"\x1b\[\d*m", "", text).split("\n%\n"))
    return [entry for entry in entries if 1 < entry.count("\n") < 30]


def _read(path: Path) -> bytes:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return data.decode(errors="replace").encode()


def _split(data: bytes, levels: dict[int, int], start: int) -> Iterator[Example]:
    """Documents of a chapter's size, each cut where a heading's line starts."""
    for end in [*sorted(levels), len(data)]:
        if end - start >= _DOCUMENT_BYTES or end == len(data) > start:
            inside = {at - start: level for at, level in levels.items() if start <= at < end}
            if end - start < 3 * _DOCUMENT_BYTES:
                yield Example(data[start:end].decode(), inside)
            start = end
