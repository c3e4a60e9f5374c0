"""How rare each lemma is in Wikipedia."""

from collections.abc import Sequence

import numpy as np

from stslib._store import Arrays
from stslib.text.arrays import encoded, restored
from stslib.text.hashing import index_of, keys_of


def compile_frequency(words: Sequence[str], counts: np.ndarray) -> Arrays:
    return {**encoded(words).stored("words"), "counts": counts.astype(np.float32)}


class Frequency:
    def __init__(self, arrays: Arrays) -> None:
        self._index = index_of(keys_of(restored(arrays, "words")))
        counts = arrays["counts"]
        self._rarity = np.log((counts.sum() + 2) / np.append(counts, counts.min(initial=2) / 2))

    def rarity(self, keys: np.ndarray) -> np.ndarray:
        """-log of the word's share of the text. An unknown word is rarer than any known."""
        return self._rarity[self._index.find(keys)].astype(np.float32)
