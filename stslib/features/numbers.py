"""Whether two sentences give the same numbers. 3 is three, and 2 million is 2,000,000."""

import numpy as np

from stslib._kernels.jit import kernel
from stslib.features.batch import Batch, Family
from stslib.lexicon.learned import ALIASES
from stslib.text.arrays import Ragged, encoded
from stslib.text.hashing import index_of, keys_of
from stslib.text.tokens import Forms

_SCALES = {
    "dozen": 12,
    "hundred": 1e2,
    "thousand": 1e3,
    "million": 1e6,
    "billion": 1e9,
    "trillion": 1e12,
}
# A scale is marked by its sign.
_NAMED = {word: float(digits) for word, digits in ALIASES.items() if digits.isdigit()}
_NAMED |= {word: -float(scale) for word, scale in _SCALES.items()}
_NAMED_WORDS, _NAMED_VALUES = encoded(_NAMED), np.array([*_NAMED.values(), np.nan])
_ZERO, _NINE, _PERIOD, _COMMA = b"09.,"


def _numbers(batch: Batch) -> np.ndarray:
    return _compare(_read(batch.words, batch.by_form(_value)))


def _value(forms: Forms) -> np.ndarray:
    named = _NAMED_VALUES[index_of(keys_of(_NAMED_WORDS)).find(forms.lower_keys)]
    return np.where(np.isnan(named), _leading_numbers(forms.lower), named)


@kernel
def _leading_numbers(forms: Ragged) -> np.ndarray:
    """The number that each form starts with, as in 3.5mm; else NaN."""
    offsets, text = forms
    values = np.full(len(offsets) - 1, np.nan)
    for form in range(len(values)):
        if _ZERO <= text[offsets[form]] <= _NINE:
            digits, divisor, in_fraction = 0.0, 1.0, False
            for place in range(offsets[form], min(offsets[form + 1], offsets[form] + 30)):
                if _ZERO <= text[place] <= _NINE:
                    digits = 10 * digits + text[place] - _ZERO
                    divisor *= 10 if in_fraction else 1
                elif text[place] == _PERIOD and not in_fraction:
                    in_fraction = True
                elif text[place] != _COMMA:
                    break
            values[form] = digits / divisor
    return values


@kernel
def _read(sentences: Ragged, values: np.ndarray) -> Ragged:
    """Each sentence's numbers, joining "twenty five" and "2 million"."""
    offsets, words = sentences
    bounds, numbers, count = np.zeros_like(offsets), np.empty(len(words)), 0
    for sentence in range(len(offsets) - 1):
        last = 0.0
        for place in range(offsets[sentence], offsets[sentence + 1]):
            value = values[words[place]]
            if np.isnan(value):
                last = 0.0
                continue
            if value < 0 and last > 0:
                numbers[count - 1] = min(numbers[count - 1] * -value, 1e30)
            elif last in (20, 30, 40, 50, 60, 70, 80, 90) and 1 <= value <= 9:
                numbers[count - 1] += value
            else:
                numbers[count], count = abs(value), count + 1
            last = numbers[count - 1]
        bounds[sentence + 1] = count
    return Ragged(bounds, numbers[:count])


@kernel
def _compare(numbers: Ragged) -> np.ndarray:
    offsets, values = numbers
    pairs = (len(offsets) - 1) // 2
    features, missed = np.zeros((pairs, 4)), np.empty(2)
    for pair in range(pairs):
        missed[:], total, gap = 0, 0, 0.0
        for side in range(2):
            own, other = pair + side * pairs, pair + (1 - side) * pairs
            for i in range(offsets[own], offsets[own + 1]):
                nearest = 2.0
                for j in range(offsets[other], offsets[other + 1]):
                    apart = abs(values[i] - values[j]) / (max(values[i], values[j]) + 1e-9)
                    nearest = min(nearest, apart)
                missed[side], total = missed[side] + (nearest > 1e-9), total + 1
                gap = max(gap, nearest if nearest <= 1 else 0)
        if total:
            clashes = min(missed[0], missed[1])
            features[pair, 0] = np.log1p(total - missed[0] - missed[1])
            features[pair, 1] = np.log1p(clashes)
            features[pair, 2] = np.log1p(abs(missed[0] - missed[1]))
            features[pair, 3] = gap if clashes else 0
    return features


NUMBERS = Family(("numbers_shared", "numbers_clashing", "numbers_extra", "numbers_gap"), _numbers)
