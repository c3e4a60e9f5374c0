"""Whether two sentences give the same numbers. 3 is three, and 2 million is 2,000,000.

`quantities` also reads signs and units, so that 2 km is 2,000 metres.
"""

import numpy as np

from stslib._kernels.jit import kernel
from stslib.features.batch import Batch, Family
from stslib.lexicon.learned import ALIASES
from stslib.lexicon.lexicon import CONTEXT
from stslib.text.arrays import Ragged
from stslib.text.hashing import index_of_words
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
_NAMED_VALUES = np.array([*_NAMED.values(), np.nan])
_ZERO, _NINE, _PERIOD, _COMMA = b"09.,"
# By its spellings: how many metres, grams, litres, bytes or seconds a unit is.
UNITS = {
    "mm millimetre millimeter": 1e-3,
    "cm centimetre centimeter": 1e-2,
    "km kilometre kilometer": 1e3,
    "ft foot feet": 0.3048,
    "inch inches": 0.0254,
    "mile": 1609.344,
    "mcg microgram": 1e-6,
    "mg milligram": 1e-3,
    "kg kilogram kilo": 1e3,
    "lb": 453.592,
    "oz ounce": 28.3495,
    "tonne": 1e6,
    "ml millilitre milliliter": 1e-3,
    "kb kilobyte": 1e3,
    "mb megabyte": 1e6,
    "gb gigabyte": 1e9,
    "tb terabyte": 1e12,
    "ms millisecond": 1e-3,
    "min minute": 60,
    "hr hour": 3600,
    "day": 86_400,
    "week": 604_800,
}
_MINUS = -1.0
_FACTORS = {
    w + s: factor for words, factor in UNITS.items() for w in words.split() for s in ("", "s")
}
_FACTORS |= {"k": 1e3, "bn": 1e9, "minus": _MINUS, "negative": _MINUS}


def _numbers(batch: Batch) -> np.ndarray:
    values = batch.tokens.by_form(_value)
    return _compare(_read(batch.words, values, np.zeros(len(values))))


def _quantities(batch: Batch) -> np.ndarray:
    return _compare(quantities_in(batch))


def quantities_in(batch: Batch) -> Ragged:
    return _read(batch.words, *map(batch.tokens.by_form, (_value, _factor)))


def _digits(batch: Batch) -> np.ndarray:
    """The numbers that are written in digits, as in any language. "Ten" is no number in Polish."""
    values = batch.tokens.by_form(_value_of_digits)
    return _compare(_read(batch.words, values, batch.tokens.by_form(_minus_sign)))


def _value_of_digits(forms: Forms) -> np.ndarray:
    return _leading_numbers(forms.lower)


def _minus_sign(forms: Forms) -> np.ndarray:
    return _MINUS * (index_of_words("−").find(forms.lower_keys) >= 0)


def _value(forms: Forms) -> np.ndarray:
    named = _NAMED_VALUES[index_of_words(" ".join(_NAMED)).find(forms.lower_keys)]
    return np.where(np.isnan(named), _leading_numbers(forms.lower), named)


def _factor(forms: Forms) -> np.ndarray:
    """The factor that each unit or sign stands for, and 0 for any other form."""
    places = index_of_words(" ".join(_FACTORS)).find(forms.lower_keys)
    return np.array([*_FACTORS.values(), 0.0])[places]


@kernel
def _leading_numbers(forms: Ragged) -> np.ndarray:
    """The number that each form starts with, as in 3.5mm; else NaN."""
    offsets, text = forms
    values = np.full(len(offsets) - 1, np.nan)
    for form in range(len(values)):
        if _ZERO <= text[offsets[form]] <= _NINE:
            digits = 0.0
            divisor = 1.0
            in_fraction = False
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
def _read(sentences: Ragged, values: np.ndarray, factors: np.ndarray) -> Ragged:
    """Each sentence's numbers, joining "twenty five" and "2 million"."""
    offsets, words = sentences
    bounds = np.zeros_like(offsets)
    numbers = np.empty(len(words))
    count = 0
    for sentence in range(len(offsets) - 1):
        last = 0.0
        sign = 1.0
        for place in range(offsets[sentence], offsets[sentence + 1]):
            value = values[words[place]]
            if np.isnan(value):
                factor = factors[words[place]]
                if last and factor > 0:
                    numbers[count - 1] *= factor
                last = 0.0
                sign = -1.0 if factor == _MINUS else 1.0
                continue
            if value < 0 and last:
                numbers[count - 1] = max(-1e30, min(numbers[count - 1] * -value, 1e30))
            elif last in (20, 30, 40, 50, 60, 70, 80, 90) and 1 <= value <= 9:
                numbers[count - 1] += value
            else:
                numbers[count], count = sign * abs(value), count + 1
            last = numbers[count - 1]
            sign = 1.0
        bounds[sentence + 1] = count
    return Ragged(bounds, numbers[:count])


@kernel
def _compare(numbers: Ragged) -> np.ndarray:
    offsets, values = numbers
    pairs = (len(offsets) - 1) // 2
    features = np.zeros((pairs, 4))
    missed = np.empty(2)
    for pair in range(pairs):
        missed[:] = 0
        total = 0
        gap = 0.0
        for side in range(2):
            own, other = pair + side * pairs, pair + (1 - side) * pairs
            for i in range(offsets[own], offsets[own + 1]):
                nearest = 2.0
                for j in range(offsets[other], offsets[other + 1]):
                    larger = max(abs(values[i]), abs(values[j])) + 1e-9
                    nearest = min(nearest, abs(values[i] - values[j]) / larger, 1.0)
                missed[side], total = missed[side] + (nearest > 1e-9), total + 1
                gap = max(gap, nearest if nearest <= 1 else 0)
        if total:
            clashes = min(missed[0], missed[1])
            features[pair, 0] = np.log1p(total - missed[0] - missed[1])
            features[pair, 1] = np.log1p(clashes)
            features[pair, 2] = np.log1p(abs(missed[0] - missed[1]))
            features[pair, 3] = gap if clashes else 0
    return features


_KINDS = ("shared", "clashing", "extra", "gap")
NUMBERS = Family(tuple(f"numbers_{kind}" for kind in _KINDS), _numbers)
QUANTITIES = Family(
    tuple(f"quantities_{kind}" for kind in _KINDS), _quantities, ("learned", CONTEXT)
)
DIGITS = Family(tuple(f"digits_{kind}" for kind in _KINDS), _digits, ("learned", CONTEXT))
