"""Integer dot products of word vectors, four words by four, as LLVM vector operations.

Left to itself, the compiler widens every product to 32 bits. Summing neighbouring products, as
here, lets it use the processor's multiply-and-add instruction, which is several times as fast.
"""

from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from stslib._kernels.lanes import FLOATS, LANES, WIDTH, address, operation, picked

SIDE = 4
_STEP = 2 * WIDTH
_WIDE, _SUMS = (ir.VectorType(ir.IntType(32), count) for count in (_STEP, WIDTH))
_FOUR = types.UniTuple(types.int64, SIDE)


@operation
def block_of_dots(_: Any, vectors: Any, rows: Any, columns: Any) -> Any:
    """vectors[rows] @ vectors[columns].T, from int8 vectors and two tuples of four."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        table, *words = given
        shape = context.make_array(vectors)(context, builder, table).shape
        dimensions = builder.extract_value(shape, 1)

        def load(row: Any, start: Any) -> Any:
            at = builder.add(builder.mul(row, dimensions), start)
            values = builder.load(address(context, builder, vectors, (table, at), _STEP), align=1)
            return builder.sext(values, _WIDE)

        def add_neighbours(one: Any, other: Any) -> Any:
            even, odd = (picked(builder, one, other, range(at, _STEP, 2)) for at in (0, 1))
            return builder.add(even, odd)

        # A loop whose length the compiler cannot see. Unrolled, it would run out of registers.
        running = [cgutils.alloca_once_value(builder, _SUMS(None)) for _ in range(WIDTH)]
        steps = dimensions.type(0), dimensions, dimensions.type(_STEP)
        with cgutils.for_range_slice(builder, *steps) as (start, _):
            xs, ys = ([load(row, start) for row in cgutils.unpack_tuple(builder, w)] for w in words)
            for total, both in zip(running, product(xs, ys), strict=True):
                products = builder.mul(*both)
                paired = add_neighbours(products, products)
                builder.store(builder.add(builder.load(total), paired), total)
        sums = list(map(builder.load, running))
        while len(sums) > 1:
            sums = list(map(add_neighbours, sums[::2], sums[1::2]))
        return builder.sitofp(sums[0], FLOATS)

    return LANES(vectors, _FOUR, _FOUR), generate


@operation
def store_block(_: Any, grids: Any, row: Any, column: Any, stride: Any, block: Any) -> Any:
    """Into grids[0] at this row and column, and transposed into grids[1]."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        both, row, column, stride, block = given
        for n in range(SIDE):
            across, down = range(n * SIDE, (n + 1) * SIDE), range(n, WIDTH, SIDE)
            for side, (i, j, lanes) in enumerate([(row, column, across), (column, row, down)]):
                at = builder.add(builder.mul(builder.add(i, i.type(n)), stride), j)
                grid = builder.extract_value(both, side)
                target = address(context, builder, grids.dtype, (grid, at), SIDE)
                builder.store(picked(builder, block, block, lanes), target, align=1)

    return types.none(grids, types.int64, types.int64, types.int64, LANES), generate
