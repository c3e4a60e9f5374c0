"""Finds the nearest codes. faiss's search of bits cannot leave rows out, as ours must."""

from typing import NamedTuple

import numpy as np

from stslib._kernels.bits import ones_in
from stslib._kernels.jit import helper, kernel
from stslib.curate.search.codes import HALF, WORDS
from stslib.text.arrays import Ragged

NONE = -1
FAR = 2 * HALF + 1
_TYPO, _SHORT = 185, 40  # bits, by which one slip may move a text of up to so many bytes
_BLOCK = 128  # codes. They are looked at one by one only if the nearest of them is near enough


class Limits(NamedTuple):
    count: int  # of neighbours
    spelling: int  # bits that may differ, beyond a row's reach
    only_earlier: bool


class Rows(NamedTuple):
    codes: np.ndarray
    numbers: np.ndarray
    groups: np.ndarray  # only rows of one group meet
    families: np.ndarray  # and only those of different families
    reaches: np.ndarray  # how many of the bits of its meaning a match may have otherwise
    sizes: np.ndarray  # in bytes

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(*(column[rows] for column in self))


class Nearest(NamedTuple):
    """For each code, a row of those that are nearest to it, the nearest first."""

    numbers: np.ndarray
    distances: np.ndarray

    @classmethod
    def empty(cls, rows: int, count: int) -> "Nearest":
        return cls(np.zeros((rows, count), np.int64), np.full((rows, count), FAR, np.uint16))


def nearest_centres(codes: np.ndarray, centres: np.ndarray, count: int) -> Nearest:
    nearest = Nearest.empty(len(codes), min(count, len(centres)))
    _find_centres(codes, centres.T.copy(), nearest)
    return nearest


def nearest_rows(
    asking: Rows, probes: Ragged, answering: Rows, cells: np.ndarray, limits: Limits
) -> Nearest:
    """Searches the cells that each asking row probes. A distance is FAR where there are no more."""
    order = np.lexsort((answering.numbers, cells))
    last = max(cells.max(initial=0), probes.values.max(initial=0))
    starts = cells[order].searchsorted(np.arange(last + 2))
    nearest, answering = Nearest.empty(len(asking.codes), limits.count), answering.take(order)
    _find_rows(asking, probes, answering, answering.codes.T.copy(), starts, limits, nearest)
    return nearest


@kernel
def _find_centres(codes: np.ndarray, columns: np.ndarray, nearest: Nearest) -> None:
    found = np.empty(columns.shape[1], np.uint16)
    for row in range(len(codes)):
        worst = FAR
        for start in range(0, len(found), _BLOCK):
            stop = min(start + _BLOCK, len(found))
            if _measure(codes, row, columns, start, stop, found) < worst:
                for centre in range(start, stop):
                    if found[centre] < worst:
                        worst = _insert(nearest, row, centre, found[centre])


@kernel
def _find_rows(
    asking: Rows,
    probes: Ragged,
    answering: Rows,
    columns: np.ndarray,
    starts: np.ndarray,
    limits: Limits,
    nearest: Nearest,
) -> None:
    offsets, cells = probes
    codes, numbers = asking.codes, answering.numbers
    found = np.empty(len(numbers), np.uint16)
    # Rows of one cell visit the same others, which are then in the processor's cache.
    for row in np.argsort(cells[offsets[:-1]]):
        reach = asking.reaches[row]
        worst = reach + max(limits.spelling, reach + reach // 5)
        worst = max(worst, _TYPO) if asking.sizes[row] <= _SHORT else worst
        for probe in range(offsets[row], offsets[row + 1]):
            end = starts[cells[probe] + 1]
            for start in range(starts[cells[probe]], end, _BLOCK):
                if limits.only_earlier and numbers[start] >= asking.numbers[row]:
                    break
                stop = min(start + _BLOCK, end)
                if _measure(codes, row, columns, start, stop, found) >= worst:
                    continue
                for other in range(start, stop):
                    if found[other] >= worst:
                        continue
                    is_wanted = numbers[other] < asking.numbers[row] or not limits.only_earlier
                    if is_wanted and _may_match(asking, row, answering, other, found[other]):
                        worst = min(worst, _insert(nearest, row, numbers[other], found[other]))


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
        found[other], least = distance, min(least, distance)
    return int(np.int64(least))


@helper
def _may_match(asking: Rows, row: int, answering: Rows, other: int, distance: int) -> bool:
    is_kin = asking.families[row] == answering.families[other]
    if is_kin or asking.groups[row] != answering.groups[other]:
        return False
    in_meaning = np.int64(0)
    for word in range(WORDS // 2):
        in_meaning += np.int64(ones_in(asking.codes[row, word] ^ answering.codes[other, word]))
    may_be_a_slip = distance <= _TYPO and abs(asking.sizes[row] - answering.sizes[other]) <= 1
    return bool(may_be_a_slip or in_meaning <= max(asking.reaches[row], answering.reaches[other]))


@helper
def _insert(nearest: Nearest, row: int, number: int, distance: int) -> int:
    """Puts it in its place, and drops the row's last. Gives the distance of the new last."""
    numbers, distances = nearest
    place = numbers.shape[1] - 1
    while place and distances[row, place - 1] > distance:
        numbers[row, place] = numbers[row, place - 1]
        distances[row, place] = distances[row, place - 1]
        place -= 1
    numbers[row, place], distances[row, place] = number, distance
    return int(distances[row, -1])
