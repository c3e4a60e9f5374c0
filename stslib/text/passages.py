"""Cuts texts into passages: their sentences and lines, in any of the fifteen languages.

Nothing is dropped, so any run of passages is a stretch of its text.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from stslib._kernels.jit import helper, kernel
from stslib.text.arrays import Ragged, from_arrow, slices, span, to_arrow

LONGEST = 600  # bytes. A passage that has not ended by then is cut at its next space
ABBREVIATIONS = "mr mrs ms dr prof st jr sr sra mme vs etc no nr fig inc ltd co bzw ca ул".split()
_PACKED = tuple(int.from_bytes(word.encode()) for word in ABBREVIATIONS)
# With a capital, these begin a sentence even if the last one had no stop, as a title has none.
OPENERS = "The This These There It In A An He She They What Which How Why Who Find".split()
_PACKED_OPENERS = tuple(int.from_bytes(word.encode()) for word in OPENERS)
_SPACE, _NEWLINE, _PERIOD, _A, _Z = b" \n.az"
_LOWER_CASE_BIT = 0x20
_PLAIN, _STOP, _FULL_STOP, _CLOSER = range(4)  # a full stop needs no space after it


class Passages(NamedTuple):
    pieces: Ragged  # the bytes of each, with the spaces that follow it
    bounds: np.ndarray  # where each text's passages begin

    @property
    def texts(self) -> pa.Array:
        return to_arrow(self.pieces)

    @property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    @property
    def sizes(self) -> np.ndarray:
        """The passages' sizes in letters, so that a translation has about its source's."""
        return _letters(self.pieces)

    def stretches(self, starts: np.ndarray, stops: np.ndarray) -> pa.Array:
        """The text from each of these passages up to each of those."""
        offsets, data = self.pieces
        return to_arrow(slices(data, offsets[starts], offsets[stops]))


def passages_of(texts: pa.Array, shortest: int = 1) -> Passages:
    """Cuts texts into passages.

    One under `shortest` bytes joins the next. An empty text has none.
    """
    data = from_arrow(texts.cast(pa.large_string()).fill_null(""))
    bounds, cuts = _cut(data, _MARKS, shortest)
    return Passages(Ragged(cuts, data.values), bounds)


def _marks() -> np.ndarray:
    """The kind of mark that each code point is."""
    marks = np.zeros(0x10000, np.uint8)
    for kind, signs in {
        _STOP: ".!?:…؟।",
        _FULL_STOP: "。！？：",
        _CLOSER: "\"')]”’»」』）",
    }.items():
        marks[list(map(ord, signs))] = kind
    return marks


_MARKS = _marks()


@kernel
def _cut(texts: Ragged, marks: np.ndarray, shortest: int) -> tuple[np.ndarray, np.ndarray]:
    offsets, data = texts
    bounds = np.zeros_like(offsets)
    cuts = np.empty(len(data) + 1, np.int64)
    count = 0
    cuts[0] = 0
    for text in range(len(offsets) - 1):
        start, limit = offsets[text], offsets[text + 1]
        while start < limit:
            end = _end_of_passage(data, start, limit, marks)
            while end - start < shortest and end < limit:
                end = _end_of_passage(data, end, limit, marks)
            cuts[count + 1] = end
            count = count + 1
            start = end
        bounds[text + 1] = count
    return bounds, cuts[: count + 1].copy()


@helper
def _end_of_passage(data: np.ndarray, start: int, limit: int, marks: np.ndarray) -> int:
    at = _past_spaces(data, start, limit)
    ending = _PLAIN
    while at < limit:
        if data[at] <= _SPACE:
            end = _past_spaces(data, at, limit)
            if ending or at - start >= LONGEST or _breaks_the_line(data, at, end, limit):
                return end
            if data[at - 1] >= _A and _is_opener(data, end, limit):
                return end
            at = end
            continue
        mark, end = _mark(data, at, marks)
        if (ending == _FULL_STOP and not mark) or at - start >= 2 * LONGEST:
            return at
        if data[at] == _PERIOD and _is_abbreviation(data, start, at):
            mark = _PLAIN
        at = end
        ending = ending if mark == _CLOSER else mark
    return limit


@helper
def _mark(data: np.ndarray, at: int, marks: np.ndarray) -> tuple[int, int]:
    """The kind of mark that is at this place, and where its character ends."""
    code = np.int64(data[at])
    width = 1 if code < 0x80 else 2 if code < 0xE0 else 3 if code < 0xF0 else 4
    if width > 1:
        code &= 0x7F >> width
        for place in range(at + 1, at + width):
            code = code << 6 | data[place] & 0x3F
    return np.int64(marks[code if width < 4 else 0]), at + width  # type: ignore[return-value]


@helper
def _past_spaces(data: np.ndarray, at: int, limit: int) -> int:
    while at < limit and data[at] <= _SPACE:
        at += 1
    return at


@helper
def _breaks_the_line(data: np.ndarray, start: int, end: int, limit: int) -> bool:
    """A single break before a small letter only wraps it."""
    breaks = 0
    for place in range(start, end):
        breaks += data[place] == _NEWLINE
    return breaks > (end < limit and _A <= data[end] <= _Z)


@helper
def _is_opener(data: np.ndarray, start: int, limit: int) -> bool:
    end = start
    packed = 0
    while end < min(limit, start + 6) and data[start] < _A and data[end] > _SPACE:
        end, packed = end + 1, packed << 8 | data[end]
    return end > start and packed in _PACKED_OPENERS


@helper
def _is_abbreviation(data: np.ndarray, start: int, period: int) -> bool:
    """An initial, the end of such as U.S, or a listed word."""
    first = period
    packed = 0
    while first > start and period - first < 5 and _is_letter(data[first - 1]):
        first -= 1
    for place in range(first, period):
        packed = packed << 8 | (data[place] | _LOWER_CASE_BIT * (data[place] < 0x80))
    is_single = period - first == 1
    is_initial = data[first] < _A or (first > start and data[first - 1] == _PERIOD)
    return (is_single and is_initial) or packed in _PACKED


@helper
def _is_letter(byte: int) -> bool:
    return byte >= 0x80 or _A <= byte | _LOWER_CASE_BIT <= _Z


@kernel
def _letters(pieces: Ragged) -> np.ndarray:
    """A Chinese, Japanese or Korean character counts as three."""
    offsets, data = pieces
    sizes = np.zeros(len(offsets) - 1, np.int64)
    for piece in range(len(sizes)):
        size = 0
        for place in span(offsets, piece):
            size += (data[place] & 0xC0 != 0x80) + 2 * (data[place] >= 0xE3)
        sizes[piece] = size
    return sizes
