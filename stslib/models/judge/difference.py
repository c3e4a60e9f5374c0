"""What is left of two texts when they are lined up: the tokens that have no partner."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.models.judge.diff import Remainders, partners_of
from stslib.models.judge.gaps import gaps_between
from stslib.models.judge.words import HYPHEN, Vocabulary
from stslib.text.arrays import offsets_of
from stslib.text.hashing import index_of

_SPREAD = np.uint64(0x9E3779B97F4A7C15)  # or one word's keys in many rows would crowd a hash table


class Difference:
    """Of some pairs. A side is 0 for A and 1 for B, and a leftover is a token inside a gap."""

    def __init__(self, vocabulary: Vocabulary, left: Remainders) -> None:
        self._left = left
        self.size = len(left.a)
        a, b = left.a, left.b
        # There may be several ways to line two texts up, so they always go in the same order.
        self._is_turned = np.asarray(pc.greater(a, b))
        ordered = pc.if_else(self._is_turned, b, a), pc.if_else(self._is_turned, a, b)
        # One reading, since each has a cost of its own.
        tokens, self.words = vocabulary.read(pa.concat_arrays([*ordered, left.common]))
        self.sentences = tokens.sentences.take(np.arange(2 * self.size))
        self._common = tokens.sentences.take(np.arange(2 * self.size, 3 * self.size))
        self.tokens = tokens._replace(sentences=self.sentences)
        self.partners = partners_of(self.sentences.through(self.words.keys))
        gaps = gaps_between(self.sentences, self.partners, self.words)
        gaps = np.vstack([gaps, gaps[:, [2, 3, 0, 1]]])
        sizes = gaps[:, 1] - gaps[:, 0]
        gaps = gaps.repeat(sizes, axis=0)
        places = gaps[:, 0] + np.arange(len(gaps)) - offsets_of(sizes)[:-1].repeat(sizes)
        is_left = self.words.kinds[self.sentences.values[places]] != HYPHEN
        # By leftover: its place, its gap's start and stop, and those of the gap opposite.
        self.places, self.gaps = places[is_left], gaps[is_left]
        self.forms = self.sentences.values[self.places]
        self.rows = self.sentences.offsets.searchsorted(self.places, "right") - 1

    @cached_property
    def pairs(self) -> np.ndarray:
        """The pair that each leftover is of."""
        return self.rows % max(self.size, 1)

    @cached_property
    def sides(self) -> np.ndarray:
        """The side that each leftover is on."""
        return np.asarray((self.rows >= self.size) ^ self._is_turned[self.pairs], np.int64)

    @cached_property
    def opposite_rows(self) -> np.ndarray:
        return (self.rows + self.size) % max(2 * self.size, 1)

    @cached_property
    def lengths(self) -> np.ndarray:
        """In tokens: a row for each side."""
        lengths = self.sentences.lengths.reshape(2, -1)
        return np.where(self._is_turned, lengths[::-1], lengths)

    @cached_property
    def sameness(self) -> np.ndarray:
        """By pair: the share of its tokens that have a partner, or are forgiven."""
        lengths = self.lengths.sum(axis=0)
        return np.asarray(1 - np.bincount(self.pairs, None, self.size) / np.maximum(lengths, 1))

    @cached_property
    def whole_sameness(self) -> np.ndarray:
        """The same, with the passages that were taken out."""
        return np.asarray(self.sameness + self._left.share * (1 - self.sameness))

    @cached_property
    def is_new(self) -> np.ndarray:
        """By leftover: the other text has that token nowhere, not even in a common passage."""
        shared, pairs = self._common.through(self.words.keys).values, self._common.owners
        own = self.sentences.through(self.words.keys)
        places = [(own.values, own.owners), (shared, pairs), (shared, pairs + self.size)]
        known = np.concatenate([keys + rows.astype(np.uint64) for keys, rows in places])
        wanted = self.words.keys[self.forms] + self.opposite_rows.astype(np.uint64)
        return index_of(known * _SPREAD).find(wanted * _SPREAD) < 0

    def in_row(self, values: np.ndarray) -> np.ndarray:
        """From a value for each leftover, to their sum for each text."""
        return np.bincount(self.rows, values, 2 * self.size)

    def in_pair(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.pairs, values, self.size)

    def in_either(self, by_text: np.ndarray) -> np.ndarray:
        """By pair: whether this holds for one of its texts."""
        return np.asarray(by_text[: self.size] | by_text[self.size :])
