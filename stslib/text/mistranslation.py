"""What goes wrong in a translation that still scores well. Each takes the two sides' languages."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.text import flaws, negation, wording
from stslib.text.passages import passages_of
from stslib.text.patterns import has

Score = Callable[[pa.Array, pa.Array], np.ndarray]

_SHORTER, _MUCH_SHORTER = 0.9, 0.83  # the shorter side's share of the longer
_WHOLE_SCORE = 3.9  # from which one sentence may well have become two
_SHORT = 44  # letters of the longer side, with the padding
_GAIN_OF_A_CUT = -0.7
_GAIN_WITHOUT_STOPS = 0.15
_GAIN_OF_AN_ADDITION = 0.45
# A logistic regression on `Coverage.features`, from `benchmarks/cleaning.py --only weights`.
_TRUNCATION, _LEAST_ODDS = np.array([-2.31, -6.94, -0.04, 7.25, 2.72, 1.75, 4.25]), -1.0
_MYRIADS = {"hi", "ja", "ko", "zh"}  # these count in other powers of ten
_SHORTEST_REPEAT = 6  # bytes


def is_garbled(a: pa.Array, b: pa.Array, languages: Sequence[str]) -> np.ndarray:
    return np.asarray(flaws.is_garbled(a) | flaws.is_garbled(b))


def has_repeat(a: pa.Array, b: pa.Array, languages: Sequence[str]) -> np.ndarray:
    """Whether one side says something twice running, and the other does not."""
    one, other = map(wording.longest_repeat, (a, b))
    return np.asarray((np.maximum(one, other) >= _SHORTEST_REPEAT) & (np.minimum(one, other) == 0))


def numbers_differ(a: pa.Array, b: pa.Array, languages: Sequence[str]) -> np.ndarray:
    """Each side has a number in digits that the other lacks. 5 may be 17, as on a clock."""
    differ = has(a, r"\p{Nd}") & has(b, r"\p{Nd}")
    is_scaled = bool(_MYRIADS & set(languages))
    for row in np.flatnonzero(differ).tolist():
        one, other = (_numbers(side[row].as_py(), is_scaled) for side in (a, b))
        left = len(one)
        for forms in one:
            if (twin := next((each for each in other if each & forms), None)) is not None:
                other.remove(twin)
                left -= 1
        differ[row] = bool(left and other)
    return differ


def loses_negation(a: pa.Array, b: pa.Array, languages: Sequence[str]) -> np.ndarray:
    """Whether one side is plainly negated, and the other has nothing to stand for that."""
    if not set(languages) <= set(negation.LANGUAGES):
        return np.zeros(len(a), bool)
    sides = list(zip((a, b), languages, strict=True))
    plainly = [negation.is_plainly_negated(texts, code) for texts, code in sides]
    perhaps = [negation.may_be_negated(texts, code) for texts, code in sides]
    return np.asarray((plainly[0] & ~perhaps[1]) | (plainly[1] & ~perhaps[0]))


class Coverage:
    """How much of each pair's longer side the shorter one says. `score` is the model multi-1's."""

    def __init__(self, a: pa.Array, b: pa.Array, languages: Sequence[str], score: Score) -> None:
        lengths = flaws.translated_lengths(a, b, languages)
        self._length = np.maximum(*lengths)
        self._share = np.minimum(*lengths) / np.maximum(*lengths)
        is_first_shorter = lengths[0] < lengths[1]
        self._score = score
        self._short = pc.if_else(is_first_shorter, a, b)
        self._long = pc.if_else(is_first_shorter, b, a)

    def features(self) -> np.ndarray:
        (has_end, is_broken), (other_has_end, other_is_broken) = map(
            flaws.endings, (self._short, self._long)
        )
        has_end |= has(self._short, r":\s*$")
        ends = ~has_end & other_has_end, ~has_end & ~other_has_end, is_broken & ~other_is_broken
        scores = np.nan_to_num(self._score(self._short, self._long))
        return np.column_stack(
            [scores, np.log(self._share), np.log(self._length), *ends, np.ones(len(scores))]
        )

    def is_truncated(self) -> np.ndarray:
        """Short pairs, and those without full stops, are often whole, and need more evidence."""
        features = self.features()
        lacks_stop, has_no_stops, is_broken = features[:, 3:6].T > 0
        is_cut = (features @ _TRUNCATION > _LEAST_ODDS) & (lacks_stop | has_no_stops | is_broken)
        rows = np.flatnonzero(is_cut & ~is_broken & (has_no_stops | (self._length <= _SHORT)))
        some = self._short.take(rows)
        is_label = flaws.unspaced_words(some) + np.asarray(wording.word_count(some)) < 2
        least = np.where(has_no_stops[rows], _GAIN_WITHOUT_STOPS, _GAIN_OF_A_CUT)
        is_cut[rows] = (self._gain(rows) > least) & ~is_label
        return np.asarray(is_cut)

    def has_added_sentence(self) -> np.ndarray:
        """The longer side has more sentences and is too long, or the other lacks its end."""
        has_more = _sentences(self._long) > _sentences(self._short)
        is_added = has_more & (self._share < _MUCH_SHORTER)
        rows = np.flatnonzero(has_more & ~is_added)
        is_added[rows] = self._score(self._short.take(rows), self._long.take(rows)) < _WHOLE_SCORE
        rows = np.flatnonzero(~is_added & (self._share < _SHORTER) & (self._length > _SHORT))
        is_added[rows] = self._gain(rows) > _GAIN_OF_AN_ADDITION
        return np.asarray(is_added)

    def _gain(self, rows: np.ndarray) -> np.ndarray:
        """How far the score rises, at best, if the longer side loses its end."""
        short = self._short.take(rows)
        long = self._long.take(rows)
        shares = self._share[rows]
        cuts = (
            map(_beginning, long.to_pylist(), each)
            for each in (0.85 * shares, shares, 0.85 + 0 * shares)
        )
        best = np.max([self._score(short, pa.array(texts, long.type)) for texts in cuts], axis=0)
        return np.asarray(best - self._score(short, long))


def _sentences(texts: pa.Array) -> np.ndarray:
    """Counts the passages that follow a full stop. A colon or a title's end begins no sentence."""
    passages = passages_of(texts)
    is_inner = np.append(np.diff(passages.owners) == 0, False)[: len(passages.owners)]
    return np.bincount(passages.owners, is_inner & flaws.endings(passages.texts)[0], len(texts))


def _beginning(text: str, share: float) -> str:
    """The first share of a text, in whole words if it has spaces."""
    size = max(1, int(share * len(text)))
    space = text.find(" ", size, size + 20)
    return text[
        : space if space > 0 else size if " " not in text[1:size] else text.rindex(" ", 1, size)
    ]


def _numbers(text: str, is_scaled: bool) -> list[set[str]]:
    """Gives each number's possible spellings. The models' parser would read 1.000 as 1."""
    found = []
    for number in re.findall(r"\d+(?:[.,:'\u00a0\u202f ]\d{3}(?!\d)|[.,:]\d+)*", text):
        groups = ["".join(str(int(digit)) for digit in group) for group in re.split(r"\D", number)]
        forms = {"".join(groups).lstrip("0")}
        if (
            len(groups) < 3 and max(map(len, groups)) < 3 and int(groups[0]) < 25
        ):  # it may be a time
            forms.add(f"{int(groups[0]) % 12}:{''.join(groups[1:]).strip('0')}")
        found.append({form.rstrip("0") for form in forms} | forms if is_scaled else forms)
    return found
