"""A product of a short vector and a small matrix, eight numbers at a time.

numba does not vectorise loops this short, and a call of BLAS costs more than the product.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

Singles = NDArray[np.float32]

LANES = 8


def sum_rows(matrix: Singles, factors: Singles, rows: int, out: Singles) -> None:
    """Set `out` to `factors[:rows] @ matrix[:rows]`. len(out) must be a multiple of LANES.

    This body runs only outside numba. Kernels call the overload below.
    """
    out[:] = factors[:rows] @ matrix[:rows]


@intrinsic  # type: ignore[untyped-decorator]
def _sum_lanes(_: Any, *given: Any) -> Any:
    """`sum_rows` for the LANES columns from `start`: (matrix, factors, rows, out, start)."""

    def write(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
        matrix, factors, rows, out, start = cgutils.unpack_tuple(builder, packed[0])
        matrix, factors, out = (
            context.make_array(given[at])(context, builder, array)
            for at, array in ((0, matrix), (1, factors), (3, out))
        )
        lanes, width = ir.VectorType(ir.FloatType(), LANES), builder.extract_value(matrix.shape, 1)

        def lanes_at(array: Any, offset: Any) -> Any:
            return builder.bitcast(builder.gep(array.data, [offset]), lanes.as_pointer())

        total = cgutils.alloca_once_value(builder, lanes(None))
        with cgutils.for_range(builder, rows) as loop:
            factor = builder.load(builder.gep(factors.data, [loop.index]))
            first = builder.insert_element(lanes(None), factor, ir.IntType(32)(0))
            spread = builder.shuffle_vector(
                first, first, ir.VectorType(ir.IntType(32), LANES)(None)
            )
            offset = builder.add(builder.mul(loop.index, width), start)
            term = builder.fmul(builder.load(lanes_at(matrix, offset), align=4), spread)
            builder.store(builder.fadd(builder.load(total), term), total)
        builder.store(builder.load(total), lanes_at(out, start), align=4)
        return context.get_dummy_value()

    return types.void(types.StarArgTuple(given)), write


@overload(sum_rows, inline="always")  # type: ignore[untyped-decorator]
def _compiled(matrix: Any, factors: Any, rows: Any, out: Any) -> Any:
    def in_lanes(matrix: Any, factors: Any, rows: Any, out: Any) -> Any:
        for start in range(0, len(out), LANES):
            _sum_lanes(matrix[:], factors[:], np.int64(rows), out[:], start)

    return in_lanes
