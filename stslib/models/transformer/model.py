"""A bi-encoder or a cross-encoder, as a model like any other."""

import numpy as np
import pyarrow as pa

from stslib._errors import StsError
from stslib.lexicon.lexicon import Lexicon
from stslib.models.lexical.extractor import Extractor
from stslib.models.protocol import Prediction, Request, Traits
from stslib.models.transformer.weights import Transformer


class TransformerModel:
    def __init__(self, name: str) -> None:
        self.traits = Traits(f"st:{name}")
        self.network = Transformer(name)
        self._checker = Extractor([], Lexicon({}))  # so that every model refuses the same texts

    def predict(self, a: pa.Array, b: pa.Array, request: Request) -> Prediction:
        errors = self.errors(a, b)
        scores = np.full(len(a), np.nan)
        is_scorable = np.asarray(errors.is_null())
        scores[is_scorable] = self.network.score(
            *(x.filter(is_scorable).to_pylist() for x in (a, b))
        )
        return Prediction(errors, scores, scores * 0, *np.zeros((2, len(a)), bool))

    def encode(self, texts: pa.Array) -> np.ndarray:
        if self.network.is_cross_encoder:
            name = self.traits.name
            raise StsError(f"{name} is a cross-encoder, and has no vectors. Use a bi-encoder.")
        return self.network.encode(texts.to_pylist())

    def errors(self, a: pa.Array, b: pa.Array) -> pa.Array:
        return self._checker.errors(a, b)


def open_named(name: str) -> tuple[TransformerModel, str]:
    return (model := TransformerModel(name)), model.network.hash
