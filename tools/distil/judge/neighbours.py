"""The pairs that a search proposes in real corpora, model-labelled by two cross-encoders."""

import faiss
import numpy as np
import pandas as pd

import stslib
from tools.distil import teachers
from tools.distil.sources import Sources

_LEFT_OUT = {"medquad", "benchmark"}  # the first measures the judge, and the second has gold labels
_MOST_TEXTS, _NEAREST, _LONGEST = 40_000, 4, 240
_BANDS = {(3.0, 3.5): 700, (3.5, 4.0): 900, (4.0, 4.99): 1_400}  # pairs of a domain, by score


def labelled_neighbours(sources: Sources) -> pd.DataFrame:
    """With a and b, and the chance that each says something that the other does not."""
    domains = (texts for name, texts in sources.sentences.items() if name not in _LEFT_OUT)
    pairs = [pair for texts in domains for pair in _neighbours(texts)]
    is_implied = teachers.entailment(pairs)[:, :, 1]
    is_alike = np.interp(teachers.similarity(pairs), (3.2, 4.6), (0, 1))
    # The first teacher sees which side has more, and the second is the better judge of questions.
    b_has_more, a_has_more = (1 - 0.7 * is_implied - 0.3 * is_alike[:, None]).T
    return pd.DataFrame(pairs, columns=["a", "b"]).assign(in_a=a_has_more, in_b=b_has_more)


def _neighbours(texts: list[str]) -> list[teachers.Pair]:
    model, draw = stslib.load("en-2"), np.random.default_rng(0)
    short = np.array([text for text in texts if len(text) <= _LONGEST], object)
    short = draw.permutation(short)[:_MOST_TEXTS]
    vectors = model.encode(short)
    near = faiss.knn(vectors, vectors, _NEAREST, faiss.METRIC_INNER_PRODUCT)[1]
    links = np.column_stack([np.arange(len(short)).repeat(_NEAREST), near.ravel()])
    links = draw.permutation(np.unique(np.sort(links), axis=0))
    scores = model.score(*short[links.T])
    drawn = (links[(scores >= low) & (scores < high)][:n] for (low, high), n in _BANDS.items())
    return [(a, b) for band in drawn for a, b in short[band]]
