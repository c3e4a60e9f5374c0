"""A recipe's features, and the regressors that were fitted to them."""

from collections import Counter
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from stslib._errors import StsError
from stslib._home import SHIPPED
from stslib._store import Folder
from stslib.features.aligned_words import aligned_words
from stslib.features.batch import Batch
from stslib.features.families import Matrix, columns
from stslib.features.sentence_vectors import sentence_vectors
from stslib.features.surface import has_same_words
from stslib.lexicon.lexicon import Lexicon, load_parts, word_tables
from stslib.models.lexical.extractor import Extractor, scattered
from stslib.models.lexical.predictor import Predictor
from stslib.models.lexical.recipe import Recipe, recipe_from
from stslib.models.protocol import AlignedWords, Prediction, Request, Stored, Traits
from stslib.text.pairs import ERRORS

_MEASURED_SLACK = 0.1  # on the English models' dev pairs, it loses under one match in a hundred


@dataclass(frozen=True)
class LexicalModel:
    recipe: Recipe
    lexicon: Lexicon
    predictor: Predictor
    training: dict[str, Any]

    @cached_property
    def traits(self) -> Traits:
        is_english = self.recipe.languages == ["en"]
        is_measured = is_english and "dev_pearson" in self.training
        return Traits(
            # The hash of en-1 covers the name that it was released under.
            "en-1" if self.recipe.name == "default" else self.recipe.name,
            self.recipe.languages,
            self.training.get("label_range"),
            list(self.predictor.by_dataset),
            has_intervals=True,
            cosine_slack=_MEASURED_SLACK if is_measured else Traits.cosine_slack,
            training=self.training,
        )

    @cached_property
    def extractor(self) -> Extractor:
        return Extractor(self.recipe.features, self.lexicon)

    def predict(self, a: pa.Array, b: pa.Array, request: Request) -> Prediction:
        batch, features, errors = self.extractor.one_batch(a, b)
        scores = self.predictor.predict(features, request.dataset)
        widths = self.predictor.half_widths(features, scores) if request.intervals else scores * 0
        is_settled = has_same_words(batch) & self.recipe.identical_is_5
        scores[is_settled] = 5
        return Prediction(
            ERRORS.take(errors),
            scattered(scores, errors),
            scattered(widths, errors),
            scattered(is_settled.astype(float), errors) == 1,
            np.zeros(len(errors), bool),
        )

    def encode(self, texts: pa.Array) -> np.ndarray:
        if "learned" not in self.lexicon.parts:
            raise StsError(
                f"{self.traits.name} has no vectors for sentences. Use default or multi."
            )
        return sentence_vectors(Batch(self.lexicon.tokeniser(texts), self.lexicon))

    def errors(self, a: pa.Array, b: pa.Array) -> pa.Array:
        return self.extractor.errors(a, b)

    def inspect(self, a: pa.Array, b: pa.Array) -> Counter[str]:
        remoteness = self.predictor.domain.remoteness(self.extractor.one_batch(a, b).features)
        return Counter(sampled=len(remoteness), unfamiliar=int((remoteness > 1).sum()))

    def route(self, dataset: str) -> str:
        if self.predictor.routing != "gate" and dataset in self.traits.datasets:
            return dataset
        if self.predictor.gater:
            return self.predictor.routing
        return self.recipe.fallback if self.recipe.fallback in self.traits.datasets else "pooled"

    def features(self, a: pa.Array, b: pa.Array) -> dict[str, np.ndarray]:
        _, features, errors = self.extractor.one_batch(a, b)
        values = scattered(features.to_array(), errors)
        return dict(zip(self.extractor.names, values.T, strict=True))

    def explain(
        self, a: pa.Array, b: pa.Array, request: Request
    ) -> tuple[AlignedWords, dict[str, float]]:
        batch, features, _ = self.extractor.one_batch(a, b)
        families = self.recipe.features
        owners = np.array([family for family, _ in columns(families)])
        is_reset = np.array([owners == family for family in ["", *families]])
        rows = np.where(is_reset, self.predictor.domain.mean, features.to_array())
        dense, sparse = np.hsplit(rows.astype(np.float32), [features.dense.shape[1]])
        varied = Matrix(
            dense.copy(), None if features.sparse is None else type(features.sparse)(sparse)
        )
        score, *without = self.predictor.predict(varied, request.dataset).tolist()
        effects = {family: score - other for family, other in zip(families, without, strict=True)}
        return AlignedWords(*aligned_words(batch)), effects

    def stored(self) -> Stored:
        recipe = asdict(self.recipe)
        datasets = self.traits.datasets
        about = {"kind": "lexical", "recipe": recipe, "datasets": datasets, "cascade": None}
        identity = [[recipe, datasets, self.traits.label_range], None]
        return Stored(about, self.predictor.parts, self.lexicon.stored_parts, identity)


def open_model(folder: Folder) -> LexicalModel:
    about = folder.manifest
    recipe = recipe_from(about["recipe"], folder.location)
    predictor = Predictor.from_parts(folder, recipe.routing, about["datasets"])
    # The shipped models share their word tables. Any other carries its own.
    if Path(folder.location).is_relative_to(SHIPPED):
        lexicon = word_tables(recipe.parts, owner=recipe.owner)
    else:
        lexicon = load_parts(recipe.parts, folder)
    return LexicalModel(recipe, lexicon, predictor, about["training"])
