"""`LANES` floats as one value in a kernel, so that sums stay in the processor's vector registers.

numba will not reorder a sum to vectorize it, and BLAS rounds a row differently depending on the
rows around it. These few operations give the speed of one with the repeatability of the other.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from llvmlite import ir
from llvmlite.binding import get_host_cpu_features
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 32
_FEATURES = get_host_cpu_features()
HAS_FEW_REGISTERS = bool(_FEATURES.get("avx2") and not _FEATURES.get("avx512f"))
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


_vector = _VectorType()
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def aligned_empty(rows: int, columns: int, kind: Any = np.float32) -> np.ndarray:
    """A matrix on a cache line, as Arrow's buffers are: a load that straddles two costs double."""
    memory = pa.allocate_buffer(rows * columns * np.dtype(kind).itemsize)
    return np.ndarray((rows, columns), kind, memory)


def aligned_copy(matrix: np.ndarray) -> np.ndarray:
    copy = aligned_empty(len(matrix), matrix.shape[1], matrix.dtype)
    copy[:] = matrix
    return copy


def _address(context: Any, builder: Any, kind: Any, array: Any, row: Any, column: Any) -> Any:
    """A pointer to `array[row, column:column + LANES]`, checked where bounds checks are on."""
    matrix = context.make_array(kind)(context, builder, array)
    last = builder.add(column, column.type(LANES - 1))
    cgutils.get_item_pointer(
        context, builder, kind, matrix, [row, last], boundscheck=context.enable_boundscheck
    )
    first = cgutils.get_item_pointer(context, builder, kind, matrix, [row, column])
    return builder.bitcast(
        first, ir.VectorType(context.get_data_type(kind.dtype), LANES).as_pointer()
    )


def _shuffled(builder: Any, vector: Any, indices: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(indices))(indices))


@intrinsic
def load(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column:column + LANES]`, from a C-ordered matrix of float32 or int8."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = builder.load(_address(context, builder, matrix, *arguments), align=1)
        return builder.sitofp(values, _VECTOR) if matrix.dtype == types.int8 else values

    if matrix.layout == "C" and matrix.dtype in (types.float32, types.int8):
        return _vector(matrix, types.intp, types.intp), generate
    return None


@intrinsic
def store(typing: Any, matrix: Any, row: Any, column: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, matrix, *arguments[:3]), align=1)

    if matrix.layout == "C" and matrix.dtype == types.float32:
        return types.void(matrix, types.intp, types.intp, _vector), generate
    return None


@intrinsic
def prefetch(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start to bring `matrix[row, column]` into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, matrix, *arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INDEX, _INDEX, _INDEX])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(fetch, [address, _INDEX(0), _INDEX(3), _INDEX(1)])  # to read; keep near; data

    return types.void(matrix, types.intp, types.intp), generate


@intrinsic
def broadcast(typing: Any, value: Any) -> Any:
    """One number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], _INDEX(0))
        return _shuffled(builder, first, [0] * LANES)

    return _vector(types.float32), generate


@intrinsic
def multiply_add(typing: Any, one: Any, other: Any, addend: Any) -> Any:
    """`one * other + addend`, lane by lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32")
        return builder.call(fused, arguments)

    return _vector(_vector, _vector, _vector), generate


@intrinsic
def multiply(typing: Any, one: Any, other: Any) -> Any:
    return _vector(_vector, _vector), lambda context, builder, _, values: builder.fmul(*values)


@intrinsic
def divide(typing: Any, one: Any, other: Any) -> Any:
    return _vector(_vector, _vector), lambda context, builder, _, values: builder.fdiv(*values)


@intrinsic
def clamp(typing: Any, values: Any, low: Any, high: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, lowest, highest = arguments
        vector = builder.select(builder.fcmp_ordered(">", vector, lowest), vector, lowest)
        return builder.select(builder.fcmp_ordered("<", vector, highest), vector, highest)

    return _vector(_vector, _vector, _vector), generate


@intrinsic
def reduce_sum(typing: Any, values: Any) -> Any:
    """The sum of the lanes, halves first."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        while (half := vector.type.count // 2) > 0:
            halves = (
                _shuffled(builder, vector, list(range(start, start + half))) for start in (0, half)
            )
            vector = builder.fadd(*halves)
        return builder.extract_element(vector, _INDEX(0))

    return types.float32(_vector), generate
