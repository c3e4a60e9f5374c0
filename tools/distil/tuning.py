"""Trains the table, the head and the network together."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
import torch
from torch import Tensor
from torch.nn import functional as F

from stslib._store import Arrays
from stslib.features.batch import Batch
from stslib.features.counting import tally
from stslib.lexicon import learned
from stslib.lexicon.lexicon import CONTEXT, Lexicon
from stslib.models.lexical.network import Network
from stslib.text.arrays import encoded
from stslib.text.hashing import distinct
from stslib.text.pairs import as_texts
from stslib.text.phrases import PhraseTokeniser
from tools.distil.student import Student
from tools.distil.vocabulary import Vocabulary

log = logging.getLogger(__name__)

_LONGEST = 40  # distinct words of a sentence that training looks at
_PAIRS, _SENTENCES = 192, 160  # in a step
_CODE_LEVELS = 31


@dataclass(frozen=True)
class Settings:
    steps: int = 4_000
    sentence_loss: float = 12.0
    vector_loss: float = 1.0
    binary_loss: float = 0.5
    penalty: float = 5e-5
    with_context: bool = True


@dataclass(frozen=True)
class Course:
    """`pairs` has the sentences, label, domain, is_binary, and each one's `share` of the steps."""

    pairs: pd.DataFrame
    fixed: np.ndarray  # their features that do not depend on the table
    sentences: Sequence[str]
    domains: np.ndarray  # of those
    embeddings: np.ndarray  # of those


def untrained(vocabulary: Vocabulary, fixed: int, vectors: np.ndarray | None = None) -> Student:
    torch.manual_seed(0)
    counts = np.array(list(vocabulary.counts.values()))
    is_phrase = np.array([" " in word for word in vocabulary.words])
    start = np.vstack([vocabulary.vectors, vocabulary.vectors[-1:]]) if vectors is None else vectors
    return Student(start, counts, is_phrase, fixed)


def tune(vocabulary: Vocabulary, course: Course, settings: Settings) -> Student:
    """Fits the pairs' labels, while the sentences' vectors follow the bi-encoder's."""
    pairs, draw = course.pairs, np.random.default_rng(0)
    texts = [*pairs["sentence1"], *pairs["sentence2"], *course.sentences]
    rows, vectors = _numbered(vocabulary, texts)
    student = untrained(vocabulary, course.fixed.shape[1], vectors)
    if not settings.with_context:
        student.mixer.data[:], student.mixer.data[0] = 0, -100  # no unit is ever above zero
    pair_rows, sentence_rows = (
        rows[: 2 * len(pairs)].reshape(2, len(pairs), -1),
        rows[2 * len(pairs) :],
    )
    lengths, sentence_lengths = (
        (pair_rows >= 0).sum(-1).amax(0).numpy(),
        (sentence_rows >= 0).sum(-1).numpy(),
    )
    labels, fixed, taught = (
        torch.tensor(np.asarray(x), dtype=torch.float32)
        for x in (pairs["label"], course.fixed, course.embeddings)
    )
    is_binary, sets = (
        torch.tensor(pairs["is_binary"].to_numpy()),
        torch.tensor(pairs["domain"].factorize()[0]),
    )
    cuts = torch.full(
        (int(sets.max()) + 1,), 3.0, requires_grad=True
    )  # where each set's yes begins
    steppers = _steppers(student, cuts, settings.steps)
    by_domain = _batches_by_domain(course.domains, draw)
    for step, some in enumerate(_batches(pairs["share"].to_numpy(), lengths, settings.steps, draw)):
        scores, penalty = student(pair_rows[:, some, : lengths[some].max()], fixed[some])
        chosen = next(by_domain)
        sums, more = student.sentences(sentence_rows[chosen, : sentence_lengths[chosen].max()])
        wanted, odds = labels[some], 2 * (scores - cuts[sets[some]])
        # Scores are clipped later, so overshooting an end of the scale costs nothing.
        clipped = torch.where(
            wanted <= 0, scores.clamp(min=0), torch.where(wanted >= 5, scores.clamp(max=5), scores)
        )
        errors = torch.where(
            is_binary[some],
            settings.binary_loss
            * F.binary_cross_entropy_with_logits(odds, wanted.clamp(max=1), reduction="none"),
            F.smooth_l1_loss(clipped, wanted, reduction="none"),
        )
        loss = (
            errors.mean()
            + settings.sentence_loss * F.mse_loss(sums @ sums.T, taught[chosen] @ taught[chosen].T)
            - settings.vector_loss
            * F.cosine_similarity(student.to_teacher(sums), taught[chosen]).mean()
            + settings.penalty * (penalty + more + student.turn.square().sum())
        )
        student.zero_grad()
        cuts.grad = None
        loss.backward()
        for stepper in steppers:
            stepper.step()
        if step % 500 == 0:
            log.info("step %d of %d: error %.3f", step, settings.steps, errors.mean().item())
    return student


def exported(student: Student, vocabulary: Vocabulary) -> tuple[dict[str, Arrays], Network]:
    """The lexicon's two parts, and the regressor."""
    with torch.no_grad():
        vectors, weights, codes, _ = (
            x.numpy() for x in student.words(torch.arange(student.known + 1))
        )
    traits = np.column_stack([weights, np.zeros(len(weights))])  # en-2 has no use for name shares
    table = learned.compile_learned(vocabulary.words, vectors[:-1], traits)
    step = np.quantile(np.abs(codes), 0.999) / _CODE_LEVELS
    head = {
        **_phrases(vocabulary).stored("phrases"),
        "codes": np.rint(codes / step).clip(-127, 127).astype(np.int8),
        "step": np.array(step, np.float32),
        "mixer": _array(student.mixer),
    }
    layers = (
        student.linear.bias[0],
        student.linear.weight[0],
        student.hidden.weight.T,
        student.hidden.bias,
    )
    network = Network(*map(_array, (*layers, student.out.weight[0])))
    return {"learned": table | {"same_as": vocabulary.same_as}, CONTEXT: head}, network


def _phrases(vocabulary: Vocabulary) -> Any:
    return encoded(word for word in vocabulary.words if " " in word)


def _array(values: Tensor) -> np.ndarray:
    return values.detach().numpy().copy(order="C")


def _numbered(vocabulary: Vocabulary, texts: Sequence[str]) -> tuple[Tensor, np.ndarray]:
    """Each text's distinct rows, padded; and all rows' vectors. Unknown words get new rows."""
    places, unique = pd.factorize(np.array(texts, object))
    batch = Batch(PhraseTokeniser(_phrases(vocabulary))(as_texts(unique)), Lexicon({}))
    known, start = (
        learned.Vocabulary(encoded(vocabulary.words), vocabulary.same_as),
        vocabulary.vectors,
    )
    lower = batch.tokens.forms.lower
    rows, keys = known.find(lower)
    unknown = np.flatnonzero(rows < 0)
    numbers, firsts = distinct(keys[unknown])
    rows[unknown] = len(start) + numbers
    pieces, weights = known.pieces(lower.take(unknown[firsts]))
    mixture = scipy.sparse.csr_matrix(
        (weights, pieces.values, pieces.offsets), (pieces.size, len(start))
    )
    composed = F.normalize(torch.tensor(mixture @ start)).numpy()
    own = np.random.default_rng(0).normal(0, learned.DIMENSIONS**-0.5, composed.shape)
    vectors = np.vstack([start, 0.8 * composed + 0.6 * own], dtype=np.float32)  # as in `learned`
    sentences = batch.words.through(rows)
    is_first = tally(sentences.take(np.tile(np.arange(sentences.size), 2))).is_first
    sentences = sentences.keep(is_first[: len(sentences.values)])
    columns = np.arange(len(sentences.values)) - sentences.offsets[sentences.owners]
    padded, fits = np.full((sentences.size, _LONGEST), -1), columns < _LONGEST
    padded[sentences.owners[fits], columns[fits]] = sentences.values[fits]
    return torch.tensor(padded[places]), vectors


def _steppers(student: Student, cuts: Tensor, steps: int) -> list[Any]:
    """The optimisers, and the schedules that bring their rates down."""
    tables = [student.offsets.weight, student.own_codes.weight]
    others = [p for p in student.parameters() if not any(p is q for q in (*tables, student.turn))]
    optimisers = [
        torch.optim.Adam(
            [{"params": [student.turn], "lr": 2e-4}, {"params": [*others, cuts], "lr": 3e-3}]
        ),
        torch.optim.SparseAdam(
            [{"params": tables[:1], "lr": 3e-3}, {"params": tables[1:], "lr": 6e-3}]
        ),
    ]
    schedules = (torch.optim.lr_scheduler.LinearLR(each, 1, 0.02, steps) for each in optimisers)
    return [*optimisers, *schedules]


def _batches(
    shares: np.ndarray, lengths: np.ndarray, steps: int, draw: np.random.Generator
) -> list[np.ndarray]:
    """In random order, each of roughly one length. A pair comes as often as its share says."""
    times = np.floor(shares / shares.sum() * steps * _PAIRS + draw.random(len(shares))).astype(int)
    drawn = np.repeat(np.arange(len(shares)), times)
    batches = np.array_split(
        drawn[np.argsort(lengths[drawn] + draw.normal(0, 2, len(drawn)))], steps
    )
    return [batches[number] for number in draw.permutation(steps)]


def _batches_by_domain(domains: np.ndarray, draw: np.random.Generator) -> Iterator[np.ndarray]:
    """Sentences of one domain are the hardest to tell apart."""
    numbers = pd.factorize(domains)[0]
    while True:
        order = np.argsort(numbers + draw.random(len(numbers)))
        batches = np.array_split(order, len(order) // _SENTENCES)
        yield from (batches[number] for number in draw.permutation(len(batches)))
