"""What each field's agreement is worth, by Fellegi and Sunter's model (1969).

A level's weight is log(m / u). m is the share of matches that agree to that level, and u that of
other pairs. Both are learned without labels, by expectation maximisation, from the candidates.
"""

from typing import NamedTuple

import numpy as np

from stslib.judge.fields.comparison import BLANK, CLASH, LEVELS, SAME, UNLIKE, Agreements
from stslib.judge.odds import expit, logit

# m and u before any pair has been seen, and how many pairs that belief is worth.
_USUAL_M = np.array([0.04, 0.04, 0.06, 0.08, 0.1, 0.13, 0.55])
_USUAL_U = np.array([0.85, 0.1, 0.025, 0.01, 0.004, 0.003, 0.008])
_BELIEF = 10
_ROUNDS = 8
VETO = 4.0  # log odds that a clash costs, beyond two unlike values
_TELLING = 3.0  # log odds. A field that gives as much when it agrees has its rare values count more
_SURE = 0.95


class Weights(NamedTuple):
    """In log odds, with a row for each field."""

    by_level: np.ndarray
    usual_rarities: np.ndarray  # of a value that has the weight of SAME. A rarer one has more
    prior: float = 0  # of a pair, before its fields are seen
    taken: float = 0  # of a right row that is a surer left row's match

    @classmethod
    def of(cls, m: np.ndarray, u: np.ndarray, usual_rarities: np.ndarray) -> "Weights":
        """From counts by field and level. A closer agreement is never worth less."""
        from sklearn.isotonic import isotonic_regression  # which takes half a second

        by_level = np.zeros((len(m), BLANK + 1))
        for n, counts in enumerate(
            zip(m + _BELIEF * _USUAL_M, u + _BELIEF * _USUAL_U, strict=True)
        ):
            same, other = (each / each.sum() for each in counts)
            by_level[n, : SAME + 1] = isotonic_regression(
                np.log(same / other), sample_weight=same + other
            )
        by_level[:, CLASH] = by_level[:, UNLIKE] - VETO
        return cls(by_level, usual_rarities)

    def evidence(self, found: Agreements) -> np.ndarray:
        """What each field gives to each pair. A blank gives nothing."""
        weights = self.by_level[np.arange(len(self.by_level)), found.levels]
        scales = (self.by_level[:, SAME] / _TELLING).clip(0, 1)
        with_rarity = (weights + scales * (found.rarities - self.usual_rarities)).clip(0)
        return np.where(found.levels == SAME, with_rarity, weights)

    def described(self, field: int) -> dict[str, float]:
        return {
            name: round(float(w), 1) for name, w in zip(LEVELS, self.by_level[field], strict=False)
        }


def weights_within(found: Agreements, random: Agreements, pairs: float) -> Weights:
    """For one table, in which a row may have many matches. So u is that of `random` pairs.

    `found` are the candidates among so many `pairs` in all.
    """
    u = _counts(random, np.ones(random.levels.shape))
    # With u for SAME, this makes the weight of an equal value log(m / its own share of the rows).
    rarities = -np.log((u[:, SAME] + _BELIEF * _USUAL_U[SAME]) / (u.sum(axis=1) + _BELIEF))
    weights = Weights.of(0 * u, u, rarities)._replace(prior=-np.log(2 * pairs) / 2)
    for _ in range(_ROUNDS):
        chances = expit(weights.prior + weights.evidence(found).sum(axis=1))
        m = _counts(found, np.broadcast_to(chances[:, None], found.levels.shape))
        weights = Weights.of(m, u, rarities)._replace(
            prior=logit((chances.sum() + 1) / (pairs + 4))
        )
    return weights


def weights_between(
    found: Agreements, left: np.ndarray, right: np.ndarray, odds: np.ndarray
) -> Weights:
    """For a join. The pairs' rows are numbered from 0, and their main field gives the `odds`.

    A left row has one match at most, so its other candidates show what u is where it matters: among
    the pairs that look alike. A field that only repeats another then gets little weight.
    """
    none = np.zeros((found.levels.shape[1], SAME + 1))
    weights = Weights.of(none, none, np.zeros(len(none)))
    if not found.levels.size:
        return weights
    evidence = 0.3 * weights.by_level[np.arange(len(none)), found.levels]  # a cautious start
    for _ in range(_ROUNDS):
        total = odds + weights.prior + evidence.sum(axis=1)
        own = _chances(left, total)
        chances = _chances(left, total + weights.taken * _taken_by_another(right, total, own))
        # For each field, the rivals that the other fields find likeliest.
        rivals = (
            np.exp((total[:, None] - evidence).clip(-40, 40) / 2) * (1 - own[:, None]) ** 4 + 1e-30
        )
        for column in rivals.T:
            column /= np.bincount(left, column)[left]
        matches = np.broadcast_to(chances[:, None], rivals.shape)
        among_same = (found.levels == SAME) * (matches + rivals) + 1e-9
        rarities = np.average(found.rarities, axis=0, weights=among_same)
        weights = Weights.of(_counts(found, matches), _counts(found, rivals), rarities)
        evidence = weights.evidence(found)
        # The fields can correct the share of rows with a match only as far as they tell any apart.
        telling = min(1, np.sum(chances * abs(evidence).sum(axis=1)) / (chances.sum() + 1))
        share = np.clip((chances.sum() + _BELIEF / 2) / (left.max() + 1 + _BELIEF), 0.05, 0.95)
        weights = weights._replace(
            prior=telling * logit(share), taken=telling * _weight_of_taken(right, own)
        )
    return weights


def _counts(found: Agreements, amounts: np.ndarray) -> np.ndarray:
    """Sums the amounts by field and level, but for blanks and clashes."""
    counts = [
        np.bincount(levels, own, BLANK + 1)
        for levels, own in zip(found.levels.T, amounts.T, strict=True)
    ]
    return np.array(counts).reshape(-1, BLANK + 1)[:, : SAME + 1]


def _chances(left: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """The chance that each pair, and no other of its left row's, is a match."""
    raised = np.exp(odds.clip(-50, 50))
    return np.asarray(raised / (1 + np.bincount(left, raised)[left]))


def _taken_by_another(right: np.ndarray, odds: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The chance of the surest other claim on each pair's right row, if that is surer."""
    order = np.lexsort((-odds, -chances.round(2), right))
    firsts = order[np.searchsorted(right[order], right)]
    return np.asarray(chances[firsts] * (firsts != np.arange(len(right))))


def _weight_of_taken(right: np.ndarray, chances: np.ndarray) -> float:
    """Compares how often a right row is claimed twice with how often it would be by chance."""
    claims = np.bincount(right[chances >= _SURE])
    repeats = claims.sum() - np.count_nonzero(claims)
    rows = right.max() + 1
    expected = claims.sum() - rows * (1 - np.exp(-claims.sum() / rows))
    return float(min(0, np.log((repeats + 1) / (expected + 1))))
