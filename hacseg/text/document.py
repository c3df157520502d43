"""What the core takes in: a text, and what its file's format says about its structure."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import pyarrow as pa


class BlockKind(IntEnum):
    PROSE = 0  # treated as plain text, so it may hold several units
    WHOLE = 1  # exactly one unit: a code block, a table, a list, a ready-made unit
    HEADING = 2  # opens a section, and joins the unit after it
    HIDDEN = 3  # front matter and the like: stays in the text, but its words do not count


class Block(NamedTuple):
    """A stretch of text from `start`, in code points, to the next block's start.

    A heading's `level` is as the author wrote it (2 for `##`), and `title` is its plain text.
    """

    start: int
    kind: int = BlockKind.PROSE
    level: int = 0
    title: str | None = None


class Document(NamedTuple):
    """A text with its blocks (none for plain text) and the offsets at which its pages start."""

    text: str
    blocks: Sequence[Block] = ()
    page_starts: Sequence[int] = ()


BLOCK_TYPE = pa.struct(
    [("start", pa.int32()), ("kind", pa.int8()), ("level", pa.int8()), ("title", pa.string())]
)

# A batch of documents. Only `text` is required; further columns are metadata, and pass through.
# A row with a `reason` is a reject. A null `language` means the setting's.
INPUT_SCHEMA = pa.schema(
    [
        ("doc_id", pa.string()),
        ("source", pa.string()),
        ("language", pa.string()),
        ("text", pa.string()),
        ("blocks", pa.list_(BLOCK_TYPE)),
        ("page_starts", pa.list_(pa.int32())),
        ("reason", pa.string()),
    ]
)
