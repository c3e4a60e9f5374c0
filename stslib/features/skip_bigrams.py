"""Skip-bigram overlap, overall and by pair of tags (Yeh and Agirre, 2012)."""

from typing import Any

import numpy as np

from stslib._kernels.jit import kernel
from stslib.features.batch import LEMMA_PARTS, Batch, Family, low_and_high
from stslib.features.counting import Tally, tally
from stslib.features.overlap import smoothed_precisions
from stslib.features.pos import TAG_NAMES, shares_by_column
from stslib.text.arrays import Ragged

_FARTHEST = 3
_LONGEST_WITH_TAGS = 10
_TAG_COUNT = len(TAG_NAMES)


@kernel
def _skip_bigrams(sentences: Ragged, tags: np.ndarray) -> tuple[Ragged, np.ndarray]:
    """Every ordered pair of words at most three positions apart, and its pair of tags."""
    offsets, words = sentences
    bounds = np.zeros_like(offsets)
    count = 0
    keys = np.empty(_FARTHEST * len(words), np.uint64)
    tag_pairs = np.empty(len(keys), np.int32)
    for sentence in range(len(offsets) - 1):
        end = offsets[sentence + 1]
        for i in range(offsets[sentence], end):
            for j in range(i + 1, min(i + _FARTHEST + 1, end)):
                keys[count] = np.int64(words[i]) << 32 | words[j]
                tag_pairs[count] = tags[i] * _TAG_COUNT + tags[j]
                count += 1
        bounds[sentence + 1] = count
    return Ragged(bounds, keys[:count]), tag_pairs[:count]


def _tallied(batch: Batch) -> tuple[Ragged, np.ndarray, Tally]:
    bigrams, tag_pairs = _skip_bigrams(batch.lemmas.sentences, batch.tags)
    return bigrams, tag_pairs, tally(bigrams)


def _overlap(batch: Batch) -> np.ndarray:
    bigrams, _, counted = batch.view(_tallied)
    return smoothed_precisions(bigrams, counted).mean(axis=0)


def _by_tags(batch: Batch) -> Any:
    bigrams, tag_pairs, counted = batch.view(_tallied)
    lengths = batch.words.lengths
    is_short = np.tile(low_and_high(lengths)[1] <= _LONGEST_WITH_TAGS, 2)
    counts = counted.is_shared & np.repeat(is_short, bigrams.lengths)
    return shares_by_column(Ragged(bigrams.offsets, tag_pairs).keep(counts), lengths, _TAG_COUNT**2)


SKIP_BIGRAMS = Family(("skip_bigram_overlap",), _overlap, LEMMA_PARTS)
SKIP_BIGRAM_POS = Family(
    tuple(f"skip_{first}_{second}" for first in TAG_NAMES for second in TAG_NAMES),
    _by_tags,
    LEMMA_PARTS,
    sparse=True,
)
