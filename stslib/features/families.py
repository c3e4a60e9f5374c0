"""The feature families that a recipe can name, and the matrix that they fill."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stslib.features import (
    alignment,
    context,
    contrasts,
    decayed_bigrams,
    numbers,
    overlap,
    pos,
    rarity,
    semantic_matrix,
    semantic_vectors,
    skip_bigrams,
    substitutes,
    sums,
    surface,
)
from stslib.features.batch import Batch

FAMILIES = {
    "semantic_matrix": semantic_matrix.SEMANTIC_MATRIX,
    "cosine": overlap.COSINE,
    "bleu": overlap.BLEU,
    "pos": pos.POS,
    "skip_bigrams": skip_bigrams.SKIP_BIGRAMS,
    "skip_bigram_pos": skip_bigrams.SKIP_BIGRAM_POS,
    "path_vectors": semantic_vectors.PATH_VECTORS,
    "link_vectors": semantic_vectors.LINK_VECTORS,
    "decayed_bigrams": decayed_bigrams.DECAYED_BIGRAMS,
    "rarity": rarity.RARITY,
    "wording": surface.WORDING,
    "characters": surface.CHARACTERS,
    "negation": surface.NEGATION,
    "lengths": surface.LENGTHS,
    "numbers": numbers.NUMBERS,
    "sums": sums.SUMS,
    "alignment": alignment.ALIGNMENT,
    "learned_matrix": alignment.LEARNED_MATRIX,
    "polarity": contrasts.POLARITY,
    "names": contrasts.NAMES,
    "order": contrasts.ORDER,
    "substitutes": substitutes.SUBSTITUTES,
    "quantities": numbers.QUANTITIES,
    "digits": numbers.DIGITS,
    "context": context.CONTEXT_UNITS,
}


@dataclass(frozen=True)
class Matrix:
    """The features, a row for each pair: the dense families' columns, then any sparse as CSR."""

    dense: np.ndarray
    sparse: Any = None

    def __len__(self) -> int:
        return len(self.dense)

    def take(self, rows: np.ndarray) -> "Matrix":
        return Matrix(self.dense[rows], None if self.sparse is None else self.sparse[rows])

    def to_array(self) -> np.ndarray:
        return self.dense if self.sparse is None else np.hstack([self.dense, self.sparse.toarray()])


def stack(matrices: Sequence[Matrix]) -> Matrix:
    dense = np.vstack([matrix.dense for matrix in matrices])
    if matrices[0].sparse is None:
        return Matrix(dense)
    import scipy.sparse

    return Matrix(dense, scipy.sparse.vstack([matrix.sparse for matrix in matrices], format="csr"))


def columns(families: Sequence[str]) -> list[tuple[str, str]]:
    """Each column's family and name, in the matrix's order."""
    ordered = sorted(families, key=lambda family: FAMILIES[family].sparse)
    return [(family, name) for family in ordered for name in FAMILIES[family].names]


def compute(batch: Batch, families: Sequence[str]) -> Matrix:
    dense = [np.empty((batch.size, 0))]
    sparse = list[Any]()
    for family in (FAMILIES[name] for name in families):
        (sparse if family.sparse else dense).append(family.compute(batch))
    joined = np.hstack(
        [each[:, None] if each.ndim == 1 else each for each in dense], dtype=np.float32
    )
    joined = np.ascontiguousarray(joined)
    if not sparse:
        return Matrix(joined)
    import scipy.sparse

    return Matrix(joined, scipy.sparse.hstack(sparse, format="csr"))
