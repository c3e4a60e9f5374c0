"""Finds the runs of passages whose vectors are near an item's.

A window's vector is the sum of its passages'. From each passage, an item meets only the two windows
of about its own size, and at first only their 256 signs are compared. So the cost for each passage
and item is a few bit operations, however long the item is.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from stslib._kernels.bits import ones_in
from stslib._kernels.jit import helper, kernel
from stslib.models.documents import summed, unit, weighted
from stslib.search.codes import HALF, projected, signs_of
from stslib.text.arrays import offsets_of
from stslib.text.passages import Passages, passages_of

Encode = Callable[[pa.Array], np.ndarray]

FARTHEST = 92  # differing bits. That is a cosine of .43, which leaves room for their noise
MOST_SEEDS = 24  # items, whose true cosines a window is worth
PER_PASSAGE = 2  # items that are proposed from one start
SHORTEST, LONGEST = 0.4, 3.0  # a window's size, for an item's
_STEP = 1.5  # from one class of sizes to the next


class Items(NamedTuple):
    """A benchmark's items as the windows are compared with them, in the order of their sizes."""

    numbers: np.ndarray  # in the order that they were given
    vectors: np.ndarray
    sizes: np.ndarray
    signs: np.ndarray  # four rows of 64 bits
    classes: np.ndarray  # where each class of sizes begins


class Windows(NamedTuple):
    starts: np.ndarray
    stops: np.ndarray
    items: np.ndarray
    cosines: np.ndarray

    def take(self, places: np.ndarray) -> "Windows":
        return Windows(*(column[places] for column in self))


def indexed(texts: pa.Array, encode: Encode) -> Items:
    """No text may be empty."""
    passages = passages_of(texts)
    sizes = np.add.reduceat(passages.sizes, passages.bounds[:-1])
    order = np.argsort(sizes, kind="stable")
    vectors = unit(summed(projected(weighted(passages, encode)), passages))[order]
    steps = np.log(sizes[order]) // np.log(_STEP)
    classes = np.append(np.unique(steps, return_index=True)[1], len(order))
    return Items(order, vectors, sizes[order], signs_of(vectors).T.copy(), classes)


def near_windows(passages: Passages, items: Items, encode: Encode, least: float) -> Windows:
    """The items nearest to each passage, each with the window that suits it best."""
    sizes = passages.sizes
    found = Windows(*_near(projected(weighted(passages, encode)), sizes, passages.bounds, items))
    found = found.take(found.cosines >= least)
    # A formula weighs little in a vector, so a window may stop short of one that its item has.
    before = offsets_of(sizes)
    ends = passages.bounds[passages.owners[found.starts] + 1]
    is_short = before[found.stops] - before[found.starts] < items.sizes[found.items]
    longer = found._replace(stops=found.stops + 1).take(is_short & (found.stops < ends))
    size = before[longer.stops] - before[longer.starts]
    longer = longer.take(size < _STEP * items.sizes[longer.items])
    found = Windows(*map(np.concatenate, zip(found, longer, strict=True)))
    return found._replace(items=items.numbers[found.items])


@kernel
def _near(
    vectors: np.ndarray, sizes: np.ndarray, bounds: np.ndarray, items: Items
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    shape = len(sizes), PER_PASSAGE
    stops = np.zeros(shape, np.int64)
    nearest = np.full(shape, -1)
    cosines = np.full(shape, -1.0)
    window, distances = np.empty(HALF, np.float32), np.empty(len(items.sizes), np.uint64)
    for text in range(len(bounds) - 1):
        limit = bounds[text + 1]
        for start in range(bounds[text], limit):
            window[:] = 0
            stop = start
            size = 0
            for group in range(len(items.classes) - 1):
                first, last = items.classes[group], items.classes[group + 1]
                wanted = items.sizes[(first + last) // 2]
                while True:
                    is_last = stop == limit or size >= wanted
                    is_beside = is_last or size + sizes[stop] > wanted
                    if is_beside and SHORTEST * wanted <= size <= LONGEST * wanted:
                        cut = _compare(window, items.signs, first, last, distances)
                        for item in range(first, last if cut >= 0 else first):
                            if np.int64(distances[item]) <= cut:
                                cosine = _cosine(window, items.vectors, item)
                                _rank(nearest, cosines, start, item, cosine)
                    if is_last:
                        break
                    _add(window, vectors, stop)
                    stop, size = stop + 1, size + sizes[stop]
            for rank in range(PER_PASSAGE):
                item = nearest[start, rank]
                cosines[start, rank] = -1
                window[:] = 0
                stop = start
                size = 0
                while item >= 0 and stop < limit and size < LONGEST * items.sizes[item]:
                    _add(window, vectors, stop)
                    stop, size = stop + 1, size + sizes[stop]
                    cosine = _cosine(window, items.vectors, item)
                    if size >= SHORTEST * items.sizes[item] and cosine > cosines[start, rank]:
                        stops[start, rank], cosines[start, rank] = stop, cosine
    starts = np.arange(len(sizes) * PER_PASSAGE) // PER_PASSAGE
    return starts, stops.ravel(), nearest.ravel(), cosines.ravel()


@helper
def _compare(
    window: np.ndarray, signs: np.ndarray, first: int, last: int, distances: np.ndarray
) -> int:
    """Fills in these items' distances. Gives the largest that is worth a look, or -1."""
    a, b, c, d = _signs(window, 0), _signs(window, 64), _signs(window, 128), _signs(window, 192)
    places = range(np.uint64(first), np.uint64(last))
    near = 0
    for n in places:
        distance = ones_in(a ^ signs[0, n]) + ones_in(b ^ signs[1, n])
        distance += ones_in(c ^ signs[2, n]) + ones_in(d ^ signs[3, n])
        distances[n] = distance
        near = near + (distance <= np.uint64(FARTHEST))
    if near <= MOST_SEEDS:
        return FARTHEST if near else -1
    low, high = 0, FARTHEST  # the least cut that leaves so many
    while low < high:
        middle = (low + high) // 2
        near = 0
        for n in places:
            near += distances[n] <= np.uint64(middle)
        low, high = (low, middle) if near >= MOST_SEEDS else (middle + 1, high)
    return low


@helper
def _signs(window: np.ndarray, start: int) -> np.uint64:
    word = np.uint64(0)
    for bit in range(64):
        word |= np.uint64(window[start + bit] > 0) << np.uint64(bit)
    return word


@helper
def _add(window: np.ndarray, vectors: np.ndarray, row: int) -> None:
    for d in range(HALF):
        window[d] += vectors[row, d]


@helper
def _cosine(window: np.ndarray, vectors: np.ndarray, row: int) -> float:
    dot = square = np.float32(0)
    for d in range(HALF):
        dot, square = dot + window[d] * vectors[row, d], square + window[d] * window[d]
    return float(dot / np.sqrt(square + np.float32(1e-12)))


@helper
def _rank(nearest: np.ndarray, cosines: np.ndarray, row: int, item: int, cosine: float) -> None:
    """Keeps an item's best cosine in its own place in the row, or else in that of the farthest."""
    place = 0
    for rank in range(PER_PASSAGE):
        if nearest[row, rank] == item:
            place = rank
            break
        place = rank if cosines[row, rank] < cosines[row, place] else place
    if cosine > cosines[row, place]:
        nearest[row, place], cosines[row, place] = item, cosine
