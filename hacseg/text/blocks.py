"""A batch's blocks as flat arrays, and its words without those of hidden blocks."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hacseg.text.buffers import Strings, numbers_of, offsets_of
from hacseg.text.characters import byte_positions
from hacseg.text.document import BlockKind
from hacseg.text.words import Words, find_words, without_spans


class Blocks(NamedTuple):
    """Byte spans that tile each document; document `d` has `offsets[d]:offsets[d + 1]`."""

    starts: np.ndarray
    ends: np.ndarray
    kinds: np.ndarray
    levels: np.ndarray
    offsets: np.ndarray


def list_offsets(lists: pa.ListArray) -> np.ndarray:
    """Offsets into `lists.flatten()`, in which a null list is an empty one."""
    if lists.null_count == len(lists):
        return np.zeros(len(lists) + 1, np.int32)
    sizes = lists.value_lengths()
    return offsets_of(numbers_of(sizes.fill_null(0) if sizes.null_count else sizes))


def blocks_of(texts: Strings, column: pa.ListArray) -> Blocks:
    """The blocks in an input batch's `blocks` column."""
    offsets = list_offsets(column)
    if not offsets[-1]:
        none = np.empty(0, np.int32)
        return Blocks(none, none, none.astype(np.int8), none.astype(np.int8), offsets)
    characters, kinds, levels = map(numbers_of, column.flatten().flatten()[:3])
    starts = byte_positions(texts.data, texts.offsets, characters, offsets)
    ends = np.roll(starts, -1)
    has_blocks = offsets[1:] > offsets[:-1]
    ends[offsets[1:][has_blocks] - 1] = texts.offsets[1:][has_blocks]
    return Blocks(starts, ends, kinds, levels, offsets)


def visible_words(texts: Strings, blocks: Blocks) -> Words:
    if not len(blocks.kinds):
        return find_words(texts)
    hidden = blocks.kinds == BlockKind.HIDDEN
    return without_spans(find_words(texts), blocks.starts[hidden], blocks.ends[hidden])
