"""Turns sentences into rows of numbers, remembering the words that it has met.

Text is cut at its spaces, and only a chunk that is new goes through the rules for tokens. Whatever
else is worked out from a token's form, such as its vector, is remembered in the same way.
"""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._kernels.jit import kernel
from stslib.text.arrays import Ragged, appended, encoded, from_arrow, span, to_arrow
from stslib.text.hashing import Numbering, keys_of, mix
from stslib.text.splitting import split_tokens

Column = TypeVar("Column")
Split = Callable[[pa.Array], tuple[np.ndarray, Ragged, np.ndarray]]  # as `split_tokens`

# Past either bound, the tokeniser forgets everything. With the default model, that is about 75 MB.
MAX_FORMS, MAX_CHUNK_BYTES = 150_000, 3_000_000


class Forms(NamedTuple):
    """Distinct tokens, in the order of their numbers."""

    spelt: Ragged
    lower: Ragged
    lower_keys: np.ndarray
    is_word: np.ndarray

    def since(self, start: int) -> "Forms":
        spelt, lower = (rows.take(np.arange(start, rows.size)) for rows in (self.spelt, self.lower))
        return Forms(spelt, lower, self.lower_keys[start:], self.is_word[start:])


def forms_of(spelt: Ragged, is_word: np.ndarray) -> Forms:
    lower = from_arrow(pc.utf8_lower(to_arrow(spelt)))
    return Forms(spelt, lower, keys_of(lower), is_word)


class _Memory:
    """The forms seen so far. It only grows, so one thread can read while another adds."""

    def __init__(self, split: Split) -> None:
        self._split = split
        self.forms: Forms = appended(None, forms_of(encoded([]), np.zeros(0, bool)))
        self._number_forms, self._number_chunks = Numbering(), Numbering()
        self._tokens: Any = None  # of each chunk
        self._chunk_bytes = 0
        self._columns: dict[Any, tuple[int, Any]] = {}
        self._lock = threading.Lock()

    @property
    def is_full(self) -> bool:
        return self.forms.spelt.size > MAX_FORMS or self._chunk_bytes > MAX_CHUNK_BYTES

    def tokens_of(self, chunks: Ragged, keys: np.ndarray) -> Ragged:
        numbers, firsts = self._number_chunks(keys)
        if len(firsts) or self._tokens is None:
            self._learn(chunks.take(firsts))
        return _gathered(self._tokens, numbers)

    def column(self, make: Callable[[Forms], Column]) -> Column:
        with self._lock:
            forms = self.forms
            (done, column) = self._columns.get(make, (0, None))
            if column is None or done < forms.spelt.size:
                column = appended(column, make(forms.since(done)))
                self._columns[make] = forms.spelt.size, column
        return column

    def numbers_of(self, spelt: Ragged, is_word: np.ndarray | None = None) -> np.ndarray:
        """These forms' numbers. New ones are added, as words unless `is_word` says otherwise."""
        with self._lock:
            numbers, firsts = self._number_forms(keys_of(spelt))
            are_words = np.ones(len(firsts), bool) if is_word is None else is_word[firsts]
            self.forms = appended(self.forms, forms_of(spelt.take(firsts), are_words))
        return numbers

    def _learn(self, chunks: Ragged) -> None:
        offsets, spelt, is_word = self._split(to_arrow(chunks))
        numbers = self.numbers_of(spelt, is_word)
        self._tokens = appended(self._tokens, Ragged(offsets, numbers))
        self._chunk_bytes += len(chunks.values)


class Tokens(NamedTuple):
    """Sentences as rows of forms' numbers. There may be forms that none of them has."""

    sentences: Ragged
    memory: _Memory

    @property
    def forms(self) -> Forms:
        return self.memory.forms

    def by_form(self, make: Callable[[Forms], Column]) -> Column:
        """A column with a row for each form. `make` is given only those that it has not seen."""
        return self.memory.column(make)


class Tokeniser:
    """Takes large_string arrays that have no nulls. Threads may share one."""

    def __init__(self, split: Split = split_tokens) -> None:
        self._split = split
        self._memory: _Memory | None = None
        self._lock = threading.Lock()

    def __call__(self, texts: pa.Array) -> Tokens:
        bounds, chunks, keys = _cut_at_spaces(from_arrow(texts))
        with self._lock:
            memory, self._memory = self._memory, None  # if interrupted, it must not be used again
            if memory is None or memory.is_full:
                memory = _Memory(self._split)
            offsets, numbers = memory.tokens_of(chunks, keys)
            self._memory = memory
        return Tokens(Ragged(offsets[bounds], numbers), memory)


def tokenise(texts: pa.Array) -> Tokens:
    """Tokenises texts afresh, so that the only forms are their own."""
    return Tokeniser()(texts)


@kernel
def _cut_at_spaces(texts: Ragged) -> tuple[np.ndarray, Ragged, np.ndarray]:
    """Where each text's chunks begin; the chunks, each with its space; and their keys, without it.

    Words' lengths cannot be predicted, so every byte takes the same steps, with no branch.
    """
    offsets, data = texts
    bounds = np.zeros_like(offsets)
    cuts = np.empty(len(data) + len(offsets), np.int64)
    keys = np.empty(len(cuts), np.uint64)
    count = np.uint64(0)
    one = np.uint64(1)
    cuts[0] = 0
    for text in range(len(offsets) - 1):
        key = np.uint64(0)
        for place in span(offsets, text):
            keys[count] = key
            cuts[count + one] = place + one
            count += np.uint64(data[place] == 0x20)
            key = (key ^ np.uint64(data[place])) * _MULTIPLIERS[data[place]]
        keys[count] = key
        cuts[count + one] = offsets[text + 1]
        count = bounds[text + 1] = count + one
    for chunk in range(count):
        keys[chunk] = mix(keys[chunk], 0)
    return bounds, Ragged(cuts[: count + one], data), keys[:count]


@kernel
def _gathered(tokens: Ragged, chunks: np.ndarray) -> Ragged:
    """`tokens.take(chunks)`. Nearly every chunk has one token or two, so two are always copied."""
    offsets, forms = tokens
    bounds, starts = np.zeros(len(chunks) + 1, np.int64), np.empty(len(chunks), np.uint32)
    count = 0
    for n in range(len(chunks)):
        chunk = np.uint32(chunks[n])
        starts[n] = offsets[chunk]
        count = bounds[n + 1] = count + offsets[chunk + np.uint32(1)] - offsets[chunk]
    taken = np.empty(count + 2, forms.dtype)
    last = np.uint64(len(forms) - 1)
    for n in range(len(chunks) if count else 0):
        start, at = np.uint64(starts[n]), np.uint64(bounds[n])
        taken[at] = forms[min(start, last)]
        taken[at + np.uint64(1)] = forms[min(start + np.uint64(1), last)]
        for more in range(2, bounds[n + 1] - bounds[n]):
            taken[bounds[n] + more] = forms[starts[n] + more]
    return Ragged(bounds, taken[:count])


# By byte. A space sets the key back to 0.
_MULTIPLIERS = np.where(np.arange(256) == 0x20, np.uint64(0), np.uint64(0x9E3779B97F4A7C15))
