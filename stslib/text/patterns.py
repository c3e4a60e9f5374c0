"""Regular expressions over a batch of texts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def has(texts: pa.Array, pattern: str, among: np.ndarray | None = None) -> np.ndarray:
    """Looks only at the rows that `among` marks. Arrow compiles a pattern anew at each call."""
    found = np.zeros(len(texts), bool)
    rows = np.arange(len(texts)) if among is None else np.flatnonzero(among)
    if len(rows):
        found[rows] = pc.match_substring_regex(texts.take(rows), pattern).fill_null(False)
    return found


def counted(texts: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.count_substring_regex(texts, pattern))
