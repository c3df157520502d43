"""What the tests of the document readers share."""

import io
import zipfile

from hacseg import formats
from hacseg.settings import Settings
from hacseg.text.document import BlockKind

PROSE, WHOLE, HEADING, HIDDEN, CODE, TABLE = BlockKind
TIDES = "The Moon pulls on the sea, and so the water along the coast rises and falls twice a day."
WAVES = "Wind drags on the surface of the water, and the longer it blows the higher the waves grow."


def parse(data, name, **settings):
    return formats.parse_bytes(data, name, Settings(**settings))


def pieces(document):
    """Each block's kind, level and text."""
    ends = [*(block.start for block in document.blocks[1:]), None]
    return [
        (block.kind, block.level, document.text[block.start : end].rstrip("\r\n"))
        for block, end in zip(document.blocks, ends, strict=True)
    ]


def headings(document):
    return [(block.level, block.title) for block in document.blocks if block.kind == HEADING]


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return stream.getvalue()
