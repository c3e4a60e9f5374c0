"""The differences that make two like texts other things, such as Flat A and Flat B.

These are the judge's vetoes, but only where one text contradicts the other. Two tables describe one
thing in more or less detail, so a number or a code that only one text has is no clash.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.judge.alignment import Alignment
from stslib.judge.matcher.likeness import plainly
from stslib.judge.relations import IN_GAP, SYNONYM
from stslib.judge.vetoes import VETOES
from stslib.judge.words import LISTED, NUMBER, WORD, Dictionary
from stslib.text.arrays import decoded
from stslib.text.hashing import index_of_words
from stslib.text.patterns import has
from stslib.text.remainders import Remainders

_FEW = 4  # edited tokens. Among more, a negation may well be reworded
_SOME = 8  # and among more than these, a number or a letter may be of something else
_GENERATIONS = "jr sr junior senior"
_SAME_GENERATION = (r"(?i)\bjunior\b", "Jr"), (r"(?i)\bsenior\b", "Sr")
_SIGNED = r"(?:^|\s)(--?[A-Za-z]\b|[A-Z]{1,2}[-+]+(?:\s|$))"  # a flag, or a grade such as A+


def clashes(dictionary: Dictionary, a: pa.Array, b: pa.Array) -> np.ndarray:
    """Whether each pair has a clash."""
    found = np.zeros(len(a), bool)
    for old, new in _SAME_GENERATION:
        a, b = (pc.replace_substring_regex(side, old, new) for side in (a, b))
    whole = Remainders.whole(plainly(a), plainly(b))
    for rows in whole.batches() if len(a) else ():
        found[rows] = _in_edits(Alignment(dictionary, whole.take(rows)))
    for row in np.flatnonzero(has(a, _SIGNED) | has(b, _SIGNED)):
        found[row] |= _signs_differ(a[row].as_py(), b[row].as_py())
    return found


def _in_edits(edits: Alignment) -> np.ndarray:
    words = edits.words
    count = edits.in_pair(None)[edits.pairs]
    is_replaced = (np.diff(edits.gaps)[:, ::2] == 1).all(axis=1) & (count <= _SOME)
    opposite = edits.sentences.values[edits.gaps[:, 2].clip(None, len(edits.keys) - 1)]
    is_number = VETOES["numbers"](edits) & ((count <= _FEW) | is_replaced)
    after = edits.beside(1)
    is_numbering = (after >= 0) & (words.kinds[edits.sentences.values[after]] == NUMBER)  # "No. 5"
    is_label = (words.letters.lengths == 1) & (words.kinds == WORD) & ~words.is_numeral
    is_label |= index_of_words(_GENERATIONS).find(words.keys) >= 0
    broken = (
        is_number & (edits.opposite(is_number) > 0),
        VETOES["units"](edits),
        VETOES["polarity"](edits) & (count <= _FEW) & ~is_numbering,
        is_replaced & edits.is_new & is_label[edits.forms] & is_label[opposite],
        _are_like_terms(edits, opposite, is_replaced),
    )
    return np.asarray(edits.in_pair(np.any(broken, axis=0)) > 0)


def _are_like_terms(edits: Alignment, opposite: np.ndarray, is_replaced: np.ndarray) -> np.ndarray:
    """Whether an edit swaps two rare words of the dictionary, which only look like a typo."""
    is_term = edits.words.is_rare & (edits.words.listing == LISTED)
    found = is_replaced & is_term[edits.forms] & is_term[opposite]
    found &= edits.related.strengths[:, IN_GAP, SYNONYM] == 0
    sides = (decoded(edits.words.letters.take(forms[found])) for forms in (edits.forms, opposite))
    found[found] = [
        one[0] == other[0] and one[-2:] == other[-2:] for one, other in zip(*sides, strict=True)
    ]
    return np.asarray(found)


def _signs_differ(a: str, b: str) -> bool:
    """Whether texts that are otherwise spelt alike have other flags or signs."""
    letters = [re.sub(r"\W", "", text.lower()) for text in (a, b)]
    signed = [{each.strip() for each in re.findall(_SIGNED, text)} for text in (a, b)]
    return letters[0] == letters[1] and signed[0] != signed[1]
