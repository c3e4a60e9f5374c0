"""Regular expressions over a batch of texts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def has(texts: pa.Array, pattern: str, among: np.ndarray | None = None) -> np.ndarray:
    """Looks only at the rows that `among` marks. Arrow compiles a pattern anew at each call."""
    if among is None:
        return np.array(pc.match_substring_regex(texts, pattern).fill_null(False))
    found = np.zeros(len(texts), bool)
    if len(rows := np.flatnonzero(among)):
        found[rows] = has(texts.take(rows), pattern)
    return found


def counted(texts: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.count_substring_regex(texts, pattern))


def may_be_asian(texts: pa.Array) -> np.ndarray:
    """Has a character of Arabic or a later script. Patterns of whole scripts compile slowly."""
    return has(texts, r"[\x{600}-\x{1dff}\x{2e80}-\x{10ffff}]", is_not_ascii(texts))


def is_not_ascii(texts: pa.Array) -> np.ndarray:
    return ~np.asarray(pc.string_is_ascii(texts).fill_null(True))
