"""What a user's labels add to the model: a line through its scores, and a linear head."""

from dataclasses import dataclass

import numpy as np

from stslib.models.training.validation import best_line

SCORE, TRUST, FIRST_INPUT = range(3)  # columns of the inputs
_RIDGE = 10


@dataclass(frozen=True)
class Adapter:
    line: np.ndarray
    means: np.ndarray
    weights: np.ndarray
    half_width: np.ndarray

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        own = (
            np.einsum("ij,j->i", inputs[:, FIRST_INPUT:], self.weights) - self.means @ self.weights
        )
        return np.asarray(np.polyval(self.line, inputs[:, SCORE]) + inputs[:, TRUST] * own).clip(
            0, 5
        )


def fitted(name: str, inputs: np.ndarray, targets: np.ndarray, blocks: list[int]) -> Adapter:
    """`blocks` are the widths of the kinds of input. Each kind has the same say, however wide."""
    scores = inputs[:, SCORE].astype(float)
    trust = inputs[:, TRUST]
    rest = inputs[:, FIRST_INPUT:]
    line = np.array((1.0, 0.0) if name == "unchanged" else best_line(scores, targets))
    means, weights = np.zeros((2, rest.shape[1]))
    if name == "refitted" and trust.any():
        means = np.average(rest, axis=0, weights=trust).astype(float)
        centred = (rest - means) * trust[:, None]
        spreads = np.split(centred.std(axis=0), np.cumsum(blocks)[:-1])
        scales = np.concatenate([(s + 0.05 * s.mean() + 1e-6) * len(s) ** 0.5 for s in spreads])
        scaled = centred / scales
        normal = scaled.T @ scaled + _RIDGE * np.eye(len(scales))
        weights = np.linalg.solve(normal, scaled.T @ (targets - np.polyval(line, scores))) / scales
    return Adapter(line, means, weights, np.array(0.0))
