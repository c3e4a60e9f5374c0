"""Gives each contender its confidence: the chance that it, and no other, is its row's match."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from stslib._home import SHIPPED
from stslib._store import Arrays, Folder
from stslib.judge.judge import Judge, table_for
from stslib.judge.matcher.clashes import clashes
from stslib.judge.matcher.contest import Contest
from stslib.judge.matcher.likeness import TableTexts
from stslib.judge.matcher.rarities import Rarities
from stslib.models.scorer import Scorer

NAME = "matcher-2"  # it changes whenever the confidences do
NO_MATCH = -0.5  # its log odds, as chosen on the measured sets
_SURE = 30.0  # the log odds of a right row that is spelt as the left one is
_HOPELESS = -6.0  # log odds, below which a slow model is not asked
CLASHING = -6.0  # the log odds, at most, of texts that contradict each other
_FIRMEST = 2.25  # log odds of ours that a user's labels have to overcome


class Matches(NamedTuple):
    """What the matcher says of each contender."""

    rows: np.ndarray
    places: np.ndarray
    scores: np.ndarray
    confidences: np.ndarray


@dataclass(frozen=True)
class Matcher:
    scorer: Scorer
    usual: Scorer  # one whose scale the network knows
    judge: Judge
    weights: Arrays

    @classmethod
    def of(cls, scorer: Scorer) -> "Matcher":
        table = table_for(scorer.languages)
        judge = Judge.of(scorer, is_quick=True)
        usual = judge.base if scorer.traits.label_range or judge.taught else scorer
        return cls(scorer, usual, judge, _shipped(table))

    def side(self, texts: pa.Array) -> TableTexts:
        return TableTexts.of(self.usual, texts)

    def matches(
        self, left: TableTexts, right: TableTexts, contest: Contest, rarities: Rarities
    ) -> Matches:
        rows = contest.rows
        odds, scores = self.odds(left, right, contest, rarities)
        chances = np.exp(np.where(np.isfinite(odds), odds, CLASHING) - NO_MATCH)
        confidences = (chances / (1 + np.bincount(rows, chances)[rows])).round(4)
        return Matches(rows, contest.places, scores, confidences)

    def odds(
        self, left: TableTexts, right: TableTexts, contest: Contest, rarities: Rarities
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each contender's log odds, which are -inf for a clash; and its score."""
        rows, places = contest.rows, contest.places
        a, b = left.whole.take(rows), right.whole.take(places)
        features = contest.features(left, right, self.judge.vocabulary, rarities)
        scores = self.usual.quick.scores(a, b)
        odds = log_odds(self.weights, features, scores)
        if self.scorer is not self.usual.quick:
            asked = np.flatnonzero((odds > _HOPELESS) | (self.scorer is not self.usual))
            scores[asked] = self.scorer.scores(a.take(asked), b.take(asked))
            if self.scorer is self.usual:
                odds = log_odds(self.weights, features, scores)
            elif taught := self.judge.taught:
                theirs = self.judge.taught_features(a, b) @ taught.head
                odds = _nearer_the_cut(rows, odds) + theirs.clip(-_SURE / 3, _SURE / 3)
        odds = np.where(left.keys[rows] == right.keys[places], _SURE, odds.clip(None, _SURE / 2))
        asked = np.flatnonzero(
            (odds > CLASHING) & (left.exact_keys[rows] != right.exact_keys[places])
        )
        odds[asked[clashes(self.judge.vocabulary, a.take(asked), b.take(asked))]] = -np.inf
        return odds, scores


def log_odds(weights: Arrays, features: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.asarray(forward(weights, with_scores(features, scores)), float)


def with_scores(features: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.column_stack([features, np.nan_to_num(scores) / 5]).astype(np.float32)


def forward(weights: Any, signals: Any) -> Any:
    """Runs the network, on NumPy's arrays or PyTorch's."""
    signals = (signals - weights["means"]) / weights["spreads"]
    units = (signals @ weights["first"] + weights["first_bias"]).clip(0)
    return units @ weights["out"] + signals @ weights["direct"] + weights["out_bias"]


def _nearer_the_cut(rows: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """A row's contenders all move alike, so that their order stays."""
    best = np.full(rows[-1] + 1, -np.inf)
    np.maximum.at(best, rows, odds)
    return np.asarray(odds - (best[rows] - NO_MATCH - _FIRMEST).clip(0))


@cache
def _shipped(table: str) -> Arrays:
    return Folder(SHIPPED / "matcher", "matcher")[table]
