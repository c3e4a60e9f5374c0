"""Finds items word for word, whatever their case, spacing and plain punctuation."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from ahocorasick_rs import BytesAhoCorasick

from stslib.text.arrays import from_arrow
from stslib.text.passages import passages_of
from stslib.text.wording import spaced_spelling, spelling

_ANCHOR = 64  # bytes from an item's middle. They are searched for, and the rest is compared
_SHORT = 40  # bytes. A shorter item could lie across other words by chance
_FEWEST_WORDS = 3  # of an item that may be anywhere. A shorter one must be a whole passage
_NUMBER_GOES_ON = re.compile(rb"\d[.]?\d")


class Hit(NamedTuple):
    row: int
    item: int
    start: int  # in the row's spelling


class Verbatim:
    def __init__(self, items: pa.Array) -> None:
        self._spelt, self._spaced = _bytes(_spelt(items)), _bytes(spaced_spelling(_signed(items)))
        anchored = defaultdict(list)
        for item, spelt in enumerate(self._spelt):
            lead = max(0, len(spelt) - _ANCHOR) // 2
            anchored[spelt[lead : lead + _ANCHOR]].append((item, lead))
        self._anchored, self._automaton = list(anchored.values()), BytesAhoCorasick(list(anchored))

    def hits(self, texts: pa.Array) -> list[Hit]:
        """The first of each item in each row."""
        firsts: dict[tuple[int, int], Hit] = {}
        for hit in self._occurrences(texts):
            firsts.setdefault((hit.row, hit.item), hit)
        return [h for h in firsts.values() if self._stands_alone(h.item, texts[h.row : h.row + 1])]

    def passage(self, texts: pa.Array, hit: Hit) -> str:
        """Passages are spelt almost as their text is, so the first guess is nearly always right."""
        passages, item = passages_of(texts[hit.row : hit.row + 1]), self._spelt[hit.item]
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
        for anchor, at, _ in self._automaton.find_matches_as_indexes(data, overlapping=True):
            row = int(offsets.searchsorted(at, "right")) - 1
            low, high = offsets[row : row + 2].tolist()
            for item, lead in self._anchored[anchor]:
                start, stop = at - lead, at - lead + len(self._spelt[item])
                if start >= low and data.startswith(self._spelt[item], start, high):
                    is_cut = _NUMBER_GOES_ON.match(data, stop - 1, high) or (
                        start > low and data[start - 1 : start + 1].isdigit()
                    )
                    if not is_cut:
                        yield Hit(row, item, start - low)

    def _stands_alone(self, item: int, text: pa.Array) -> bool:
        if len(self._spelt[item]) >= _SHORT:
            return True
        words = self._spaced[item]
        if len(re.findall(r"\w+|\S", words.decode())) < _FEWEST_WORDS:
            return self._spelt[item] in _bytes(_spelt(passages_of(text).texts))
        loose = b" ?".join(re.escape(bytes([byte])) for byte in words.replace(b" ", b""))
        edges = (rb"\b" * words[at].isalnum() for at in (slice(1), slice(-1, None)))
        return bool(re.search(loose.join(edges), _bytes(spaced_spelling(_signed(text)))[0]))


def _spelt(texts: pa.Array) -> pa.Array:
    return spelling(_signed(texts))


def _signed(texts: pa.Array) -> pa.Array:
    """With symbols for the operators that would pass for punctuation."""
    texts = pc.replace_substring(pc.replace_substring(texts, "*", "×"), "/", "÷")
    return pc.replace_substring_regex(texts, r"-\s*(\d|[a-zA-Z]\b|\()", r"−\1")


def _bytes(texts: pa.Array) -> list[bytes]:
    return list(texts.cast(pa.large_binary()).to_pylist())
