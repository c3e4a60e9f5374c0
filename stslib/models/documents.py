"""Scores long texts as the papers score sentences, one level up: their passages are aligned.

Each passage finds its nearest in the other text, alone or with the next, and the pair model says
how well that says it. The score follows the share of the less covered text that is said.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.features.clashes import plain_batch, unpaired_numbers
from stslib.text.pairs import ERRORS, spans
from stslib.text.passages import Passages, passages_of

FROM_BYTES = 1_500  # a text is a document from here on, where the choice is free
MAX_BYTES = 2_000_000
TOO_LONG = f"text over {MAX_BYTES:,} bytes"
_SHORTEST = 30  # bytes of a passage
_NEAR = 0.55  # the cosine from which the pair model is asked
_CREDIT = (2.25, 3.25, 5), (0, 0.95, 1)  # from a passage's score, to how much of it is said
HALF_SAID = 4.3  # the score at which half of the text is said, which makes a duplicate
_SCALE = (0, 0.5, 1), (0, HALF_SAID, 5)  # from the share, to the score
_MOST_PASSAGES = 4_000  # in both texts, beyond which only a sample of each seeks its nearest
_CELLS = 1 << 22  # cosines at once


class PassageLinks(NamedTuple):
    """The best counterpart of each passage of some pairs. Pair p has the sides 2p and 2p + 1."""

    sides: np.ndarray
    own: np.ndarray
    starts: np.ndarray  # of the passages opposite
    stops: np.ndarray
    cosines: np.ndarray


@dataclass(frozen=True)
class DocumentScorer:
    """Scores long texts with a model's vectors and scores for sentences. None may be blank."""

    encode: Callable[[pa.Array], np.ndarray]
    score: Callable[[pa.Array, pa.Array], np.ndarray]

    def vectors(self, texts: pa.Array) -> np.ndarray:
        """The sum of the passages' vectors, as a unit vector."""
        sums = []
        for rows in spans(np.asarray(pc.binary_length(texts))):
            passages = passages_of(texts[rows], _SHORTEST)
            sums.append(summed(weighted(passages, self.encode), passages))
        return unit(np.concatenate(sums))

    def scores(self, a: pa.Array, b: pa.Array, least: float = 0) -> np.ndarray:
        """A score that cannot reach `least` is only a bound, which is below that."""
        sizes = np.asarray(pc.add(pc.binary_length(a), pc.binary_length(b)))
        return np.concatenate([self._scores(a[rows], b[rows], least) for rows in spans(sizes)])

    def aligned(self, a: pa.Array, b: pa.Array) -> list[tuple[str, str, float]]:
        """The first text's passages that the second says, each with where, and its score."""
        passages, links = self._linked(a, b)
        scores = self._judged(passages, links, (links.sides == 0) & (links.cosines >= _NEAR))
        rows = np.flatnonzero(np.interp(scores, *_CREDIT) >= 0.5)
        sides = (pc.utf8_trim_whitespace(s).to_pylist() for s in _texts(passages, links, rows))
        return list(zip(*sides, scores[rows].round(2).tolist(), strict=True))

    def said(self, a: pa.Array, b: pa.Array) -> tuple[np.ndarray, np.ndarray, pa.Array, pa.Array]:
        """The scores; and for each passage that is said opposite, its pair, its text and that."""
        passages, links = self._linked(a, b)
        credit = np.interp(self._judged(passages, links, links.cosines >= _NEAR), *_CREDIT)
        rows = np.flatnonzero(credit >= 0.5)
        return (
            _scaled(passages, links, credit),
            links.sides[rows] // 2,
            *_texts(passages, links, rows),
        )

    def _scores(self, a: pa.Array, b: pa.Array, least: float) -> np.ndarray:
        if not len(a):
            return np.zeros(0)
        passages, links = self._linked(a, b)
        bounds = _scaled(passages, links, is_near := links.cosines >= _NEAR)
        scores = self._judged(passages, links, is_near & (bounds >= least)[links.sides // 2])
        credit = np.interp(scores, *_CREDIT)
        return np.where(bounds >= least, _scaled(passages, links, credit), bounds)

    def _linked(self, a: pa.Array, b: pa.Array) -> tuple[Passages, PassageLinks]:
        texts = pa.concat_arrays([a, b]).dictionary_encode()
        passages = passages_of(texts.dictionary, _SHORTEST)
        vectors = weighted(passages, self.encode)
        bounds = passages.bounds
        found = []
        for pair, both in enumerate(np.asarray(texts.indices).reshape(2, -1).T):
            for side, (own, other) in enumerate((both, both[::-1])):
                rows = np.arange(bounds[own], bounds[own + 1])
                opposite = bounds[other : other + 2]
                if np.ptp(opposite) > _MOST_PASSAGES < len(rows):
                    rows = np.sort(
                        np.random.RandomState(0).permutation(rows)[: _MOST_PASSAGES // 4]
                    )
                for some, starts, stops, cosines in _nearest(vectors, rows, *opposite):
                    found.append(
                        (np.full(len(some), 2 * pair + side), some, starts, stops, cosines)
                    )
        return passages, PassageLinks(*map(np.concatenate, zip(*found, strict=True)))

    def _judged(self, passages: Passages, links: PassageLinks, is_asked: np.ndarray) -> np.ndarray:
        """0 where the numbers clash, since templates differ in little else."""
        scores = np.zeros(len(is_asked))
        rows = np.flatnonzero(is_asked)
        own, opposite = _texts(passages, links, rows)
        clashes = unpaired_numbers(plain_batch(own, opposite)).clashes
        scores[rows] = np.where(clashes, 0, np.nan_to_num(self.score(own, opposite)))
        return scores


def are_documents(texts: pa.Array) -> np.ndarray:
    return np.asarray(pc.binary_length(texts).fill_null(0)) >= FROM_BYTES


def document_errors(a: pa.Array, b: pa.Array) -> pa.Array:
    def either(test: Callable[[pa.Array], pa.Array]) -> pa.Array:
        return pc.or_kleene(test(a), test(b)).fill_null(False)

    tests = (
        lambda texts: pc.greater(pc.binary_length(texts), MAX_BYTES),
        lambda texts: pc.invert(pc.match_substring_regex(texts, r"[^\pZ\pC]")),
        pc.is_null,
    )
    conditions = pa.StructArray.from_arrays(list(map(either, tests)), ["long", "blank", "null"])
    return pc.case_when(conditions, TOO_LONG, ERRORS[2], ERRORS[1])


def weighted(passages: Passages, encode: Callable[[pa.Array], np.ndarray]) -> np.ndarray:
    """Their vectors, fit to be added. A sum of n words' vectors is as long as the root of n."""
    vectors = encode(passages.texts)
    vectors *= np.sqrt(passages.sizes, dtype=np.float32)[:, None]
    return vectors


def summed(vectors: np.ndarray, passages: Passages) -> np.ndarray:
    """Sums each text's vectors. NumPy's `reduceat` takes ten times as long."""
    from scipy.sparse import csr_array

    count = len(vectors)
    owned = np.ones(count, np.float32), np.arange(count), passages.bounds
    return np.asarray(csr_array(owned, (len(passages.bounds) - 1, count)) @ vectors)


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9))


def _scaled(passages: Passages, links: PassageLinks, credit: np.ndarray) -> np.ndarray:
    """Each pair's score, from how much of each passage is said."""
    sizes = passages.sizes[links.own]
    shares = np.bincount(links.sides, sizes * credit) / np.bincount(links.sides, sizes)
    return np.asarray(np.interp(shares.reshape(-1, 2).min(axis=1), *_SCALE))


def _nearest(
    vectors: np.ndarray, rows: np.ndarray, first: int, last: int
) -> Iterator[tuple[np.ndarray, ...]]:
    """A rewrite often splits a sentence, so two neighbours opposite may answer together."""
    singles = vectors[first:last]
    windows = unit(np.vstack([singles, singles[:-1] + singles[1:]]))
    step = _CELLS // len(singles)
    for some in np.split(rows, range(step, len(rows), step)):
        cosines = unit(vectors[some]) @ windows.T
        is_double, places = np.divmod(cosines.argmax(axis=1), len(singles))
        yield some, first + places, first + places + 1 + is_double, cosines.max(axis=1)


def _texts(passages: Passages, links: PassageLinks, rows: np.ndarray) -> tuple[pa.Array, pa.Array]:
    own = passages.stretches(links.own[rows], links.own[rows] + 1)
    return own, passages.stretches(links.starts[rows], links.stops[rows])
