"""Warnings that are logged at once, and also listed in the result of the job that is running."""

import contextlib
import logging
from collections.abc import Iterator
from contextvars import ContextVar

log = logging.getLogger(__name__)

_collected: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


def warn(text: str) -> None:
    log.warning(text)
    collected = _collected.get()
    if collected is not None and text not in collected:
        collected.append(text)


@contextlib.contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Gives a list, which fills with the warnings of the block."""
    token = _collected.set(collected := list[str]())
    try:
        yield collected
    finally:
        _collected.reset(token)
