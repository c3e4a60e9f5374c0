"""Tunes how much each word of a learned table counts, from a model's errors on labelled pairs."""

import numpy as np
import pyarrow as pa
import scipy.sparse
from sklearn.linear_model import Ridge

from stslib.features.alignment import alignment
from stslib.features.embedding import embedded_words
from stslib.lexicon.learned import MATCH_WEIGHT, SUM_WEIGHT
from stslib.lexicon.lexicon import Lexicon
from stslib.models.lexical.extractor import Extractor
from stslib.models.training.labelled import Labelled
from stslib.text.pairs import batches

_POINTS = 4.0  # of score, roughly, for each sentence that goes from unaligned to aligned
_PENALTY, _LARGEST_STEP = 1.0, 1.5  # on the logarithm of a weight


def reweighted(lexicon: Lexicon, pairs: Labelled, residuals: np.ndarray) -> Lexicon:
    """One Gauss-Newton step, taking the score to follow the weighted share of aligned words."""
    table = lexicon.parts["learned"]
    slopes = [_slopes(lexicon, *some) for some in batches(pairs.a, pairs.b)]
    steps = Ridge(_PENALTY).fit(scipy.sparse.vstack(slopes), residuals).coef_
    traits = table["traits"].astype(np.float32)
    traits[:, [SUM_WEIGHT, MATCH_WEIGHT]] *= np.exp(steps.clip(-_LARGEST_STEP, _LARGEST_STEP))[
        :, None
    ]
    return Lexicon(lexicon.parts | {"learned": table | {"traits": traits.astype(np.float16)}})


def _slopes(lexicon: Lexicon, a: pa.Array, b: pa.Array) -> scipy.sparse.csr_matrix:
    """How each pair's score would move with the logarithm of each word's weight."""
    batch = Extractor([], lexicon).one_batch(a, b).batch
    seen = batch.view(embedded_words)
    best = batch.view(alignment).best
    sentences = seen.words.owners
    words = len(lexicon.parts["learned"]["traits"])
    shares = seen.weights / np.bincount(sentences, seen.weights)[sentences]
    slopes = _POINTS * shares * (best - np.bincount(sentences, shares * best)[sentences])
    places = sentences % batch.size, seen.table.rows[seen.words.values] % words
    return scipy.sparse.csr_matrix((slopes, places), (batch.size, words))
