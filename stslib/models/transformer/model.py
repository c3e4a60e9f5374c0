"""A bi-encoder or a cross-encoder, as a model like any other."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa

from stslib._errors import StsError
from stslib.lexicon.lexicon import Lexicon
from stslib.models.lexical.extractor import Extractor
from stslib.models.protocol import AlignedWords, Prediction, Request, Stored
from stslib.models.transformer.weights import Transformer

PREFIX = "st:"


class TransformerModel:
    escalates = has_intervals = False

    def __init__(self, name: str) -> None:
        self.name, self.network = name, Transformer(name.removeprefix(PREFIX))
        self.training, self.datasets, self.languages = dict[str, Any](), list[str](), list[str]()
        self._checker = Extractor([], Lexicon({}))  # so that every model refuses the same texts

    def predict(self, a: pa.Array, b: pa.Array, request: Request) -> Prediction:
        errors = self.errors(a, b)
        scores, is_scorable = np.full(len(a), np.nan), np.asarray(errors.is_null())
        scores[is_scorable] = self.network.score(
            *(x.filter(is_scorable).to_pylist() for x in (a, b))
        )
        return Prediction(errors, scores, scores * 0, *np.zeros((2, len(a)), bool))

    def encode(self, texts: pa.Array) -> np.ndarray:
        if self.network.is_cross_encoder:
            raise StsError(f"{self.name} is a cross-encoder, and has no vectors. Use a bi-encoder.")
        return self.network.encode(texts.to_pylist())

    def errors(self, a: pa.Array, b: pa.Array) -> pa.Array:
        return self._checker.errors(a, b)

    def inspect(self, a: pa.Array, b: pa.Array) -> Counter[str]:
        return Counter()

    def route(self, dataset: str) -> str:
        return "pooled"

    def features(self, a: pa.Array, b: pa.Array) -> dict[str, np.ndarray]:
        raise StsError(f"{self.name} has no named features. Use default or multi.")

    def explain(
        self, a: pa.Array, b: pa.Array, request: Request
    ) -> tuple[AlignedWords, dict[str, float]]:
        return AlignedWords([], [], []), {}

    def stored(self) -> Stored:
        raise StsError(f"stslib cannot save {self.name}. Save it with sentence-transformers.")

    def identity(self) -> list[Any]:
        return [self.network.hash]
