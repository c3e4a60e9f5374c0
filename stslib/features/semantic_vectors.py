"""PolyUCOMP's semantic vectors (Xu, Lu and Liu, 2012), over WordNet and over Wikipedia's links."""

from typing import NamedTuple

import numpy as np

from stslib._kernels.jit import helper, kernel
from stslib.features.batch import LEMMA_PARTS, Batch, Family
from stslib.features.counting import tally
from stslib.lexicon.links import Links
from stslib.lexicon.taxonomy import Ancestors
from stslib.text.arrays import Ragged

_FAR = 1000


class ContentWords(NamedTuple):
    """Each sentence's distinct content words, and which of them the other side has too."""

    words: Ragged
    is_shared: np.ndarray


def content_words(batch: Batch) -> ContentWords:
    counted = tally(batch.content)
    return ContentWords(batch.content.keep(counted.is_first), counted.is_shared[counted.is_first])


@kernel
def joint_cosine(
    offsets: np.ndarray, is_shared: np.ndarray, best: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The cosine over the joint words. A side has 1 for its own, and else its best similarity."""
    pairs = (len(offsets) - 1) // 2
    cosines = np.zeros(pairs)
    for pair in range(pairs):
        dot = own = other = 0.0
        for sentence in (pair, pair + pairs):
            own, other = other, own
            for place in range(offsets[sentence], offsets[sentence + 1]):
                square = weights[place] ** 2 * (0.5 if is_shared[place] else 1.0)
                dot += square * best[place]
                own, other = own + square, other + square * best[place] ** 2
        cosines[pair] = dot / np.sqrt(own * other)
    return cosines


def best_by_path(batch: Batch) -> np.ndarray:
    """Each content word's highest path similarity to the other side."""
    ancestors = batch.lexicon.open("ancestors", Ancestors)
    rows = batch.morphology.index.find(batch.lemmas.keys)
    rows[rows >= ancestors.lists.size] = -1
    content = batch.view(content_words)
    return _best_by_path(
        *content, rows, ancestors.lists, ancestors.distances, ancestors.synset_count
    )


@kernel
def _best_by_path(
    words: Ragged,
    is_shared: np.ndarray,
    rows: np.ndarray,
    ancestors: Ragged,
    distances: np.ndarray,
    synsets: int,
) -> np.ndarray:
    """1 / (1 + the fewest edges between the word and any word opposite, through an ancestor)."""
    offsets, numbers = words
    pairs = (len(offsets) - 1) // 2
    best = is_shared.astype(np.float32)
    nearest = np.full(synsets, _FAR, np.int16)
    for own in range(2 * pairs):
        other = (own + pairs) % (2 * pairs)
        for place in range(offsets[other], offsets[other + 1]):
            row = rows[numbers[place]]
            for i in range(ancestors.offsets[max(row, 0)], ancestors.offsets[row + 1]):
                nearest[ancestors.values[i]] = min(nearest[ancestors.values[i]], distances[i])
        for place in range(offsets[own], offsets[own + 1]):
            if not is_shared[place]:
                row = rows[numbers[place]]
                edges = _FAR
                for i in range(ancestors.offsets[max(row, 0)], ancestors.offsets[row + 1]):
                    edges = min(edges, nearest[ancestors.values[i]] + np.int64(distances[i]))
                best[place] = 1 / (1 + edges) if edges < _FAR else 0
        for place in range(offsets[other], offsets[other + 1]):
            row = rows[numbers[place]]
            for i in range(ancestors.offsets[max(row, 0)], ancestors.offsets[row + 1]):
                nearest[ancestors.values[i]] = _FAR
    return best


def best_by_links(batch: Batch) -> np.ndarray:
    """Each content word's highest link measure to the other side."""
    links = batch.lexicon.open("links", Links)
    rows = links.index.find(batch.lemmas.keys)
    return _best_by_links(
        *batch.view(content_words), rows, links.candidates, links.in_links, links.total
    )


@kernel
def _best_by_links(
    words: Ragged,
    is_shared: np.ndarray,
    rows: np.ndarray,
    candidates: Ragged,
    in_links: Ragged,
    total: int,
) -> np.ndarray:
    offsets, numbers = words
    starts, sources = in_links
    pairs = (len(offsets) - 1) // 2
    best = is_shared.astype(np.float32)
    links_to = np.full(total, -1, np.int32)
    for pair in range(pairs):
        for i in range(offsets[pair], offsets[pair + 1]):
            row = rows[numbers[i]]
            for candidate in range(candidates.offsets[max(row, 0)], candidates.offsets[row + 1]):
                one = candidates.values[candidate]
                for link in range(starts[one], starts[one + 1]):
                    links_to[sources[link]] = one
                for j in range(offsets[pair + pairs], offsets[pair + pairs + 1]):
                    opposite = -1 if is_shared[i] and is_shared[j] else rows[numbers[j]]
                    for k in range(
                        candidates.offsets[max(opposite, 0)], candidates.offsets[opposite + 1]
                    ):
                        other = candidates.values[k]
                        common = 0
                        for link in range(starts[other], starts[other + 1]):
                            common += links_to[sources[link]] == one
                        a, b = starts[one + 1] - starts[one], starts[other + 1] - starts[other]
                        if common:
                            near = _link_measure(a, b, common, total)
                            best[i], best[j] = max(best[i], near), max(best[j], near)
    return best


@helper
def _link_measure(a: int, b: int, common: int, total: int) -> float:
    """Milne and Witten (2008): 1 - (log max(A, B) - log |A & B|) / (log W - log min(A, B))."""
    return 1 - np.log(max(a, b) / common) / max(np.log(total / min(a, b)), 1e-9)


def _cosine(batch: Batch, best: np.ndarray) -> np.ndarray:
    words, is_shared = batch.view(content_words)
    return joint_cosine(words.offsets, is_shared, best, np.ones_like(best))


PATH_VECTORS = Family(
    ("path_vectors",),
    lambda batch: _cosine(batch, batch.view(best_by_path)),
    (*LEMMA_PARTS, "ancestors"),
)
LINK_VECTORS = Family(
    ("link_vectors",), lambda batch: _cosine(batch, best_by_links(batch)), (*LEMMA_PARTS, "links")
)
