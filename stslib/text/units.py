"""Units of measure, and the other words that say what a number counts."""

import numpy as np

from stslib.text.hashing import index_of_words

_UNITS = (
    "nm nanometre nanometer, mm millimetre millimeter, cm centimetre centimeter, m metre meter, "
    "km kilometre kilometer, inch inches, ft foot feet, yd yard, mi mile, "
    "mcg ug μg microgram, mg milligram, g gram, kg kilo kilogram, oz ounce, lb pound £, ton tonne, "
    "ml millilitre milliliter, cl, l litre liter, gal gallon, pint, cup, "
    "tsp teaspoon, tbsp tablespoon, kb kilobyte, mb megabyte, gb gigabyte, tb terabyte, "
    "ms millisecond, sec second, min minute, h hr hour, day, week, month, yr year, "
    "am a.m., pm p.m., hz, khz, mhz, ghz, v volt, w watt, kw kilowatt, kwh, mph, kph, "
    "celsius, fahrenheit, kelvin, % percent, $ usd dollar, € eur euro, ¥ yen, cent, "
    "hundred, k thousand, million, bn billion, trillion"
)
_NUMBERS = {
    spelling + ending: number
    for ending in ("s", "")  # so that "ms" is not metres
    for number, unit in enumerate(_UNITS.split(", "))
    for spelling in unit.split()
}


def unit_numbers(keys: np.ndarray) -> np.ndarray:
    """One number for all spellings of a unit, or -1, from the keys of words in lower case."""
    return np.array([*_NUMBERS.values(), -1])[index_of_words(" ".join(_NUMBERS)).find(keys)]
