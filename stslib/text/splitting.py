"""The rules that split text into tokens. None of them looks past a space.

Tokens follow the Penn Treebank (do|n't, it|'s, U.S., 12,000.5), except that hyphens split.
Each Chinese or Japanese character, and each emoji, is a word.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._kernels.jit import helper, kernel
from stslib.text.arrays import Ragged, from_arrow, slices

_SPACE, _PUNCTUATION, _IDEOGRAPH, _LETTER, _DIGIT = range(5)
_APOSTROPHE, _PERIOD, _COMMA, _COLON, _N, _T = b"'.,:nt"
_LOWER_CASE_BIT = 0x20
_CLITICS = tuple(int.from_bytes(clitic) for clitic in (b"s", b"d", b"m", b"re", b"ve", b"ll"))
_RESPELLINGS = (
    (r"[\x{300}-\x{36f}\x{ad}\x{200b}-\x{200f}\x{2060}\x{fe00}-\x{fe0f}\x{feff}]", ""),
    (r"[\x{2018}\x{2019}\x{2bc}]", "'"),
    (r"[\x{201c}\x{201d}]", '"'),
)


def split_tokens(texts: pa.Array) -> tuple[np.ndarray, Ragged, np.ndarray]:
    """Where each text's tokens begin, every token's bytes, and whether it is a word."""
    data = from_arrow(normalised(texts))
    offsets, starts, ends, kinds = _split(data.offsets, data.values, _KINDS)
    return offsets, slices(data.values, starts, ends), kinds > _PUNCTUATION


def normalised(texts: pa.Array, first: Sequence[tuple[str, str]] = ()) -> pa.Array:
    """Unifies ligatures, widths and quotes, and drops accents and invisible characters.

    `first` has characters beyond ASCII to replace before that.
    """
    unusual = pc.invert(pc.string_is_ascii(texts))
    if not unusual.true_count:
        return texts
    plain = texts.filter(unusual)
    for old, new in first:
        plain = pc.replace_substring(plain, old, new)
    plain = pc.utf8_normalize(plain, "NFKD")
    for pattern, replacement in _RESPELLINGS:
        plain = pc.replace_substring_regex(plain, pattern, replacement)
    return pc.replace_with_mask(texts, unusual, plain)


def _kinds_of_characters() -> np.ndarray:
    """The kind of each code point. The last entry stands for all beyond the basic plane."""
    kinds = np.full(0x10001, _LETTER, np.uint8)
    for kind, ranges in {
        _IDEOGRAPH: ((0x2600, 0x2BFF), (0x2E80, 0x9FFF), (0xF900, 0xFAFF), (0x10000, 0x10000)),
        _PUNCTUATION: ((0, 0xBF), (0xD7, 0xD7), (0x2000, 0x25FF), (0x3001, 0x303F)),
        _SPACE: ((0, 0x20), (0x7F, 0xA0), (0x1680, 0x1680), (0x2028, 0x2029)),
        _LETTER: (b"AZ", b"az"),
        _DIGIT: (b"09",),
    }.items():
        for first, last in ranges:
            kinds[first : last + 1] = kind
    return kinds


_KINDS = _kinds_of_characters()


@kernel
def _split(bounds: np.ndarray, data: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, ...]:
    offsets = np.zeros(len(bounds), np.int64)
    starts, ends = np.empty(len(data), np.int64), np.empty(len(data), np.int64)
    kinds = np.empty(len(data), np.uint8)
    count = 0
    for sentence in range(len(bounds) - 1):
        start, limit = bounds[sentence], bounds[sentence + 1]
        while start < limit:
            kind, end = character(data, start, table)
            if kind >= _LETTER:
                end = _end_of_word(data, start, end, limit, table)
            elif data[start] == _APOSTROPHE:
                length = _clitic(data, end, limit, table)
                kind = _LETTER if length else kind
                end = end + length
            if kind != _SPACE:
                starts[count], ends[count], kinds[count] = start, end, kind
                count += 1
            start = end
        offsets[sentence + 1] = count
    return offsets, starts[:count], ends[:count], kinds[:count]


@helper
def character(data: np.ndarray, place: int, table: np.ndarray) -> tuple[int, int]:
    """The kind of the UTF-8 character at this place, and where it ends."""
    lead = np.int64(data[place])
    if lead < 0x80:
        code = lead
        width = 1
    elif lead < 0xE0:
        code = (lead & 0x1F) << 6 | data[place + 1] & 0x3F
        width = 2
    elif lead < 0xF0:
        code = (lead & 0xF) << 12 | (data[place + 1] & 0x3F) << 6 | data[place + 2] & 0x3F
        width = 3
    else:
        code = np.int64(0x10000)
        width = 4
    return np.int64(table[code]), place + width  # type: ignore[return-value]


@helper
def _end_of_word(data: np.ndarray, start: int, end: int, limit: int, table: np.ndarray) -> int:
    """Carries a word on through letters, digits and the punctuation that is part of it."""
    while end < limit:
        kind, after = character(data, end, table)
        if kind >= _LETTER:
            end = after
            continue
        following = character(data, after, table)[0] if after < limit else _SPACE
        mark, last = data[end], data[end - 1]
        if mark == _APOSTROPHE and following == _LETTER:
            negated = last | _LOWER_CASE_BIT == _N and data[after] | _LOWER_CASE_BIT == _T
            if negated and _ends_word(data, after + 1, limit, table):
                return after + 1 if end - start == 1 else end - 1
            if _clitic(data, after, limit, table):
                break
            end = after
        elif last < 0x80 and table[last] == _DIGIT:
            if following != _DIGIT or (mark != _PERIOD and mark != _COMMA and mark != _COLON):
                break
            end = after
        elif mark == _PERIOD and end - start > 2 and data[end - 2] == _PERIOD:  # U.S|.
            if following < _LETTER or not _ends_word(data, after + 1, limit, table):
                return after
            end = after
        elif mark == _PERIOD and end - start == 1 and following == _LETTER:  # U|.S
            if data[after] >= 0x80 or not _ends_word(data, after + 1, limit, table):
                break
            end = after
        else:
            break
    return end


@helper
def _ends_word(data: np.ndarray, place: int, limit: int, table: np.ndarray) -> bool:
    if place >= limit:
        return True
    return data[place] & 0xC0 != 0x80 and character(data, place, table)[0] < _LETTER


@helper
def _clitic(data: np.ndarray, start: int, limit: int, table: np.ndarray) -> int:
    """The length of the s, d, m, re, ve or ll that follows an apostrophe, or 0."""
    letters = 0
    for end in range(start + 1, min(start + 2, limit) + 1):
        if data[end - 1] >= 0x80:
            break
        letters = letters << 8 | data[end - 1] | _LOWER_CASE_BIT
        if letters in _CLITICS and _ends_word(data, end, limit, table):
            return end - start
    return 0
