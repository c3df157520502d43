"""What the core takes in: a text, and what its file's format says about its structure."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import pyarrow as pa


class BlockKind(IntEnum):
    PROSE = 0  # treated as plain text, so it may hold several units
    WHOLE = 1  # exactly one unit, such as a list or a ready-made unit
    HEADING = 2  # opens a section, and joins the unit after it
    HIDDEN = 3  # front matter and the like: stays in the text, but its words do not count
    CODE = 4  # one unit, which chunks cut between lines
    TABLE = 5  # one unit with a row to a line; its `level` counts the header's lines


# The `level` of prose says how its units are found, where its own layout would mislead.
UNSPACED_PROSE = 1  # its text has no blank lines between paragraphs
SPOKEN_PROSE = 2  # its paragraphs are not the author's, so sentences are the units


class Block(NamedTuple):
    """A stretch of text from `start`, in code points, to the next block's start.

    A heading's `level` is as the author wrote it (2 for `##`), and `title` is its plain text.
    """

    start: int
    kind: int = BlockKind.PROSE
    level: int = 0
    title: str | None = None


class Cue(NamedTuple):
    """When the speech from `start_char` to the next cue is spoken, in seconds."""

    start_char: int
    start_time: float
    end_time: float


class Properties(NamedTuple):
    """What a file says about its document as a whole. Pages count from 1."""

    title: str | None = None
    format: str = "text"
    pages_without_text: Sequence[int] = ()
    cues: Sequence[Cue] = ()


PLAIN_TEXT = Properties()


class Document(NamedTuple):
    """A text with its blocks (none for plain text) and the offsets at which its pages start."""

    text: str
    blocks: Sequence[Block] = ()
    page_starts: Sequence[int] = ()
    properties: Properties = PLAIN_TEXT


BLOCK_TYPE = pa.struct(
    [("start", pa.int32()), ("kind", pa.int8()), ("level", pa.int8()), ("title", pa.string())]
)
CUE_TYPE = pa.struct(
    [("start_char", pa.int32()), ("start_time", pa.float64()), ("end_time", pa.float64())]
)
PROPERTIES_TYPE = pa.struct(
    [
        ("title", pa.string()),
        ("format", pa.string()),
        ("pages_without_text", pa.list_(pa.int32())),
        ("cues", pa.list_(CUE_TYPE)),
    ]
)

# A batch of documents. Only `text` is required; further columns are metadata, and pass through.
# A row with a `reason` is a reject. A null `language` means the setting's.
# Null `_properties` mean plain text. The underscore leaves the name free for users' metadata.
INPUT_SCHEMA = pa.schema(
    [
        ("doc_id", pa.string()),
        ("source", pa.string()),
        ("language", pa.string()),
        ("text", pa.string()),
        ("blocks", pa.list_(BLOCK_TYPE)),
        ("page_starts", pa.list_(pa.int32())),
        ("_properties", PROPERTIES_TYPE),
        ("reason", pa.string()),
    ]
)
