"""Compares every word of one side with every word of the other, by the learned table."""

from typing import NamedTuple

import numpy as np

from stslib._jit import helper, kernel
from stslib.features._dots import block_of_dots
from stslib.features.batch import Batch, Family, low_and_high, sides
from stslib.features.counting import tally
from stslib.features.semantic_vectors import joint_cosine
from stslib.lexicon.learned import DIMENSIONS, MATCH_WEIGHT, SUM_WEIGHT, Embedded, LearnedTable
from stslib.text.arrays import Ragged, distinct

LEARNED = ("learned",)
MATRIX_THRESHOLD = 0.6
HINGES = (0.0, 0.3, 0.6, 0.85)


class Meaning(NamedTuple):
    """A batch's words, each numbered by the first form that has its key."""

    table: Embedded
    running: Ragged  # every word, in order
    is_first: np.ndarray  # of those
    words: Ragged  # each sentence's distinct words
    is_shared: np.ndarray  # of those
    weights: np.ndarray  # of those


class Alignment(NamedTuple):
    best: np.ndarray  # by distinct word: its highest cosine opposite, at least 0
    partners: np.ndarray  # by distinct word: where that word is
    matrix_sums: np.ndarray  # by pair: of the cosines at or above MATRIX_THRESHOLD


def meaning(batch: Batch) -> Meaning:
    table = batch.lexicon.open("learned", LearnedTable).embed(batch.lower_forms)
    numbers, firsts = distinct(table.keys)
    running = Ragged(batch.words.offsets, firsts[numbers].take(batch.words.values))
    counted = tally(running)
    words = running.keep(counted.is_first)
    weights = table.traits[:, MATCH_WEIGHT].take(words.values)
    return Meaning(
        table, running, counted.is_first, words, counted.is_shared[counted.is_first], weights
    )


def alignment(batch: Batch) -> Alignment:
    table, _, _, words, _, _ = batch.view(meaning)
    return Alignment(*_align(words, table.vectors, table.scales, int(words.lengths.max(initial=0))))


@kernel
def _align(
    words: Ragged, vectors: np.ndarray, scales: np.ndarray, longest: int
) -> tuple[np.ndarray, ...]:
    """Dot products are taken in integers, so both orders of a pair give the very same cosines."""
    offsets, numbers = words
    pairs = (len(offsets) - 1) // 2
    best, partners = np.full(len(numbers), -2, np.float32), np.empty(len(numbers), np.int32)
    sums, dots = np.zeros(pairs), np.empty((2, longest + 4), np.int32)
    rows, word_scales = numbers.astype(np.int64), scales[numbers]
    for pair in range(pairs):
        a, a_end, b, b_end = (
            offsets[pair],
            offsets[pair + 1],
            offsets[pair + pairs],
            offsets[pair + pairs + 1],
        )
        for i in range(a, a_end):
            if (i - a) % 2 == 0:
                _two_rows_of_dots(
                    vectors, (rows[i], rows[min(i + 1, a_end - 1)]), rows, b, b_end, dots
                )
            highest, partner, total = np.float32(-2), b, np.float32(0)
            for j in range(np.uint64(b), np.uint64(b_end)):
                cosine = np.float32(dots[(i - a) % 2, j - np.uint64(b)]) * (
                    word_scales[i] * word_scales[j]
                )
                total += cosine if cosine >= np.float32(MATRIX_THRESHOLD) else np.float32(0)
                partner, highest = (
                    np.int64(j) if cosine > highest else partner,
                    max(highest, cosine),
                )
                partners[j], best[j] = i if cosine > best[j] else partners[j], max(best[j], cosine)
            best[i], partners[i], sums[pair] = highest, partner, sums[pair] + total
    return np.minimum(np.maximum(best, np.float32(0)), np.float32(1)), partners, sums


@helper
def _two_rows_of_dots(
    vectors: np.ndarray,
    own: tuple[int, int],
    rows: np.ndarray,
    start: int,
    end: int,
    dots: np.ndarray,
) -> None:
    """Four columns at a time, so that each loaded value is used more than once."""
    for j in range(start, end, 4):
        opposite = (
            rows[j],
            rows[min(j + 1, end - 1)],
            rows[min(j + 2, end - 1)],
            rows[min(j + 3, end - 1)],
        )
        block = block_of_dots(vectors, own, opposite)
        for k in range(4):
            dots[0, j - start + k], dots[1, j - start + k] = block[k], block[4 + k]


@kernel
def _summaries(offsets: np.ndarray, best: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By sentence: its weight, its heaviest miss, and its weighted excess over each hinge."""
    summaries = np.zeros((2 + len(HINGES), len(offsets) - 1), np.float32)
    for sentence in range(len(offsets) - 1):
        for place in range(offsets[sentence], offsets[sentence + 1]):
            weight, similarity = weights[place], best[place]
            summaries[0, sentence] += weight
            summaries[1, sentence] = max(summaries[1, sentence], weight * (1 - similarity))
            for k in range(len(HINGES)):
                summaries[2 + k, sentence] += (
                    weight * max(similarity - HINGES[k], 0) / (1 - HINGES[k])
                )
    return summaries


def _weighted_alignment(batch: Batch) -> np.ndarray:
    seen, aligned = batch.view(meaning), batch.view(alignment)
    mass, worst, covered, *hinged = _summaries(seen.words.offsets, aligned.best, seen.weights)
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
    seen, aligned = batch.view(meaning), batch.view(alignment)
    matrix = aligned.matrix_sums / np.sqrt(sides(seen.words.lengths).prod(axis=0))
    vectors = joint_cosine(seen.words.offsets, seen.is_shared, aligned.best, seen.weights)
    return np.column_stack([np.minimum(matrix, 2), vectors])


@kernel
def _sum_cosines(
    words: Ragged, is_shared: np.ndarray, vectors: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The cosine of the weighted sums of all words, and of the words that only one side has."""
    offsets, numbers = words
    pairs = (len(offsets) - 1) // 2
    cosines, sums = np.empty((pairs, 2)), np.empty((3, DIMENSIONS), np.float32)
    for pair in range(pairs):
        sums[:] = 0
        for side in range(2):
            for place in range(offsets[pair + side * pairs], offsets[pair + side * pairs + 1]):
                if side == 0 or not is_shared[place]:
                    row, into = numbers[place], 2 if is_shared[place] else side
                    for d in range(DIMENSIONS):
                        sums[into, d] += weights[row] * np.float32(vectors[row, d])
        aa = bb = ab = ac = bc = cc = np.float32(0)
        for d in range(DIMENSIONS):
            a, b, c = sums[0, d], sums[1, d], sums[2, d]
            aa, bb, ab, ac, bc, cc = (
                aa + a * a,
                bb + b * b,
                ab + a * b,
                ac + a * c,
                bc + b * c,
                cc + c * c,
            )
        cosines[pair, 0] = (ab + ac + bc + cc) / np.sqrt(
            (aa + 2 * ac + cc) * (bb + 2 * bc + cc) + 1e-12
        )
        cosines[pair, 1] = (ab + 0.05) / np.sqrt(
            (aa + 0.05) * (bb + 0.05)
        )  # nothing is like nothing
    return cosines


def _sums(batch: Batch) -> np.ndarray:
    table, _, _, words, is_shared, _ = batch.view(meaning)
    return _sum_cosines(words, is_shared, table.vectors, table.scales * table.traits[:, SUM_WEIGHT])


SUMS = Family(("sum_cosine", "unmatched_cosine"), _sums, LEARNED)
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
