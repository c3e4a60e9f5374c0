"""Spells out a pair's word alignment, for people to read."""

import numpy as np

from stslib.features.alignment import alignment
from stslib.features.batch import Batch
from stslib.features.embedding import embedded_words
from stslib.features.semantic_matrix import TABLES
from stslib.lexicon.table import SimilarityTable
from stslib.text.arrays import Ragged, decoded

_ALIGNED = 0.5


def aligned_words(batch: Batch) -> tuple[list[tuple[str, str, float]], list[str], list[str]]:
    """One pair's aligned words, and each side's others. It uses any learned table."""
    words, best, partners = (_by_vectors if "learned" in batch.lexicon.parts else _by_lemmas)(batch)
    a, b = range(words.offsets[1]), range(words.offsets[1], words.offsets[2])
    spelt = decoded(batch.tokens.forms.spelt.take(words.values))
    links = {(i, partners[i]): best[i] for i in a} | {(partners[j], j): best[j] for j in b}
    aligned = [
        (spelt[i], spelt[j], round(float(s), 2))
        for (i, j), s in sorted(links.items())
        if s >= _ALIGNED
    ]
    only_a, only_b = (
        list(dict.fromkeys(spelt[i] for i in side if best[i] < _ALIGNED)) for side in (a, b)
    )
    return list(dict.fromkeys(aligned)), only_a, only_b


def _by_vectors(batch: Batch) -> tuple[Ragged, np.ndarray, np.ndarray]:
    best, partners, _ = batch.view(alignment)
    return batch.words.keep(batch.view(embedded_words).is_first), best, partners


def _by_lemmas(batch: Batch) -> tuple[Ragged, np.ndarray, np.ndarray]:
    (offsets, lemmas), keys = batch.lemmas
    similar = np.eye(len(keys), dtype=np.float32)
    for name in set(TABLES) & set(batch.lexicon.parts):
        neighbours, values = batch.lexicon.open(name, SimilarityTable).among(keys)
        np.maximum.at(similar, (neighbours.owners, neighbours.values), values)
    grid = np.maximum(similar, similar.T)[np.ix_(lemmas[: offsets[1]], lemmas[offsets[1] :])]
    partners = np.concatenate([offsets[1] + grid.argmax(axis=1), grid.argmax(axis=0)])
    return batch.words, np.concatenate([grid.max(axis=1), grid.max(axis=0)]), partners
