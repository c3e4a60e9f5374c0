"""Fits the network to pairs of tables. A left row's contenders and "no match" share its chance."""

import logging
import random
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import torch

import stslib
from stslib import _store
from stslib._home import SHIPPED
from stslib._store import Arrays
from stslib.judge.judge import Judge
from stslib.judge.matcher.contest import CONTENDERS, Contest
from stslib.judge.matcher.likeness import plainly
from stslib.judge.matcher.matcher import NAME, Matcher, forward, with_scores
from stslib.judge.matcher.rarities import Rarities
from stslib.model import scorer_of
from stslib.search.criteria import THOROUGH
from stslib.search.join.reference import Reference
from stslib.text.pairs import as_texts
from tools.distil.matcher.joins import Join, sentence_joins, translated_joins
from tools.distil.matcher.names import name_joins
from tools.distil.sources import Sources

log = logging.getLogger(__name__)

_UNITS, _EPOCHS, _ROWS = 16, 6, 256  # and left rows in a batch
_RATE, _DECAY = 1e-2, 0.3
_REWORDED = 1.5  # the weight of a sentence's match. Real rewordings are wider than those at hand


def rebuild_matcher(sources: Sources) -> None:
    draw = random.Random(0)
    english = [*name_joins(sources, draw), *sentence_joins(sources, draw)]
    tables = {"en-2": english, "multi-1": [*english, *translated_joins(sources, draw)]}
    parts = {table: fitted(table, joins) for table, joins in tables.items()}
    _store.write(SHIPPED / "matcher", "matcher", {"name": NAME}, parts)


def fitted(table: str, joins: Sequence[Join]) -> Arrays:
    scorer = scorer_of(stslib.load(table))
    matcher = Matcher(scorer, scorer, Judge.of(scorer), {})
    lessons = zip(*(_lessons(matcher, join) for join in joins), strict=True)
    return _descended(*(torch.from_numpy(np.concatenate(each)) for each in lessons))


def _lessons(matcher: Matcher, join: Join) -> tuple[np.ndarray, ...]:
    """By left row: its contenders' signals, which there are, the right one, and a weight."""
    ours, theirs = as_texts(join.left), as_texts(join.right)
    rarities = Rarities.of(matcher.judge.vocabulary, plainly(ours), plainly(theirs))
    scopes = [pa.repeat("", len(texts)) for texts in (ours, theirs)]
    reference = Reference(matcher, rarities, pa.table({"scope": scopes[1], "text0": theirs}))
    left, right = matcher.side(ours), reference.side
    candidates = reference.candidates(left, scopes[0], THOROUGH)
    rows, places, _ = contest = Contest.of(left, right, candidates, rarities.trigrams, fewest=1)
    features = contest.features(left, right, matcher.judge.vocabulary, rarities)
    found = with_scores(features, matcher.usual.scores(ours.take(rows), theirs.take(places)))
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    signals = np.zeros((len(ours), CONTENDERS, found.shape[1]), np.float32)
    is_there, answers = np.zeros(signals.shape[:2], bool), np.full(len(ours), CONTENDERS)
    signals[rows, ranks], is_there[rows, ranks] = found, True
    is_right = places == join.answers[rows]
    answers[rows[is_right]] = ranks[is_right]
    weights = np.where((answers < CONTENDERS) & (join.kind != "names"), _REWORDED, 1)
    return tuple(each[is_there[:, 0]] for each in (signals, is_there, answers, weights))


def _descended(
    signals: torch.Tensor, is_there: torch.Tensor, answers: torch.Tensor, shares: torch.Tensor
) -> Arrays:
    torch.manual_seed(0)
    width, batches = signals.shape[2], len(signals) // _ROWS
    shapes = {"first": (width, _UNITS), "first_bias": (_UNITS,), "out": (_UNITS,)}
    shapes |= {"direct": (width,), "out_bias": (1,)}
    weights = {name: (0.1 * torch.randn(shape)).requires_grad_() for name, shape in shapes.items()}
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, _EPOCHS * batches)
    weights |= {"means": signals[is_there].mean(0), "spreads": signals[is_there].std(0) + 0.05}
    for epoch in range(_EPOCHS):
        losses = []
        for rows in torch.randperm(len(signals))[: batches * _ROWS].view(batches, _ROWS):
            odds = forward(weights, signals[rows]).masked_fill(~is_there[rows], -30)
            chances = torch.nn.functional.pad(odds, (0, 1)).log_softmax(dim=1)
            loss = -(chances[torch.arange(_ROWS), answers[rows]] * shares[rows]).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
        log.info("epoch %d: loss %.4f", epoch, np.mean(losses))
    return {name: values.detach().numpy() for name, values in weights.items()}
