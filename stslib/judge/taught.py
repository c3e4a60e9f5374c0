"""What a user's review has taught the judge: a logistic regression on top of its own odds."""

from typing import Any, NamedTuple

import numpy as np

from stslib._store import content_hash
from stslib.judge.odds import logit
from stslib.judge.verdict import STRICT
from stslib.judge.weighed import Weighed
from stslib.lexicon.learned import DIMENSIONS
from stslib.models.scorer import Scorer

VERSION = 2  # the head of version 1 weighed the insides of judge-1, and had no version
_FROM_ODDS, _FROM_SCORE = 0.25, 3.0  # the weights that take the place of those insides


class Taught(NamedTuple):
    head: list[float]  # a weight for each of `features`
    lowest_score: float  # the labels say nothing of pairs that are less alike

    @classmethod
    def of(cls, training: dict[str, Any]) -> "Taught | None":
        """Reads what a model's notes on its training say of the judge, in any version."""
        noted = training.get("judge") or {}
        if not noted.get("head"):
            return None
        if "version" in noted:
            return cls(noted["head"], noted["lowest_score"])
        # Its score was adapted to the same labels, and training noted where that parts them best.
        best = training["candidates"][training["kept"]]["cut"]
        bias = logit(STRICT) - _FROM_SCORE * best
        meanings = [-weight for weight in noted["head"][-1 - DIMENSIONS : -1]]  # it weighed doubt
        return cls([_FROM_ODDS, _FROM_SCORE, *meanings, bias], noted["duplicate"])

    @property
    def hash(self) -> str:
        return content_hash(list(self), {})[:8]

    @staticmethod
    def features(scorer: Scorer, found: Weighed) -> np.ndarray:
        """The judge's log odds, the trained model's score, the meaning of the edits, and 1."""
        import scipy.sparse

        edits, _, odds, edit_odds = found
        left = edits.remainders
        chances = np.exp(edit_odds)
        scores = scorer.scores(left.a, left.b)
        shares = chances / edits.in_pair(chances)[edits.pairs] * edits.words.scales[edits.forms]
        shape = edits.size, len(edits.words.vectors)
        meanings = scipy.sparse.csr_array((shares, (edits.pairs, edits.forms)), shape)
        scores = np.where(np.isnan(scores), 5 * left.share, scores)
        return np.column_stack([odds, scores, meanings @ edits.words.vectors, np.ones(edits.size)])
