"""Finds items word for word, whatever their case, spacing and plain punctuation."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from ahocorasick_rs import BytesAhoCorasick

from stslib.text.arrays import from_arrow, offsets_of
from stslib.text.passages import passages_of
from stslib.text.patterns import counted, has
from stslib.text.wording import spaced_spelling, spelling

_ANCHOR = 64  # bytes from an item's middle. They are searched for, and the rest is looked up
_SHORT, _LONG = 40, 120  # bytes. Only a long item counts where it begins or ends inside a word
_FEWEST_WORDS = 3  # of an item that may be anywhere. A shorter one must be a whole passage
_NUMBER_GOES_ON = re.compile(rb"\d[.]?\d")
_OPERATION = r"[\w)\]]\s*[-+*^×÷]\s*[\d(]"
_FORMULA = 1 / 5  # brackets to a word, from which they are no mere punctuation
_SPACE = ord(" ")


class Hit(NamedTuple):
    row: int
    item: int
    start: int  # in the row's spelling


class VerbatimSearch:
    def __init__(self, items: pa.Array) -> None:
        self._spelt = _bytes(_spelt(items))
        spaced = _bytes(spaced_spelling(_signed(items)))
        self._is_tiny = [len(re.findall(r"\w+|\S", t.decode())) < _FEWEST_WORDS for t in spaced]
        is_formula = counted(items, r"[()\[\]{}]") >= _FORMULA * counted(items, r"\S+")
        formulas = np.flatnonzero(is_formula | has(items, _OPERATION))
        bracketed = _bytes(_bracketed(items.take(formulas)))
        self._formulas = dict(zip(formulas.tolist(), bracketed, strict=True))
        # The items of a template have one anchor. A hit costs a look-up for each of their lengths.
        self._by_spelling, lengths = defaultdict(list), defaultdict(set)
        for item, spelt in enumerate(self._spelt):
            self._by_spelling[spelt].append(item)
            lengths[spelt[_lead(len(spelt)) :][:_ANCHOR]].add(len(spelt))
        self._lengths = list(map(sorted, lengths.values()))
        self._automaton = BytesAhoCorasick(list(lengths))

    def hits(self, texts: pa.Array) -> list[Hit]:
        """The first of each item in each row."""
        firsts: dict[tuple[int, int], Hit] = {}
        for number, found in groupby(self._occurrences(texts), lambda hit: hit.row):
            row = _Row(texts[number : number + 1])
            for hit in found:
                if hit[:2] not in firsts and self._stands_alone(hit, row):
                    firsts[hit[:2]] = hit
        return list(firsts.values())

    def passage(self, texts: pa.Array, hit: Hit) -> str:
        """Passages are spelt almost as their text is, so the first guess is nearly always right."""
        passages = passages_of(texts[hit.row : hit.row + 1])
        item = self._spelt[hit.item]
        if len(passages.bounds) == passages.bounds[-1] + 1:  # it has only one
            return str(texts[hit.row].as_py())
        ends = np.cumsum(pc.binary_length(_spelt(passages.texts)))
        first, last = np.searchsorted(ends, [hit.start + 1, hit.start + len(item)])
        for margin in (0, *(2**n for n in range(len(ends).bit_length() + 1))):
            span = np.clip([[first - margin], [last + 1 + margin]], 0, len(ends))
            if item in _bytes(_spelt(found := passages.stretches(*span)))[0]:
                break
        return str(found[0].as_py())

    def _occurrences(self, texts: pa.Array) -> Iterator[Hit]:
        offsets, values = from_arrow(_spelt(texts).cast(pa.large_string()))
        data = values.tobytes()
        found = self._automaton.find_matches_as_indexes(data, overlapping=True)
        for anchor, at, _ in sorted(found, key=lambda match: match[1]):
            row = int(offsets.searchsorted(at, "right")) - 1
            low, high = offsets[row : row + 2].tolist()
            for length in self._lengths[anchor]:
                start = at - _lead(length)
                if start < low or start + length > high:
                    continue
                is_cut = _NUMBER_GOES_ON.match(data, start + length - 1, high) or (
                    start > low and data[start - 1 : start + 1].isdigit()
                )
                items = () if is_cut else self._by_spelling.get(data[start : start + length], ())
                yield from (Hit(row, item, start - low) for item in items)

    def _stands_alone(self, hit: Hit, row: "_Row") -> bool:
        spelt = self._spelt[hit.item]
        if hit.item in self._formulas and self._formulas[hit.item] not in row.bracketed:
            return False
        if self._is_tiny[hit.item] and len(spelt) < _SHORT:
            return spelt in row.passages
        return len(spelt) >= _LONG or row.has_edges(hit.start, hit.start + len(spelt))


class _Row:
    """A text that has a hit. It is spelt in each further way at most once, however many it has."""

    def __init__(self, text: pa.Array) -> None:
        self._text = text

    @cached_property
    def bracketed(self) -> bytes:
        return _bytes(_bracketed(self._text))[0]

    @cached_property
    def passages(self) -> set[bytes]:
        return set(_bytes(_spelt(passages_of(self._text).texts)))

    def has_edges(self, start: int, stop: int) -> bool:
        """Whether this stretch of its spelling begins and ends outside a word."""
        return not self._is_inside_a_word[[start, stop]].any()

    @cached_property
    def _is_inside_a_word(self) -> np.ndarray:
        """Marks the places of its spelling that lie within a word."""
        spelt, spaced = (_bytes(way(_signed(self._text)))[0] for way in (spelling, spaced_spelling))
        inside = re.sub(rb"(?<=[a-z\d])[a-z\d]", b"\0", spaced.replace(b"\0", b"\1"))
        is_inside = np.frombuffer(inside.replace(b" ", b"") + b".", np.uint8) == 0
        is_letter = np.frombuffer(spelt, np.uint8) != _SPACE
        return is_inside[offsets_of(is_letter)] & np.append(is_letter, False)


def _lead(length: int) -> int:
    """The bytes before an item's anchor."""
    return max(0, length - _ANCHOR) // 2


def _spelt(texts: pa.Array) -> pa.Array:
    return spelling(_signed(texts))


def _signed(texts: pa.Array) -> pa.Array:
    """The texts with symbols for the operators that would pass for punctuation."""
    texts = pc.replace_substring(pc.replace_substring(texts, "*", "×"), "/", "÷")
    return pc.replace_substring_regex(texts, r"-\s*(\d|[a-zA-Z]\b|\()", r"−\1")


def _bracketed(texts: pa.Array) -> pa.Array:
    """Spelt with symbols for the brackets too, but for those around the label of a choice."""
    texts = pc.replace_substring_regex(_signed(texts), r"(^|\s)\(?([A-Za-z])\)", r"\1\2")
    for bracket, symbol in zip("()[]{}", "⊂⊃⊏⊐⋐⋑", strict=True):
        texts = pc.replace_substring(texts, bracket, symbol)
    return spelling(texts)


def _bytes(texts: pa.Array) -> list[bytes]:
    return list(texts.cast(pa.large_binary()).to_pylist())
