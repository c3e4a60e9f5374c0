"""Overlap and WordNet alignment, with rare words counting for more."""

import numpy as np

from stslib.features.batch import LEMMA_PARTS, Batch, Family, low_and_high, sides
from stslib.features.overlap import lemma_tally
from stslib.features.semantic_vectors import best_by_path, content_words
from stslib.lexicon.frequency import Frequency


def _weighted(batch: Batch) -> np.ndarray:
    rarity = batch.lexicon.open("frequency", Frequency).rarity(batch.lemmas.keys).astype(float)
    lemmas = batch.lemmas.sentences
    (content, is_shared) = batch.view(content_words)
    best = batch.view(best_by_path)
    weights = rarity[content.values]

    def total(values: np.ndarray, offsets: np.ndarray = content.offsets) -> np.ndarray:
        return np.add.reduceat(values, offsets[:-1])

    running = rarity[lemmas.values]
    matched = total(running * batch.view(lemma_tally).is_shared, lemmas.offsets)
    squares = total(weights**2)
    return np.column_stack(
        [
            *low_and_high(matched / total(running, lemmas.offsets)),
            sides(total(weights**2 * is_shared))[0] / np.sqrt(sides(squares).prod(axis=0)),
            *low_and_high(total(weights * best) / total(weights)),
            sides(total(weights * (best >= 0.5))).sum(axis=0) / sides(total(weights)).sum(axis=0),
            *low_and_high(np.log1p(total(weights * (1 - best)) / 10)),
        ]
    )


RARITY = Family(
    (
        *("rare_overlap_low", "rare_overlap_high", "rare_cosine"),
        *("rare_aligned_low", "rare_aligned_high", "rare_aligned_closely"),
        *("rare_unaligned_low", "rare_unaligned_high"),
    ),
    _weighted,
    (*LEMMA_PARTS, "ancestors", "frequency"),
)
