"""A cheap model scores every pair, and a cross-encoder takes a second look at the least certain."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from stslib.models.protocol import AlignedWords, PairModel, Prediction, Request, Stored
from stslib.models.transformer.weights import Transformer


@dataclass(frozen=True)
class Escalation:
    encoder: str  # its name on Hugging Face
    widest_kept: float  # a pair goes to the encoder if half its interval is wider than this
    trust: float  # the encoder's share of such a pair's score
    narrowing: float  # what that does to its interval


class Cascade:
    escalates = has_intervals = True

    def __init__(self, first: PairModel, settings: Escalation) -> None:
        self.first, self.settings = first, settings
        self.name = "accurate-" + first.name.removeprefix("en-")
        self.encoder = Transformer(settings.encoder)
        self.training, self.datasets = first.training, first.datasets
        self.languages = first.languages

    def predict(self, a: pa.Array, b: pa.Array, request: Request) -> Prediction:
        """Decided pair by pair, so that a score never depends on the rest of the corpus."""
        found = self.first.predict(a, b, replace(request, intervals=True))
        scores, half_widths, trust = found.scores, found.half_widths, self.settings.trust
        is_unsure = ~found.is_settled & (
            half_widths > self.settings.widest_kept
            if request.threshold is None
            else abs(scores - request.threshold) <= half_widths
        )
        second = self.encoder.score(*(side.filter(is_unsure).to_pylist() for side in (a, b)))
        scores[is_unsure] = trust * second + (1 - trust) * scores[is_unsure]
        half_widths[is_unsure] *= self.settings.narrowing
        return found._replace(is_escalated=is_unsure)

    def encode(self, texts: pa.Array) -> np.ndarray:
        return self.first.encode(texts)

    def errors(self, a: pa.Array, b: pa.Array) -> pa.Array:
        return self.first.errors(a, b)

    def inspect(self, a: pa.Array, b: pa.Array) -> Counter[str]:
        return self.first.inspect(a, b)

    def route(self, dataset: str) -> str:
        return self.first.route(dataset)

    def features(self, a: pa.Array, b: pa.Array) -> dict[str, np.ndarray]:
        return self.first.features(a, b)

    def explain(
        self, a: pa.Array, b: pa.Array, request: Request
    ) -> tuple[AlignedWords, dict[str, float]]:
        return self.first.explain(a, b, request)

    def stored(self) -> Stored:
        first = self.first.stored()
        return first._replace(about=first.about | {"cascade": asdict(self.settings)})

    def identity(self) -> list[Any]:
        return [self.first.identity()[0], asdict(self.settings)]
