"""A word table's entries, before training."""

from dataclasses import dataclass

import numpy as np

from stslib._store import Arrays

_TEACHER_DIMENSIONS = 384


@dataclass(frozen=True)
class Vocabulary:
    counts: dict[str, float]  # commonest first
    total: float  # the words of the text that they were counted in
    vectors: np.ndarray
    same_as: np.ndarray  # pairs of rows: an alias, and the word that it stands for
    splitting: Arrays  # what the tokeniser is made from

    @property
    def words(self) -> list[str]:
        return list(self.counts)


def on_main_axes(vectors: np.ndarray, counts: dict[str, float]) -> np.ndarray:
    """The teachers' vectors, centred, and cut to their main axes with the largest first."""
    importance = np.sqrt(np.array(list(counts.values()), np.float32) + 1)
    vectors = vectors - importance @ vectors / importance.sum()
    axes = np.linalg.eigh((vectors.T * importance) @ vectors)[1]
    return np.asarray(vectors @ axes[:, : -_TEACHER_DIMENSIONS - 1 : -1])
