"""The word table as a PyTorch module, with differentiable copies of the features that use it."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stslib.features.alignment import HINGES
from stslib.lexicon.learned import DIMENSIONS

ALIGNMENT_FEATURES = 13


class Student(nn.Module):
    """A word's vector is a shared projection of the teachers' vectors, plus a small offset.

    The projection carries what training teaches over to words that no training pair has.
    """

    def __init__(self, teacher: np.ndarray, counts: np.ndarray, fixed_features: int) -> None:
        super().__init__()
        shares = torch.tensor((counts + 1) / counts.sum(), dtype=torch.float32)
        importance = shares.sqrt() / shares.sqrt().sum()
        self.teacher = torch.tensor(teacher) - importance @ torch.tensor(teacher)
        axes = torch.linalg.eigh((self.teacher.T * importance) @ self.teacher)[1]
        self.start = axes[:, -DIMENSIONS:].flip(1)
        self.rarity = -shares.log()[:, None] / 10
        self.prior = (3e-3 / (3e-3 + shares)).log()[:, None]  # smooth inverse frequency
        self.turn = nn.Parameter(torch.zeros_like(self.start))
        self.offsets = nn.Embedding(len(teacher), DIMENSIONS + 2, sparse=True)
        self.weigher = nn.Sequential(nn.Linear(DIMENSIONS + 2, 64), nn.Tanh(), nn.Linear(64, 2))
        features = ALIGNMENT_FEATURES + fixed_features
        self.linear = nn.Linear(features, 1)
        self.head = nn.Sequential(nn.Linear(features, 32), nn.Tanh(), nn.Linear(32, 1))
        for start in (
            self.offsets.weight,
            self.weigher[2].weight,
            self.weigher[2].bias,
            self.linear.weight,
        ):
            nn.init.zeros_(start)
        self.linear.weight.data[0, [0, 2, 3]] = torch.tensor([2.0, 2.0, 1.0])

    def words(self, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Unit vectors, the two weights, and the squared size of the offsets."""
        projected, offsets = self.teacher[rows] @ (self.start + self.turn), self.offsets(rows)
        length = projected.norm(dim=1, keepdim=True)
        unit = projected / length
        adjustment = self.weigher(torch.cat([4 * unit, length, self.rarity[rows]], dim=1))
        weights = (self.prior[rows] + adjustment + 4 * offsets[:, DIMENSIONS:]).clamp(-5, 1.5).exp()
        return F.normalize(unit + offsets[:, :DIMENSIONS]), weights, offsets.square().sum()

    def sentences(self, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The same for sentences padded with -1, whose padding gets no weight."""
        distinct, places = rows.clamp(min=0).unique(return_inverse=True)
        vectors, weights, penalty = self.words(distinct)
        return (
            F.embedding(places, vectors),
            F.embedding(places, weights) * (rows >= 0)[..., None],
            penalty,
        )

    def similarities(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The cosine of every two of these sentences."""
        vectors, weights, penalty = self.sentences(rows)
        sums = F.normalize((weights[:, None, :, 0] @ vectors)[:, 0])
        return sums @ sums.T, penalty

    def forward(self, rows: Tensor, fixed: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Scores from (side, pair, word) rows; and the plain cosines and the penalty."""
        vectors, weights, penalty = self.sentences(rows)
        same = rows[0][:, :, None] == rows[1][:, None, :]
        is_shared = torch.stack([same.any(dim=2), same.any(dim=1)])
        summing = torch.stack([weights[..., 0], weights[..., 0] * ~is_shared], dim=2)
        a, b = summing @ vectors
        floor = torch.tensor([1e-9, 0.05])
        cosines = ((a * b).sum(-1) + floor) / (
            (a.square().sum(-1) + floor) * (b.square().sum(-1) + floor)
        ).sqrt()
        grid = (
            vectors[0] @ vectors[1].mT * ((rows[0] >= 0)[:, :, None] & (rows[1] >= 0)[:, None, :])
        )
        best = torch.stack([grid.max(dim=2)[0], grid.max(dim=1)[0]]).clamp(0, 1)
        matching = weights[..., 1]
        mass = matching.sum(-1)
        covered, *hinged = ((matching * (best - h).relu()).sum(-1) / (1 - h) for h in HINGES)
        two_sided = (
            covered / mass,
            (mass - covered).log1p(),
            (matching * (1 - best)).max(-1)[0],
            mass.log1p(),
        )
        features = torch.cat(
            [
                cosines,
                *(values.sort(dim=0)[0].T for values in two_sided),
                *((excess.sum(0) / mass.sum(0))[:, None] for excess in hinged),
                fixed,
            ],
            dim=1,
        )
        return (self.linear(features) + self.head(features))[:, 0], cosines[:, 0], penalty
