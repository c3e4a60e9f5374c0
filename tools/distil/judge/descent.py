"""Fits the judge's network by gradient descent. Only whole pairs have labels, never their edits."""

from typing import NamedTuple

import numpy as np
import torch

from stslib._store import Arrays
from stslib.judge.network import forward
from stslib.judge.signals import Signals
from stslib.lexicon.learned import DIMENSIONS
from stslib.text.arrays import offsets_of

_WORD, _FIRST, _SECOND, _HIDDEN = 24, 48, 16, 32  # units
_LABELLED = 128  # pairs in a batch
_EPOCHS, _RATE = 5, 4e-3


class Descent(NamedTuple):
    drawn: int  # weak pairs in each batch
    members: int = 6
    decay: float = 0.05
    hidden_words: float = 0.05  # of a batch's vectors, so that it learns to judge unknown words


class Examples(NamedTuple):
    signals: Signals  # with the edits in the order of their pairs
    same: np.ndarray  # from 0 to 1
    weights: np.ndarray

    @classmethod
    def of(cls, signals: Signals, *columns: np.ndarray) -> "Examples":
        order = np.argsort(signals.owners, kind="stable")
        by_edit = {name: getattr(signals, name)[order] for name in ("of_edits", "owners", "words")}
        return cls(signals._replace(**by_edit), *columns)

    def take(self, rows: np.ndarray) -> Signals:
        of_pairs, of_edits, owners, words, vectors = self.signals
        starts, stops = (owners.searchsorted(2 * rows + end) for end in (0, 2))
        sizes = stops - starts
        edits = (starts - offsets_of(sizes)[:-1]).repeat(sizes) + np.arange(sizes.sum())
        used, places = np.unique(words[edits], return_inverse=True)
        owned = 2 * np.arange(len(rows)).repeat(sizes) + owners[edits] % 2
        return Signals(of_pairs[rows], of_edits[edits], owned, places.reshape(-1, 4), vectors[used])


def descended(examples: Examples, labelled: np.ndarray, weak: np.ndarray, how: Descent) -> Arrays:
    """From these rows. Some of the `weak` ones are drawn for each batch."""
    torch.manual_seed(0)
    draw, weights = np.random.default_rng(0), _initial(examples.signals, how.members)
    scales = {name: torch.from_numpy(each) for name, each in _scales(examples.signals).items()}
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=how.decay, fused=True)
    steps = len(labelled) // _LABELLED
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, _EPOCHS * steps, pct_start=0.1)
    for _ in range(_EPOCHS):
        for some in np.array_split(draw.permutation(labelled), steps):
            rows = np.append(some, draw.choice(weak, how.drawn))
            odds = _log_odds(weights | scales, examples.take(rows), how)
            same, weight = (torch.tensor(each[rows]).float() for each in examples[1:])
            entropy = torch.nn.functional.binary_cross_entropy_with_logits
            optimiser.zero_grad()
            entropy(odds, same.expand_as(odds), weight).backward()
            optimiser.step()
            schedule.step()
    found = {name: values.detach().numpy() for name, values in (weights | scales).items()}
    return found | {"calibration": np.array([1.0, 0.0])}


def _log_odds(weights: dict[str, torch.Tensor], given: Signals, how: Descent) -> torch.Tensor:
    signals = Signals._make(map(torch.from_numpy, given))
    is_shown = torch.rand(len(signals.vectors), 1) > how.hidden_words

    def by_owner(rows: torch.Tensor) -> torch.Tensor:
        sums = torch.zeros(how.members, 2 * len(signals.of_pairs), rows.shape[-1])
        return sums.index_add(1, signals.owners, rows)

    shown = signals._replace(vectors=signals.vectors * is_shown)
    return forward(torch, weights, shown, by_owner)[0]


def _scales(signals: Signals) -> Arrays:
    kinds = {"pair": signals.of_pairs, "edit": signals.of_edits}
    means = {f"{kind}_means": rows.mean(axis=0, dtype=float) for kind, rows in kinds.items()}
    spreads = {f"{kind}_spreads": rows[::7].std(axis=0) + 0.2 for kind, rows in kinds.items()}
    return {name: values.astype(np.float32) for name, values in (means | spreads).items()}


def _initial(signals: Signals, members: int) -> dict[str, torch.Tensor]:
    of_pairs, of_edits = signals.of_pairs.shape[1], signals.of_edits.shape[1]
    layers = {
        "first": (of_edits + of_pairs + 6 * _WORD, _FIRST),
        "second": (_FIRST, _SECOND),
        "edit": (_SECOND, 1),
        "pair": (2 + 2 * _SECOND, _HIDDEN),
        "out": (_HIDDEN, 1),
    }
    shapes = layers | {"edit_direct": (of_edits, 1), "pair_direct": (of_pairs, _HIDDEN)}
    weights = {name: 0.7 / n**0.5 * torch.randn(members, n, m) for name, (n, m) in shapes.items()}
    weights |= {f"{name}_bias": torch.zeros(members, 1, m) for name, (_, m) in layers.items()}
    weights["words"] = 0.3 * torch.randn(DIMENSIONS, _WORD)
    return {name: values.requires_grad_() for name, values in weights.items()}
