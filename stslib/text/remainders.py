"""What is left to judge of a pair: not its greetings, nor the sentences that both texts have."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.text.arrays import Ragged, from_arrow, offsets_of
from stslib.text.courtesies import without_courtesies
from stslib.text.diff import letters_apart, partners_of
from stslib.text.hashing import keys_of
from stslib.text.pairs import spans
from stslib.text.passages import passages_of

ONE_TYPO = 2  # letters that only one text of a pair has


class Remainders(NamedTuple):
    """What is left of some pairs, and the passages that were taken out of both their texts."""

    a: pa.Array
    b: pa.Array
    common: pa.Array

    @classmethod
    def whole(cls, a: pa.Array, b: pa.Array) -> "Remainders":
        return cls(a, b, pa.repeat(pa.scalar("", a.type), len(a)))

    @property
    def sizes(self) -> np.ndarray:
        """The sizes in bytes of the three parts, a row for each."""
        return np.array([np.asarray(pc.binary_length(texts)) for texts in self])

    @property
    def share(self) -> np.ndarray:
        """The share of both texts' bytes that were taken out."""
        a, b, common = self.sizes
        return np.asarray(2 * common / np.maximum(a + b + 2 * common, 1))

    def take(self, rows: np.ndarray) -> "Remainders":
        return Remainders(*(texts.take(rows) for texts in self))

    def batches(self) -> Iterator[np.ndarray]:
        """Rows that can be judged at once. An edit takes more memory than a scored word."""
        return (np.arange(len(self.a))[some] for some in spans(3 * self.sizes.sum(axis=0)))


def without_common_passages(a: pa.Array, b: pa.Array) -> Remainders:
    """Takes out the sentences and lines that both texts of a pair have, in the same order."""
    passages = passages_of(pa.concat_arrays([a, b]))
    keys = keys_of(from_arrow(pc.utf8_trim_whitespace(passages.texts)))
    is_left = partners_of(Ragged(passages.bounds, keys)) < 0

    def joined(is_wanted: np.ndarray) -> pa.Array:
        offsets = offsets_of(np.bincount(passages.owners[is_wanted], minlength=2 * len(a)))
        lists = pa.LargeListArray.from_arrays(offsets, passages.texts.filter(is_wanted))
        return pc.binary_join(lists, pa.scalar("", a.type))

    left = joined(is_left)
    return Remainders(
        left[: len(a)], left[len(a) :], pc.utf8_trim_whitespace(joined(~is_left)[: len(a)])
    )


def remainders(a: pa.Array, b: pa.Array) -> Remainders:
    """Takes out what both `bare` texts have. A greeting may yet stand behind a shared prompt."""
    left = without_common_passages(a, b)
    if not (has_lost := pc.not_equal(left.common, "")).true_count:
        return left
    again = bare(left.a.filter(has_lost), left.b.filter(has_lost), even_all=True)
    a, b = (pc.replace_with_mask(left[side], has_lost, again[side]) for side in (0, 1))
    return Remainders(a, b, left.common)


def bare(a: pa.Array, b: pa.Array, even_all: bool = False) -> tuple[pa.Array, pa.Array]:
    """The texts without greetings and thanks. A pair keeps them if its typo may be in those."""
    both = pa.concat_arrays([a, b])
    known = both.dictionary_encode()  # a text is in several of a search's pairs
    cut = without_courtesies(known.dictionary, even_all).take(known.indices)
    rows = np.flatnonzero(np.asarray(pc.not_equal(both, cut)).reshape(2, -1).any(axis=0))
    before, after = (letters_apart(s.take(rows), s.take(rows + len(a))) for s in (both, cut))
    if len(kept := rows[(before <= ONE_TYPO) & (after > ONE_TYPO)]):
        cut = pc.if_else(np.tile(np.isin(np.arange(len(a)), kept), 2), both, cut)
    return cut[: len(a)], cut[len(a) :]
