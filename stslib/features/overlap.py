"""Lemma cosine and BLEU (Yeh and Agirre, 2012)."""

import numpy as np

from stslib.features.batch import LEMMA_PARTS, Batch, Family, sides
from stslib.features.counting import Tally, ngrams, tally
from stslib.text.arrays import Ragged


def lemma_tally(batch: Batch) -> Tally:
    return tally(batch.lemmas.sentences)


def smoothed_precisions(items: Ragged, counted: Tally) -> np.ndarray:
    """(clipped matches + 1) / (items + 1), in both directions."""
    return (counted.clipped + 1) / (sides(items.lengths) + 1)


def _bleu(batch: Batch) -> np.ndarray:
    """The geometric mean of the precisions up to N, averaged over both directions."""
    lemmas = batch.lemmas.sentences
    product = smoothed_precisions(lemmas, batch.view(lemma_tally))
    columns = [product.mean(axis=0)]
    for order in (2, 3, 4):
        items = ngrams(lemmas, order)
        product = product * smoothed_precisions(items, tally(items))
        columns.append((product ** (1 / order)).mean(axis=0))
    return np.column_stack(columns)


COSINE = Family(("lemma_cosine",), lambda batch: batch.view(lemma_tally).cosine, LEMMA_PARTS)
BLEU = Family(("bleu_1", "bleu_2", "bleu_3", "bleu_4"), _bleu, LEMMA_PARTS)
