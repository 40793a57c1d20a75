"""Two operations on single-precision numbers that several models' kernels share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from pac_core.core.arrays import Floats, Integers
from pac_core.runtime.compiling import inlined

# A choice this many nats behind the best gets weight 0, which keeps tables sparse.
# Each one dropped costs the objective under exp(-12) = 6e-6.
NEGLIGIBLE_NATS = 12.0

# Callers leave out the first argument of a function made by this.
_instructions: Any = intrinsic(prefer_literal=True)


@inlined
def weight_of(gap: np.float32) -> np.float32:
    """exp(-gap), or 0 if that is negligible."""
    return np.exp(-gap) if gap < np.float32(NEGLIGIBLE_NATS) else np.float32(0)


@inlined
def sum_rows(
    totals: Floats, x: int, matrix: Floats, rows: Integers, weights: Floats, start: int, stop: int
) -> None:
    """totals[x] = weights[start:stop] @ matrix[rows[start:stop]], for contiguous arrays.

    Any width is covered by spans that may overlap, so none is padded and no column is left over.
    """
    width, arrays = matrix.shape[1], (totals, matrix, rows, weights)
    places = np.intp(x), np.intp(start), np.intp(stop), width
    if width > 32:
        for first in range(0, width, 64):
            _sum_spans(32, min(first, width - 32), min(first + 32, width - 32), arrays, places)
    elif width > 16:
        _sum_spans(16, 0, width - 16, arrays, places)
    elif width > 8:
        _sum_spans(8, 0, width - 8, arrays, places)
    elif width > 4:
        _sum_spans(4, 0, width - 4, arrays, places)
    elif width > 2:
        _sum_spans(2, 0, width - 2, arrays, places)
    else:
        _sum_spans(1, 0, width - 1, arrays, places)


@_instructions
def _sum_spans(
    _: Any, lanes: Any, first: Any, second: Any, arrays: Any, places: Any
) -> tuple[Any, Callable[..., None]]:
    """`sum_rows` for the `lanes` columns from `first` and from `second`, summed in registers.

    This is LLVM by hand because a plain loop keeps its sums in memory. With the best one found,
    the thesis's sweep at 13x6 takes 34% longer, and a default regressor on MovieLens 13 to 15%
    (`python -m benchmarks kernels`, on an AMD EPYC). Drop it if no fit gains over 15%.
    """
    vector = ir.VectorType(ir.FloatType(), lanes.literal_value)
    lane_zero = ir.Constant(ir.VectorType(ir.IntType(32), vector.count), None)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        x, start, stop, width = cgutils.unpack_tuple(builder, arguments[4])
        totals, matrix, rows, weights = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(arrays, cgutils.unpack_tuple(builder, arguments[3]), strict=True)
        )

        def span(array: Any, offset: Any) -> Any:
            return builder.bitcast(builder.gep(array.data, [offset]), vector.as_pointer())

        sums = [
            (column, cgutils.alloca_once_value(builder, vector(None))) for column in arguments[1:3]
        ]
        with cgutils.for_range(builder, stop, start=start) as loop:
            row, weight = (
                builder.load(builder.gep(array.data, [loop.index])) for array in (rows, weights)
            )
            offset = builder.mul(builder.zext(row, cgutils.intp_t), width)
            weight = builder.insert_element(vector(None), weight, cgutils.int32_t(0))
            weight = builder.shuffle_vector(weight, weight, lane_zero)
            for column, running in sums:
                entries = builder.load(span(matrix, builder.add(offset, column)), align=4)
                product = builder.fmul(weight, entries, flags=["contract"])
                added = builder.fadd(builder.load(running), product, flags=["contract"])
                builder.store(added, running)
        for column, running in sums:
            offset = builder.add(builder.mul(x, width), column)
            builder.store(builder.load(running), span(totals, offset), align=4)

    kinds = [(kind.dtype, kind.layout) for kind in arrays]
    if kinds != [(types.float32, "C")] * 2 + [(types.uint32, "C"), (types.float32, "C")]:
        raise TypeError("sum_rows takes contiguous float32 arrays, and uint32 rows.")
    return types.void(lanes, types.intp, types.intp, arrays, places), generate
