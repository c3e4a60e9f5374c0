"""Compares the two values of each field, and says to which of a few levels they agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from stslib.judge.fields.values import Kind, amounts, kind_of, puts_the_day_first, spelt
from stslib.judge.judge import Judge
from stslib.judge.matcher.clashes import clashes
from stslib.judge.matcher.likeness import MEANING, SPELLING, TableTexts, likenesses, plainly
from stslib.text.arrays import from_arrow
from stslib.text.hashing import keys_of
from stslib.text.patterns import has
from stslib.text.trigrams import rarities_in

# The levels. Between UNLIKE and SAME are degrees of similarity, which begin at these values.
_DEGREES = (0.2, 0.4, 0.55, 0.7, 0.85)
UNLIKE, SAME = 0, len(_DEGREES) + 1
CLASH, BLANK = SAME + 1, SAME + 2
LEVELS = ("unlike", "faint", "weak", "fair", "close", "very close", "same")
_WEAK = LEVELS.index("weak")

_SHORT = 16  # letters, on average. Such a text is also compared by its edit distance
_EDITED = 40  # letters of a value that the edit distance reads
_LONG = 150  # letters, on average. Such a text describes a record, and does not name it
_PROSE = 3  # words, on average. A longer text is also compared by its meaning
_UNRELATED = 0.6  # a cosine of two meanings
_DAYS = 30  # two dates that are so far apart are about a third alike
_BUCKETS = 1 << 18
_MORE_TELLING = 1.2  # times as many distinct values make a later field the main one


class Agreements(NamedTuple):
    """How some pairs of records agree, with a row for each pair and a column for each field."""

    levels: np.ndarray
    rarities: np.ndarray  # where the values are the same: the logarithm of one over their share


@dataclass(frozen=True)
class Field:
    """What samples of one or two tables say of a field that they share."""

    name: str
    kind: Kind
    day_first: tuple[bool, bool]  # for each side's dates
    are_whole: bool  # its numbers have no decimals, so they may be labels that get typos
    letters: float  # in a value, on average
    words: float
    distinct: float  # its distinct values, as a share of the rows. The least of either table's
    shares: np.ndarray  # of the rows that have each value, by a hash of that
    trigrams: np.ndarray  # their rarities

    @classmethod
    def of(cls, name: str, samples: Sequence[pa.Array]) -> "Field":
        filled = [each.filter(pc.not_equal(each, "")) for each in samples]
        kind = kind_of(filled)
        day_first = (True, True)
        if kind is Kind.DATE:
            day_first = (
                puts_the_day_first(filled[0], filled[-1]),
                puts_the_day_first(filled[-1], filled[0]),
            )
        sides = [
            spelt(each, kind, is_first) for each, is_first in zip(filled, day_first, strict=False)
        ]
        values, texts = pa.concat_arrays(sides), pa.concat_arrays(filled)
        count = max(len(values), 1)
        counts = np.bincount(_buckets(values), minlength=_BUCKETS)
        return cls(
            name,
            kind,
            day_first,
            are_whole=not has(values, r"\.").any(),
            letters=np.array(pc.utf8_length(values)).sum() / count,
            words=1 + np.array(pc.count_substring(texts, " ")).sum() / count,
            distinct=min(
                len(own.unique()) / max(len(rows), 1)
                for own, rows in zip(sides, samples, strict=True)
            ),
            shares=(counts.clip(1) / count).astype(np.float32),
            trigrams=rarities_in(plainly(texts)) if kind is Kind.TEXT else np.zeros(0, np.float32),
        )

    @property
    def is_long(self) -> bool:
        return self.letters > _LONG

    @property
    def collisions(self) -> float:
        """About how likely two unrelated rows are to have the same value."""
        common = self.shares[self.shares > self.shares.min()]
        return max(0, float(np.sum(common * (common - self.shares.min()))) - 1 / _BUCKETS)

    def spelt(self, values: pa.Array, side: int) -> pa.Array:
        return spelt(values, self.kind, self.day_first[side])

    def agreement(self, judge: Judge, a: pa.Array, b: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """The level of each pair of values, and the rarity of those that are the same."""
        (ours, one), (theirs, other) = _encoded(a), _encoded(b)
        texts = pa.concat_arrays([ours, theirs])
        values = pa.concat_arrays([self.spelt(ours, 0), self.spelt(theirs, 1)])
        pairs = np.column_stack([one, other + len(ours)])
        keys = keys_of(from_arrow(values))
        is_blank = np.asarray(pc.equal(values, ""))[pairs].any(axis=1)
        is_same = ~is_blank & (keys[pairs[:, 0]] == keys[pairs[:, 1]])
        levels = np.where(is_blank, BLANK, SAME).astype(np.int8)
        rows = np.flatnonzero(~is_blank & ~is_same)
        similarities = self._similarities(judge, texts, values, pairs[rows])
        levels[rows] = np.digitize(similarities, _DEGREES)
        return levels, -np.log(self.shares[keys[pairs[:, 0]] % _BUCKETS]) * is_same

    def _similarities(
        self, judge: Judge, texts: pa.Array, values: pa.Array, pairs: np.ndarray
    ) -> np.ndarray:
        """From 0 to 1, for pairs of places among the texts and their spelt values."""
        found = np.zeros(len(pairs))
        if self.letters <= _SHORT or self.kind is not Kind.TEXT:
            cut = np.array(pc.utf8_slice_codeunits(values, 0, _EDITED))
            found = cpdist(*cut[pairs.T], scorer=OSA.normalized_similarity) if len(pairs) else found
        if self.kind in (Kind.NUMBER, Kind.DATE):
            x, y = amounts(values, self.kind)[pairs.T]
            apart = abs(x - y) / (
                _DAYS if self.kind is Kind.DATE else np.fmax(abs(x), abs(y)).clip(1e-9) / 3
            )
            return np.asarray(
                np.fmax(found * (self.kind is Kind.DATE or self.are_whole), np.exp(-apart))
            )
        if self.kind is Kind.TEXT:
            side = TableTexts.of(judge.base if self.words > _PROSE else None, texts)
            alike = likenesses(side, side, pairs, self.trigrams)
            meanings = _DEGREES[-1] * (alike[:, MEANING] - _UNRELATED) / (1 - _UNRELATED)
            found = np.max([found, alike[:, SPELLING], meanings], axis=0)
        return found


def main_field(fields: Sequence[Field]) -> int:
    """The field that names a record: the first short text, unless a later one tells far more."""
    kinds = (
        [n for n, f in enumerate(fields) if f.kind is Kind.TEXT and not f.is_long],
        [n for n, f in enumerate(fields) if f.kind is Kind.TEXT],
        range(len(fields)),
    )
    most = max(field.distinct for field in fields)
    telling = next(some for some in kinds if any(fields[n].distinct >= most / 4 for n in some))
    best = max(fields[n].distinct for n in telling)
    return next(n for n in telling if _MORE_TELLING * fields[n].distinct >= best)


def agreements(
    judge: Judge, fields: Sequence[Field], a: Sequence[pa.Array], b: Sequence[pa.Array], pairs: int
) -> Agreements:
    """Compares so many pairs of records, whose two sides have an array for each field."""
    levels = np.empty((pairs, len(fields)), np.int8)
    rarities = np.empty(levels.shape, np.float32)
    for n, field in enumerate(fields):
        levels[:, n], rarities[:, n] = field.agreement(judge, a[n], b[n])
    # Clashes take long to find, and matter only where the records are alike.
    is_alike = 2 * np.count_nonzero(levels < _WEAK, axis=1) <= len(fields)
    for n, field in enumerate(fields):
        if field.kind is Kind.TEXT and field.words > 1 and not field.is_long:
            near = np.flatnonzero(is_alike & (levels[:, n] >= _WEAK) & (levels[:, n] < SAME))
            levels[near[clashes(judge.vocabulary, a[n].take(near), b[n].take(near))], n] = CLASH
    return Agreements(levels, rarities)


def _encoded(values: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The distinct values, and each value's place among them."""
    encoded = values.dictionary_encode()
    return encoded.dictionary, np.asarray(encoded.indices, np.int64)


def _buckets(values: pa.Array) -> np.ndarray:
    return np.asarray(keys_of(from_arrow(values)) % _BUCKETS, np.int64)
