"""Turns two columns of text into tokenised pairs, setting aside those that cannot be scored."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.text.arrays import offsets_of
from stslib.text.tokens import Tokeniser, Tokens

MAX_WORDS = 2_000
MAX_BYTES = 50_000
REASONS = pa.array(
    [
        None,
        "missing sentence",
        "empty sentence",
        f"text over {MAX_BYTES:,} bytes",
        f"text over {MAX_WORDS:,} words",
    ],
    pa.string(),
)
_MISSING, _EMPTY, _TOO_MANY_BYTES, _TOO_MANY_WORDS = range(1, 5)
# Large enough that Python's share of the time is small, and small enough to stay in the cache.
_BATCH_PAIRS, _BATCH_BYTES = 8192, 1_000_000


def as_texts(values: Any) -> pa.Array:
    """Any sequence of strings, as a large_string array. None and NaN are missing."""
    if isinstance(values, str | bytes):
        raise StsError('expected a list of sentences, not one. Write ["..."].')
    try:
        if not isinstance(values, pa.Array | pa.ChunkedArray):
            values = pa.array(
                values if hasattr(values, "__len__") else list(values), from_pandas=True
            )
        texts = values.cast(pa.large_string())
    except (pa.ArrowException, TypeError, UnicodeError) as error:
        raise StsError(
            f"sentences must be strings or None ({error}). Convert them first."
        ) from None
    return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts


def batches(a: Any, b: Any) -> Iterator[tuple[pa.Array, pa.Array]]:
    """At least one batch, even of no pairs."""
    a, b = as_texts(a), as_texts(b)
    if len(a) != len(b):
        raise StsError(f"got {len(a)} and {len(b)} sentences. Give two lists of the same length.")
    sizes = offsets_of(_sizes(a) + _sizes(b))
    start = 0
    while True:
        fitting = int(np.searchsorted(sizes, sizes[start] + _BATCH_BYTES))
        stop = min(fitting, start + _BATCH_PAIRS, len(a))
        yield a[start:stop], b[start:stop]
        if (start := stop) == len(a):
            return


def tokenise_pairs(a: pa.Array, b: pa.Array, tokenise: Tokeniser) -> tuple[Tokens, np.ndarray]:
    """The scorable pairs' first sentences, then their second; and each pair's place in REASONS."""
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
    problems = by_sentence.reshape(2, -1).max(axis=0)
    if problems.any():
        scorable = np.flatnonzero(np.tile(problems == 0, 2))
        tokens = tokens._replace(sentences=tokens.sentences.take(scorable))
    return tokens, problems


def without_punctuation(tokens: Tokens) -> np.ndarray:
    """Marks the words. A sentence of nothing but punctuation keeps it."""
    return tokens.sentences.marked_or_all(tokens.sentences.through(tokens.forms.is_word).values)


def _sizes(texts: pa.Array) -> np.ndarray:
    if not len(texts):
        return np.zeros(0, np.int64)
    bounds = np.frombuffer(texts.buffers()[1], np.int64)
    return np.diff(bounds[texts.offset : texts.offset + len(texts) + 1])
