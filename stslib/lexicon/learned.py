"""The learned word table: quantised vectors and weights, with a fallback for any other word."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stslib._kernels.jit import kernel
from stslib._store import Arrays
from stslib.lexicon.spelling import Speller, speller_for, stand_ins
from stslib.text.arrays import Ragged, encoded, restored
from stslib.text.hashing import index_of, keys_of, mix
from stslib.text.tokens import Forms

DIMENSIONS = 256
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
    """What the table knows of each word. An alias has the key of the word that it stands for."""

    keys: np.ndarray
    rows: np.ndarray  # in the table, or -1
    vectors: np.ndarray
    scales: np.ndarray  # make the vectors unit vectors
    traits: np.ndarray  # the columns are SUM_WEIGHT, MATCH_WEIGHT and NAME_SHARE


SUM_WEIGHT, MATCH_WEIGHT, NAME_SHARE = range(3)


def compile_learned(
    words: Sequence[str], vectors: np.ndarray, traits: np.ndarray, steps: int = 31
) -> Arrays:
    """Commoner words come first. `traits` has one more row, for unknown words.

    Finer steps than six bits give add size, not accuracy.
    """
    levels = np.rint(vectors * steps / np.abs(vectors).max(axis=1, keepdims=True))
    return {
        **encoded(words).stored("words"),
        "vectors": levels.astype(np.int8),
        "scales": (1 / np.linalg.norm(levels, axis=1)).astype(np.float32),
        "traits": traits.astype(np.float16),
    }


class Vocabulary:
    """Finds words' rows, or the rows that can stand in for them."""

    def __init__(self, words: Ragged, same_as: np.ndarray | None = None) -> None:
        """`same_as` has pairs of rows: an alias beyond ALIASES, and the word that it stands for."""
        self.words = words
        self.index = index_of(keys_of(words))
        self._same_as = np.append(np.arange(words.size, dtype=np.int32), np.int32(-1))
        aliases = self.index.find(keys_of(encoded(ALIASES)))
        targets = self.index.find(keys_of(encoded(ALIASES.values())))
        both = (aliases >= 0) & (targets >= 0)
        self._same_as[aliases[both]] = targets[both]
        if same_as is not None:
            self._same_as[same_as[:, 0]] = same_as[:, 1]

    def find(self, words: Ragged) -> tuple[np.ndarray, np.ndarray]:
        """The rows (-1 if unknown) and keys of lower-case words."""
        keys = keys_of(_without_commas(words))
        rows = self._same_as[self.index.find(keys)]
        return rows, np.where(rows < 0, keys, self.index.keys[rows])

    def pieces(self, words: Ragged) -> tuple[Ragged, np.ndarray]:
        """Stands in for unknown words: a known word one slip away, or known pieces with weights."""
        return stand_ins(words, self._speller)

    @cached_property
    def _speller(self) -> Speller:
        return speller_for(self.words, self.index)


class LearnedTable:
    def __init__(self, arrays: Arrays) -> None:
        self.vocabulary = Vocabulary(restored(arrays, "words"), arrays.get("same_as"))
        self.vectors, self.scales = arrays["vectors"], arrays["scales"]
        self.traits = arrays["traits"].astype(np.float32)

    def embed(self, forms: Forms) -> Embedded:
        words = forms.lower
        rows, keys = self.vocabulary.find(words)
        vectors = self.vectors.take(rows, axis=0)
        scales = self.scales[rows]
        if len(unknown := np.flatnonzero(rows < 0)):
            pieces, weights = self.vocabulary.pieces(_without_commas(words.take(unknown)))
            weights *= self.scales[pieces.values]
            composed = _compose(pieces, weights, keys[unknown], self.vectors)
            vectors[unknown], scales[unknown] = composed
        return Embedded(keys, rows, vectors, scales, self.traits.take(rows, axis=0))


def _without_commas(words: Ragged) -> Ragged:
    """12,000 is 12000."""
    return words.keep(words.values != ord(","))


@kernel
def _compose(
    pieces: Ragged, weights: np.ndarray, keys: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pieces' weighted sum, plus a random direction that the word's key seeds."""
    vectors, scales = np.empty((len(keys), DIMENSIONS), np.int8), np.empty(len(keys), np.float32)
    total = np.empty(DIMENSIONS, np.float32)
    own = np.float32(_OWN_SHARE / DIMENSIONS**0.5)
    for word in range(len(keys)):
        total[:] = 0
        square = np.float32(1e-12)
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
                noise = own if signs >> np.uint64(bit) & np.uint64(1) else -own
                value = (shared * total[block + bit] + noise) * np.float32(256)
                level = np.rint(min(max(value, np.float32(-127)), np.float32(127)))
                vectors[word, block + bit] = level
                square = square + level * level
        scales[word] = 1 / np.sqrt(square)
    return vectors, scales
