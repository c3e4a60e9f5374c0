"""Notices when much of the input is not English, or is unlike the training data."""

import logging
from collections import Counter

import numpy as np
import pyarrow as pa

from stslib.features.batch import Batch, sides
from stslib.models.extractor import Extractor
from stslib.models.predictor import Domain
from stslib.text.pairs import as_texts

log = logging.getLogger(__name__)

_SAMPLED = 64  # pairs from each batch
_MUCH = 0.3
_FEWEST = 10
_ENGLISH_SHARE = 0.6


def inspect(extractor: Extractor, domain: Domain, a: pa.Array, b: pa.Array) -> Counter[str]:
    """Counts over an even sample of the pairs."""
    rows = np.arange(0, len(a), max(1, len(a) // _SAMPLED))
    batch, features, _ = extractor.one_batch(as_texts(a.take(rows)), as_texts(b.take(rows)))
    unfamiliar = domain.remoteness(features) > 1
    return Counter(
        sampled=batch.size, foreign=int(_is_foreign(batch).sum()), unfamiliar=int(unfamiliar.sum())
    )


def warn(counts: Counter[str]) -> list[str]:
    """Logs the warnings that the counts call for, and returns them."""
    advice = {
        "foreign": "do not look like English. The models know only English, so expect poor scores",
        "unfamiliar": "are unlike the training data. Check some scores, or adapt with `sts train`",
    }
    warnings = [
        f"about {counts[kind] / counts['sampled']:.0%} of the pairs {text}."
        for kind, text in advice.items()
        if counts["sampled"] >= (1 if kind == "foreign" else _FEWEST)
        and counts[kind] > _MUCH * counts["sampled"]
    ]
    for warning in warnings:
        log.warning(warning)
    return warnings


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
