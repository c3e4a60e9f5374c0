"""Counts bits with LLVM's own operation, which it vectorises where the processor can."""

from typing import Any

from numba import types

from stslib._kernels.lanes import operation


@operation
def ones_in(_: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda _, builder, __, given: builder.ctpop(given[0])
