"""Finds the texts that share a text's rarest trigrams, in whichever cells they lie.

A short name's code is a rough guide to its cell, so its match often lies in one that is not probed.
"""

from typing import NamedTuple

import numpy as np

from stslib._kernels.jit import kernel
from stslib._kernels.ranking import insert
from stslib.search.hamming import NONE
from stslib.text.arrays import Ragged, grouped, span

STAGES = (8, 32, 128, 512)  # the most texts that a trigram may be in, to be read at each stage
ENOUGH = 150  # postings. No further stage is begun once so many have been read


class Postings(NamedTuple):
    texts: Ragged  # by trigram, unless it is a common one
    squares: np.ndarray  # of the trigrams' weights
    lengths: np.ndarray  # of the texts, as vectors of those weights
    groups: np.ndarray

    @classmethod
    def of(cls, trigrams: Ragged, weights: np.ndarray, groups: np.ndarray) -> "Postings":
        squares = weights * weights
        sums = np.bincount(trigrams.owners, squares[trigrams.values], trigrams.size)
        is_rare = np.bincount(trigrams.values, minlength=len(weights)) <= STAGES[-1]
        rare = trigrams.keep(is_rare[trigrams.values])
        texts = grouped(rare.values, rare.owners, len(weights))
        return cls(texts, squares, np.sqrt(sums).astype(np.float32), groups)

    def nearest(self, trigrams: Ragged, groups: np.ndarray, count: int) -> np.ndarray:
        """For each text, the places of those of its group that share most with it; then NONE."""
        found = np.full((trigrams.size, count), NONE)
        _find(self, trigrams, groups, found)
        return found


@kernel
def _find(postings: Postings, asking: Ragged, groups: np.ndarray, found: np.ndarray) -> None:
    offsets, texts = postings.texts
    shared = np.zeros(len(postings.groups), np.float32)
    met = np.empty(len(postings.groups) + 1, np.int32)
    costs = np.zeros(found.shape, np.float32)
    for row in range(len(found)):
        read = count = fewest = 0
        for most in STAGES:
            for trigram in asking.values[asking.offsets[row] : asking.offsets[row + 1]]:
                size = offsets[trigram + 1] - offsets[trigram]
                if fewest < size <= most:
                    read += size
                    for at in span(offsets, trigram):
                        met[count] = text = texts[at]
                        count += shared[text] == 0
                        shared[text] += postings.squares[trigram]
            fewest = most
            if read >= ENOUGH:
                break
        for text in met[:count]:
            cost = -shared[text] / postings.lengths[text]
            shared[text] = 0
            if cost < costs[row, -1] and postings.groups[text] == groups[row]:
                insert(found, costs, row, text, cost)
