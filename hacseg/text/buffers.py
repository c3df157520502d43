"""Between Arrow arrays and the flat numpy arrays that kernels read and write."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hacseg.compiled import in_place, kernel

PADDING = 16  # zero bytes after the last string, so that kernels may read ahead


class Strings(NamedTuple):
    """String `i` is the UTF-8 in `data[offsets[i]:offsets[i + 1]]`."""

    data: np.ndarray
    offsets: np.ndarray


def string_offsets(array: pa.StringArray) -> np.ndarray:
    """Where each string starts in the array's data buffer, and where the last one ends."""
    if not len(array):
        return np.zeros(1, np.int32)
    return np.frombuffer(array.buffers()[1], np.int32, len(array) + 1, 4 * array.offset)


def strings_of(array: pa.StringArray) -> Strings:
    """A padded copy of an Arrow array's strings."""
    offsets = string_offsets(array)
    size = int(offsets[-1] - offsets[0])
    data = np.empty(size + PADDING, np.uint8)
    data[:size] = np.frombuffer(array.buffers()[2] or b"", np.uint8, size, offsets[0])
    data[size:] = 0
    return Strings(data, offsets - offsets[0])


def string_array(strings: Strings) -> pa.StringArray:
    """An Arrow view of the strings, without a copy."""
    offsets = strings.offsets.astype(np.int32, copy=False)
    return pa.StringArray.from_buffers(
        len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(strings.data)
    )


def text_array(texts: list[str]) -> pa.StringArray:
    """Unlike `pa.array`, this imports no pandas, and leaves lone surrogates to be rejected."""
    encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
    offsets = offsets_of(np.fromiter(map(len, encoded), np.int64, len(encoded)))
    return string_array(Strings(np.frombuffer(b"".join(encoded), np.uint8), offsets))


def number_array(values: np.ndarray, valid: np.ndarray | None = None) -> pa.Array:
    """An Arrow view of a numpy array. Unlike `pa.array`, this does not import pandas."""
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    buffers = [bitmap, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def list_array(values: pa.Array, offsets: np.ndarray) -> pa.ListArray:
    return pa.ListArray.from_arrays(number_array(offsets.astype(np.int32, copy=False)), values)


def numbers_of(array: pa.Array) -> np.ndarray:
    """A writable copy of an Arrow array of numbers with no nulls."""
    return np.from_dlpack(array).copy()


def offsets_of(sizes: np.ndarray) -> np.ndarray:
    """The offsets of consecutive runs of the given sizes."""
    offsets = np.zeros(len(sizes) + 1, np.int32)
    np.add.accumulate(sizes, dtype=np.int32, out=offsets[1:])
    return offsets


def sizes_of(offsets: np.ndarray) -> np.ndarray:
    """As `np.diff`, whose checks cost more than the work on one document."""
    return offsets[1:] - offsets[:-1]


def extended(column: np.ndarray, size: int, values: np.ndarray) -> np.ndarray:
    """`column` with `values` as the last of its first `size` rows; it doubles when full."""
    if size > len(column):
        larger = np.zeros((2 * size, *column.shape[1:]), column.dtype)
        larger[: len(column)] = column
        column = larger
    column[size - len(values) : size] = values
    return column


def gather(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> Strings:
    """The given spans of `data`, packed together."""
    offsets = offsets_of(ends - starts)
    packed = np.zeros(offsets[-1] + PADDING, np.uint8)
    _copy_spans(data, starts.astype(np.int32, copy=False), packed, offsets)
    return Strings(packed, offsets)


@kernel
def looked_up(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`table[rows]`, without the copy of `rows` in 64 bits that numpy would make."""
    values = np.empty(len(rows), table.dtype)
    for index in range(len(rows)):
        values[index] = table[np.uint64(rows[index])]
    return values


@in_place
def _copy_spans(
    data: np.ndarray, starts: np.ndarray, packed: np.ndarray, offsets: np.ndarray
) -> None:
    for span in range(len(starts)):
        source, target = np.uint64(starts[span]), np.uint64(offsets[span])
        for step in range(np.uint64(offsets[span + 1] - offsets[span])):
            packed[target + step] = data[source + step]
