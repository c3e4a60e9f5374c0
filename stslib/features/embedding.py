"""A batch's words as the learned table sees them."""

from typing import NamedTuple

import numpy as np

from stslib._kernels.jit import helper, kernel
from stslib._kernels.lanes import WIDTH, filled, load, prefetch, store, total
from stslib.features.batch import Batch
from stslib.features.counting import tally
from stslib.lexicon.learned import (
    DIMENSIONS,
    MATCH_WEIGHT,
    NAME_SHARE,
    SUM_WEIGHT,
    Embedded,
    LearnedTable,
)
from stslib.text.arrays import Ragged

LEARNED = ("learned",)


class EmbeddedWords(NamedTuple):
    table: Embedded  # by form
    running: Ragged  # the key of every word, in order
    is_first: np.ndarray  # of those
    words: Ragged  # the forms of each sentence's distinct words
    is_shared: np.ndarray  # of those
    scales: np.ndarray  # of those, like the three traits that follow
    sum_weights: np.ndarray
    weights: np.ndarray
    name_shares: np.ndarray


def embedded_words(batch: Batch) -> EmbeddedWords:
    table = batch.tokens.by_form(batch.lexicon.open("learned", LearnedTable).embed)
    running = batch.words.through(table.keys)
    counted = tally(running)
    words = batch.words.keep(counted.is_first)
    is_shared = Ragged(running.offsets, counted.is_shared).keep(counted.is_first).values
    traits = _traits(words.values, table.scales, table.traits)
    return EmbeddedWords(table, running, counted.is_first, words, is_shared, *traits)


@kernel
def _traits(forms: np.ndarray, scales: np.ndarray, traits: np.ndarray) -> np.ndarray:
    rows = np.empty((4, len(forms)), np.float32)
    for place in range(len(forms)):
        form = np.uint32(forms[place])
        rows[0, place] = scales[form]
        rows[1, place] = traits[form, SUM_WEIGHT]
        rows[2, place], rows[3, place] = traits[form, MATCH_WEIGHT], traits[form, NAME_SHARE]
    return rows


@helper
def fetch_ahead(vectors: np.ndarray, forms: np.ndarray, place: int) -> None:
    """Starts to load a word's vector. A rare word's is far from the processor's cache."""
    form = forms[min(place, len(forms) - 1)]
    for start in range(0, DIMENSIONS, 64):
        prefetch(vectors, form * DIMENSIONS + start)


@helper
def add_to_sum(sums: np.ndarray, row: int, weight: float, vectors: np.ndarray, form: int) -> None:
    for d in range(0, DIMENSIONS, WIDTH):
        added = filled(weight) * load(vectors, form * DIMENSIONS + d)
        store(sums, row * DIMENSIONS + d, load(sums, row * DIMENSIONS + d) + added)


@helper
def dot_of_sums(sums: np.ndarray, one: int, other: int) -> float:
    products = filled(0)
    for d in range(0, DIMENSIONS, WIDTH):
        products += load(sums, one * DIMENSIONS + d) * load(sums, other * DIMENSIONS + d)
    return total(products)
