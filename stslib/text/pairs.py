"""Turns two columns of text into tokenised pairs, setting aside those that cannot be scored."""

from collections.abc import Iterator, Mapping, Set
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.text.arrays import offsets_of
from stslib.text.tokens import Tokeniser, Tokens

MAX_WORDS = 2_000
MAX_BYTES = 50_000
ERRORS = pa.array(
    [
        None,
        "missing sentence",
        "empty sentence",
        f"text over {MAX_BYTES:,} bytes",
        f"text over {MAX_WORDS:,} words",
    ],
    pa.string(),
)
TOO_LONG = ERRORS[-2:]
_MISSING, _EMPTY, _TOO_MANY_BYTES, _TOO_MANY_WORDS = range(1, 5)
# Large enough that Python's share of the time is small, and small enough to stay in the cache.
_BATCH_PAIRS, _BATCH_BYTES = 8192, 1_000_000
_LARGER_FOR_VECTORS = 4  # they need less memory, and a batch has a fixed cost


def as_texts(values: Any) -> pa.Array:
    """Any sequence of strings, as a large_string array. None and NaN are missing."""
    try:
        return as_array(values).cast(pa.large_string())
    except pa.ArrowException as error:
        raise _not_strings(error) from None


def as_array(values: Any) -> pa.Array:
    if isinstance(values, str | bytes):
        raise StsError('expected a list of sentences, not one. Write ["..."].')
    if isinstance(values, Mapping | Set):
        kind = type(values).__name__
        raise StsError(
            f"expected a list of sentences, not a {kind}. Give them in a list, in order."
        )
    if hasattr(values, "columns"):
        if len(values.columns) != 1:
            raise StsError("expected one column of sentences, not a table. Pick the column.")
        values = values.column(0) if hasattr(values, "column") else values[values.columns[0]]
    try:
        values = values.to_arrow() if hasattr(values, "to_arrow") else values  # polars'
        if not isinstance(values, pa.Array | pa.ChunkedArray):
            values = pa.array(
                values if hasattr(values, "__len__") else list(values), from_pandas=True
            )
    except (pa.ArrowException, TypeError, UnicodeError) as error:
        raise _not_strings(error) from None
    if isinstance(values, pa.ChunkedArray):  # joined, plain strings could pass 2 GB
        is_plain = values.type == pa.string()
        return (values.cast(pa.large_string()) if is_plain else values).combine_chunks()
    return values


def _not_strings(error: Exception) -> StsError:
    return StsError(f"sentences must be strings or None ({error}). Convert them first.")


def check_lengths(a: pa.Array, b: pa.Array) -> None:
    if len(a) != len(b):
        raise StsError(f"got {len(a)} and {len(b)} sentences. Give two lists of the same length.")


def batches(a: Any, b: Any, times: int = 1) -> Iterator[tuple[pa.Array, pa.Array]]:
    """Cuts pairs into batches. There is at least one, even of no pairs."""
    a, b = as_texts(a), as_texts(b)
    check_lengths(a, b)
    return ((a[rows], b[rows]) for rows in spans(_sizes(a) + _sizes(b), times))


def text_batches(texts: pa.Array) -> Iterator[tuple[slice, pa.Array]]:
    """Batches of texts to encode. A missing one is empty, and one past the limit is cut."""
    for rows in spans(sizes := _sizes(texts), _LARGER_FOR_VECTORS):
        some = texts[rows].fill_null("")
        is_long = sizes[rows].max(initial=0) > MAX_BYTES
        yield rows, pc.utf8_slice_codeunits(some, 0, MAX_BYTES) if is_long else some


def spans(sizes: np.ndarray, times: int = 1) -> Iterator[slice]:
    """Batches of rows that have so many bytes. There is at least one."""
    before = offsets_of(sizes)
    start = 0
    while True:
        fitting = int(np.searchsorted(before, before[start] + times * _BATCH_BYTES))
        stop = min(fitting, start + times * _BATCH_PAIRS, len(sizes))
        yield slice(start, stop)
        if (start := stop) == len(sizes):
            return


def tokenise_pairs(a: pa.Array, b: pa.Array, tokenise: Tokeniser) -> tuple[Tokens, np.ndarray]:
    """The scorable pairs' first sentences, then their second; and each pair's place in ERRORS."""
    texts = pa.concat_arrays([a, b])
    missing = texts.is_null().to_numpy(zero_copy_only=False)
    oversized = _sizes(texts) > MAX_BYTES
    if (unread := missing | oversized).any():
        texts = pc.if_else(unread, pa.scalar("", texts.type), texts)
    tokens = tokenise(texts)
    counts = tokens.sentences.lengths
    if counts.max(initial=0) > MAX_WORDS:
        counts = tokens.sentences.keep(without_punctuation(tokens)).lengths
    by_sentence = np.select(
        [missing, oversized, counts == 0, counts > MAX_WORDS],
        [_MISSING, _TOO_MANY_BYTES, _EMPTY, _TOO_MANY_WORDS],
    )
    errors = by_sentence.reshape(2, -1).max(axis=0)
    if errors.any():
        scorable = np.flatnonzero(np.tile(errors == 0, 2))
        tokens = tokens._replace(sentences=tokens.sentences.take(scorable))
    return tokens, errors


def without_punctuation(tokens: Tokens) -> np.ndarray:
    """Marks the words. A sentence of nothing but punctuation keeps it."""
    return tokens.sentences.marked_or_all(tokens.sentences.through(tokens.forms.is_word).values)


def _sizes(texts: pa.Array) -> np.ndarray:
    if not len(texts):
        return np.zeros(0, np.int64)
    bounds = np.frombuffer(texts.buffers()[1], np.int64)
    return np.diff(bounds[texts.offset : texts.offset + len(texts) + 1])
