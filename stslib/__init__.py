"""How alike two sentences are in meaning, from 0 to 5.

>>> import stslib
>>> stslib.load().score(["A man sings."], ["A man sings."]).tolist()
[5.0]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stslib._errors import StsError

if TYPE_CHECKING:
    from stslib.frames.decontaminate import decontaminate
    from stslib.frames.dedupe import dedupe
    from stslib.frames.join import join
    from stslib.frames.pairs import evaluate, read, train
    from stslib.frames.scored import clean, report, review
    from stslib.frames.search import link, mine, select, split
    from stslib.model import Model

__all__ = [
    "Model",
    "StsError",
    "clean",
    "decontaminate",
    "dedupe",
    "evaluate",
    "join",
    "link",
    "load",
    "mine",
    "read",
    "report",
    "review",
    "select",
    "split",
    "train",
]


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `sts --help` and Spark's workers start quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'stslib' has no attribute {name!r}")
    homes = {
        "Model": "model",
        "load": "model",
        "dedupe": "frames.dedupe",
        "join": "frames.join",
        "select": "frames.search",
        "link": "frames.search",
        "clean": "frames.scored",
        "report": "frames.scored",
        "review": "frames.scored",
        "mine": "frames.search",
        "split": "frames.search",
        "decontaminate": "frames.decontaminate",
    }
    module = homes.get(name, "frames.pairs")
    return getattr(import_module(f"stslib.{module}"), name)


def __dir__() -> list[str]:
    return __all__
