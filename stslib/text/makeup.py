"""What a text is made of, from one pass over its bytes."""

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._kernels.jit import kernel
from stslib.text.arrays import Ragged, from_arrow
from stslib.text.hashing import key_of
from stslib.text.patterns import is_not_ascii
from stslib.text.splitting import character

_SPACE, _LETTER, _OTHER = range(3)
_BRACKET, _SLASH, _RUNS = 1, 2, 4  # flags of a byte
_PERIOD = ord(".")
_FLAGS = np.zeros(256, np.uint8)
_FLAGS[list(b"<&{[")], _FLAGS[list(b"/\\")] = _BRACKET, _SLASH
_FLAGS[list(b"abcdefghijklmnopqrstuvwxyz!?")] = _RUNS


class Makeup(NamedTuple):
    visible: np.ndarray  # characters
    letters: np.ndarray
    words: np.ndarray  # between spaces
    distinct: np.ndarray  # of those, whatever their case
    longest_run: np.ndarray  # of one Latin letter, ! or ?
    has_bracket: np.ndarray  # which markup needs
    has_path: np.ndarray  # a slash, or a point before a letter


def makeup(texts: pa.Array) -> Makeup:
    lower = pc.utf8_lower(texts) if is_not_ascii(texts).any() else pc.ascii_lower(texts)
    *counts, flags = _counts(from_arrow(lower.cast(pa.large_string())), _kinds(), _FLAGS)
    return Makeup(*counts, flags & _BRACKET > 0, flags & _SLASH > 0)  # type: ignore[call-arg]


@cache
def _kinds() -> np.ndarray:
    """The kind of each code point, as `character` looks it up."""
    codes = list(map(chr, range(0x10001)))
    is_letter = [unicodedata.category(code)[0] in "LM" for code in codes]
    table = np.where(is_letter, _LETTER, _OTHER).astype(np.uint8)
    table[list(b" \t\n\f\r")] = _SPACE
    return table


@kernel
def _counts(texts: Ragged, kinds: np.ndarray, flags: np.ndarray) -> np.ndarray:
    offsets, data = texts
    found = np.zeros((6, len(offsets) - 1), np.int64)
    keys = np.empty(len(data) + 1, np.uint64)
    for text in range(len(offsets) - 1):
        at = start = offsets[text]
        visible = letters = words = run = longest = marks = last = 0
        while at < offsets[text + 1]:
            (kind, end) = character(data, at, kinds)
            byte = data[at]
            visible, letters = visible + (kind != _SPACE), letters + (kind == _LETTER)
            run = run + 1 if byte == last and flags[byte] == _RUNS else 1
            marks |= flags[byte] | _SLASH * (last == _PERIOD and kind == _LETTER)
            if kind == _SPACE or end == offsets[text + 1]:
                keys[words] = key_of(data, start, at if kind == _SPACE else end)
                words = words + (start < at or kind != _SPACE)
                start = end
            at = end
            last = byte
            longest = max(longest, run)
        keys[:words].sort()
        distinct = min(words, 1)
        for place in range(1, words):
            distinct += keys[place] != keys[place - 1]
        for row, count in enumerate((visible, letters, words, distinct, longest, marks)):
            found[row, text] = count
    return found
