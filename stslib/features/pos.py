"""Matches and misses by part of speech (Yeh and Agirre, 2012)."""

from typing import Any

import numpy as np

from stslib._kernels.jit import kernel
from stslib.features.batch import LEMMA_PARTS, Batch, Family
from stslib.features.overlap import lemma_tally
from stslib.text.arrays import Ragged
from stslib.text.tagger import TAGS

# Punctuation tags under names that any table accepts as columns.
_SPELT = {"#": "hash", "$": "dollar", "''": "unquote", "``": "quote", "(": "open", ")": "close"}
_SPELT |= {",": "comma", ".": "stop", ":": "colon", "PRP$": "PRPS", "WP$": "WPS"}
TAG_NAMES = [_SPELT.get(tag, tag).lower() for tag in TAGS]


def shares_by_column(columns: Ragged, lengths: np.ndarray, width: int) -> Any:
    """Each column's count over the sentence's length, averaged over both sides, as CSR."""
    from scipy.sparse import csr_matrix

    return csr_matrix(_shares(columns, lengths, width), shape=(columns.size // 2, width))


@kernel
def _shares(columns: Ragged, lengths: np.ndarray, width: int) -> tuple[np.ndarray, ...]:
    pairs = len(lengths) // 2
    bounds = np.zeros(pairs + 1, np.int32)
    found = np.empty(len(columns.values) + 1, np.int32)
    values = np.empty(len(found), np.float32)
    sums = np.zeros(width)
    count = 0
    for pair in range(pairs):
        for sentence in (pair, pair + pairs):
            share = 0.5 / lengths[sentence]
            for place in range(columns.offsets[sentence], columns.offsets[sentence + 1]):
                column = found[count] = columns.values[place]
                count += sums[column] == 0
                sums[column] += share
        for place in range(bounds[pair], count):
            values[place] = sums[found[place]]
            sums[found[place]] = 0
        bounds[pair + 1] = count
    return values[:count], found[:count], bounds


def _matches_and_misses(batch: Batch) -> Any:
    columns = np.where(batch.view(lemma_tally).is_shared, batch.tags, batch.tags + len(TAGS))
    return shares_by_column(
        Ragged(batch.words.offsets, columns), batch.words.lengths, 2 * len(TAGS)
    )


_NAMES = tuple(f"pos_{outcome}_{tag}" for outcome in ("match", "miss") for tag in TAG_NAMES)
POS = Family(_NAMES, _matches_and_misses, LEMMA_PARTS, sparse=True)
