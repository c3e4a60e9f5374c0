"""Every job on DataFrames. Everything here uses the caller's session as it is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stslib.spark._api import encode, register, score, score_corpus, similarity
    from stslib.spark._decontaminate import decontaminate
    from stslib.spark._join import join, link
    from stslib.spark._ml import SimilarityEstimator, SimilarityModel
    from stslib.spark._scored import clean, report, review
    from stslib.spark._search import dedupe, mine, select, split
    from stslib.spark._stream import dedupe_into

__all__ = [
    "SimilarityEstimator",
    "SimilarityModel",
    "clean",
    "decontaminate",
    "dedupe",
    "dedupe_into",
    "encode",
    "join",
    "link",
    "mine",
    "register",
    "report",
    "review",
    "score",
    "score_corpus",
    "select",
    "similarity",
    "split",
]


def __getattr__(name: str) -> Any:
    """Imports on first use, so that a Python worker loads only what its task needs."""
    if name not in __all__:
        raise AttributeError(f"module 'stslib.spark' has no attribute {name!r}")
    homes = dict.fromkeys(("dedupe", "mine", "select", "split"), "_search")
    homes |= dict.fromkeys(("clean", "report", "review"), "_scored")
    homes |= {
        "decontaminate": "_decontaminate",
        "dedupe_into": "_stream",
        "join": "_join",
        "link": "_join",
    }
    module = "_ml" if name[0].isupper() else homes.get(name, "_api")
    return getattr(import_module(f"stslib.spark.{module}"), name)


def __dir__() -> list[str]:
    return __all__
