"""The decorator that compiles a kernel, once per machine."""

import hashlib
import inspect
import re
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numba

from stslib._home import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz"}


def kernel(function: Function) -> Function:
    """Compiles on first call, and keeps the machine code in the user's cache."""
    config: Any = numba.config
    users_setting = config.CACHE_DIR
    config.CACHE_DIR = _folder(function.__module__)
    try:
        options = {"cache": True, "nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
        compiled: Any = numba.njit(**options)(function)  # type: ignore[call-overload]
    finally:
        config.CACHE_DIR = users_setting
    return compiled


@cache
def _folder(module: str) -> str:
    return str(cache_folder("kernels", _source_hash(module)[:16]))


@cache
def _source_hash(module: str) -> str:
    """Covers the module's imports too, since numba misses a change in another file."""
    source = inspect.getsource(sys.modules[module])
    imported = re.findall(r"^from (stslib\.[\w.]+) import", source, re.MULTILINE)
    return hashlib.sha256("".join([source, *map(_source_hash, imported)]).encode()).hexdigest()
