"""Compares every word of one side with every word of the other, by the learned table."""

from typing import NamedTuple

import numpy as np

from stslib._kernels.dots import SIDE, block_of_dots, store_block
from stslib._kernels.jit import helper, kernel
from stslib._kernels.lanes import (
    WIDTH,
    aligned,
    filled,
    highest,
    if_greater,
    larger,
    load_until,
    store,
    total,
)
from stslib.features.batch import Batch, Family, low_and_high, sides
from stslib.features.embedding import LEARNED, embedded_words, fetch_ahead
from stslib.features.semantic_vectors import joint_cosine
from stslib.text.arrays import Ragged

MATRIX_THRESHOLD = 0.6
HINGES = (0.0, 0.3, 0.6, 0.85)


class WordAlignment(NamedTuple):
    best: np.ndarray  # by distinct word: its highest cosine opposite, at least 0
    partners: np.ndarray  # by distinct word: where that word is
    matrix_sums: np.ndarray  # by pair: of the cosines at or above MATRIX_THRESHOLD


def alignment(batch: Batch) -> WordAlignment:
    seen = batch.view(embedded_words)
    return WordAlignment(*_align(seen.words, seen.table.vectors, seen.scales, seen.words.longest))


@kernel
def _align(
    words: Ragged, vectors: np.ndarray, scales: np.ndarray, longest: int
) -> tuple[np.ndarray, ...]:
    """Dot products are taken in integers, so both orders of a pair give the very same cosines."""
    offsets, forms = words
    pairs = (len(offsets) - 1) // 2
    best, partners = np.empty(len(forms), np.float32), np.empty(len(forms), np.int32)
    sums = np.zeros(pairs)
    found = np.empty((2, longest + WIDTH), np.float32)
    grids = aligned((longest + WIDTH) ** 2), aligned((longest + WIDTH) ** 2)
    for pair in range(pairs):
        a = offsets[pair], offsets[pair + 1]
        b = offsets[pair + pairs], offsets[pair + pairs + 1]
        stride = (max(a[1] - a[0], b[1] - b[0]) + WIDTH - 1) // WIDTH * WIDTH
        blocks = 0
        for i in range(a[0], a[1], SIDE):
            rows = _four(forms, i, a[1])
            for j in range(b[0], b[1], SIDE):
                fetch_ahead(vectors, forms, a[1] + blocks)  # the next pair's words, one by one
                fetch_ahead(vectors, forms, b[1] + blocks)
                blocks += 1
                block = block_of_dots(vectors, rows, _four(forms, j, b[1]))
                store_block(grids, i - a[0], j - b[0], stride, block)
        for own, other, grid in ((b, a, grids[0]), (a, b, grids[1])):  # own words are the columns
            sums[pair] += _best_in_columns(grid, stride, own, other, scales, found) / 2
            for n in range(own[1] - own[0]):
                best[own[0] + n] = min(max(found[0, n], np.float32(0)), np.float32(1))
                partners[own[0] + n] = other[0] + np.int32(found[1, n])
    return best, partners, sums


@helper
def _four(forms: np.ndarray, start: int, end: int) -> tuple[int, ...]:
    """The last is repeated, if fewer are left."""
    last = end - 1
    second, third, fourth = min(start + 1, last), min(start + 2, last), min(start + 3, last)
    return forms[start], forms[second], forms[third], forms[fourth]


@helper
def _best_in_columns(
    dots: np.ndarray,
    stride: int,
    columns: tuple[int, int],
    rows: tuple[int, int],
    scales: np.ndarray,
    found: np.ndarray,
) -> float:
    """Fills `found` with each column's highest cosine and its row. Gives the matrix's sum."""
    close = filled(0)
    for j in range(0, columns[1] - columns[0], WIDTH):
        top, partner, row = filled(-2), filled(0), filled(0)
        own = load_until(scales, columns[0] + j, columns[1])
        for i in range(rows[1] - rows[0]):
            scale = filled(scales[np.uint64(rows[0] + i)]) * own
            at = i * stride
            cosines = load_until(dots, at + j, at + columns[1] - columns[0]) * scale
            close += if_greater(filled(MATRIX_THRESHOLD), cosines, filled(0), cosines)
            top, partner = larger(cosines, top), if_greater(cosines, top, row, partner)
            row += filled(1)
        store(found, j, top)
        store(found, found.shape[1] + j, partner)
    return total(close)


@kernel
def _summaries(offsets: np.ndarray, best: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each sentence's weight, its heaviest miss, and its weighted excess over each hinge."""
    summaries = np.zeros((2 + len(HINGES), len(offsets) - 1), np.float32)
    for sentence in range(len(offsets) - 1):
        end = offsets[sentence + 1]
        for place in range(offsets[sentence], end, WIDTH):
            weight, similarity = load_until(weights, place, end), load_until(best, place, end)
            summaries[0, sentence] += total(weight)
            worst = highest(weight * (filled(1) - similarity))
            summaries[1, sentence] = max(summaries[1, sentence], worst)
            for k in range(len(HINGES)):
                excess = weight * larger(similarity - filled(HINGES[k]), filled(0))
                summaries[2 + k, sentence] += total(excess) * np.float32(1 / (1 - HINGES[k]))
    return summaries


def _weighted_alignment(batch: Batch) -> np.ndarray:
    seen = batch.view(embedded_words)
    best = batch.view(alignment).best
    mass, worst, covered, *hinged = _summaries(seen.words.offsets, best, seen.weights)
    return np.column_stack(
        [
            *low_and_high(covered / mass),
            *(sides(excess).sum(axis=0) / sides(mass).sum(axis=0) for excess in hinged),
            *low_and_high(np.log1p(mass - covered)),
            *low_and_high(worst),
            *low_and_high(np.log1p(mass)),
        ]
    )


def _papers_features(batch: Batch) -> np.ndarray:
    seen, found = batch.view(embedded_words), batch.view(alignment)
    matrix = found.matrix_sums / np.sqrt(sides(seen.words.lengths).prod(axis=0))
    vectors = joint_cosine(seen.words.offsets, seen.is_shared, found.best, seen.weights)
    return np.column_stack([np.minimum(matrix, 2), vectors])


LEARNED_MATRIX = Family(("matrix_learned", "learned_vectors"), _papers_features, LEARNED)
ALIGNMENT = Family(
    (
        *("aligned_low", "aligned_high", "aligned_loosely", "aligned_closely", "aligned_exactly"),
        *("unaligned_low", "unaligned_high", "worst_miss_low", "worst_miss_high"),
        *("content_low", "content_high"),
    ),
    _weighted_alignment,
    LEARNED,
)
