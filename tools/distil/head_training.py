"""Trains the head of `accurate` on the frozen encoder's vectors."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from stslib._store import Arrays
from stslib.models.contextual.encoder import Encoded, Encoder
from stslib.models.contextual.head import KEY, Side, forward
from stslib.models.contextual.model import families_for, padded
from stslib.models.lexical.model import LexicalModel
from stslib.text.arrays import Ragged, offsets_of
from tools.distil.trained import features_of

_AXES = 192  # of the tokens' vectors, which is all that training sees
_MEANING, _UNITS, _APART, _HIDDEN = 48, 48, 16, 64
_BATCH, _SORTED = 128, 20  # pairs; and batches that are sorted by length together
_LONGEST = 64  # tokens of a training sentence


@dataclass(frozen=True)
class Schedule:
    steps: int = 6_000
    rate: float = 5e-3
    decay: float = 0.2
    dropout: float = 0.15
    binary_weight: float = 0.5
    seed: int = 0


class Examples(NamedTuple):
    pairs: pd.DataFrame  # with label, domain, is_binary, and its `share` of the training
    places: np.ndarray  # by side: of its text in `encoded`
    lexical: np.ndarray
    encoded: Encoded
    axes: np.ndarray

    def take(self, rows: np.ndarray) -> "Examples":
        taken = self.pairs.iloc[rows], self.places[:, rows], self.lexical[rows]
        return Examples(*taken, self.encoded, self.axes)


def examples_of(pairs: pd.DataFrame, encoder: Encoder, first: LexicalModel) -> Examples:
    places, texts = pd.factorize(pd.concat([pairs["sentence1"], pairs["sentence2"]]))
    tokens, places = encoder.tokens(list(texts)), places.reshape(2, -1)
    sample = encoder.encode(tokens[:: 1 + len(tokens) // 5_000], np.eye(384, dtype=np.float32))
    states = sample.tokens.values
    axes = np.linalg.eigh(states.T @ states)[1][:, : -_AXES - 1 : -1].astype(np.float16)
    is_fit = encoder.can_read(tokens) & (np.array(list(map(len, tokens))) <= _LONGEST)
    lexical = features_of(first.lexicon, pairs, families_for(first)).dense
    tokens = [t if fits else t[:1] for t, fits in zip(tokens, is_fit, strict=True)]
    with ThreadPoolExecutor(2) as pool:
        halves = tokens[: len(tokens) // 2], tokens[len(tokens) // 2 :]
        one, other = pool.map(lambda half: encoder.encode(half, axes), halves)
    codes = np.vstack([one.tokens.values, other.tokens.values])
    offsets = offsets_of(list(map(len, tokens)))
    encoded = Encoded(Ragged(offsets, codes), np.vstack([one.vectors, other.vectors]))
    return Examples(pairs, places, lexical, encoded, axes).take(
        np.flatnonzero(is_fit[places].all(axis=0))
    )


def trained_head(examples: Examples, schedule: Schedule) -> Arrays:
    torch.manual_seed(schedule.seed)
    pairs, draw = examples.pairs, np.random.default_rng(schedule.seed)
    weights, (domains, names) = _untrained(examples.lexical.shape[1]), pd.factorize(pairs["domain"])
    # A yes or a no says only which side of its set's own cut a pair is on.
    cuts = torch.full((len(names),), 3.8, requires_grad=True)
    matrices = [w for w in weights.values() if w.ndim == 2]
    rest = [cuts, *(w for w in weights.values() if w.ndim < 2)]
    groups = [
        {"params": matrices, "weight_decay": schedule.decay},
        {"params": rest, "weight_decay": 0},
    ]
    optimiser = torch.optim.AdamW(groups)
    rates = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, schedule.rate, schedule.steps, pct_start=0.1
    )
    labels, is_binary = (
        torch.tensor(pairs[n].to_numpy(np.float32)) for n in ("label", "is_binary")
    )
    drawn = draw.choice(
        len(pairs), schedule.steps * _BATCH, p=pairs["share"] / pairs["share"].sum()
    )
    lengths = examples.encoded.tokens.lengths[examples.places].max(axis=0)
    for block in np.split(drawn, range(_SORTED * _BATCH, len(drawn), _SORTED * _BATCH)):
        for rows in draw.permutation(block[np.argsort(lengths[block])].reshape(-1, _BATCH)):
            scores = scores_of(weights, examples, rows, schedule.dropout)
            graded = torch.nn.functional.smooth_l1_loss(scores, labels[rows], reduction="none")
            signed = (2 * labels[rows] - 1) * (scores - cuts[domains[rows]])
            binary = schedule.binary_weight * torch.nn.functional.softplus(-2 * signed)
            optimiser.zero_grad()
            torch.lerp(graded, binary, is_binary[rows]).mean().backward()
            optimiser.step()
            rates.step()
    arrays = {name: values.detach().numpy() for name, values in weights.items()}
    return arrays | {"projection": examples.axes.astype(np.float32) @ arrays["projection"]}


def scores_of(
    weights: dict[str, torch.Tensor], examples: Examples, rows: np.ndarray, dropout: float = 0
) -> torch.Tensor:
    """Both sides lose the same axes, or equal tokens would seem to differ."""
    projection = weights["projection"] * torch.nn.functional.dropout(torch.ones(_AXES, 1), dropout)
    sides = (
        map(torch.from_numpy, padded(examples.encoded, side[rows])) for side in examples.places
    )
    a, b = (Side(codes.float() @ projection, mask, vectors) for codes, mask, vectors in sides)
    return forward(torch, weights, a, b, torch.from_numpy(examples.lexical[rows]))[0]


def _untrained(lexical: int) -> dict[str, torch.Tensor]:
    """It starts from the cosine, and from an alignment by the tokens' own vectors."""

    def noise(rows: int, columns: int, size: float = 1) -> torch.Tensor:
        return size * torch.randn(rows, columns) / rows**0.5

    inputs = 1 + lexical + 4 * _UNITS + _APART
    weights = {
        "projection": torch.cat(
            [torch.eye(_AXES, KEY) + noise(_AXES, KEY, 0.5), noise(_AXES, _MEANING)], 1
        ),
        "sharpness": torch.tensor(12.0),
        "units": noise(2 * _MEANING + 2, _UNITS, 0.5),
        "units_bias": torch.zeros(_UNITS),
        "apart": noise(384, _APART),
        "together": noise(384, _APART),
        "hidden": noise(inputs, _HIDDEN, 0.3),
        "bias": torch.zeros(_HIDDEN),
        "out": 5 * torch.eye(1, inputs + _HIDDEN)[0],
        "intercept": torch.tensor(-0.3),
    }
    return {name: values.requires_grad_() for name, values in weights.items()}
