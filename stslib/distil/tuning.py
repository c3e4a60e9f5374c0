"""Trains the learned word table."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse
import torch
from torch import Tensor
from torch.nn import functional as F

from stslib._store import Arrays
from stslib.distil.student import Student
from stslib.features.batch import Batch
from stslib.features.counting import tally
from stslib.lexicon.learned import Vocabulary, compile_learned
from stslib.lexicon.lexicon import Lexicon
from stslib.text.arrays import Ragged, distinct, encoded
from stslib.text.pairs import as_texts
from stslib.text.tokens import tokenise

log = logging.getLogger(__name__)

_LONGEST = 48  # distinct words of a sentence that training looks at
_BATCH = 128


@dataclass(frozen=True)
class Settings:
    epochs: int = 4
    shared_rate: float = 3e-4
    offset_rate: float = 2e-3
    head_rate: float = 5e-3
    offset_penalty: float = 1e-3
    turn_penalty: float = 1e-3
    sentence_loss: float = 10.0
    cosine_loss: float = 0.1


@dataclass(frozen=True)
class Source:
    """The table's words, commonest first, with what the teachers and the corpus say of them."""

    words: list[str]
    counts: np.ndarray
    name_shares: np.ndarray
    vectors: np.ndarray

    def number(self, texts: Sequence[str]) -> tuple[Ragged, np.ndarray]:
        """Each text's distinct rows, and the vectors of all rows. Unknown words get new rows."""
        batch, vocabulary = (
            Batch(tokenise(as_texts(texts)), Lexicon({})),
            Vocabulary(encoded(self.words)),
        )
        rows, keys = vocabulary.find(batch.lower_forms)
        unknown = np.flatnonzero(rows < 0)
        numbers, firsts = distinct(keys[unknown])
        rows[unknown] = len(self.words) + numbers
        pieces, weights = vocabulary.pieces(batch.lower_forms.take(unknown[firsts]))
        weights /= np.bincount(pieces.owners, weights)[pieces.owners]
        mixture = scipy.sparse.csr_matrix(
            (weights, pieces.values, pieces.offsets), (pieces.size, len(self.words))
        )
        own = np.random.default_rng(0).normal(0, 0.02, (pieces.size, self.vectors.shape[1]))
        sentences = Ragged(batch.words.offsets, rows[batch.words.values])
        is_first = tally(sentences.take(np.tile(np.arange(sentences.size), 2))).is_first
        vectors = np.vstack([self.vectors, mixture @ self.vectors + own], dtype=np.float32)
        return sentences.keep(is_first[: len(sentences.values)]), vectors


def tune(
    source: Source,
    pairs: Sequence[tuple[str, str]],
    labels: np.ndarray,
    fixed: np.ndarray,
    sentences: Sequence[str],
    embeddings: np.ndarray,
    settings: Settings,
) -> Arrays:
    """Fits the pairs' labels, while the sentences' cosines follow those of the teacher's embeddings.

    `fixed` has the pairs' features that do not depend on the table, so that it need not learn them.
    """
    torch.manual_seed(0)
    draw = np.random.default_rng(0)
    numbered, vectors = source.number([*(a for a, _ in pairs), *(b for _, b in pairs), *sentences])
    rows, lengths = _padded(numbered), numbered.lengths.clip(max=_LONGEST)
    pair_rows, pair_lengths = (
        rows[: 2 * len(pairs)].reshape(2, len(pairs), -1),
        lengths[: 2 * len(pairs)].reshape(2, -1).max(0),
    )
    counts = np.pad(source.counts, (0, len(vectors) - len(source.words)))
    student = Student(vectors, counts, fixed.shape[1])
    targets, extras, taught = (
        torch.tensor(x, dtype=torch.float32) for x in (labels, fixed, embeddings)
    )
    heads = [*student.linear.parameters(), *student.head.parameters()]
    groups = [
        {"params": [student.turn]},
        {"params": student.weigher.parameters(), "lr": 1e-3},
        {"params": heads, "lr": settings.head_rate},
    ]
    optimisers = [
        torch.optim.Adam(groups, settings.shared_rate),
        torch.optim.SparseAdam(student.offsets.parameters(), settings.offset_rate),
    ]
    steps = [some for _ in range(settings.epochs) for some in _batches(pair_lengths, draw)]
    schedules = [
        torch.optim.lr_scheduler.LinearLR(each, 1, 0.02, len(steps)) for each in optimisers
    ]
    sentence_batches: list[np.ndarray] = []
    for step, some in enumerate(steps):
        scores, cosines, penalty = student(
            pair_rows[:, some, : pair_lengths[some].max()], extras[some]
        )
        error = F.smooth_l1_loss(scores, targets[some])
        loss = error + settings.cosine_loss * F.mse_loss(5 * cosines, 0.8 * targets[some] + 1)
        if settings.sentence_loss:
            sentence_batches = sentence_batches or _batches(lengths[2 * len(pairs) :], draw)
            chosen = sentence_batches.pop()
            places = 2 * len(pairs) + chosen
            similarities, more = student.similarities(rows[places, : lengths[places].max()])
            loss += settings.sentence_loss * F.mse_loss(
                similarities, taught[chosen] @ taught[chosen].T
            )
            penalty += more
        loss += (
            settings.offset_penalty * penalty + settings.turn_penalty * student.turn.square().sum()
        )
        student.zero_grad()
        loss.backward()
        for stepper in (*optimisers, *schedules):
            stepper.step()
        if step % 500 == 0:
            log.info("step %d of %d: error %.3f", step, len(steps), error.item())
    return _export(student, source)


def _export(student: Student, source: Source) -> Arrays:
    with torch.no_grad():
        vectors, weights, _ = (
            part.numpy() for part in student.words(torch.arange(len(student.teacher)))
        )
    known = len(source.words)
    unknown = [*np.median(weights[known - 1 :], axis=0), 0.5]
    traits = np.vstack([np.column_stack([weights[:known], source.name_shares]), unknown])
    return compile_learned(source.words, vectors[:known], traits)


def _padded(sentences: Ragged) -> Tensor:
    columns = np.arange(len(sentences.values)) - sentences.offsets[sentences.owners]
    rows, fits = np.full((sentences.size, _LONGEST), -1), columns < _LONGEST
    rows[sentences.owners[fits], columns[fits]] = sentences.values[fits]
    return torch.tensor(rows)


def _batches(lengths: np.ndarray, draw: np.random.Generator) -> list[np.ndarray]:
    """In random order, each of roughly one length."""
    order = np.argsort(lengths + draw.normal(0, 2, len(lengths)))
    batches = np.array_split(order, max(1, len(order) // _BATCH))
    return [batches[number] for number in draw.permutation(len(batches))]
