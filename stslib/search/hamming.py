"""Finds the nearest codes. faiss's search of bits cannot leave rows out, as ours must."""

from typing import NamedTuple

import numpy as np

from stslib._kernels.bits import in_blocks, lanes_under, lowest_bit, measure_block, ones_in
from stslib._kernels.jit import helper, kernel
from stslib._kernels.lanes import WIDTH
from stslib._kernels.ranking import insert
from stslib.search.codes import HALF, WORDS
from stslib.text.arrays import Ragged

NONE = -1
FAR = 2 * HALF + 1
_TYPO, _SHORT = 185, 40  # bits, by which one slip may move a text of up to so many bytes
# Blocks of centres that stay in the processor's outer cache while every row meets them; those that
# stay in its inner one while a few rows do; and those rows.
_OUTER, _INNER, _TOGETHER = 256, 16, 4


class Limits(NamedTuple):
    neighbours: int
    spelling: int  # bits that may differ, beyond a row's reach


class CodedRows(NamedTuple):
    codes: np.ndarray
    numbers: np.ndarray
    groups: np.ndarray  # only rows of one group meet
    families: np.ndarray  # and only those of different families
    reaches: np.ndarray  # how many of the bits of its meaning a match may have otherwise
    sizes: np.ndarray  # in bytes


class Nearest(NamedTuple):
    """For each code, a row of those that are nearest to it, the nearest first.

    Where there are no more, the distance is FAR.
    """

    numbers: np.ndarray
    distances: np.ndarray

    @classmethod
    def empty(cls, rows: int, count: int) -> "Nearest":
        return cls(np.zeros((rows, count), np.int64), np.full((rows, count), FAR, np.uint16))


def nearest_centres(
    codes: np.ndarray, centres: np.ndarray, count: int = 1, margin: int = 0
) -> Nearest:
    """Gives none that is more than `margin` bits farther than the nearest."""
    nearest = Nearest.empty(len(codes), count)
    _find_centres(codes, in_blocks(centres), len(centres), margin, nearest)
    nearest.distances[nearest.distances > nearest.distances[:, :1] + margin] = FAR
    return nearest


class InvertedLists(NamedTuple):
    """The rows that can be found, in the order of their cells and then of their numbers."""

    rows: CodedRows
    blocks: np.ndarray  # of their codes
    starts: np.ndarray  # by cell

    @classmethod
    def of(cls, rows: CodedRows, cells: np.ndarray, count: int) -> "InvertedLists":
        order = np.lexsort((rows.numbers, cells))
        rows = CodedRows(*(column[order] for column in rows))
        return cls(rows, in_blocks(rows.codes), cells[order].searchsorted(np.arange(count + 1)))

    def nearest(self, asking: CodedRows, probes: Ragged, limits: Limits) -> Nearest:
        """Searches the cells that each asking row probes."""
        nearest = Nearest.empty(len(asking.codes), limits.neighbours)
        found = np.empty((_TOGETHER, np.diff(self.starts).max() + 2 * WIDTH), np.uint16)
        _find_rows(asking, _visitors(probes, self.starts), self, limits, found, nearest)
        return nearest


@kernel
def _find_centres(
    codes: np.ndarray, blocks: np.ndarray, count: int, margin: int, nearest: Nearest
) -> None:
    found = np.empty((_TOGETHER, _OUTER * WIDTH), np.uint16)
    for first in range(0, len(blocks), _OUTER):
        outer = blocks[first : first + _OUTER]
        size = min(count - first * WIDTH, _OUTER * WIDTH)
        for start in range(0, len(codes), _TOGETHER):
            some = codes[start : start + _TOGETHER]
            _measure(some, outer, found)
            found[:, size : len(outer) * WIDTH] = FAR
            for n in range(len(some)):
                _keep_nearest(found[n], len(outer), first * WIDTH, margin, nearest, start + n)


@helper
def _measure(codes: np.ndarray, blocks: np.ndarray, found: np.ndarray) -> None:
    for first in range(0, len(blocks), _INNER):
        for row in range(len(codes)):
            code = _code(codes, row)
            for block in range(first, min(first + _INNER, len(blocks))):
                measure_block(code, blocks, block, found, row * found.shape[1] + block * WIDTH)


@helper
def _keep_nearest(
    found: np.ndarray, blocks: int, first: int, margin: int, nearest: Nearest, row: int
) -> None:
    """`found` has a row's distances from so many blocks of centres, from the `first` centre on."""
    numbers, distances = nearest
    least = distances[row, 0]
    for place in range(np.uint64(blocks * WIDTH)):
        least = min(least, found[place])
    worst = min(least + margin + 1, distances[row, -1])
    if not first:
        worst = _tightened(found, blocks, least, worst, numbers.shape[1])
    for block in range(blocks):
        near = lanes_under(found, block * WIDTH, worst)
        while near:
            place = block * WIDTH + lowest_bit(near)
            near &= near - 1
            if found[place] < distances[row, -1]:
                insert(numbers, distances, row, first + place, found[place])


@helper
def _tightened(found: np.ndarray, blocks: int, low: int, high: int, wanted: int) -> int:
    """A bound that just enough distances are under. Counting them is quicker than sorting them."""
    while high - low > 2:
        middle = (low + high) // 2
        count = 0
        for block in range(blocks):
            count += int(np.int64(ones_in(lanes_under(found, block * WIDTH, middle))))
        low, high = (low, middle) if count >= wanted else (middle, high)
    return high


@kernel
def _find_rows(
    asking: CodedRows,
    by_cell: Ragged,
    lists: InvertedLists,
    limits: Limits,
    found: np.ndarray,
    nearest: Nearest,
) -> None:
    """One cell after another, so that each is searched while it is in the processor's cache."""
    starts = lists.starts
    codes = np.empty((_TOGETHER, WORDS), np.uint64)
    bounds, visitors = by_cell
    for cell in range(len(starts) - 1):
        members = starts[cell], starts[cell + 1]
        blocks = lists.blocks[members[0] // WIDTH : (members[1] + WIDTH - 1) // WIDTH]
        for start in range(bounds[cell], bounds[cell + 1], _TOGETHER):
            count = min(_TOGETHER, bounds[cell + 1] - start)
            for n in range(count):
                for word in range(WORDS):
                    codes[n, word] = asking.codes[visitors[start + n], word]
            _measure(codes[:count], blocks, found)
            for n in range(count):
                row = visitors[start + n]
                _keep_matches(found[n], asking, row, lists.rows, members, limits, nearest)


@kernel
def _visitors(probes: Ragged, starts: np.ndarray) -> Ragged:
    """For each cell that has any rows, the asking rows that probe it."""
    offsets, cells = probes
    sizes = np.zeros(len(starts), np.int64)
    for cell in cells:
        sizes[cell] += starts[cell + 1] > starts[cell]
    bounds = sizes.cumsum()  # each is its cell's end, until the cell has been filled from there
    visitors = np.empty(bounds[-1], np.int32)
    for row in range(len(offsets) - 2, -1, -1):
        for cell in cells[offsets[row] : offsets[row + 1]]:
            if sizes[cell]:
                bounds[cell] -= 1
                visitors[bounds[cell]] = row
    return Ragged(bounds, visitors)


@helper
def _keep_matches(
    found: np.ndarray,
    asking: CodedRows,
    row: int,
    answering: CodedRows,
    members: tuple[int, int],
    limits: Limits,
    nearest: Nearest,
) -> None:
    """`found` has a row's distances from the blocks in which a cell's members lie."""
    numbers, distances = nearest
    reach = asking.reaches[row]
    usual = reach + max(limits.spelling, reach + reach // 3)
    worst = max(usual, _TYPO) if asking.sizes[row] <= _SHORT else usual
    worst = min(worst, distances[row, -1])
    first = members[0] // WIDTH * WIDTH
    for at in range(0, members[1] - first, WIDTH):
        near = lanes_under(found, at, worst)
        while near:
            place = at + lowest_bit(near)
            near &= near - 1
            other, distance = first + place, found[place]
            is_nearer = members[0] <= other < members[1] and distance < worst
            if is_nearer and _may_match(asking, row, answering, other, distance < usual):
                insert(numbers, distances, row, answering.numbers[other], distance)
                worst = min(worst, int(distances[row, -1]))


@helper
def _code(codes: np.ndarray, row: int) -> tuple[int, ...]:
    """A row's words as a tuple, which stays in the processor's registers."""
    own = codes[row]
    return own[0], own[1], own[2], own[3], own[4], own[5], own[6], own[7]


@helper
def _may_match(
    asking: CodedRows, row: int, answering: CodedRows, other: int, is_near: bool
) -> bool:
    is_kin = asking.families[row] == answering.families[other]
    if is_kin or asking.groups[row] != answering.groups[other]:
        return False
    in_meaning = np.int64(0)
    for word in range(WORDS // 2):
        in_meaning += np.int64(ones_in(asking.codes[row, word] ^ answering.codes[other, word]))
    may_be_a_slip = abs(asking.sizes[row] - answering.sizes[other]) <= 1
    reach = max(asking.reaches[row], answering.reaches[other])
    return bool(may_be_a_slip or (is_near and in_meaning <= reach))
