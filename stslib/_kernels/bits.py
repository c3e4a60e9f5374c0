"""Counts bits with LLVM's own operations, which it fits to whatever processor it has."""

from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from stslib._kernels.lanes import WIDTH, address, called, operation, repeated

_WORDS, _SHORTS = (ir.VectorType(ir.IntType(bits), WIDTH) for bits in (64, 16))


def in_blocks(codes: np.ndarray) -> np.ndarray:
    """Codes by block, word and lane. No vector of them straddles two of the cache's lines."""
    count, words = codes.shape
    size = -(-count // WIDTH) * WIDTH * words
    room = np.empty(size + 8, np.uint64)
    blocks = room[-room.ctypes.data // 8 % 8 :][:size].reshape(-1, words, WIDTH)
    padded = np.pad(codes, ((0, -count % WIDTH), (0, 0)))
    blocks[:] = padded.reshape(-1, WIDTH, words).transpose(0, 2, 1)
    return blocks


@operation
def ones_in(_: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda _, builder, __, given: builder.ctpop(given[0])


@operation
def lowest_bit(_: Any, mask: Any) -> Any:
    """The place of the lowest bit that is set."""
    never_zero = ir.IntType(1)(1)
    return types.int64(types.int64), lambda _, b, __, given: b.cttz(given[0], never_zero)


@operation
def measure_block(_: Any, code: Any, blocks: Any, block: Any, distances: Any, at: Any) -> Any:
    """Stores, as uint16, in how many bits a tuple of words differs from each code of a block."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        words, table, number, found, place = given
        start = builder.mul(number, number.type(code.count * WIDTH))

        def unequal(n: int, word: Any) -> Any:
            where = table, builder.add(start, start.type(n * WIDTH))
            theirs = builder.load(address(context, builder, blocks, where, WIDTH), align=8)
            differing = builder.xor(theirs, repeated(builder, word))
            return called(builder, "llvm.ctpop.v16i64", _WORDS, (differing,))

        counts = (unequal(*each) for each in enumerate(cgutils.unpack_tuple(builder, words)))
        sums = builder.trunc(reduce(builder.add, counts), _SHORTS)
        builder.store(sums, address(context, builder, distances, (found, place), WIDTH), align=2)

    return types.none(code, blocks, types.int64, distances, types.int64), generate


@operation
def lanes_under(_: Any, distances: Any, at: Any, bound: Any) -> Any:
    """A bit for each of the WIDTH uint16 values from this place, set if it is below the bound."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        values = builder.load(address(context, builder, distances, given[:2], WIDTH), align=2)
        are_under = builder.icmp_unsigned("<", values, repeated(builder, given[2]))
        return builder.zext(builder.bitcast(are_under, ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(distances, types.int64, types.uint16), generate
