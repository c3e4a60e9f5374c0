"""Rules about a pair's lengths, and the words that its sides have in common."""

import numpy as np
import pyarrow as pa

from stslib.filters.rules.rule import Option, Settings, TextRule
from stslib.text import flaws, wording


def _words(a: pa.Array, b: pa.Array) -> np.ndarray:
    return np.array([np.asarray(wording.word_count(x)) + flaws.unspaced_words(x) for x in (a, b)])


def _is_too_short(a: pa.Array, b: pa.Array, settings: Settings) -> np.ndarray:
    return np.asarray(_words(a, b).min(axis=0) < settings["min_words"])


def _is_too_long(a: pa.Array, b: pa.Array, settings: Settings) -> np.ndarray:
    return np.asarray(_words(a, b).max(axis=0) > settings["max_words"])


def _is_lopsided(a: pa.Array, b: pa.Array, settings: Settings) -> np.ndarray:
    return np.asarray(np.asarray(flaws.length_ratio(a, b)) > settings["max_length_ratio"])


def is_near_copy(a: pa.Array, b: pa.Array, settings: Settings) -> np.ndarray:
    return np.asarray(np.asarray(wording.overlap(a, b)) > settings["max_overlap"])


MIN_WORDS = TextRule(
    Option("min_words", int, "In each sentence, counted between spaces.", 0),
    "min-words",
    _is_too_short,
)
MAX_WORDS = TextRule(
    Option("max_words", int, "In each sentence.", 0),
    "max-words",
    _is_too_long,
)
LENGTH_RATIO = TextRule(
    Option("max_length_ratio", float, "Of the longer sentence to the shorter.", 1),
    "length-ratio",
    _is_lopsided,
)
NEAR_COPY = TextRule(
    Option(
        "max_overlap",
        float,
        "Drop near copies: pairs with a larger share of words in common.",
        0,
        1,
    ),
    "near-copy",
    is_near_copy,
    for_translations=False,
)
