"""Notices when much of the input is not English, or is unlike the training data."""

from collections import Counter

import numpy as np
import pyarrow as pa

from stslib.features.batch import Batch, sides
from stslib.models.lexical.extractor import Extractor
from stslib.models.lexical.predictor import Domain

_ENGLISH_SHARE = 0.6


def inspect(extractor: Extractor, domain: Domain, a: pa.Array, b: pa.Array) -> Counter[str]:
    batch, features, _ = extractor.one_batch(a, b)
    unfamiliar = domain.remoteness(features) > 1
    return Counter(
        sampled=batch.size, foreign=int(_is_foreign(batch).sum()), unfamiliar=int(unfamiliar.sum())
    )


def _is_foreign(batch: Batch) -> np.ndarray:
    """Either sentence has few words that English has. Names and numbers do not count."""
    words, forms, morphology = batch.words, batch.tokens.forms, batch.morphology
    keys, spelt = forms.lower_keys[words.values], forms.spelt.take(words.values)
    is_stop_word = morphology.stop_words.find(keys) >= 0
    is_known = is_stop_word | (morphology.index.find(keys) >= 0)
    initials = spelt.values[spelt.offsets[:-1]]
    is_neutral = (initials <= ord("Z")) | ~forms.is_word[words.values]  # digits, clitics, capitals
    # Short words of most languages are also some English abbreviation.
    is_short = (spelt.lengths <= 3) & ~is_stop_word
    english = words.count_marked(is_known & ~is_short)
    other = words.count_marked(~is_known & ~is_neutral)
    is_foreign = (other >= 2) & (english < _ENGLISH_SHARE * (english + other))
    return np.logical_or(*sides(is_foreign))
