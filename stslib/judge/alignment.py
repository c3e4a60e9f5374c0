"""Lines the two texts of each pair up, once. The tokens that find no partner are its edits."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.judge.relations import Related, relations_of
from stslib.judge.typos import gaps_between
from stslib.judge.words import HYPHEN, Dictionary
from stslib.text.arrays import offsets_of
from stslib.text.diff import partners_of
from stslib.text.hashing import index_of, index_of_words
from stslib.text.remainders import Remainders

_SPREAD = np.uint64(0x9E3779B97F4A7C15)  # or one word's keys in many rows would crowd a hash table
_ENGLISH = "the and of to is that with for it you my what how this are was on"


class Alignment:
    """The edits between some pairs, mostly a row for each edited token. Side 0 is A, and 1 is B."""

    def __init__(self, vocabulary: Dictionary, left: Remainders) -> None:
        self.remainders = left
        self.size = len(left.a)
        # There may be several ways to line two texts up, so they always go in the same order.
        is_turned = np.asarray(pc.greater(left.a, left.b))
        ordered = pc.if_else(is_turned, left.b, left.a), pc.if_else(is_turned, left.a, left.b)
        tokens, self.words = vocabulary.read(pa.concat_arrays([*ordered, left.common]))
        self.sentences = tokens.sentences.take(np.arange(2 * self.size))
        self._common = tokens.sentences.take(np.arange(2 * self.size, 3 * self.size))
        self.tokens = tokens._replace(sentences=self.sentences)
        self.keys = self.words.keys[self.sentences.values]  # by token, edited or not
        self.partners = partners_of(self.sentences._replace(values=self.keys))
        english = self.sentences.count_marked(index_of_words(_ENGLISH).find(self.keys) >= 0)
        self.is_english = (english.reshape(2, -1).sum(axis=0) > 2) | vocabulary.is_english_only
        gaps = gaps_between(self.sentences, self.partners, self.words, self.is_english)
        gaps = np.vstack([gaps, gaps[:, [2, 3, 0, 1]]])
        sizes = gaps[:, 1] - gaps[:, 0]
        gaps = gaps.repeat(sizes, axis=0)
        places = gaps[:, 0] + np.arange(len(gaps)) - offsets_of(sizes)[:-1].repeat(sizes)
        counts = self.words.kinds[self.sentences.values[places]] != HYPHEN
        self.places = places[counts]
        self.gaps = gaps[counts]  # the start and stop of its own gap, then of the one opposite
        self.forms = self.sentences.values[self.places]
        self.kinds = self.words.kinds[self.forms]
        self.rows = self.sentences.offsets.searchsorted(self.places, "right") - 1
        self.opposite_rows = (self.rows + self.size) % max(2 * self.size, 1)
        self.pairs = self.rows % max(self.size, 1)
        self.sides = np.asarray((self.rows >= self.size) ^ is_turned[self.pairs], np.int64)
        lengths = self.sentences.lengths.reshape(2, -1)
        self.lengths = np.where(is_turned, lengths[::-1], lengths)  # in tokens, a row for each side

    @cached_property
    def related(self) -> Related:
        given = self.sentences, self.words, self.places, self.gaps, self.opposite_rows
        return Related(*relations_of(*given))

    @cached_property
    def sameness(self) -> np.ndarray:
        """The share of each pair's tokens that are not edited."""
        return np.asarray(1 - self.in_pair(None) / np.maximum(self.lengths.sum(axis=0), 1))

    @cached_property
    def is_new(self) -> np.ndarray:
        """The other text has that token nowhere, not even in a passage that both have."""
        shared = self.words.keys[self._common.values]
        pairs = self._common.owners
        keys = np.concatenate([self.keys, shared, shared])
        rows = np.concatenate([self.sentences.owners, pairs, pairs + self.size])
        return ~are_among(self.keys[self.places], self.opposite_rows, keys, rows)

    def beside(self, step: int) -> np.ndarray:
        """The place so many tokens further on, or -1 beyond the text."""
        places = self.places + step
        offsets = self.sentences.offsets
        return np.where(
            (places >= offsets[self.rows]) & (places < offsets[self.rows + 1]), places, -1
        )

    def opposite(self, marked: np.ndarray) -> np.ndarray:
        """The sum of these values over the other text's edits."""
        return np.bincount(self.rows, marked, 2 * self.size)[self.opposite_rows]

    def in_pair(self, values: np.ndarray | None) -> np.ndarray:
        """Sums, for each pair, a value that each edited token has."""
        return np.bincount(self.pairs, values, self.size)


def are_among(
    keys: np.ndarray, rows: np.ndarray, their_keys: np.ndarray, their_rows: np.ndarray
) -> np.ndarray:
    """Whether each key is among those others, in the same row."""
    known = index_of((their_keys + their_rows.astype(np.uint64)) * _SPREAD)
    return known.find((keys + rows.astype(np.uint64)) * _SPREAD) >= 0
