"""How rare each trigram and word is in the two tables. What is rare tells rows apart."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from stslib.judge.words import RARITY, WEIGHT, Dictionary, TokenFacts
from stslib.text.trigrams import rarities_in

_BUCKETS = 1 << 20
_UNSEEN = 20  # rows that a small table is taken to have besides its own
WEIGHS, IS_RARE, IS_IN_RIGHT, IS_LEFTS_HABIT, IS_RIGHTS_HABIT = range(
    5
)  # the columns of `of_words`


class Rarities(NamedTuple):
    trigrams: np.ndarray
    counts: np.ndarray  # by table and by bucket of words: the sampled rows that have it
    sizes: np.ndarray  # of the two samples

    @classmethod
    def of(cls, vocabulary: Dictionary, left: pa.Array, right: pa.Array) -> "Rarities":
        counts = np.zeros((2, _BUCKETS), np.int32)
        for own, texts in zip(counts, (left, right), strict=True):
            tokens, words = vocabulary.read(texts)
            buckets = tokens.sentences.through(_buckets(words))
            in_rows = np.unique(buckets.owners.astype(np.int64) * _BUCKETS + buckets.values)
            own += np.bincount(in_rows % _BUCKETS, minlength=_BUCKETS)
        both = pa.concat_arrays([left, right])
        return cls(rarities_in(both), counts, np.array([len(left), len(right)]))

    def of_words(self, words: TokenFacts) -> np.ndarray:
        """Each from 0 to about 1. A habit is a word such as "Ltd" that one table adds."""
        counts = self.counts[:, _buckets(words)]
        total = self.sizes.sum() + _UNSEEN
        rarity = np.log(total / (counts.sum(axis=0) + 0.5)) / np.log(total)
        weight = rarity * (0.25 + words.traits[:, RARITY]) * words.traits[:, WEIGHT].clip(0.2, 1)
        # The other table's count, if it had the word as often, beside the count that it has.
        expected = (counts - 1).clip(0) * (self.sizes[::-1] / self.sizes.clip(1))[:, None]
        habits = np.log((expected.clip(0, 50 * counts) + 1) / (counts[::-1] + 1)).clip(0, 3) / 3
        return np.column_stack([weight, rarity, counts[1] > 0, *habits]).astype(np.float32)


def _buckets(words: TokenFacts) -> np.ndarray:
    return (words.keys % _BUCKETS).astype(np.int32)
