"""Rules about junk, sides that stop short, and other languages."""

from functools import partial

import numpy as np
import pyarrow as pa

from stslib.filters.recurring import has_any
from stslib.filters.rules.rule import RECURRING, SIDES, Option, Settings, TextRule
from stslib.text import flaws
from stslib.text.languages import is_foreign


def _has_junk(a: pa.Array, b: pa.Array, settings: Settings) -> np.ndarray:
    is_junk = np.asarray(flaws.junk(pa.concat_arrays([a, b])).is_valid())
    return np.asarray(is_junk[: len(a)] | is_junk[len(a) :])


def _has_recurring(kind: str, a: pa.Array, b: pa.Array, settings: Settings) -> np.ndarray:
    return has_any(settings[RECURRING][kind], a, b)


def _is_truncated(a: pa.Array, b: pa.Array, settings: Settings) -> np.ndarray:
    return flaws.is_truncated(a, b)


def _has_another_language(a: pa.Array, b: pa.Array, settings: Settings) -> np.ndarray:
    expected = (
        [[code] for code in settings[SIDES]] if SIDES in settings else [settings["languages"]] * 2
    )
    return np.asarray(is_foreign(a, expected[0]) | is_foreign(b, expected[1]))


JUNK = TextRule(
    Option("drop_junk", bool, "Drop markup, addresses, garbled text, placeholders, stray lines."),
    "junk",
    _has_junk,
)
PLACEHOLDER = TextRule(JUNK.option, "placeholder", partial(_has_recurring, "placeholders"))
STRAY_LINE = TextRule(JUNK.option, "stray-line", partial(_has_recurring, "lines"))
TRUNCATED = TextRule(
    Option("drop_truncated", bool, "Drop pairs in which one side stops short."),
    "truncated",
    _is_truncated,
    for_translations=False,
)
LANGUAGE = TextRule(
    Option("languages", str, "Drop pairs with a sentence in another language.", metavar="en,de"),
    "language",
    _has_another_language,
)
