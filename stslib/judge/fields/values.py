"""What kind of value a field holds, and the one spelling in which its values are compared."""

from collections.abc import Sequence
from enum import Enum

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stslib.judge.matcher.likeness import plainly
from stslib.text.patterns import has
from stslib.text.wording import spaced_spelling

# As spreadsheets, databases and pandas write a missing value. "Na" and "Null" are names.
BLANKS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None", "NaN", "nan", "NaT", "\\N")
ONLY_MARKS = r"^[-?.*_#/ ]*$"

_MOST = 0.8  # of a field's values must be of a kind
_DATES = 0.6  # or be dates, which nothing else looks like
_ONE_LENGTH = 0.6  # of a field's numbers have one length, if they are codes
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*\.?"
_TIME = r"([T ]\d\d?:\d\d.*)?$"
_YEAR_FIRST = rf"^((?:1[6-9]|20)\d\d)[-/.]?(\d\d)[-/.]?(\d\d){_TIME}"
_YEAR_LAST = rf"^(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}|\d\d){_TIME}"
_WITH_MONTH = (
    rf"^(\d\d?(st|nd|rd|th)?[- ]{_MONTH}|{_MONTH} \d\d?(st|nd|rd|th)?)[-, ]+\d{{2,4}}{_TIME}"
)
_AMOUNT = r"^[-+]?[$€£¥]? ?[-+]?(\d+|\d{1,3}([,. ]\d{3})+)([.,]\d+)? ?[$€£¥%]?$"
_CODE = r"^\S*\d\S*$|^([A-Za-z]{0,4}[\d()+][\w()./+-]{0,7}|[A-Za-z]{1,3})( [-\dA-Z()./]{1,6}){1,4}$"


class Kind(Enum):
    TEXT = "text"
    CODE = "code"
    NUMBER = "number"
    DATE = "date"


def kind_of(samples: Sequence[pa.Array]) -> Kind:
    """The kind that a field's values have in every table. The samples have no blanks."""
    filled = [_tidied(each) for each in samples if len(each)]

    def are_mostly(pattern: str, share: float = _MOST) -> bool:
        return bool(filled) and all(has(each, pattern).mean() >= share for each in filled)

    if are_mostly(f"{_YEAR_FIRST}|{_YEAR_LAST}|{_WITH_MONTH}", _DATES):
        readings = (spelt(pa.concat_arrays(filled), Kind.DATE, each) for each in (True, False))
        if max(np.isfinite(amounts(dates, Kind.DATE)).mean() for dates in readings) >= _DATES:
            return Kind.DATE
    if are_mostly(_AMOUNT) and not any(has(each, r"^0\d").any() for each in filled):
        numbers = spelt(pa.concat_arrays(filled), Kind.NUMBER)
        lengths = np.bincount(pc.binary_length(numbers))
        # Whole numbers of one length, such as postcodes and years, are no quantities.
        if has(numbers, r"\.").any() or lengths.max() < _ONE_LENGTH * len(numbers):
            return Kind.NUMBER
    return Kind.CODE if are_mostly(f"{_CODE}|{_AMOUNT}") else Kind.TEXT


def spelt(values: pa.Array, kind: Kind, is_day_first: bool = True) -> pa.Array:
    """The values, spelt so that those which mean the same are equal."""
    values = _tidied(values)
    if kind is Kind.DATE:
        values = _as_dates(values, is_day_first)
    if kind is Kind.NUMBER:
        return _replaced(
            values,
            (r"[$€£¥%+ ]", ""),
            (r"^(-?\d{1,3})\.(\d{3})\.?(\d{3})?\.?(\d{3})?,(\d+)$", r"\1\2\3\4.\5"),
            (r"^(-?\d+),(\d\d?|\d{4,})$", r"\1.\2"),
            (",", ""),
            (r"(\.\d*[1-9])0+$|\.0+$", r"\1"),
        )
    if kind is Kind.TEXT:
        return pc.replace_substring(spaced_spelling(plainly(values)), " ", "")
    return _replaced(
        pc.utf8_lower(values),
        (r"^(\d+)\.0$", r"\1"),
        (r"[^\pL\pN]", ""),
        (r"(^|\pL)0+(\d)", r"\1\2"),
    )


def amounts(values: pa.Array, kind: Kind) -> np.ndarray:
    """Spelt numbers as floats, or spelt dates as days. NaN for a value that is neither."""
    cells = values.to_pandas()
    if kind is Kind.NUMBER:
        return np.asarray(pd.to_numeric(cells, errors="coerce"), float)
    days = pd.to_datetime(cells, format="%Y%m%d", errors="coerce") - pd.Timestamp(0)
    return np.asarray(days / pd.Timedelta(days=1), float)


def puts_the_day_first(own: pa.Array, other: pa.Array) -> bool:
    """Whether 03/04/2020 is in April, by which reading makes more dates, and more shared ones."""
    theirs = pa.concat_arrays([spelt(other, Kind.DATE, each) for each in (True, False)])

    def fit(is_day_first: bool) -> tuple[int, int]:
        dates = spelt(own, Kind.DATE, is_day_first)
        return np.isfinite(amounts(dates, Kind.DATE)).sum(), pc.is_in(dates, theirs).true_count

    return fit(True) >= fit(False)


def _as_dates(values: pa.Array, is_day_first: bool) -> pa.Array:
    """Each date as YYYYMMDD. The time of day is dropped."""
    is_named = has(values, _WITH_MONTH)
    if is_named.any():
        named = pd.to_datetime(
            values.filter(is_named).to_pandas(), format="mixed", errors="coerce", utc=True
        )
        days = pa.array(named.dt.strftime("%Y%m%d").fillna(""), values.type)
        values = pc.replace_with_mask(values, pa.array(is_named), days)
    return _replaced(
        values,
        (_YEAR_LAST, r"\3-\2-\1" if is_day_first else r"\3-\1-\2"),
        (r"^([0-4]\d)-", r"20\1-"),
        (r"^(\d\d)-", r"19\1-"),
        (r"-(\d)\b", r"-0\1"),
        (_YEAR_FIRST, r"\1\2\3"),
    )


def _tidied(values: pa.Array) -> pa.Array:
    """Without outer spaces, and with plain digits in place of wide ones."""
    return pc.utf8_trim_whitespace(pc.utf8_normalize(values, "NFKC"))


def _replaced(values: pa.Array, *changes: tuple[str, str]) -> pa.Array:
    for old, new in changes:
        values = pc.replace_substring_regex(values, old, new)
    return values
