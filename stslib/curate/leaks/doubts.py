"""Why a passage that scores well against an item may still not be that item."""

import os

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.features.clashes import plain_batch, unpaired_numbers
from stslib.features.counting import tally
from stslib.models.scorer import Scorer
from stslib.text.patterns import has
from stslib.text.wording import spaced_spelling

UNSURE, UNLIKELY = 3.6, 4.6  # the scores that a passage needs, if it does not ask as its item does
_SYNONYMS = 2.0  # the score of two phrases that may stand for each other
_START = r"(^|[\n.:,|]\s*)\W*"
_QUESTION = (
    r"(?i)[?？؟]|^\W*(what|which|how|why)\b|^\W*(whom?|when|where|does|do|is|are|can)\b[^.]*$"
)
_TASK = (
    rf"(?i){_START}(please|find|determine|identify|compute|calculate|solve|evaluate|name|tell|"
    r"explain|describe|define|list|give|show|prove|write|state|choose|select|what|how|why)\s"
    r"|__|[请求]|找出|计算|确定"
)
_GAP = r"([:：]|\.\.\.|…)\s*$"  # for the reader to fill


def least_scores(items: pa.Array, passages: pa.Array, scorer: Scorer) -> np.ndarray:
    """An article states what a question asks, and that is no leak. Infinite if none will do."""
    is_question, has_gap = has(items, _QUESTION), has(passages, _GAP)
    least = np.select(
        [has(passages, _QUESTION) | has(passages, _TASK), is_question & ~has_gap],
        [0, UNLIKELY],
        np.where(has_gap & ~is_question, 0, UNSURE),
    )
    batch = plain_batch(items, passages)
    numbers = unpaired_numbers(batch, counts_repeats=False)
    # A passage may drop one number or half of them, or add some, but not do both.
    has_other_numbers = numbers.clashes | (numbers.only_a > np.maximum(1, numbers.shared))
    words = batch.words.through(batch.tokens.forms.lower_keys)
    lacked, added = words.count_marked(~tally(words).is_shared).reshape(2, -1)
    is_its_topic = (added == 0) & (lacked > 0) & (least > 0)  # such as a title
    least = np.where(_swaps_a_phrase(items, passages, scorer), UNLIKELY, least)
    return np.where(has_other_numbers | is_its_topic, np.inf, least)


def _swaps_a_phrase(items: pa.Array, passages: pa.Array, scorer: Scorer) -> np.ndarray:
    """Most words are the same, and in one place a few give way to others that mean something else.

    Few pairs come this far, so they are compared in Python.
    """
    phrases = []
    sides = (pc.ascii_split_whitespace(spaced_spelling(s)).to_pylist() for s in (items, passages))
    for a, b in zip(*sides, strict=True):
        start = len(os.path.commonprefix([a, b]))
        end = len(os.path.commonprefix([a[start:][::-1], b[start:][::-1]]))
        is_mostly_same = 2 * (start + end) >= max(len(a), len(b))
        phrases.append([" ".join(w[start : len(w) - end]) * is_mostly_same for w in (a, b)])
    old, new = ([pair[n] for pair in phrases] for n in (0, 1))
    return np.asarray(scorer.scores(old, new) < _SYNONYMS)
