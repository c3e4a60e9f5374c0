"""A small learned head over the alignment, which sees each word with its neighbours.

A word's unit is relu(own + left + right + partner + signals @ mixer). The first four are codes
from the word table, and the signals say how the word and its neighbours are aligned.
"""

import numpy as np

from stslib._kernels.jit import helper, kernel
from stslib._kernels.lanes import WIDTH, filled, larger, load, prefetch, store
from stslib._store import Arrays
from stslib.features.alignment import alignment
from stslib.features.batch import Batch, Family
from stslib.features.embedding import embedded_words
from stslib.lexicon.lexicon import CONTEXT
from stslib.text.arrays import Ragged

UNITS = 2 * WIDTH
OWN, LEFT, RIGHT, PARTNER = (n * UNITS for n in range(4))
CODE = 4 * UNITS
SIGNALS = 12
_AHEAD = 12  # words


class _Head:
    """`codes` has a row for each of the table's words, and one more for any other."""

    def __init__(self, arrays: Arrays) -> None:
        self.codes = arrays["codes"]
        self.step = float(arrays["step"])
        self.mixer = arrays["mixer"]


def _units(batch: Batch) -> np.ndarray:
    head = batch.lexicon.open(CONTEXT, _Head)
    seen = batch.view(embedded_words)
    best, partners, _ = batch.view(alignment)
    rows = seen.words.through(seen.table.rows)
    sums = _sums(
        rows, best, partners, seen.is_shared, seen.weights, head.codes, head.step, head.mixer
    )
    one, other = sums.reshape(2, -1, UNITS)
    return np.log1p(np.hstack([one + other, np.minimum(one, other)]))


@kernel
def _sums(
    words: Ragged,
    best: np.ndarray,
    partners: np.ndarray,
    is_shared: np.ndarray,
    weights: np.ndarray,
    codes: np.ndarray,
    step: float,
    mixer: np.ndarray,
) -> np.ndarray:
    """Each sentence's units, summed over its distinct words."""
    offsets, rows = words
    count = len(offsets) - 1
    sums, signals = np.empty((count, UNITS), np.float32), np.empty(SIGNALS, np.float32)
    for sentence in range(count):
        opposite = (sentence + count // 2) % count
        own = offsets[sentence], offsets[sentence + 1] - 1
        other = offsets[opposite], offsets[opposite + 1] - 1
        low = high = filled(0)
        for i in range(own[0], own[1] + 1):
            ahead = _code(codes, rows, min(i + _AHEAD, len(rows) - 1))
            prefetch(codes, ahead)
            prefetch(codes, ahead + CODE // 2)
            _fill_signals(signals, i, own, other, best, partners, is_shared[i], weights[i])
            at = _code(codes, rows, i) + OWN
            x, y = load(codes, at), load(codes, at + WIDTH)
            at = _code(codes, rows, partners[i]) + PARTNER
            x, y = x + load(codes, at), y + load(codes, at + WIDTH)
            if i > own[0]:
                at = _code(codes, rows, i - 1) + LEFT
                x, y = x + load(codes, at), y + load(codes, at + WIDTH)
            if i < own[1]:
                at = _code(codes, rows, i + 1) + RIGHT
                x, y = x + load(codes, at), y + load(codes, at + WIDTH)
            x, y = x * filled(step), y * filled(step)
            for k in range(SIGNALS):
                x += filled(signals[k]) * load(mixer, k * UNITS)
                y += filled(signals[k]) * load(mixer, k * UNITS + WIDTH)
            low, high = low + larger(x, filled(0)), high + larger(y, filled(0))
        store(sums, sentence * UNITS, low)
        store(sums, sentence * UNITS + WIDTH, high)
    return sums


@helper
def _code(codes: np.ndarray, rows: np.ndarray, place: int) -> int:
    """The place at which a word's code begins."""
    row = np.int64(rows[np.uint64(place)])
    return (row if row >= 0 else len(codes) - 1) * CODE  # type: ignore[return-value]


@helper
def _fill_signals(
    signals: np.ndarray,
    i: int,
    own: tuple[int, int],
    other: tuple[int, int],
    best: np.ndarray,
    partners: np.ndarray,
    is_shared: bool,
    weight: float,
) -> None:
    """`own` and `other` are each sentence's first and last place. Their ends count as aligned."""
    partner = partners[i]
    is_first = i == own[0]
    is_last = i == own[1]
    before = other[0] - 1 if is_first else partners[i - 1]
    after = other[1] + 1 if is_last else partners[i + 1]
    here = np.float32(i - own[0]) / np.float32(own[1] - own[0] + 1)
    there = np.float32(partner - other[0]) / np.float32(other[1] - other[0] + 1)
    signals[0] = 1
    signals[1] = best[i]
    signals[2] = is_shared
    signals[3] = max(best[i] - np.float32(0.6), np.float32(0))
    signals[4] = np.float32(1) if is_first else best[i - 1]
    signals[5] = np.float32(1) if is_last else best[i + 1]
    signals[6], signals[7] = before == partner - 1, after == partner + 1
    signals[8], signals[9] = before > partner, partners[partner] == i
    signals[10] = abs(here - there)
    signals[11] = weight * (np.float32(1) - best[i])


_NAMES = tuple(f"context_{kind}_{n}" for kind in ("sum", "least") for n in range(UNITS))
CONTEXT_UNITS = Family(_NAMES, _units, ("learned", CONTEXT))
