"""Fits the network to pairs. A pair's odds are the sum of its leftovers', so none needs a label."""

import logging
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import torch

import stslib
from stslib import _store
from stslib._home import SHIPPED
from stslib._store import Arrays
from stslib.lexicon.learned import DIMENSIONS
from stslib.lexicon.lexicon import word_tables
from stslib.models.judge.difference import Difference
from stslib.models.judge.evidence import Evidence
from stslib.models.judge.judge import NAME, remainders, vocabulary_of
from stslib.models.judge.network import context_of, forward
from stslib.models.judge.words import Vocabulary
from stslib.text.arrays import decoded, restored
from stslib.text.pairs import as_texts
from tools.distil.judge.lessons import english_lessons, translated_lessons
from tools.distil.judge.senses import compile_senses
from tools.distil.sources import Sources

log = logging.getLogger(__name__)

_LOWEST = 2.6  # the score of a pair that is learned from, unless it is nearly one string
_PAIRS, _EPOCHS = 256, 5  # in a batch
_FIRST, _SECOND = 48, 24  # units
_RATE, _DECAY, _DROPOUT = 4e-3, 0.05, 0.3


class _Batch(NamedTuple):
    signals: torch.Tensor
    vectors: torch.Tensor  # in int8
    scales: torch.Tensor
    sides: torch.Tensor  # of each leftover: twice its pair, and 1 for B
    labels: torch.Tensor


def rebuild_judge(sources: Sources) -> None:
    words = decoded(restored(word_tables(("learned", "context")).parts["learned"], "words"))
    senses, english = compile_senses(words), english_lessons(sources)
    both = pd.concat([english.sample(frac=0.6, random_state=0), translated_lessons(sources)])
    parts = {
        table: fitted(lessons, table, vocabulary_of(table, senses))
        for table, lessons in {"en-2": english, "multi-1": both}.items()
    }
    _store.write(SHIPPED / "judge", "judge", {"name": NAME}, parts | {"senses": senses})


def fitted(lessons: pd.DataFrame, table: str, vocabulary: Vocabulary) -> Arrays:
    lessons = lessons.drop_duplicates(["a", "b"]).sample(frac=1, random_state=0)
    left = remainders(as_texts(lessons["a"]), as_texts(lessons["b"]))
    sameness = Difference(vocabulary, left).sameness
    is_asked = (stslib.load(table).score(left.a, left.b) >= _LOWEST) | (sameness > 0.7)
    is_asked |= np.asarray(pc.equal(left.b, ""))
    rows, labels = np.flatnonzero(is_asked & (sameness < 1)), lessons[["in_a", "in_b"]].to_numpy()
    batches = [
        _batch(Difference(vocabulary, left.take(some)), labels[some])
        for some in np.array_split(rows, len(rows) // _PAIRS)
    ]
    log.info("%s: learning from %d pairs", table, len(rows))
    return _descended(batches)


def _batch(difference: Difference, labels: np.ndarray) -> _Batch:
    evidence, words = Evidence(difference), difference.words
    forms, sides = context_of(evidence), 2 * difference.pairs + difference.sides
    arrays = evidence.signals, words.vectors[forms], words.scales[forms] * (forms >= 0), sides
    return _Batch._make(map(torch.from_numpy, (*arrays, labels.astype(np.float32))))


def _descended(batches: list[_Batch]) -> Arrays:
    torch.manual_seed(0)
    width = batches[0].signals.shape[1]
    shapes = {
        "signals": (width, _FIRST),
        "vectors": (3 * DIMENSIONS, _FIRST),
        "first_bias": (_FIRST,),
        "second": (_FIRST, _SECOND),
        "second_bias": (_SECOND,),
        "out": (_SECOND,),
        "direct": (width,),
        "out_bias": (1,),
    }
    weights = {name: (0.08 * torch.randn(shape)).requires_grad_() for name, shape in shapes.items()}
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=_DECAY)
    steps = _EPOCHS * len(batches)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, steps, pct_start=0.1)
    for epoch in range(_EPOCHS):
        losses = []
        for number in torch.randperm(len(batches)).tolist():
            optimiser.zero_grad()
            (loss := _loss(weights, batches[number])).backward()
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
        log.info("epoch %d: loss %.4f", epoch, np.mean(losses))
    return {name: values.detach().numpy() for name, values in weights.items()}


def _loss(weights: dict[str, torch.Tensor], batch: _Batch) -> torch.Tensor:
    """Words' vectors are often hidden, so that it learns to judge words that it has not met."""
    scales = batch.scales * (torch.rand(batch.scales.shape) > _DROPOUT)
    meanings = (batch.vectors * scales[:, :, None]).flatten(1) @ weights["vectors"]
    odds = forward(weights, batch.signals, meanings)[0]
    sums = torch.zeros(batch.labels.numel()).index_add(0, batch.sides, odds.clamp(max=30).exp())
    by_side, by_pair = sums.view(-1, 2) + 1e-9, sums.view(-1, 2).sum(dim=1) + 1e-9
    entropy = torch.nn.functional.binary_cross_entropy_with_logits
    is_told = ~batch.labels.isnan() & (by_side > 1e-8)
    either = batch.labels.nan_to_num(1).max(dim=1).values
    return entropy(by_pair.log(), either) + entropy(by_side[is_told].log(), batch.labels[is_told])
