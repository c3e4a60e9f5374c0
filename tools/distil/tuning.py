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
from tools.distil.student import Student
from tools.distil.vocabulary import Vocabulary

log = logging.getLogger(__name__)

_LONGEST = 40  # distinct words of a sentence that training looks at
_HIGHEST_CUT = 3.9  # between a set's no and yes. From 4, only unimportant details may differ
_SHARPNESS = 20  # of the choice among a batch's translations
_MARGIN = 0.2  # by which the right one's cosine should lead


@dataclass(frozen=True)
class Settings:
    steps: int = 5_000
    pairs: int = 192  # in a step
    sentences: int = 160
    table_rate: float = 3e-3
    sentence_loss: float = 12.0
    twin_loss: float = 0.5
    vector_loss: float = 1.0
    binary_loss: float = 0.7
    penalty: float = 5e-5
    levels: int = 31  # on either side of zero, in the stored vectors and codes
    with_context: bool = True


@dataclass(frozen=True)
class Curriculum:
    """`pairs` has the sentences, label, domain, is_binary, and each one's `share` of the steps."""

    pairs: pd.DataFrame
    fixed: np.ndarray  # their features that do not depend on the table
    sentences: Sequence[str]
    domains: np.ndarray  # of those
    meanings: np.ndarray  # of those: their rows in `embeddings`
    embeddings: np.ndarray
    twins: Sequence[str] = ()  # of the sentences: their translations


def untrained(
    vocabulary: Vocabulary, fixed: int = 0, taught: int = 1, vectors: np.ndarray | None = None
) -> Student:
    torch.manual_seed(0)
    given = vocabulary.vectors if vectors is None else vectors
    start = np.vstack([given, given[-1:]])  # so that there is a row for unknown words
    return Student(vocabulary, start, fixed, taught)


def tune(vocabulary: Vocabulary, curriculum: Curriculum, settings: Settings) -> Student:
    """Fits the pairs' labels, while the sentences' vectors follow the teacher's."""
    torch.set_flush_denormal(True)  # tiny gradients are otherwise very slow
    pairs, draw = curriculum.pairs, np.random.default_rng(0)
    texts = [*pairs["sentence1"], *pairs["sentence2"], *curriculum.sentences, *curriculum.twins]
    rows, vectors = _numbered(vocabulary, texts)
    student = untrained(
        vocabulary, curriculum.fixed.shape[1], curriculum.embeddings.shape[1], vectors
    )
    if not settings.with_context:
        student.mixer.data[:], student.mixer.data[0] = 0, -100  # no unit is ever above zero
    pair_rows, sentence_rows = (
        rows[: 2 * len(pairs)].reshape(2, len(pairs), -1),
        rows[2 * len(pairs) :].reshape(-1, len(curriculum.sentences), _LONGEST),
    )
    lengths, sentence_lengths = (
        (pair_rows >= 0).sum(-1).amax(0).numpy(),
        (sentence_rows >= 0).sum(-1).amax(0).numpy(),
    )
    labels, fixed, taught = (
        torch.tensor(np.asarray(x), dtype=torch.float32)
        for x in (pairs["label"], curriculum.fixed, curriculum.embeddings)
    )
    is_binary, sets = (
        torch.tensor(pairs["is_binary"].to_numpy()),
        torch.tensor(pairs["domain"].factorize()[0]),
    )
    cuts = torch.full(
        (int(sets.max()) + 1,), 3.0, requires_grad=True
    )  # where each set's yes begins
    steppers = _steppers(student, cuts, settings)
    by_domain = _batches_by_domain(curriculum.domains, settings.sentences, draw)
    for step, some in enumerate(_batches(pairs["share"].to_numpy(), lengths, settings, draw)):
        scores, penalty = student(pair_rows[:, some, : lengths[some].max()].long(), fixed[some])
        chosen = next(by_domain)
        versions = sentence_rows[:, chosen, : sentence_lengths[chosen].max()]
        sums, more = student.sentences(versions.flatten(0, 1).long())
        meant = torch.tensor(curriculum.meanings[chosen])
        wanted, odds = labels[some], 2 * (scores - cuts[sets[some]].clamp(max=_HIGHEST_CUT))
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
            + _sentence_loss(student, sums.chunk(len(versions)), taught[meant], meant, settings)
            + settings.penalty * (penalty + more + student.turn.square().sum())
        )
        student.zero_grad()
        cuts.grad = None
        loss.backward()
        for stepper in steppers:
            stepper.step()
        if step % 200 == 0:
            log.info("step %d of %d: error %.3f", step, settings.steps, errors.mean().item())
    return student


def _sentence_loss(
    student: Student, sums: tuple[Tensor, ...], taught: Tensor, meant: Tensor, settings: Settings
) -> Tensor:
    """Sentences' vectors follow the teacher's, and a translation's is nearest to its twin's."""
    cosines = sums[0] @ sums[-1].T
    loss = settings.sentence_loss * F.mse_loss(cosines, taught @ taught.T)
    for each in sums:
        loss -= settings.vector_loss * F.cosine_similarity(student.to_teacher(each), taught).mean()
    if len(sums) > 1:
        own = torch.arange(len(meant))
        is_own = own == own[:, None]
        is_other_twin = (meant == meant[:, None]) & ~is_own
        odds = (_SHARPNESS * (cosines - _MARGIN * is_own)).masked_fill(is_other_twin, -_SHARPNESS)
        loss += settings.twin_loss * (F.cross_entropy(odds, own) + F.cross_entropy(odds.T, own))
    return loss


def exported(
    student: Student, vocabulary: Vocabulary, levels: int = 31
) -> tuple[dict[str, Arrays], Network]:
    """The lexicon's two parts, and the regressor."""
    with torch.no_grad():
        vectors, weights, codes, _ = (
            x.numpy() for x in student.words(torch.arange(student.known + 1))
        )
    traits = np.column_stack([weights, np.zeros(len(weights))])  # there is no use for name shares
    table = learned.compile_learned(vocabulary.words, vectors[:-1], traits, levels)
    step = np.quantile(np.abs(codes), 0.999) / levels
    head = {
        **vocabulary.splitting,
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


def _array(values: Tensor) -> np.ndarray:
    return values.detach().numpy().copy(order="C")


def _numbered(vocabulary: Vocabulary, texts: Sequence[str]) -> tuple[Tensor, np.ndarray]:
    """Each text's distinct rows, padded; and all rows' vectors. Unknown words get new rows."""
    places, unique = pd.factorize(np.array(texts, object))
    lexicon = Lexicon({CONTEXT: vocabulary.splitting})
    batch = Batch(lexicon.tokeniser(as_texts(unique)), lexicon)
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
    padded, fits = np.full((sentences.size, _LONGEST), -1, np.int32), columns < _LONGEST
    padded[sentences.owners[fits], columns[fits]] = sentences.values[fits]
    return torch.tensor(padded[places]), vectors


def _steppers(student: Student, cuts: Tensor, settings: Settings) -> list[Any]:
    """The optimisers, and the schedules that bring their rates down."""
    tables = [student.offsets.weight, student.own_codes.weight]
    others = [p for p in student.parameters() if not any(p is q for q in (*tables, student.turn))]
    optimisers = [
        torch.optim.Adam(
            [{"params": [student.turn], "lr": 2e-4}, {"params": [*others, cuts], "lr": 3e-3}]
        ),
        torch.optim.SparseAdam(
            [{"params": tables[:1], "lr": settings.table_rate}, {"params": tables[1:], "lr": 6e-3}]
        ),
    ]
    schedules = (
        torch.optim.lr_scheduler.LinearLR(each, 1, 0.02, settings.steps) for each in optimisers
    )
    return [*optimisers, *schedules]


def _batches(
    shares: np.ndarray, lengths: np.ndarray, settings: Settings, draw: np.random.Generator
) -> list[np.ndarray]:
    """In random order, each of roughly one length. A pair comes as often as its share says."""
    steps = settings.steps
    times = np.floor(
        shares / shares.sum() * steps * settings.pairs + draw.random(len(shares))
    ).astype(int)
    drawn = np.repeat(np.arange(len(shares)), times)
    batches = np.array_split(
        drawn[np.argsort(lengths[drawn] + draw.normal(0, 2, len(drawn)))], steps
    )
    return [batches[number] for number in draw.permutation(steps)]


def _batches_by_domain(
    domains: np.ndarray, size: int, draw: np.random.Generator
) -> Iterator[np.ndarray]:
    """Sentences of one domain are the hardest to tell apart."""
    numbers = pd.factorize(domains)[0]
    while True:
        order = np.argsort(numbers + draw.random(len(numbers)))
        batches = np.array_split(order, len(order) // size)
        yield from (batches[number] for number in draw.permutation(len(batches)))
