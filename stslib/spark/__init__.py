"""Scoring and training on Spark. Everything here uses the caller's session as it is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stslib.spark._api import register, score, score_corpus
    from stslib.spark._ml import SimilarityEstimator, SimilarityModel

__all__ = ["SimilarityEstimator", "SimilarityModel", "register", "score", "score_corpus"]


def __getattr__(name: str) -> Any:
    """Imports on first use, so that a Python worker loads only what its task needs."""
    if name not in __all__:
        raise AttributeError(f"module 'stslib.spark' has no attribute {name!r}")
    return getattr(
        import_module("stslib.spark._ml" if name[0].isupper() else "stslib.spark._api"), name
    )


def __dir__() -> list[str]:
    return __all__
