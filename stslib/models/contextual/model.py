"""A lexical model scores every pair. Where it is not sure, an encoder reads words in context."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from stslib._store import Arrays, Folder
from stslib.models.contextual.adapter import FIRST_INPUT, SCORE, TRUST, Adapter
from stslib.models.contextual.encoder import Encoded, Encoder, Published, fetched
from stslib.models.contextual.entailment import PUBLISHED, Entailment
from stslib.models.contextual.head import Side, forward
from stslib.models.lexical.extractor import Extractor
from stslib.models.lexical.model import LexicalModel
from stslib.models.lexical.model import open_model as open_lexical
from stslib.models.protocol import ENTAILMENT, AlignedWords, Prediction, Request, Stored, Traits

_FAMILIES = ["polarity", "quantities", "lengths", "names", "order", "substitutes"]
_IN_ANY_LANGUAGE = ["digits", "lengths"]
_SCREEN_SLACK = 0.25  # with more, a search also accepts more pairs with swapped words
_TOKEN_PAIRS = 1 << 17  # that the head compares at once


@dataclass(frozen=True)
class Settings:
    name: str
    sure_below: float  # a pair with a lower first score does not go to the encoder
    blend: list[float]  # of the first score, the head's, the cosine, and 1
    narrowing: float  # of the interval, for a pair that does


class Reading(NamedTuple):
    """What the encoder made of some pairs."""

    scores: np.ndarray  # the head's
    features: np.ndarray  # the cosine is the first
    vectors: np.ndarray  # by side

    def opinions(self, first: np.ndarray) -> np.ndarray:
        """What `Settings.blend` weighs."""
        return np.column_stack([first, self.scores, self.features[:, 0], np.ones(len(first))])


@dataclass(frozen=True)
class ContextualModel:
    first: LexicalModel
    published: Published
    encoder: Encoder
    head: Arrays
    settings: Settings
    training: dict[str, Any]
    adapter: Adapter | None = None
    location: str | None = None  # of its folder, if `sts fetch` has put the cross-encoder there too

    @cached_property
    def traits(self) -> Traits:
        return replace(
            self.first.traits,
            name=self.settings.name,
            label_range=self.training.get("label_range"),
            escalates=True,
            training=self.training,
        )

    @property
    def screen(self) -> tuple[LexicalModel, float] | None:
        return None if self.adapter else (self.first, _SCREEN_SLACK)

    def entailment(self) -> Entailment | None:
        """The judge's entailment model. It is read on demand, since scoring has no need of it."""
        if self.location:
            return Entailment(Encoder(Folder(self.location, "model")[ENTAILMENT]))
        return Entailment(fetched(PUBLISHED)) if _is_english(self.first) else None

    def predict(self, a: pa.Array, b: pa.Array, request: Request) -> Prediction:
        if not self.adapter:
            return self._escalated(a, b, request)[0]
        found, inputs = self.with_inputs(a, b, request)
        scores = np.where(found.is_settled, 5, self.adapter.predict(inputs))
        return found._replace(scores=scores, half_widths=0 * scores + self.adapter.half_width)

    def with_inputs(
        self, a: pa.Array, b: pa.Array, request: Request
    ) -> tuple[Prediction, np.ndarray]:
        """A prediction, and an adapter's inputs, whose trust fades towards the unread pairs."""
        found, first, reading = self._escalated(a, b, replace(request, threshold=None))
        inputs = np.zeros((len(a), FIRST_INPUT + sum(self.input_blocks)), np.float32)
        rows = np.flatnonzero(found.is_escalated)
        (one, other) = reading.vectors
        lexical = self.first.extractor(a.take(rows), b.take(rows))[0].dense
        blocks = (
            reading.opinions(first)[:, :-1],
            reading.features,
            lexical,
            one + other,
            abs(one - other),
        )
        inputs[:, SCORE] = found.scores
        inputs[rows, FIRST_INPUT:] = np.hstack(blocks)
        inputs[rows, TRUST] = (first - self.settings.sure_below).clip(0, 1)
        return found, inputs

    @property
    def input_blocks(self) -> list[int]:
        """The widths of the opinions, the head's plain and learned features, and the rest."""
        plain = 1 + len(self.extractor.names)
        width = len(self.head["projection"])
        lexical = len(self.first.extractor.names)
        return [3, plain, len(self.head["out"]) - plain, lexical, width, width]

    def _escalated(
        self, a: pa.Array, b: pa.Array, request: Request
    ) -> tuple[Prediction, np.ndarray, Reading]:
        """Has the encoder read the pairs that need it, each decided alone.

        Gives their first scores too.
        """
        found = self.first.predict(a, b, replace(request, intervals=True))
        is_unsure = ~found.is_settled & (found.scores >= self.settings.sure_below)
        if request.threshold is not None:
            is_unsure &= abs(found.scores - request.threshold) <= found.half_widths
        rows, reading = self.read(a, b, np.flatnonzero(is_unsure))
        first = found.scores[rows]
        found.scores[rows] = (reading.opinions(first) @ self.settings.blend).clip(0, 5)
        found.half_widths[rows] *= self.settings.narrowing
        found.is_escalated[rows] = True
        return found, first, reading

    def read(self, a: pa.Array, b: pa.Array, rows: np.ndarray) -> tuple[np.ndarray, Reading]:
        """Encodes the pairs that it can, once for each distinct text. Gives their rows too."""
        texts = pa.concat_arrays([a.take(rows), b.take(rows)]).dictionary_encode()
        tokens = self.encoder.tokens(texts.dictionary.to_pylist())
        places = np.asarray(texts.indices)
        is_read = self.encoder.can_read(tokens)[places].reshape(2, -1).all(axis=0)
        needed, places = np.unique(places.reshape(2, -1)[:, is_read], return_inverse=True)
        rows = rows[is_read]
        places = places.reshape(2, -1)
        encoded = self.encoder.encode([tokens[n] for n in needed], self.head["projection"])
        lexical = self.extractor(a.take(rows), b.take(rows))[0].dense
        scores = np.zeros(len(rows))
        features = np.zeros((len(rows), len(self.head["out"])), np.float32)
        for some in _of_like_length(encoded.tokens.lengths[places].max(axis=0, initial=0)):
            one, other = (padded(encoded, side[some]) for side in places)
            scores[some], features[some] = forward(np, self.head, one, other, lexical[some])
        return rows, Reading(scores, features, encoded.vectors[places])

    @cached_property
    def extractor(self) -> Extractor:
        return Extractor(families_for(self.first), self.first.lexicon)

    def errors(self, a: pa.Array, b: pa.Array) -> pa.Array:
        return self.first.errors(a, b)

    def encode(self, texts: pa.Array) -> np.ndarray:
        return self.first.encode(texts)

    def features(self, a: pa.Array, b: pa.Array) -> dict[str, np.ndarray]:
        return self.first.features(a, b)

    def explain(
        self, a: pa.Array, b: pa.Array, request: Request
    ) -> tuple[AlignedWords, dict[str, float]]:
        words, effects = self.first.explain(a, b, request)
        own, first = (each.predict(a, b, request).scores[0] for each in (self, self.first))
        return words, effects | {"encoder": float(own - first)}

    def inspect(self, a: pa.Array, b: pa.Array) -> Counter[str]:
        return self.first.inspect(a, b)

    def route(self, dataset: str) -> str:
        return self.first.route(dataset)

    def stored(self) -> Stored:
        first = self.first.stored()
        own = {"encoder": asdict(self.published), "settings": asdict(self.settings)}
        parts = first.parts | {"head": self.head}
        parts |= {"encoder-adapter": vars(self.adapter)} if self.adapter else {}
        about = first.about | own | {"kind": "contextual", "first_training": self.first.training}
        identity = [first.identity[0], own, self.traits.label_range]
        return Stored(about, parts, first.word_tables | {"encoder": self.encoder.files}, identity)


def families_for(first: LexicalModel) -> list[str]:
    """The families of the features that the head sees."""
    return _FAMILIES if _is_english(first) else _IN_ANY_LANGUAGE


def _is_english(first: LexicalModel) -> bool:
    return first.traits.languages == ["en"]


def open_model(folder: Folder) -> ContextualModel:
    about = folder.manifest
    published = Published(**about["encoder"])
    encoder = Encoder(folder["encoder"]) if "encoder" in folder else fetched(published)
    first = replace(open_lexical(folder), training=about["first_training"])
    adapter = Adapter(**folder["encoder-adapter"]) if "encoder-adapter" in folder else None
    settings = Settings(**about["settings"])
    location = folder.location if ENTAILMENT in folder else None
    return ContextualModel(
        first, published, encoder, folder["head"], settings, about["training"], adapter, location
    )


def padded(encoded: Encoded, texts: np.ndarray) -> Side:
    offsets, codes = encoded.tokens
    lengths = offsets[texts + 1] - offsets[texts]
    mask = (steps := np.arange(lengths.max())) < lengths[:, None]
    return Side(
        codes[offsets[texts, None] + steps * mask], mask.astype(np.float32), encoded.vectors[texts]
    )


def _of_like_length(lengths: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(lengths)
    batches = np.cumsum(lengths[order] ** 2) // _TOKEN_PAIRS
    return np.split(order, np.flatnonzero(np.diff(batches)) + 1) if len(order) else []
