"""Trains the learned word table."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse
import torch
from torch import Tensor
from torch.nn import functional as F

from stslib._store import Arrays
from stslib.features.batch import Batch
from stslib.features.counting import tally
from stslib.lexicon.learned import Vocabulary, compile_learned
from stslib.lexicon.lexicon import Lexicon
from stslib.models.labelled import Labelled
from stslib.text.arrays import Ragged, decoded, encoded, restored
from stslib.text.hashing import distinct
from stslib.text.pairs import as_texts
from stslib.text.tokens import tokenise
from tools.distil.student import Student

log = logging.getLogger(__name__)

_LONGEST = 48  # distinct words of a sentence that training looks at
_BATCH = 128
_COSINE_LOSS, _SENTENCE_LOSS, _PENALTY = 0.05, 25.0, 5e-4


@dataclass(frozen=True)
class Source:
    """The table's words, commonest first, with what the teachers and the corpus say of them."""

    words: list[str]
    counts: np.ndarray
    name_shares: np.ndarray
    vectors: np.ndarray

    def number(self, texts: Sequence[str]) -> tuple[Ragged, np.ndarray]:
        """Each text's distinct rows, and the vectors of all rows. Unknown words get new rows."""
        batch = Batch(tokenise(as_texts(texts)), Lexicon({}))
        lower, vocabulary = batch.tokens.forms.lower, Vocabulary(encoded(self.words))
        rows, keys = vocabulary.find(lower)
        unknown = np.flatnonzero(rows < 0)
        numbers, firsts = distinct(keys[unknown])
        rows[unknown] = len(self.words) + numbers
        pieces, weights = vocabulary.pieces(lower.take(unknown[firsts]))
        weights /= np.bincount(pieces.owners, weights)[pieces.owners]
        mixture = scipy.sparse.csr_matrix(
            (weights, pieces.values, pieces.offsets), (pieces.size, len(self.words))
        )
        own = np.random.default_rng(0).normal(0, 0.02, (pieces.size, self.vectors.shape[1]))
        sentences = batch.words.through(rows)
        is_first = tally(sentences.take(np.tile(np.arange(sentences.size), 2))).is_first
        vectors = np.vstack([self.vectors, mixture @ self.vectors + own], dtype=np.float32)
        return sentences.keep(is_first[: len(sentences.values)]), vectors


def tune(
    source: Source,
    pairs: Labelled,
    fixed: np.ndarray,
    sentences: Sequence[str],
    embeddings: np.ndarray,
    epochs: int = 2,
) -> Arrays:
    """Fits the pairs' labels, while the sentences' cosines follow the teacher's embeddings.

    `fixed` has the pairs' other features, so that the table need not learn what they know.
    """
    torch.manual_seed(0)
    draw, count = np.random.default_rng(0), len(pairs.a)
    numbered, vectors = source.number([*pairs.a, *pairs.b, *sentences])
    rows, lengths = _padded(numbered), numbered.lengths.clip(max=_LONGEST)
    pair_rows = rows[: 2 * count].reshape(2, count, -1)
    pair_lengths = lengths[: 2 * count].reshape(2, -1).max(0)
    student = Student(
        vectors, np.pad(source.counts, (0, len(vectors) - len(source.words))), fixed.shape[1]
    )
    labels, extras, taught = (
        torch.tensor(x, dtype=torch.float32) for x in (pairs.labels, fixed, embeddings)
    )
    steps = [some for _ in range(epochs) for some in _batches(pair_lengths, draw)]
    steppers, waiting = _steppers(student, len(steps)), list[np.ndarray]()
    for step, some in enumerate(steps):
        scores, cosines, penalty = student(
            pair_rows[:, some, : pair_lengths[some].max()], extras[some]
        )
        waiting = waiting or _batches(lengths[2 * count :], draw)
        chosen = waiting.pop()
        similarities, more = student.similarities(
            rows[2 * count + chosen, : lengths[2 * count + chosen].max()]
        )
        loss = (
            F.smooth_l1_loss(scores, labels[some])
            + _COSINE_LOSS * F.mse_loss(5 * cosines, 0.8 * labels[some] + 1)
            + _SENTENCE_LOSS * F.mse_loss(similarities, taught[chosen] @ taught[chosen].T)
            + _PENALTY * (penalty + more + student.turn.square().sum())
        )
        student.zero_grad()
        loss.backward()
        for stepper in steppers:
            stepper.step()
        if step % 200 == 0:
            log.info("step %d of %d: loss %.3f", step, len(steps), loss.item())
    return _export(student, source)


def averaged(tables: Sequence[Arrays]) -> Arrays:
    """Tables that were tuned from one start lie close together, and their mean is better."""
    vectors = sum(table["vectors"] * table["scales"][:, None] for table in tables)
    traits = np.mean([table["traits"].astype(np.float32) for table in tables], axis=0)
    return compile_learned(decoded(restored(tables[0], "words")), np.asarray(vectors), traits)


def _steppers(student: Student, steps: int) -> list[Any]:
    """The optimisers, and the schedules that bring their rates down."""
    groups = [
        {"params": [student.turn], "lr": 2e-4},
        {"params": student.weigher.parameters(), "lr": 1e-3},
        {"params": [*student.linear.parameters(), *student.head.parameters()], "lr": 5e-3},
    ]
    optimisers = [
        torch.optim.Adam(groups),
        torch.optim.SparseAdam(student.offsets.parameters(), 2e-3),
    ]
    return [
        *optimisers,
        *(torch.optim.lr_scheduler.LinearLR(each, 1, 0.02, steps) for each in optimisers),
    ]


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
