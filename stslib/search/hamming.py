"""Finds the nearest codes. faiss's search of bits cannot leave rows out, as ours must."""

from typing import NamedTuple

import numpy as np

from stslib._kernels.bits import ones_in
from stslib._kernels.jit import helper, kernel
from stslib._kernels.ranking import insert
from stslib.search.codes import HALF, WORDS
from stslib.text.arrays import Ragged

NONE = -1
FAR = 2 * HALF + 1
_TYPO, _SHORT = 185, 40  # bits, by which one slip may move a text of up to so many bytes
_BLOCK = 64  # codes. They are looked at one by one only if the nearest of them is near enough
_FEW = 16  # the same for centres
_CACHED = 2_560  # centres, which stay in the processor's cache while every row meets them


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
    _find_centres(codes, centres.T.copy(), margin, nearest)
    nearest.distances[nearest.distances > nearest.distances[:, :1] + margin] = FAR
    return nearest


class InvertedLists(NamedTuple):
    """The rows that can be found, in the order of their cells and then of their numbers."""

    rows: CodedRows
    columns: np.ndarray  # their codes, transposed
    starts: np.ndarray  # by cell

    @classmethod
    def of(cls, rows: CodedRows, cells: np.ndarray, count: int) -> "InvertedLists":
        order = np.lexsort((rows.numbers, cells))
        rows = CodedRows(*(column[order] for column in rows))
        return cls(rows, rows.codes.T.copy(), cells[order].searchsorted(np.arange(count + 1)))

    def nearest(self, asking: CodedRows, probes: Ragged, limits: Limits) -> Nearest:
        """Searches the cells that each asking row probes."""
        nearest = Nearest.empty(len(asking.codes), limits.neighbours)
        # One cell after another, so that each is searched while it is in the processor's cache.
        visits = np.column_stack([probes.owners, probes.values])[
            np.diff(self.starts)[probes.values] > 0
        ]
        visits = visits[np.argsort(visits[:, 1].astype(np.uint16), kind="stable")]
        _find_rows(asking, visits, *self, limits, nearest)
        return nearest


@kernel
def _find_centres(codes: np.ndarray, columns: np.ndarray, margin: int, nearest: Nearest) -> None:
    count = columns.shape[1]
    found = np.empty(count, np.uint16)
    for first in range(0, count, _CACHED):
        for row in range(len(codes)):
            least = _measure(codes, row, columns, first, min(first + _CACHED, count), found)
            least = min(least, int(nearest.distances[row, 0]))
            worst = min(least + margin + 1, int(nearest.distances[row, -1]))
            for start in range(first, min(first + _CACHED, count), _FEW):
                stop = min(start + _FEW, count)
                if stop - start == _FEW and not _has_any_under(found, start, worst):
                    continue
                for centre in range(np.uint64(start), np.uint64(stop)):
                    if found[centre] < worst:
                        insert(nearest.numbers, nearest.distances, row, centre, found[centre])
                        worst = min(worst, int(nearest.distances[row, -1]))


@helper
def _has_any_under(found: np.ndarray, start: int, bound: int) -> bool:
    least = np.uint16(FAR)
    for step in range(_FEW):
        least = min(least, found[np.uint64(start + step)])
    return bool(least < bound)


@kernel
def _find_rows(
    asking: CodedRows,
    visits: np.ndarray,
    answering: CodedRows,
    columns: np.ndarray,
    starts: np.ndarray,
    limits: Limits,
    nearest: Nearest,
) -> None:
    codes = asking.codes
    numbers = answering.numbers
    found = np.empty(len(numbers), np.uint16)
    for visit in range(len(visits)):
        row, cell = visits[visit, 0], visits[visit, 1]
        reach = asking.reaches[row]
        usual = reach + max(limits.spelling, reach + reach // 3)
        worst = max(usual, _TYPO) if asking.sizes[row] <= _SHORT else usual
        worst = min(worst, nearest.distances[row, -1])
        for start in range(starts[cell], starts[cell + 1], _BLOCK):
            stop = min(start + _BLOCK, starts[cell + 1])
            if _measure(codes, row, columns, start, stop, found) >= worst:
                continue
            for other in range(np.uint64(start), np.uint64(stop)):
                distance = found[other]
                if distance < worst and _may_match(asking, row, answering, other, distance < usual):
                    insert(nearest.numbers, nearest.distances, row, numbers[other], distance)
                    worst = min(worst, int(nearest.distances[row, -1]))


@helper
def _measure(
    codes: np.ndarray, row: int, columns: np.ndarray, start: int, stop: int, found: np.ndarray
) -> int:
    """Gives the least distance. The codes lie in columns, so that many are counted at once."""
    a, b, c, d = codes[row, 0], codes[row, 1], codes[row, 2], codes[row, 3]
    e, f, g, h = codes[row, 4], codes[row, 5], codes[row, 6], codes[row, 7]
    least = np.uint64(FAR)
    for other in range(np.uint64(start), np.uint64(stop)):  # a loop over words is not vectorised
        distance = ones_in(a ^ columns[0, other]) + ones_in(b ^ columns[1, other])
        distance += ones_in(c ^ columns[2, other]) + ones_in(d ^ columns[3, other])
        distance += ones_in(e ^ columns[4, other]) + ones_in(f ^ columns[5, other])
        distance += ones_in(g ^ columns[6, other]) + ones_in(h ^ columns[7, other])
        found[other] = distance
        least = min(least, distance)
    return int(np.int64(least))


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
