"""Integer dot products of word vectors, written as LLVM vector operations.

Left to itself, the compiler widens every product to 32 bits. Summing neighbouring products, as
here, lets it use the processor's multiply-and-add instruction, which is several times as fast.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from stslib.lexicon.learned import DIMENSIONS

_LANES = 32
_BYTES, _WIDE = (ir.VectorType(ir.IntType(bits), _LANES) for bits in (8, 32))


def _block_of_dots(_: Any, vectors: Any, rows: Any, columns: Any) -> Any:
    """vectors[rows] @ vectors[columns].T as a flat tuple, from int8 vectors and two tuples."""
    result = types.UniTuple(types.int32, len(rows) * len(columns))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(vectors)(context, builder, arguments[0]).data

        def load(row: Any, start: int) -> Any:
            offset = builder.add(builder.mul(row, row.type(DIMENSIONS)), row.type(start))
            address = builder.bitcast(builder.gep(data, [offset]), _BYTES.as_pointer())
            return builder.sext(builder.load(address, align=1), _WIDE)

        def halved(values: Any, one: range, other: range) -> Any:
            masks = (ir.VectorType(ir.IntType(32), len(one))(list(lanes)) for lanes in (one, other))
            return builder.add(*(builder.shuffle_vector(values, values, mask) for mask in masks))

        left, right = (
            [builder.extract_value(value, place) for place in range(len(kind))]
            for value, kind in zip(arguments[1:], (rows, columns), strict=True)
        )
        sums = [ir.VectorType(ir.IntType(32), _LANES // 2)(0)] * len(result)
        for start in range(0, DIMENSIONS, _LANES):
            xs, ys = ([load(row, start) for row in side] for side in (left, right))
            products = [builder.mul(x, y) for x in xs for y in ys]
            paired = [halved(p, range(0, _LANES, 2), range(1, _LANES, 2)) for p in products]
            sums = list(map(builder.add, sums, paired))
        while (width := sums[0].type.count) > 1:
            sums = [halved(total, range(width // 2), range(width // 2, width)) for total in sums]
        return context.make_tuple(
            builder, result, [builder.extract_element(total, ir.IntType(32)(0)) for total in sums]
        )

    return result(vectors, rows, columns), generate


block_of_dots: Any = intrinsic(_block_of_dots)
