"""The few candidates that contend to be a left row's match, and what the network sees of each."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from stslib.judge.matcher.counterparts import HEAVIEST, NUMBERS, WEIGHT, signals_of
from stslib.judge.matcher.likeness import MEANING, SPELLING, TableTexts, likenesses
from stslib.judge.matcher.rarities import Rarities
from stslib.judge.words import Dictionary

NONE = -1
CONTENDERS = 4
_BEHIND = 0.12  # in rough likeness. A candidate that is farther behind the best does not contend
# Nor does one that is below the first of these, and not ahead of the crowd by the second.
_FAIR, _AHEAD = 0.6, 0.1
_CROWD = slice(2, 6)  # the candidates, by rank, that show what is usual


class Contest(NamedTuple):
    """The contenders of some left rows. Each row's are together, with the likest first."""

    rows: np.ndarray  # places in the left side
    places: np.ndarray  # and in the right
    standings: np.ndarray  # its likenesses, its leads over the others, and its likeness to a rival

    @classmethod
    def of(
        cls,
        left: TableTexts,
        right: TableTexts,
        candidates: np.ndarray,
        weights: np.ndarray,
        fewest: int = 0,
    ) -> "Contest":
        """`candidates` has a row of places for each left text, with NONE where there are no more.

        Each row has at least the `fewest` contenders that are asked for, however hopeless.
        """
        candidates, found = _ranked(left, right, candidates, weights)
        rough = _rough(found)
        ranks = np.arange(candidates.shape[1])
        is_hopeful = (rough >= _FAIR) | (rough - rough[:, _CROWD].mean(1, keepdims=True) >= _AHEAD)
        is_close = (ranks < CONTENDERS) & (rough >= rough[:, :1] - _BEHIND)
        is_in = (is_hopeful & is_close) | (ranks < fewest)
        rows, ranks = np.nonzero(is_in & (candidates != NONE))
        own, places = found[rows, ranks], candidates[rows, ranks]
        best = -np.sort(-found[rows], axis=1)
        runner_up = np.where(own >= best[:, 0], best[:, 1], best[:, 0])
        # The right table's rows differ from each other. So a left row that is no more like its
        # candidate than that candidate's rival is, is probably one more of their kind.
        rivals = candidates[rows, (ranks == 0).astype(int)]
        kinship = likenesses(right, right, np.column_stack([places, rivals.clip(0)]), weights)
        kinship = kinship[:, [SPELLING, MEANING]] * (rivals != NONE)[:, None]
        leads = own - runner_up, own - best[:, _CROWD].mean(axis=1)
        return cls(rows, places, np.hstack([own, *leads, kinship]))

    def features(
        self, left: TableTexts, right: TableTexts, vocabulary: Dictionary, rarities: Rarities
    ) -> np.ndarray:
        """All but the pair's score."""
        ours, a = np.unique(self.rows, return_inverse=True)
        theirs, b = np.unique(self.places, return_inverse=True)
        texts = pa.concat_arrays([left.plain.take(ours), right.plain.take(theirs)])
        tokens, words = vocabulary.read(texts)
        pairs = np.column_stack([a, b + len(ours)])
        found = signals_of(tokens.sentences, words, rarities.of_words(words), pairs)
        shares = found[:, :, :WEIGHT] / (found[:, :, WEIGHT, None] + 1e-6)
        sums = np.log1p(found[:, :, WEIGHT:HEAVIEST])
        counts = found[:, :, NUMBERS:].clip(0, 2)
        by_side = np.dstack([shares, sums, found[:, :, HEAVIEST:NUMBERS], counts])
        return np.hstack([self.standings, by_side[:, 0], by_side[:, 1]])


def _ranked(
    left: TableTexts, right: TableTexts, candidates: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The candidates and their likenesses, the likest first. Of those spelt alike, one stays."""
    rows, ranks = np.nonzero(candidates != NONE)
    found = np.zeros((*candidates.shape, MEANING + 1), np.float32)
    pairs = np.column_stack([rows, candidates[rows, ranks]])
    found[rows, ranks] = likenesses(left, right, pairs, weights)
    is_verbatim = right.exact_keys[candidates] == left.exact_keys[:, None]
    preference = np.where(candidates == NONE, 2, ~is_verbatim)
    order = np.lexsort((candidates, preference, keys := right.keys[candidates]))
    candidates, keys = (np.take_along_axis(each, order, 1) for each in (candidates, keys))
    candidates[:, 1:][keys[:, 1:] == keys[:, :-1]] = NONE
    found = np.take_along_axis(found, order[:, :, None], 1) * (candidates != NONE)[:, :, None]
    order = np.argsort(np.where(candidates == NONE, np.inf, -_rough(found)), 1, "stable")
    return np.take_along_axis(candidates, order, 1), np.take_along_axis(found, order[:, :, None], 1)


def _rough(found: np.ndarray) -> np.ndarray:
    return np.asarray(2 * found[..., SPELLING] + found[..., MEANING]) / 3
