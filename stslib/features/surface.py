"""Overlap of spelling and of neighbouring words, negation, and length. These need no table."""

import numpy as np

from stslib._kernels.jit import kernel
from stslib.features.batch import Batch, Family, low_and_high, sides
from stslib.features.counting import dice, ngrams
from stslib.text.arrays import Ragged
from stslib.text.hashing import index_of_words
from stslib.text.tokens import Forms

_NEGATIONS = "not n't no never none nobody nothing nowhere neither nor cannot without"


def _word_overlap(batch: Batch) -> np.ndarray:
    return dice(batch.words.through(batch.tokens.forms.lower_keys))


def negation_differs(batch: Batch) -> np.ndarray:
    """Whether just one side of each pair is negated."""
    negates = batch.words.through(batch.tokens.by_form(_negates)).values
    return np.not_equal(*sides(batch.words.count_marked(negates) > 0))


def has_same_words(batch: Batch) -> np.ndarray:
    """Whether both sides have the same words in the same order, whatever their case."""
    return _identical(batch.words, batch.tokens.forms.lower_keys)


@kernel
def _identical(words: Ragged, keys: np.ndarray) -> np.ndarray:
    offsets, forms = words
    pairs = (len(offsets) - 1) // 2
    same = np.empty(pairs, np.bool_)
    for pair in range(pairs):
        a = offsets[pair]
        b = offsets[pair + pairs]
        length = offsets[pair + 1] - offsets[pair]
        same[pair] = length == offsets[pair + pairs + 1] - b
        for i in range(length if same[pair] else 0):
            same[pair] &= keys[forms[a + i]] == keys[forms[b + i]]
    return same


def _negates(forms: Forms) -> np.ndarray:
    return index_of_words(_NEGATIONS).find(forms.lower_keys) >= 0


@kernel
def _spelt_out(sentences: Ragged, forms: Ragged) -> Ragged:
    """Each sentence's bytes, with a space after every word."""
    offsets, words = sentences
    size = (forms.offsets[words + 1] - forms.offsets[words] + 1).sum()
    bounds = np.zeros_like(offsets)
    text = np.empty(size, np.int32)
    count = 0
    for sentence in range(len(offsets) - 1):
        for place in range(offsets[sentence], offsets[sentence + 1]):
            for i in range(forms.offsets[words[place]], forms.offsets[words[place] + 1]):
                text[count] = forms.values[i]
                count = count + 1
            text[count] = 0x20
            count = count + 1
        bounds[sentence + 1] = count
    return Ragged(bounds, text[:count])


def _characters(batch: Batch) -> np.ndarray:
    text = _spelt_out(batch.words, batch.tokens.forms.lower)
    return np.column_stack([dice(ngrams(text, order)) for order in (2, 3, 5)])


def _lengths(batch: Batch) -> np.ndarray:
    return np.column_stack(low_and_high(np.log(batch.words.lengths)))


WORDING = Family(("word_overlap",), _word_overlap)
CHARACTERS = Family(("characters_2", "characters_3", "characters_5"), _characters)
NEGATION = Family(("negation",), negation_differs)
LENGTHS = Family(("length_low", "length_high"), _lengths)
