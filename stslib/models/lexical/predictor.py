"""From features to scores: the regressors, the routing between them, and the uncertainty."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from stslib._store import Arrays
from stslib.features.families import Matrix
from stslib.models.lexical.network import Network
from stslib.models.lexical.regressor import Regressor

NARROWEST = 0.2  # half of an interval


@dataclass(frozen=True)
class Domain:
    """Where the training pairs lie, by the Mahalanobis distance of their dense features."""

    mean: np.ndarray  # of every column
    whitening: np.ndarray
    radius: np.ndarray  # holds 99% of them

    @classmethod
    def around(cls, features: Matrix) -> "Domain":
        dense = features.dense.astype(float)
        sparse = np.ravel([] if features.sparse is None else features.sparse.mean(axis=0))
        centred = dense - dense.mean(axis=0)
        variances, axes = np.linalg.eigh(centred.T @ centred / len(dense))
        whitening = axes / np.sqrt(variances + 1e-3)
        radius = np.quantile(np.linalg.norm(centred @ whitening, axis=1), 0.99)
        return cls(
            np.concatenate([dense.mean(axis=0), sparse]), whitening, np.array(max(radius, 1.0))
        )

    def remoteness(self, features: Matrix) -> np.ndarray:
        """Above 1 for a pair unlike the training data."""
        centred = features.dense - self.mean[: len(self.whitening)]
        whitened = np.einsum("ij,jk->ik", centred, self.whitening)
        return np.asarray(np.linalg.norm(whitened, axis=1) / self.radius)


@dataclass(frozen=True)
class Predictor:
    routing: str
    general: Regressor | Network
    domain: Domain
    by_dataset: dict[str, Regressor] = field(default_factory=dict)
    gater: list[Regressor] = field(default_factory=list)  # one score for each of by_dataset
    half_width: Regressor | None = None  # half the width of the 90% interval
    adapter: Regressor | None = None  # from the features and the score, to a user's own labels

    def predict(self, features: Matrix, dataset: str | None = None) -> np.ndarray:
        scores = self._routed(features, dataset).clip(0, 5)
        if self.adapter:
            return self.adapter.predict(with_scores(features, scores)).clip(0, 5)
        return scores

    def half_widths(self, features: Matrix, scores: np.ndarray) -> np.ndarray:
        assert self.half_width is not None
        return self.half_width.predict(with_scores(features, scores)).clip(NARROWEST, 5)

    def gate(self, features: Matrix) -> np.ndarray:
        """The probability that each pair comes from each training set."""
        scores = np.column_stack([score.predict(features) for score in self.gater])
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def _routed(self, features: Matrix, dataset: str | None) -> np.ndarray:
        if dataset is not None:
            return self.by_dataset[dataset].predict(features)
        if not self.gater:
            return self.general.predict(features)
        shares = self.gate(features)
        scores = np.zeros(len(features))
        if self.routing == "gate":
            shares = np.eye(len(self.gater))[shares.argmax(axis=1)]
        else:
            # On a new domain, the regressors' even mean does better than one fitted to their pool.
            trust = (1 - self.domain.remoteness(features)).clip(0, 1)[:, None]
            shares = trust * shares + (1 - trust) / len(self.gater)
        for share, regressor in zip(shares.T, self.by_dataset.values(), strict=True):
            rows = np.flatnonzero(share)
            scores[rows] += share[rows] * regressor.predict(features.take(rows))
        return scores

    @property
    def parts(self) -> dict[str, Arrays]:
        regressors: dict[str, Regressor | Network | None] = {
            "general": self.general,
            "spread": self.half_width,
            "adapter": self.adapter,
        }
        regressors |= {f"dataset-{n}": found for n, found in enumerate(self.by_dataset.values())}
        regressors |= {f"gater-{n}": found for n, found in enumerate(self.gater)}
        stored = {name: found.arrays for name, found in regressors.items() if found}
        return stored | {"domain": vars(self.domain)}

    @classmethod
    def from_parts(
        cls, parts: Mapping[str, Arrays], routing: str, datasets: list[str]
    ) -> "Predictor":
        return cls(
            routing,
            (Network if "hidden" in (general := parts["general"]) else Regressor)(**general),
            Domain(**parts["domain"]),
            {name: Regressor(**parts[f"dataset-{n}"]) for n, name in enumerate(datasets)},
            [
                Regressor(**parts[f"gater-{n}"])
                for n in range(len(datasets))
                if f"gater-{n}" in parts
            ],
            Regressor(**parts["spread"]),
            Regressor(**parts["adapter"]) if "adapter" in parts else None,
        )


def with_scores(features: Matrix, scores: np.ndarray) -> Matrix:
    """The dense features, with the score as one more."""
    return Matrix(np.column_stack([features.dense, scores.astype(np.float32)]))
