"""Searches some cells: nearest vectors first, and then the pair model."""

from dataclasses import dataclass

import faiss
import numpy as np
import pyarrow.compute as pc

from stslib.curate.search.cells import NONE
from stslib.curate.search.clusters import firsts_of
from stslib.curate.search.criteria import CONFLICT, Column, Criteria
from stslib.curate.search.keep_first import removed_rows
from stslib.curate.search.matches import Matches
from stslib.text.pairs import spans

_GROUP_BITS, _GROUP_WEIGHT = 32, 0.5
_HOME, _AWAY, _ALL = slice(1), slice(1, None), slice(None)  # of a row's probes
_MOST_ROUNDS = 20
_DEPTH = 200  # neighbours, among which a row looks for those of another cluster
_BATCHES_AT_ONCE = 24
_FARTHER_FOR_TYPOS = 0.35


@dataclass(frozen=True)
class Shard:
    """Rows in the order of their numbers."""

    numbers: np.ndarray
    texts: list[Column]
    groups: np.ndarray | None  # a number for each row's
    is_searched_for: np.ndarray | None  # between two corpora: the row is of the second
    probes: np.ndarray  # as `Cells.probes` gives them, with NONE for other shards' cells
    labels: np.ndarray  # a number for each row's
    marks_both: bool = False  # the second corpus's crowded rows too

    def matches(self, criteria: Criteria) -> tuple[Matches, np.ndarray]:
        """And the rows that had more near neighbours than were looked at."""
        vectors, wanted, count = self._vectors(criteria), self.is_searched_for, len(self.numbers)
        everyone = np.ones(count, bool)
        sides = (everyone, everyone) if wanted is None else (~wanted, wanted)
        judged, crowded = self._candidates(criteria, vectors, *sides)
        found = self._judged(criteria, judged := np.unique(judged))
        if wanted is not None:  # a template may have cells that the other corpus never visits
            crowded = np.union1d(crowded, self._crowded_among(criteria, vectors, ~wanted))
        if wanted is not None and self.marks_both:
            crowded = np.union1d(crowded, self._around(criteria, vectors, crowded, wanted))
        propose = self._across_clusters if criteria.joins_clusters else self._among_the_kept
        for _ in range(_MOST_ROUNDS if wanted is None and not criteria.top_k else 0):
            new = np.setdiff1d(propose(criteria, vectors, found.take(found.doubts < 0)), judged)
            more, judged = self._judged(criteria, new), np.append(judged, new)
            if not (more.doubts < 0).any():
                break
            found = Matches.joined([found, more])
        found = Matches(self.numbers[found.later], self.numbers[found.earlier], *found[2:])
        is_itself = (found.later == found.earlier) & (wanted is None)  # a row may be here twice
        return found.take(~is_itself), self.numbers[crowded]

    def _among_the_kept(
        self, criteria: Criteria, vectors: np.ndarray, found: Matches
    ) -> np.ndarray:
        """In a crowd, all of a row's neighbours may be removed.

        So the rows that are left look at each other, and at the first row of their crowd.
        """
        count = len(self.numbers)
        firsts, is_left = firsts_of(found.later, found.earlier, count), np.ones(count, bool)
        is_left[removed_rows(found.later, found.earlier)] = False
        is_crowded = is_left & (np.bincount(firsts)[firsts] > criteria.candidates)
        followers = np.flatnonzero(is_left & (firsts < np.arange(count)))
        near, _ = self._candidates(criteria, vectors, is_crowded, is_left)
        return np.append(near, followers * count + firsts[followers])

    def _across_clusters(
        self, criteria: Criteria, vectors: np.ndarray, found: Matches
    ) -> np.ndarray:
        """A large cluster fills its rows' lists, so they look again, beyond it."""
        firsts = firsts_of(found.later, found.earlier, len(self.numbers))
        is_in_large = np.bincount(firsts)[firsts] > criteria.candidates // 2
        return self._candidates(criteria, vectors, is_in_large, firsts >= 0, firsts)[0]

    def _vectors(self, criteria: Criteria) -> np.ndarray:
        """With a group's code after it, a vector is nearer to all of its group than to others."""
        vectors = criteria.vectors(self.texts)
        if self.groups is None:
            return vectors
        signs = np.random.default_rng(0).choice([-1, 1], (self.groups.max() + 1, _GROUP_BITS))
        return np.hstack([vectors, (_GROUP_WEIGHT * signs).astype(np.float32)[self.groups]])

    def _candidates(
        self,
        criteria: Criteria,
        vectors: np.ndarray,
        asking: np.ndarray,
        answering: np.ndarray,
        clusters: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each asking row with its nearest, as later * rows + earlier; and those that have more.

        With `clusters`, only the nearest in another.
        """
        depth = criteria.candidates + 2 if clusters is None else _DEPTH
        clusters = np.arange(len(self.numbers)) if clusters is None else clusters
        least, sizes = self._least_cosines(criteria), self._sizes
        meetings = [(self._in_cells(asking, _ALL), self._in_cells(answering, _HOME))]
        if self.is_searched_for is not None:  # they do not ask, so they are asked where they visit
            meetings.append((self._in_cells(asking, _HOME), self._in_cells(answering, _AWAY)))
        found = []
        for askers, answers in meetings:
            for cell in sorted(askers.keys() & answers.keys()):
                rows, members = askers[cell], answers[cell]
                count = min(depth, len(members))
                cosines, places = faiss.knn(
                    vectors[rows], vectors[members], count, faiss.METRIC_INNER_PRODUCT
                )
                is_near = cosines >= np.minimum(least[rows, None], least[members[places]])
                if criteria.judge:  # a typo can turn a short text's vector far
                    is_as_long = abs(sizes[rows, None] - sizes[members[places]]) <= 1
                    is_near |= is_as_long & (cosines >= least[rows, None] - _FARTHER_FOR_TYPOS)
                is_near &= clusters[members[places]] != clusters[rows, None]
                near, rank = np.nonzero(
                    is_near & (is_near.cumsum(axis=1) <= criteria.candidates + 2)
                )
                found.append((rows[near], members[places[near, rank]], *[cosines[near, rank]] * 2))
        pairs = Matches.joined(found)
        if self.groups is not None:
            pairs = pairs.take(self.groups[pairs.later] == self.groups[pairs.earlier])
        pairs = pairs.take(np.lexsort((-pairs.scores, pairs.later)))
        ranks = np.arange(len(pairs.later)) - np.searchsorted(pairs.later, pairs.later)
        one, other, *_ = pairs.take(ranks < criteria.candidates)
        if self.is_searched_for is None:
            one, other = np.maximum(one, other), np.minimum(one, other)
        return one * len(self.numbers) + other, pairs.later[ranks == criteria.candidates]

    def _crowded_among(
        self, criteria: Criteria, vectors: np.ndarray, chosen: np.ndarray
    ) -> np.ndarray:
        """The rows to which the others in their cell are near, on average.

        A small cell says too little, so its rows count their neighbours.
        """
        found, in_small_cell = self._in_crowded_cells(criteria, vectors, chosen)
        return np.append(found, self._candidates(criteria, vectors, in_small_cell, chosen)[1])

    def _in_crowded_cells(
        self, criteria: Criteria, vectors: np.ndarray, chosen: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """And a mask of the rows whose cells are too small to tell."""
        found, least = [np.zeros(0, np.int64)], self._least_cosines(criteria)
        in_small_cell = chosen & (self.probes[:, 0] != NONE)
        for rows in self._in_cells(chosen, _HOME).values():
            if len(rows) > criteria.candidates:
                found.append(rows[(own := vectors[rows]) @ own.mean(axis=0) >= least[rows]])
                in_small_cell[rows] = False
        return np.concatenate(found), in_small_cell

    def _around(
        self, criteria: Criteria, vectors: np.ndarray, crowded: np.ndarray, chosen: np.ndarray
    ) -> np.ndarray:
        """The chosen rows that may be of one template with the crowded ones."""
        found = [self._in_crowded_cells(criteria, vectors, chosen)[0]]
        is_crowded, least = np.isin(np.arange(len(chosen)), crowded), self._least_cosines(criteria)
        visitors = self._in_cells(is_crowded, _ALL)
        for cell, rows in self._in_cells(chosen, _HOME).items():
            if cell in visitors:
                cosines = vectors[rows] @ vectors[visitors[cell]].T
                found.append(rows[cosines.max(axis=1) >= least[rows]])
        return np.concatenate(found)

    def _least_cosines(self, criteria: Criteria) -> np.ndarray:
        in_group = (self.groups is not None) * _GROUP_BITS * _GROUP_WEIGHT**2
        return criteria.least_cosine + in_group + criteria.handicaps(self.texts)

    def _judged(self, criteria: Criteria, pairs: np.ndarray) -> Matches:
        found, sizes = [], self._sizes
        laters, earliers = np.divmod(pairs, len(self.numbers))
        for some in spans(np.take(sizes, laters) + np.take(sizes, earliers), _BATCHES_AT_ONCE):
            later, earlier = laters[some], earliers[some]
            scores, doubts = criteria.verdicts(self.texts, later, earlier)
            is_noted = ~np.isnan(scores) & ((doubts < 0) | criteria.notes_misses)
            doubts[(doubts < 0) & (self.labels[later] != self.labels[earlier])] = CONFLICT
            found.append(Matches(later, earlier, scores, doubts).take(is_noted))
        return Matches.joined(found)

    @property
    def _sizes(self) -> np.ndarray:
        return np.sum([np.asarray(pc.binary_length(each.whole)) for each in self.texts], axis=0)

    def _in_cells(self, chosen: np.ndarray, probed: slice) -> dict[int, np.ndarray]:
        probes = self.probes[rows := np.flatnonzero(chosen), probed]
        places, ranks = np.nonzero(probes != NONE)
        rows, cells = rows[places], probes[places, ranks]
        order = np.argsort(cells, kind="stable")
        names, starts = np.unique(cells[order], return_index=True)
        return dict(zip(names.tolist(), np.split(rows[order], starts[1:]), strict=False))
