"""Sixteen float32 values that a kernel works on at once.

The compiler does not vectorise loops as short as a sentence, so the hottest kernels say it
themselves. These are LLVM's own vector operations, which it fits to whatever processor it has.
Places count through a C-ordered array as if it were flat, and only the tests check them.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from stslib._kernels.jit import CHECKS_BOUNDS, kernel

WIDTH = 16
FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INDEX = ir.IntType(32)

# Takes a function from the arguments' types to a signature and a generator of LLVM code.
operation: Callable[[Any], Callable[..., Any]] = intrinsic


class _Lanes(types.Type):
    pass


LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


@kernel
def aligned(count: int) -> np.ndarray:
    """An empty array of float32 in which lanes do not straddle two of the cache's lines."""
    room = np.empty(count + WIDTH, np.float32)
    start = -np.int64(room.ctypes.data // room.itemsize) % WIDTH
    return room[start : start + count]


def address(context: Any, builder: Any, kind: Any, place: Any, count: int, end: Any = None) -> Any:
    """A pointer to `count` neighbouring items, or those before `end`, from an array and a place."""
    if kind.layout != "C":
        raise TypeError(f"lanes need a C-ordered array, not {kind}")
    array, at = place
    fields = context.make_array(kind)(context, builder, array)
    if CHECKS_BOUNDS:
        stop = builder.add(at, at.type(count)) if end is None else end
        for reach in (at, builder.sub(stop, at.type(1))):
            cgutils.do_boundscheck(context, builder, reach, fields.nitems)
    items = ir.VectorType(context.get_data_type(kind.dtype), count)
    return builder.bitcast(builder.gep(fields.data, [at]), items.as_pointer())


def picked(builder: Any, one: Any, other: Any, lanes: Any) -> Any:
    """A vector of the given lanes, which count through both vectors end to end."""
    return builder.shuffle_vector(one, other, ir.VectorType(_INDEX, len(lanes))(list(lanes)))


def repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, WIDTH)(None), value, _INDEX(0))
    return picked(builder, first, first, [0] * WIDTH)


def called(builder: Any, name: str, result: Any, arguments: tuple[Any, ...]) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _larger(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", one, other), one, other)


@operation
def filled(_: Any, value: Any) -> Any:
    return LANES(types.float32), lambda _, builder, __, given: repeated(builder, given[0])


@operation
def load(_: Any, array: Any, at: Any) -> Any:
    """Loads a vector from an array of float32 or of integers."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        values = builder.load(address(context, builder, array, given, WIDTH), align=1)
        return values if array.dtype == types.float32 else builder.sitofp(values, FLOATS)

    return LANES(array, types.int64), generate


@operation
def load_until(_: Any, array: Any, at: Any, end: Any) -> Any:
    """Loads a vector of float32. Lanes from `end` on are 0, and their memory is not touched."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        left = repeated(builder, builder.trunc(builder.sub(given[2], given[1]), _INDEX))
        is_read = builder.icmp_signed("<", left.type(list(range(WIDTH))), left)
        where = address(context, builder, array, given[:2], WIDTH, end=given[2])
        arguments = where, _INDEX(4), is_read, FLOATS(None)
        return called(builder, "llvm.masked.load.v16f32.p0", FLOATS, arguments)

    return LANES(array, types.int64, types.int64), generate


@operation
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Into an array of float32."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        builder.store(given[2], address(context, builder, array, given[:2], WIDTH), align=1)

    return types.none(array, types.int64, LANES), generate


@operation
def larger(_: Any, one: Any, other: Any) -> Any:
    return LANES(LANES, LANES), lambda _, builder, __, given: _larger(builder, *given)


@operation
def if_greater(_: Any, one: Any, other: Any, then: Any, otherwise: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *given[:2]), *given[2:])

    return LANES(LANES, LANES, LANES, LANES), generate


@operation
def by_bits(_: Any, bits: Any, then: Any, otherwise: Any) -> Any:
    """Chooses each lane by one of a number's lowest bits."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        lowest = builder.trunc(given[0], ir.IntType(WIDTH))
        are_set = builder.bitcast(lowest, ir.VectorType(ir.IntType(1), WIDTH))
        return builder.select(are_set, *given[1:])

    return LANES(types.uint64, LANES, LANES), generate


def _reduction(combine: Callable[[Any, Any, Any], Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        (values,) = given
        while (half := values.type.count // 2) > 0:
            halves = (picked(builder, values, values, range(at, at + half)) for at in (0, half))
            values = combine(builder, *halves)
        return builder.extract_element(values, _INDEX(0))

    return types.float32(LANES), generate


@operation
def total(_: Any, lanes: Any) -> Any:
    return _reduction(ir.IRBuilder.fadd)


@operation
def highest(_: Any, lanes: Any) -> Any:
    return _reduction(_larger)


@operation
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Has the processor start to fetch the 64 bytes around this place."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        where = builder.bitcast(address(context, builder, array, given, 1), cgutils.voidptr_t)
        hints = _INDEX(0), _INDEX(3), _INDEX(1)  # to be read, kept close, and as data
        called(builder, "llvm.prefetch.p0", ir.VoidType(), (where, *hints))

    return types.none(array, types.int64), generate


def _add_operator(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(lambda _: lambda one, other: LANES if one == other == LANES else None)
    lower_builtin(symbol, LANES, LANES)(
        lambda _, builder, __, given: getattr(builder, instruction)(*given, flags=["contract"])
    )


_add_operator(operator.add, "fadd")
_add_operator(operator.iadd, "fadd")
_add_operator(operator.sub, "fsub")
_add_operator(operator.mul, "fmul")
