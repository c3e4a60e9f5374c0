"""What `filter` and `report` make of a text's wording. Both engines call these from SQL.

Neither engine's own SQL can normalise Unicode as the other does, and these are faster too.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# Punctuation that changes the sense becomes a like symbol, and so is not dropped with the rest.
_MEANINGFUL = (
    *[(r"(\d),(\d{3})\b", r"\1\2")] * 2,  # twice, since the groups of 1,000,000 overlap
    (r"(^|[^\pL\pN])[-–]([.$€£]?\d)", r"\1−\2"),
    *[(r"(^|\d|[\s−])\.(\d)", r"\1∙\2"), (r"(\d)[,:](\d)", r"\1∶\2")] * 2,
    *[(r"(\d)/(\d)", r"\1∕\2"), (r"(\d)\s*\*\s*(\d)", r"\1∗\2")] * 2,
    (r"(\pL)#", r"\1♯"),
    ("%", " ⁒"),
    (r"!(=)", r"¬\1"),
)
_MAY_HOLD_ONE = r"\d[-–,.:/*\s]+\d|[-–.][$€£]?\d|[#%]|!="


def wording(texts: pa.Array) -> pa.Array:
    """In lower case, with spaces for punctuation. Text that has nothing else stays as it is."""
    is_unusual = pc.invert(pc.string_is_ascii(texts))
    texts = _where(texts, is_unusual, lambda some: pc.utf8_normalize(some, "NFD"))
    marked = _where(pc.utf8_lower(texts), pc.match_substring_regex(texts, _MAY_HOLD_ONE), _marked)
    words = pc.utf8_trim_whitespace(pc.replace_substring_regex(marked, r"\pP+", " "))
    return pc.if_else(pc.cast(pc.binary_length(words), pa.bool_()), words, texts)


def spelling(texts: pa.Array) -> pa.Array:
    """The same for "Don't go." and "do n't go", but not for "1 5" and "15"."""
    words = wording(texts)
    for _ in range(2):
        words = pc.replace_substring_regex(words, r"(\d)\s+(\d)", r"\1∣\2")
    return pc.replace_substring_regex(pc.replace_substring(words, " ", ""), r"[\s\pZ]", "")


def word_count(texts: pa.Array) -> pa.Array:
    words = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(texts))
    return pc.list_value_length(words).cast(pa.int64())


def overlap(a: pa.Array, b: pa.Array) -> pa.Array:
    """The share of both sentences' distinct words that the other has too."""
    sentences = pc.utf8_split_whitespace(wording(pa.concat_arrays([a, b])))
    owners, count = (
        np.from_dlpack(pc.list_parent_indices(sentences)).astype(np.int64),
        max(len(a), 1),
    )
    words = np.from_dlpack(sentences.flatten().dictionary_encode().indices)
    keys = np.sort((owners % count) << 33 | words.astype(np.int64) << 1 | owners // count)
    keys = keys[np.diff(keys, prepend=-1) > 0]  # by pair, word and side
    shared = keys[np.diff(keys >> 1, prepend=-1) == 0]
    both, either = (np.bincount(each >> 33, minlength=len(a)) for each in (shared, keys))
    shares = 2 * both / np.maximum(either, 1)
    return pa.Array.from_buffers(pa.float64(), len(a), [None, pa.py_buffer(shares)])


def _where(texts: pa.Array, wanted: pa.Array, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    if not wanted.true_count:
        return texts
    return pc.replace_with_mask(texts, wanted, change(texts.filter(wanted)))


def _marked(texts: pa.Array) -> pa.Array:
    for pattern, replacement in _MEANINGFUL:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


# By name in SQL: the function, how many texts it takes, and what it gives.
FUNCTIONS: dict[str, tuple[Callable[..., Any], int, str]] = {
    "sts_spelling": (spelling, 1, "string"),
    "sts_words": (word_count, 1, "bigint"),
    "sts_overlap": (overlap, 2, "double"),
}
