"""Finds every pair of sparse vectors whose cosine reaches a threshold, by prefix filtering."""

from typing import NamedTuple

import numpy as np

from stslib._kernels.jit import kernel
from stslib.lexicon.table import Entries, MapRanges, joined
from stslib.text.arrays import Ragged, grouped


class WordVectors(NamedTuple):
    """Non-negative unit vectors, one for each word, with the heaviest entries first."""

    words: list[str]
    dimensions: Ragged
    weights: np.ndarray

    def similarity(self, one: int, other: int) -> float:
        weights = Ragged(self.dimensions.offsets, self.weights)
        rows = self.dimensions.row(one), self.dimensions.row(other)
        _, left, right = np.intersect1d(*rows, return_indices=True)
        return float(weights.row(one)[left] @ weights.row(other)[right])

    def entries(self, threshold: float, map_ranges: MapRanges) -> Entries:
        dimensions, weights = self.dimensions, self.weights
        size = int(dimensions.values.max(initial=0)) + 1
        postings = grouped(dimensions.values, dimensions.owners, size)
        posted = grouped(dimensions.values, weights, size).values

        def work(start: int, stop: int) -> tuple[np.ndarray, ...]:
            return _entries(dimensions, weights, postings, posted, threshold, start, stop)

        return joined(map_ranges(work, len(self.words)))


def word_vectors(words: list[str], entries: Entries) -> WordVectors:
    order = np.lexsort((entries.columns, -entries.values, entries.rows))
    rows, columns, values = (array[order] for array in entries)
    norms = np.sqrt(np.bincount(rows, values.astype(np.float64) ** 2, len(words)))
    dimensions = grouped(rows, columns.astype(np.int32), len(words))
    return WordVectors(words, dimensions, (values / norms[rows]).astype(np.float32))


@kernel
def _entries(
    dimensions: Ragged,
    weights: np.ndarray,
    postings: Ragged,
    posted: np.ndarray,
    threshold: float,
    start: int,
    stop: int,
) -> tuple[np.ndarray, ...]:
    """A vector's light tail adds at most its norm to a cosine, so its head gives the rest."""
    offsets, axes = dimensions
    partial, dense = np.zeros(len(offsets)), np.zeros(len(postings.offsets))
    touched = np.empty(len(offsets), np.int64)
    rows, columns, values = [], [], []
    for word in range(start, stop):
        count = 0
        tail = 1.0
        for i in range(offsets[word], offsets[word + 1]):
            dense[axes[i]] = weights[i]
            if tail < (0.6 * threshold) ** 2:
                continue
            tail -= weights[i] ** 2
            for j in range(postings.offsets[axes[i]], postings.offsets[axes[i] + 1]):
                other = postings.values[j]
                if other > word:
                    touched[count] = other
                    count += partial[other] == 0
                    partial[other] += np.float64(weights[i]) * posted[j]
        for other in touched[:count]:
            if partial[other] + np.sqrt(max(tail, 0) + 1e-5) >= threshold:
                cosine = 0.0
                for j in range(offsets[other], offsets[other + 1]):
                    cosine += dense[axes[j]] * weights[j]
                if cosine >= threshold - 1e-6:
                    rows.append(word)
                    columns.append(other)
                    values.append(min(cosine, 1.0))
            partial[other] = 0
        dense[axes[offsets[word] : offsets[word + 1]]] = 0
    return np.array(rows), np.array(columns), np.array(values)
