"""The learned word table: quantised vectors and weights, with a fallback for any other word."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from stslib._jit import helper, kernel
from stslib._store import Arrays
from stslib.text.arrays import (
    Index,
    Ragged,
    encoded,
    from_arrow,
    index_of,
    key_of,
    keys_of,
    mix,
    restored,
    slot_of,
    to_arrow,
)

DIMENSIONS = 256
_LEVELS = 31  # six bits: finer steps add size, not accuracy
_LONGEST_PIECE = 20
_SHORTEST_TYPO = 6
# The share of an unknown word's vector that is its own, so that Zorblat is not Zorblax.
_OWN_SHARE = 0.6
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
_SMALL += "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
ALIASES = {
    **{word: str(value) for value, word in enumerate(_SMALL.split())},
    **{word: str(20 + 10 * place) for place, word in enumerate(_TENS.split())},
    "n't": "not",
    "ca": "can",
    "wo": "will",
    "'ll": "will",
    "'re": "are",
    "'m": "am",
    "'ve": "have",
}


class Embedded(NamedTuple):
    """By word. An alias has the key of the word that it stands for."""

    keys: np.ndarray
    vectors: np.ndarray
    scales: np.ndarray  # make the vectors unit vectors
    traits: np.ndarray  # the columns are SUM_WEIGHT, MATCH_WEIGHT and NAME_SHARE


SUM_WEIGHT, MATCH_WEIGHT, NAME_SHARE = range(3)


def compile_learned(words: Sequence[str], vectors: np.ndarray, traits: np.ndarray) -> Arrays:
    """Commoner words come first. `traits` has one more row, for unknown words."""
    levels = np.rint(vectors * _LEVELS / np.abs(vectors).max(axis=1, keepdims=True))
    return {
        **encoded(words).stored("words"),
        "vectors": levels.astype(np.int8),
        "scales": (1 / np.linalg.norm(levels, axis=1)).astype(np.float32),
        "traits": traits.astype(np.float16),
    }


class Vocabulary:
    """Finds words' rows, or the rows that can stand in for them."""

    def __init__(self, words: Ragged) -> None:
        self.words, self.index = words, index_of(keys_of(words))
        self._same_as = np.append(np.arange(words.size, dtype=np.int32), np.int32(-1))
        aliases, targets = (
            self.index.find(keys_of(encoded(w))) for w in (ALIASES, ALIASES.values())
        )
        both = (aliases >= 0) & (targets >= 0)
        self._same_as[aliases[both]] = targets[both]

    def find(self, words: Ragged) -> tuple[np.ndarray, np.ndarray]:
        """The rows (-1 if unknown) and keys of lower-case words. 12,000 is 12000."""
        keys = keys_of(from_arrow(pc.replace_substring(to_arrow(words), ",", "")))
        rows = self._same_as[self.index.find(keys)]
        return rows, np.where(rows < 0, keys, self.index.keys[rows])

    def pieces(self, words: Ragged) -> tuple[Ragged, np.ndarray]:
        """For unknown words: the known word one slip away, or else known pieces, with weights."""
        shortened, sources = self._shortened
        return _pieces(words, self.index, shortened, sources)

    @cached_property
    def _shortened(self) -> tuple[Index, np.ndarray]:
        keys, sources = _deletions(self.words)
        return index_of(keys), sources


class LearnedTable:
    def __init__(self, arrays: Arrays) -> None:
        self.vocabulary = Vocabulary(restored(arrays, "words"))
        self.vectors, self.scales = arrays["vectors"], arrays["scales"]
        self.traits = arrays["traits"].astype(np.float32)

    def embed(self, words: Ragged) -> Embedded:
        rows, keys = self.vocabulary.find(words)
        vectors, scales = self.vectors.take(rows, axis=0), self.scales[rows]
        if len(unknown := np.flatnonzero(rows < 0)):
            spellings = from_arrow(pc.replace_substring(to_arrow(words.take(unknown)), ",", ""))
            pieces, weights = self.vocabulary.pieces(spellings)
            weights *= self.scales[pieces.values]
            vectors[unknown], scales[unknown] = _compose(
                pieces, weights, keys[unknown], self.vectors
            )
        return Embedded(keys, vectors, scales, self.traits.take(rows, axis=0))


@helper
def _key_without(
    text: np.ndarray, start: int, end: int, gap: int, scratch: np.ndarray
) -> np.uint64:
    for place in range(start, end - 1):
        scratch[place - start] = text[place + (place >= gap)]
    return key_of(scratch, 0, end - start - 1)


@kernel
def _deletions(words: Ragged) -> tuple[np.ndarray, np.ndarray]:
    """Every long word with one letter left out, as in symmetric-delete spelling correction."""
    offsets, text = words
    keys, sources = np.empty(len(text), np.uint64), np.empty(len(text), np.int32)
    scratch, count = np.empty(_LONGEST_PIECE, np.uint8), 0
    for row in range(len(offsets) - 1):
        if _SHORTEST_TYPO <= offsets[row + 1] - offsets[row] <= _LONGEST_PIECE:
            for gap in range(offsets[row] + 1, offsets[row + 1]):
                keys[count] = _key_without(text, offsets[row], offsets[row + 1], gap, scratch)
                sources[count], count = row, count + 1
    return keys[:count], sources[:count]


@kernel
def _pieces(
    words: Ragged, known: Index, shortened: Index, sources: np.ndarray
) -> tuple[Ragged, np.ndarray]:
    offsets, text = words
    bounds, count, scratch = np.zeros_like(offsets), 0, np.empty(_LONGEST_PIECE, np.uint8)
    rows, weights = np.empty(len(text), np.int32), np.empty(len(text), np.float32)
    for word in range(len(offsets) - 1):
        start, end = offsets[word], offsets[word + 1]
        meant = len(known.keys)
        if _SHORTEST_TYPO <= end - start <= _LONGEST_PIECE:
            for gap in range(start + 1, end + 1):  # the last round leaves nothing out
                key = (
                    _key_without(text, start, end, gap, scratch)
                    if gap < end
                    else key_of(text, start, end)
                )
                shorter = known.slots[slot_of(known.keys, known.slots, key)]
                longer = shortened.slots[slot_of(shortened.keys, shortened.slots, key)]
                meant = min(
                    meant,
                    shorter if shorter >= 0 else meant,
                    sources[longer] if longer >= 0 else meant,
                )
        if meant < len(known.keys):
            rows[count], weights[count], count, start = meant, 1, count + 1, end
        while start < end:
            stop, row = min(end, start + _LONGEST_PIECE) + 1, -1
            while row < 0 and stop > start + 1:
                stop -= 1
                row = known.slots[slot_of(known.keys, known.slots, key_of(text, start, stop))]
            if row >= 0:
                rows[count], weights[count], count = row, (stop - start) ** 2, count + 1
            start = stop
        bounds[word + 1] = count
    return Ragged(bounds, rows[:count]), weights[:count]


@kernel
def _compose(
    pieces: Ragged, weights: np.ndarray, keys: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pieces' weighted sum, plus a random direction that the word's key seeds."""
    vectors, scales = np.empty((len(keys), DIMENSIONS), np.int8), np.empty(len(keys), np.float32)
    total, own = np.empty(DIMENSIONS, np.float32), np.float32(_OWN_SHARE / DIMENSIONS**0.5)
    for word in range(len(keys)):
        total[:], square = 0, np.float32(1e-12)
        for place in range(pieces.offsets[word], pieces.offsets[word + 1]):
            row, weight = pieces.values[place], weights[place]
            for d in range(DIMENSIONS):
                total[d] += weight * np.float32(table[row, d])
        for d in range(DIMENSIONS):
            square += total[d] * total[d]
        shared, square = np.float32(np.sqrt((1 - _OWN_SHARE**2) / square)), np.float32(0)
        for block in range(0, DIMENSIONS, 64):
            signs = mix(keys[word], block)
            for bit in range(64):
                value = shared * total[block + bit] + (
                    own if signs >> np.uint64(bit) & np.uint64(1) else -own
                )
                level = np.rint(
                    min(max(value * np.float32(256), np.float32(-127)), np.float32(127))
                )
                vectors[word, block + bit], square = level, square + level * level
        scales[word] = 1 / np.sqrt(square)
    return vectors, scales
