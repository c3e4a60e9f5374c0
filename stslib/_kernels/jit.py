"""The decorator that compiles a kernel, once per machine."""

import hashlib
import inspect
import logging
import re
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numba
from numba.core import caching, event
from numba.core.runtime.nrt import rtsys
from numba.extending import register_jitable

from stslib._home import cache_folder

log = logging.getLogger(__name__)

Result = TypeVar("Result")
# Inside a kernel NumPy's integers are plain ones, so the arguments' types are left open.
Function = Callable[..., Result]

CHECKS_BOUNDS = bool(getattr(numba.config, "BOUNDSCHECK", False))  # as the tests do
# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz"}
_OPTIONS: dict[str, Any] = {
    "fastmath": _FAST_MATH,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


class _CompileNotice(event.Listener):
    """Explains the wait, once."""

    has_spoken = False

    def on_start(self, started: Any) -> None:
        if not self.has_spoken and started.data["dispatcher"].__module__.startswith("stslib."):
            self.has_spoken = True
            log.info("Compiling kernels. This happens once on each machine.")

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


class _ByContent(caching.UserProvidedCacheLocator):
    """Numba would go by a file's path and time, which differ in every copy of the package."""

    def __init__(self, function: Any, file: str) -> None:
        super().__init__(function, file)
        self._folder = _folder(function.__module__)

    @classmethod
    def from_function(cls, function: Any, file: str) -> "_ByContent":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return self._folder

    def get_source_stamp(self) -> int:
        return 0


class _Lean(caching.CompileResultCacheImpl):
    def reduce(self, compiled: Any) -> Any:
        """Numba would store an empty scope for each function called, and import its module."""
        *rest, scopes = super().reduce(compiled)
        return *rest, tuple(scope for scope in scopes if scope.consts)


class _Cache(caching.FunctionCache):
    _impl_class = _Lean

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all of its compiler, which is a fifth of a small job."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Function[Result]) -> Function[Result]:
    """Compiles on first call, and keeps the machine code in the user's cache."""
    compiled: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    config: Any = numba.config
    users_setting = config.CACHE_LOCATOR_CLASSES
    config.CACHE_LOCATOR_CLASSES = f"{__name__}.{_ByContent.__name__}"
    try:
        compiled._cache = _Cache(function)
    finally:
        config.CACHE_LOCATOR_CLASSES = users_setting
    return compiled


def helper(function: Function[Result]) -> Function[Result]:
    """Compiles a small kernel that others call in their inner loops. It may not make arrays.

    It is inlined, and does not count references to its arrays, which would cost more than it does.
    """
    jit: Any = register_jitable  # with no entry from Python, which is slow to compile
    return jit(forceinline=True, _nrt=False, **_OPTIONS)(function)


@cache
def _folder(module: str) -> str:
    return str(cache_folder("kernels", _source_hash(module)[:16] + "-checked" * CHECKS_BOUNDS))


@cache
def _source_hash(module: str) -> str:
    """Covers the module's imports too, since numba misses a change in another file.

    And its name: the cache holds pickles, which another release could not load if the module moved.
    """
    source = inspect.getsource(sys.modules[module])
    imported = re.findall(r"^from (stslib\.[\w.]+) import", source, re.MULTILINE)
    parts = [module, source, *map(_source_hash, imported)]
    return hashlib.sha256("".join(parts).encode()).hexdigest()
