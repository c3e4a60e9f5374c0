"""What the fitted model is shown of some aligned pairs."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from stslib.judge.alignment import Alignment
from stslib.judge.relations import COSINE, SAME, SYNONYM
from stslib.judge.words import (
    BRACKET,
    IS_CAPITAL,
    LISTED,
    NAME,
    NEGATION,
    NUMBER,
    WEIGHT,
    WORD,
)
from stslib.text import mood
from stslib.text.patterns import has


class Signals(NamedTuple):
    """NumPy's arrays, or PyTorch's in fitting."""

    of_pairs: Any
    of_edits: Any  # a row for each edited token
    owners: Any  # by edit: twice its pair, and 1 more if it is in B
    words: Any  # by edit, rows of `vectors`: itself, the word in its place, and its neighbours
    vectors: Any

    @classmethod
    def of(cls, edits: Alignment, scores: np.ndarray) -> "Signals":
        places = np.column_stack(
            [edits.places, edits.related.nearest, edits.beside(-1), edits.beside(1)]
        )
        forms = np.where(places < 0, -1, edits.sentences.values[places])
        is_used = np.zeros(len(edits.words.vectors) + 1, bool)
        is_used[forms + 1] = True
        forms, rows = np.flatnonzero(is_used) - 1, (np.cumsum(is_used) - 1)[forms + 1]
        vectors = edits.words.vectors[forms] * (edits.words.scales[forms] * (forms >= 0))[:, None]
        of_pairs = _of_pairs(edits, scores)
        owners = 2 * edits.pairs + edits.sides
        return cls(of_pairs, _of_edits(edits), owners, rows.reshape(-1, 4), vectors)

    def where(self, is_wanted: np.ndarray) -> "Signals":
        """The signals of the wanted pairs alone."""
        of_pairs, of_edits, owners, words, vectors = self
        kept = np.flatnonzero(is_wanted[owners // 2])
        owners = 2 * (np.cumsum(is_wanted) - 1)[owners[kept] // 2] + owners[kept] % 2
        return Signals(of_pairs[is_wanted], of_edits[kept], owners, words[kept], vectors)


def _of_pairs(edits: Alignment, scores: np.ndarray) -> np.ndarray:
    """The signals of whole pairs. They omit what both had in common, such as a long prompt."""
    texts = edits.remainders[:2]
    asks, has_mark = ([has(side, each) for side in texts] for each in (mood.QUESTION, "[?？؟]"))
    ends_in_a_stop = [has(side, r"^[^?？؟]*[.!。]\s*$") for side in texts]
    is_answered = (has_mark[0] & ends_in_a_stop[1]) | (has_mark[1] & ends_in_a_stop[0])
    moods = asks[0] != asks[1], asks[0] & asks[1], has_mark[0] != has_mark[1], is_answered
    lengths = np.log1p(np.sort(edits.lengths, axis=0).clip(0, 100))
    columns = scores, edits.sameness, *lengths, *moods, *_facts(edits)
    return np.column_stack(columns).astype(np.float32)


def _facts(edits: Alignment) -> list[np.ndarray]:
    """How many numbers, and how many names, both texts have; and how many only one has."""
    words = edits.words
    forms = edits.sentences.values
    counts = []
    for is_fact in (words.is_numeral, (words.listing != LISTED) & (words.kinds == WORD)):
        every = edits.sentences.count_marked(is_fact[forms]).reshape(2, -1).sum(axis=0)
        lacked = edits.in_pair(is_fact[edits.forms] & edits.is_new)
        counts += [every - lacked, lacked]
    return [np.log1p(count.clip(0, 20)) for count in counts]


def _of_edits(edits: Alignment) -> np.ndarray:
    """The word, the one in its place, its gap, and its pair."""
    words, (offsets, forms), rows = edits.words, edits.sentences, edits.rows
    start, stop, their_start, their_stop = edits.gaps.T
    listing = words.listing[:, None] >= np.arange(1, NAME + 1)
    strengths, nearest, _ = edits.related
    closeness = (strengths[:, n, kind] for n in range(3) for kind in (SAME, COSINE, SYNONYM))
    covered = reduce(np.maximum, closeness)
    lacking = words.traits[edits.forms, WEIGHT] * (1 - covered).clip(0) ** 2
    lacking_before = np.append(0, np.bincount(edits.places, lacking, len(forms)).cumsum())
    described = np.hstack([words.traits, listing, words.is_acronym[:, None]], dtype=np.float32)
    described = np.pad(described, ((0, 1), (0, 0)))  # the last row is for no word
    own = described.take(edits.forms, axis=0)
    theirs = described.take(np.where(nearest < 0, -1, forms[nearest]), axis=0)
    own[:, IS_CAPITAL] *= edits.places > offsets[rows]
    has_moved = edits.related.moves >= 0
    lengths = edits.sentences.lengths
    capitals = edits.sentences.count_marked(words.traits[forms, IS_CAPITAL] > 0)
    counts = (
        *(stop - start, their_stop - their_start, lengths[rows], lengths[edits.opposite_rows]),
        lacking_before[stop] - lacking_before[start],
        lacking_before[their_stop] - lacking_before[their_start],
        *(edits.in_pair(lacking)[edits.pairs], edits.opposite(lacking)),
        edits.in_pair(edits.places == start)[edits.pairs],
        *(edits.opposite((edits.kinds == kind) & ~has_moved) for kind in (NEGATION, NUMBER)),
        has_moved * abs(edits.related.moves - their_start),
    )
    weights = words.traits[edits.forms, WEIGHT]
    novelty = edits.in_pair(weights * edits.is_new) / (edits.in_pair(weights) + 1e-9)
    marks = [
        *(edits.kinds == kind for kind in range(NEGATION, BRACKET + 1)),
        *(edits.is_new, has_moved, start == offsets[rows], stop == offsets[rows + 1]),
        capitals[rows] / lengths[rows],
    ]
    # Stacked as rows and turned, since writing one column at a time is several times as slow.
    columns = [
        *(
            own,
            theirs,
            lacking[:, None],
            strengths.reshape(len(rows), np.prod(strengths.shape[1:])),
        ),
        np.array(marks, np.float32).T,
        np.log1p(np.array(counts, np.float32).clip(0, 100)).T,
        novelty[edits.pairs, None],
    ]
    return np.hstack(columns, dtype=np.float32)
