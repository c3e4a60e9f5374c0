"""A rough likeness of two texts, cheap enough for every candidate: their spelling and vectors."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._kernels.jit import kernel
from stslib.models.scorer import Scorer
from stslib.text.arrays import Ragged, from_arrow
from stslib.text.courtesies import without_courtesies
from stslib.text.hashing import keys_of
from stslib.text.pairs import as_texts
from stslib.text.patterns import is_not_ascii
from stslib.text.trigrams import trigrams_of
from stslib.text.wording import spelling

# The cosine of the weighted trigrams, the share of each side's that the other has, and the
# cosine of the vectors.
SPELLING, OF_LEFT, OF_RIGHT, MEANING = range(4)
_READ = 2_000  # characters of a text
_LEVELS = 127


class TableTexts(NamedTuple):
    """Texts of one table, ready to be compared."""

    whole: pa.Array
    plain: pa.Array  # as `plainly` gives them
    keys: np.ndarray  # the same for texts that differ only in case, spacing or plain punctuation
    exact_keys: np.ndarray
    trigrams: Ragged
    vectors: np.ndarray  # in int8
    scales: np.ndarray  # make them unit vectors

    @classmethod
    def of(cls, scorer: Scorer | None, texts: pa.Array) -> "TableTexts":
        """Without a scorer, the texts have no meaning, and only their spelling can be compared."""
        plain = plainly(texts)
        units = scorer.vectors(plain) if scorer else np.zeros((len(texts), 1), np.float32)
        largest = np.maximum(units.max(axis=1), -units.min(axis=1)) + 1e-9
        units *= (_LEVELS / largest)[:, None]
        vectors = np.rint(units, out=units).astype(np.int8)
        keys, exact = (keys_of(from_arrow(as_texts(each))) for each in (spelling(texts), texts))
        return cls(texts, plain, keys, exact, trigrams_of(plain), vectors, largest / _LEVELS)


def plainly(texts: pa.Array) -> pa.Array:
    """Their beginnings, without greetings, and without accents on Latin letters."""
    texts = without_courtesies(pc.utf8_slice_codeunits(texts, 0, _READ))
    apart = pc.utf8_normalize(texts.filter(has_marks := is_not_ascii(texts)), "NFKD")
    bare = pc.replace_substring_regex(apart, r"(\p{Latin})\p{Mn}+", r"\1")
    return pc.replace_with_mask(texts, has_marks, pc.utf8_normalize(bare, "NFKC"))


def likenesses(
    left: TableTexts, right: TableTexts, pairs: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """A row for each pair of places. It is quickest if each left text's pairs are together."""
    return _likenesses(left[-3:], right[-3:], pairs, weights * weights)


@kernel
def _likenesses(
    left: tuple[Ragged, np.ndarray, np.ndarray],
    right: tuple[Ragged, np.ndarray, np.ndarray],
    pairs: np.ndarray,
    squares: np.ndarray,
) -> np.ndarray:
    (offsets, trigrams), vectors, scales = left
    (their_offsets, their_trigrams), their_vectors, their_scales = right
    found = np.zeros((len(pairs), MEANING + 1), np.float32)
    held_by = np.full(len(squares), -1, np.int32)
    own = np.float32(0)
    for n in range(len(pairs)):
        a, b = pairs[n, 0], pairs[n, 1]
        if n == 0 or a != pairs[n - 1, 0]:
            own = np.float32(1e-9)
            for at in range(np.uint64(offsets[a]), np.uint64(offsets[a + 1])):
                held_by[np.uint64(trigrams[at])] = a
                own += squares[np.uint64(trigrams[at])]
        theirs, common = np.float32(1e-9), np.float32(0)
        for at in range(np.uint64(their_offsets[b]), np.uint64(their_offsets[b + 1])):
            trigram = np.uint64(their_trigrams[at])
            theirs += squares[trigram]
            common += squares[trigram] * np.float32(held_by[trigram] == a)
        dot = np.int32(0)
        for d in range(np.uint64(vectors.shape[1])):
            dot = np.int32(dot + np.int32(vectors[a, d]) * np.int32(their_vectors[b, d]))
        found[n, SPELLING] = common / np.sqrt(own * theirs)
        found[n, OF_LEFT] = common / own
        found[n, OF_RIGHT] = common / theirs
        found[n, MEANING] = dot * scales[a] * their_scales[b]
    return found
