"""A model as a PyTorch module, with differentiable copies of the features that use its table."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stslib.features.alignment import HINGES
from stslib.features.context import CODE, SIGNALS, UNITS
from stslib.lexicon.learned import DIMENSIONS
from stslib.models.lexical.network import HIDDEN
from tools.distil.vocabulary import Vocabulary

_LEARNED_FEATURES = 2 + 11 + 2 * UNITS  # sums, alignment and context
_OWN_CODES = 3_000  # only the commonest words are seen often enough to have a code of their own


class Words(NamedTuple):
    vectors: Tensor
    weights: Tensor  # for the sum, and for the alignment
    codes: Tensor
    penalty: Tensor


class Student(nn.Module):
    """A word's vector is a shared projection of the teachers' vectors, plus a small offset.

    The projection carries what training teaches over to words that no training pair has. Rows
    past `counts` are unknown words, which share one weight and one code.
    """

    def __init__(
        self, vocabulary: Vocabulary, teacher: np.ndarray, fixed: int, taught: int
    ) -> None:
        """`fixed` counts the features that it does not learn, and `taught` an embedding's size."""
        super().__init__()
        counts = np.array(list(vocabulary.counts.values()))
        self.known, self.teacher = len(counts), torch.tensor(teacher)
        shares = torch.tensor(np.append(counts + 1, 1) / vocabulary.total, dtype=torch.float32)
        is_not_one_word = [" " in word or word[0] == "-" for word in vocabulary.words]
        facts = [-shares.log() / 10, torch.tensor([*is_not_one_word, False]).float()]
        self.facts = torch.stack(facts, 1)
        self.prior = (3e-3 / (3e-3 + shares)).log()[:, None]  # smooth inverse frequency
        self.turn = nn.Parameter(torch.zeros(teacher.shape[1], DIMENSIONS))
        self.offsets = nn.Embedding(self.known + 1, DIMENSIONS + 2, sparse=True)
        self.own_codes = nn.Embedding(_OWN_CODES + 1, CODE, _OWN_CODES, sparse=True)
        self.describer = nn.Sequential(nn.Linear(DIMENSIONS + 3, 64), nn.Tanh())
        self.weigher, self.coder = nn.Linear(64, 2), nn.Linear(64, CODE, bias=False)
        self.mixer = nn.Parameter(torch.randn(SIGNALS, UNITS) * 0.3)
        self.linear = nn.Linear(_LEARNED_FEATURES + fixed, 1)
        self.hidden, self.out = (
            nn.Linear(_LEARNED_FEATURES + fixed, HIDDEN),
            nn.Linear(HIDDEN, 1, False),
        )
        self.to_teacher = nn.Linear(DIMENSIONS, taught, bias=False)
        for zeroed in (self.offsets, self.own_codes, self.weigher, self.linear):
            for parameter in zeroed.parameters():
                nn.init.zeros_(parameter)
        self.coder.weight.data *= 0.3
        self.linear.weight.data[0, [0, 2, 3]] = torch.tensor([2.0, 2.0, 1.0])

    def words(self, rows: Tensor) -> Words:
        is_known, shared = (rows < self.known)[:, None], rows.clamp(max=self.known)
        start, offsets = self.teacher[rows], self.offsets(shared)
        projected = start[:, :DIMENSIONS] + start @ self.turn
        length = projected.norm(dim=1, keepdim=True)
        unit = projected / length
        seen = torch.cat([4 * unit, length], dim=1) * is_known
        described = self.describer(torch.cat([seen, self.facts[shared]], dim=1))
        weights = self.prior[shared] + self.weigher(described) + 4 * offsets[:, DIMENSIONS:]
        own = self.own_codes(rows.clamp(max=_OWN_CODES))
        return Words(
            F.normalize(unit + offsets[:, :DIMENSIONS] * is_known),
            weights.clamp(-5, 1.5).exp(),
            self.coder(described) + own,
            offsets.square().sum() + own.square().sum(),
        )

    def sentences(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The unit vectors of sentences that are padded with -1, and the penalty."""
        distinct, places = rows.clamp(min=0).unique(return_inverse=True)
        words = self.words(distinct)
        weights = F.embedding(places, words.weights[:, :1])[..., 0] * (rows >= 0)
        sums = F.embedding_bag(places, words.vectors, mode="sum", per_sample_weights=weights)
        return F.normalize(sums), words.penalty

    def forward(self, rows: Tensor, fixed: Tensor) -> tuple[Tensor, Tensor]:
        """Scores from (side, pair, word) rows, and the penalty."""
        distinct, places = rows.clamp(min=0).unique(return_inverse=True)
        words, is_there = self.words(distinct), rows >= 0
        vectors, weights, codes = (F.embedding(places, each) for each in words[:3])
        weights, both = (
            weights * is_there[..., None],
            is_there[0, :, :, None] & is_there[1, :, None],
        )
        same = (rows[0, :, :, None] == rows[1, :, None]) & both
        is_shared = torch.stack([same.any(dim=2), same.any(dim=1)])
        one, other = vectors.unbind()
        grid = (one @ other.mT).masked_fill(~both, -2)
        best, partners = map(torch.stack, zip(grid.max(dim=2), grid.max(dim=1), strict=True))
        best, matching = best.clamp(0, 1), weights[..., 1]
        signals = _signals(best, partners, is_shared, is_there, matching)
        features = torch.cat(
            [
                _sums(vectors, weights[..., 0], is_shared),
                _alignment(best, matching),
                _context(codes * is_there[..., None], signals @ self.mixer, partners, is_there),
                fixed,
            ],
            dim=1,
        )
        scores = self.linear(features) + self.out(self.hidden(features).relu())
        return scores[:, 0], words.penalty


def _sums(vectors: Tensor, weights: Tensor, is_shared: Tensor) -> Tensor:
    a, b = torch.stack([weights, weights * ~is_shared], dim=2) @ vectors
    floor = torch.tensor([1e-9, 0.05])
    squares = (a.square().sum(-1) + floor) * (b.square().sum(-1) + floor)
    return ((a * b).sum(-1) + floor) / squares.sqrt()


def _alignment(best: Tensor, weights: Tensor) -> Tensor:
    mass = weights.sum(-1)
    covered, *hinged = ((weights * (best - h).relu()).sum(-1) / (1 - h) for h in HINGES)
    two_sided = (
        covered / mass,
        (mass - covered).log1p(),
        (weights * (1 - best)).amax(-1),
        mass.log1p(),
    )
    first, *others = (values.sort(dim=0)[0].T for values in two_sided)
    return torch.cat([first, *((x.sum(0) / mass.sum(0))[:, None] for x in hinged), *others], dim=1)


def _signals(
    best: Tensor, partners: Tensor, is_shared: Tensor, is_there: Tensor, weights: Tensor
) -> Tensor:
    lengths, places = is_there.sum(-1, keepdim=True), torch.arange(best.shape[-1])
    is_first, is_last = places == 0, places == lengths - 1
    before = torch.where(is_first, -1, partners.roll(1, -1))
    after = torch.where(is_last, lengths.flip(0), partners.roll(-1, -1))
    signals = (
        *(is_there, best, is_shared, (best - 0.6).relu()),
        *(torch.where(is_first, 1, best.roll(1, -1)), torch.where(is_last, 1, best.roll(-1, -1))),
        *(before == partners - 1, after == partners + 1, before > partners),
        partners.flip(0).gather(-1, partners) == places,
        (places / lengths - partners / lengths.flip(0)).abs(),
        weights * (1 - best),
    )
    return torch.stack([signal.float() for signal in signals], dim=-1)


def _context(codes: Tensor, mixed: Tensor, partners: Tensor, is_there: Tensor) -> Tensor:
    own, left, right, opposite = codes.split(UNITS, dim=-1)
    units = mixed + own + opposite.flip(0).gather(2, partners[..., None].expand_as(own))
    units = units + F.pad(left, (0, 0, 1, -1)) + F.pad(right, (0, 0, -1, 1))
    one, other = (units.relu() * is_there[..., None]).sum(dim=2)
    return torch.cat([one + other, torch.minimum(one, other)], dim=1).log1p()
