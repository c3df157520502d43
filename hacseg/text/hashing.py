"""64-bit keys for byte strings, and a table that numbers them.

Section ids and model files hold these keys, so the hash is part of the stored formats.
"""

import numpy as np
import pyarrow as pa

from hacseg.compiled import in_place, inlined, kernel
from hacseg.text.buffers import strings_of

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_KEYS_AT_ONCE = 1024  # few enough to stay in the nearest cache
# Row n keeps the first n of sixteen bytes. Nearly every word is hashed without a branch.
_MASKS = (np.tri(17, 16, -1, np.uint8) * np.uint8(255)).view("<u8")


@inlined
def mix(key: np.uint64, value: np.uint64) -> np.uint64:
    """Fold a value into a key."""
    key = (np.uint64(key) ^ np.uint64(value)) * _GOLDEN
    key = (key ^ (key >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return key ^ (key >> np.uint64(29))


@inlined
def eight_bytes(data: np.ndarray, position: int) -> np.uint64:
    """The bytes from `position` on as one number; LLVM makes this a single load."""
    value = np.uint64(0)
    for index in range(8):
        byte = data[np.uint64(position) + np.uint64(index)]
        value |= np.uint64(byte) << np.uint64(8 * index)
    return value


@inlined
def hash_span(data: np.ndarray, start: int, end: int) -> np.uint64:
    """The key of `data[start:end]`. `data` must be padded."""
    position, remaining = np.int64(start), np.int64(end - start)
    key = np.uint64(remaining) * _GOLDEN
    while remaining > 16:
        key = mix(key, eight_bytes(data, position)) + mix(_GOLDEN, eight_bytes(data, position + 8))
        position += 16
        remaining -= 16
    low = eight_bytes(data, position) & _MASKS[np.uint64(remaining), 0]
    high = eight_bytes(data, position + 8) & _MASKS[np.uint64(remaining), 1]
    return mix(key, low) + mix(_GOLDEN, high)


@kernel
def hash_spans(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    keys = np.empty(len(starts), np.uint64)
    for span in range(len(starts)):
        keys[span] = hash_span(data, starts[span], ends[span])
    return keys


def hash_strings(array: pa.StringArray) -> np.ndarray:
    data, offsets = strings_of(array)
    return hash_spans(data, offsets[:-1], offsets[1:])


def empty_slots(capacity: int) -> np.ndarray:
    """Open-addressing slots for `capacity` keys: rows of (key, number + 1), zero where free."""
    return np.zeros((1 << (2 * capacity + 1).bit_length(), 2), np.uint64)


@inlined
def _slot_of(slots: np.ndarray, key: np.uint64) -> np.uint64:
    last = np.uint64(len(slots) - 1)
    slot = key & last
    while slots[slot, 0] != key and slots[slot, 1]:
        slot = (slot + np.uint64(1)) & last
    return slot


@inlined
def claim(slots: np.ndarray, key: np.uint64) -> bool:
    """Use `slots` as a set: add the key, and say whether it was new."""
    slot = _slot_of(slots, key)
    is_new = slots[slot, 1] == 0
    slots[slot, 0] = key
    slots[slot, 1] = 1
    return is_new


class KeyTable:
    """Numbers distinct keys from 0, in order of first appearance."""

    def __init__(self, keys: np.ndarray | None = None) -> None:
        self._slots = empty_slots(4096 if keys is None else len(keys))
        self.size = 0
        if keys is not None:
            self.add(keys)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's number, or -1."""
        return _find(self._slots, keys)

    def add(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each key's number, and the positions in `keys` at which new ones first appear."""
        numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
        known, done = self.size, 0
        while True:
            done, self.size = _add(
                self._slots, self.size, keys, done, numbers, firsts[self.size - known :]
            )
            if done == len(keys):
                return numbers, firsts[: self.size - known]
            larger = empty_slots(self.size)
            _move(self._slots, larger)
            self._slots = larger

    def find_spans(self, data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The numbers of most known spans, and -1 for the rest. Safe while another thread adds."""
        return _glance(self._slots, data, starts, ends)

    def add_spans(
        self, data: np.ndarray, starts: np.ndarray, ends: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `add` for the keys of some spans, and faster where most are known."""
        numbers = self.find_spans(data, starts, ends)
        missed = np.flatnonzero(numbers < 0)
        numbers[missed], firsts = self.add(hash_spans(data, starts[missed], ends[missed]))
        return numbers, missed[firsts]


@kernel
def _find(slots: np.ndarray, keys: np.ndarray) -> np.ndarray:
    numbers = np.empty(len(keys), np.int32)
    for index in range(len(keys)):
        numbers[index] = np.int64(slots[_slot_of(slots, keys[index]), 1]) - 1
    return numbers


@kernel
def _glance(
    slots: np.ndarray, data: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """The numbers of the keys that sit in their first slot, and -1 for the others.

    With no branch to wait for, the processor overlaps the cache misses.
    """
    numbers, last = np.empty(len(starts), np.int32), np.uint64(len(slots) - 1)
    keys = np.empty(_KEYS_AT_ONCE, np.uint64)
    for first in range(0, len(starts), _KEYS_AT_ONCE):
        start, count = np.uint64(first), np.uint64(min(_KEYS_AT_ONCE, len(starts) - first))
        for index in range(count):
            keys[index] = hash_span(data, starts[start + index], ends[start + index])
        for index in range(count):
            slot = keys[index] & last
            numbers[start + index] = np.int64(slots[slot, 1]) * (slots[slot, 0] == keys[index]) - 1
    return numbers


@in_place
def _add(
    slots: np.ndarray,
    size: int,
    keys: np.ndarray,
    done: int,
    numbers: np.ndarray,
    firsts: np.ndarray,
) -> tuple[int, int]:
    """Number `keys[done:]` until the slots are half full; give how far it got, and the size."""
    known = size
    for index in range(done, len(keys)):
        slot = _slot_of(slots, keys[index])
        if not slots[slot, 1]:
            if 2 * size >= len(slots):
                return index, size
            firsts[size - known] = index
            size += 1
            slots[slot, 0], slots[slot, 1] = keys[index], size
        numbers[index] = np.int64(slots[slot, 1]) - 1
    return len(keys), size


@in_place
def _move(slots: np.ndarray, larger: np.ndarray) -> None:
    for old in range(len(slots)):
        if slots[old, 1]:
            new = _slot_of(larger, slots[old, 0])
            larger[new, 0] = slots[old, 0]
            larger[new, 1] = slots[old, 1]
