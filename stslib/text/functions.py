"""The functions of text that both engines offer to SQL."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.text import flaws, wording
from stslib.text.arrays import from_arrow
from stslib.text.hashing import keys_of
from stslib.text.languages import languages_of


def _codes(listed: pa.Array) -> list[str]:
    """SQL repeats one list of codes between commas on every row."""
    return listed[0].as_py().split(",") if len(listed) else ["", ""]


def _language(texts: pa.Array, expected: pa.Array) -> pa.Array:
    return languages_of(texts, _codes(expected)).fill_null("")


def _cut_translation(a: pa.Array, b: pa.Array, languages: pa.Array) -> pa.Array:
    return flaws.is_cut_translation(a, b, _codes(languages))


def _junk(texts: pa.Array) -> pa.Array:
    return flaws.junk(texts).fill_null("")


def _word_count(texts: pa.Array) -> pa.Array:
    return pc.add(wording.word_count(texts), flaws.unspaced_words(texts))


def _key(texts: pa.Array) -> pa.Array:
    keys = keys_of(from_arrow(texts.cast(pa.large_string()).fill_null("")))
    return pa.array((keys >> np.uint64(2)).astype(np.int64))


# By name: the function, how many texts it takes, and what it gives. DuckDB allows none a null.
FUNCTIONS: dict[str, tuple[Callable[..., Any], int, str]] = {
    "sts_spelling": (wording.spelling, 1, "string"),
    "sts_words": (_word_count, 1, "bigint"),
    "sts_overlap": (wording.overlap, 2, "double"),
    "sts_key": (_key, 1, "bigint"),
    "sts_language": (_language, 2, "string"),
    "sts_junk": (_junk, 1, "string"),
    "sts_length_ratio": (flaws.length_ratio, 2, "double"),
    "sts_truncated": (flaws.is_truncated, 2, "boolean"),
    "sts_cut_translation": (_cut_translation, 3, "boolean"),
}
