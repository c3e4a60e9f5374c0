"""Adapts `accurate` to a user's own labels, as far as they clearly support."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from stslib.features.families import Matrix
from stslib.models.contextual.adapter import fitted
from stslib.models.contextual.model import ContextualModel
from stslib.models.lexical.predictor import NARROWEST
from stslib.models.lexical.training import COVERAGE
from stslib.models.protocol import Request
from stslib.models.training.labelled import Labelled
from stslib.models.training.labels import as_scores
from stslib.models.training.validation import CANDIDATES, chosen
from stslib.text.pairs import ERRORS, batches


@dataclass(frozen=True)
class AdapterInputs:
    """Stands where a lexical model's `Extractor` would."""

    model: ContextualModel
    identity: str

    def __call__(self, a: Any, b: Any) -> tuple[Matrix, np.ndarray]:
        inputs, errors = [], []
        for sides in batches(a, b):
            found, own = self.model.with_inputs(*sides, Request())
            errors.append(np.asarray(pc.index_in(found.errors, ERRORS)))
            inputs.append(own[errors[-1] == 0])
        return Matrix(np.vstack(inputs)), np.concatenate(errors)


def adapt(
    base: ContextualModel, pairs: Labelled, features: Matrix, scale: list[float] | None
) -> tuple[ContextualModel, np.ndarray]:
    """Fits a model to labelled pairs. Gives it, and its cross-validated scores."""
    targets = as_scores(pairs.labels, scale)
    inputs = features.dense
    blocks = base.input_blocks

    def trial(name: str, learned: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        return fitted(name, inputs[learned], targets[learned], blocks).predict(inputs[held_out])

    kept, scores, training = chosen(list(CANDIDATES), trial, pairs, targets, scale)
    half_width = np.array(max(NARROWEST, np.quantile(abs(scores - targets), COVERAGE)))
    adapter = replace(fitted(kept, inputs, targets, blocks), half_width=half_width)
    settings = replace(base.settings, name=f"{base.traits.name}-adapted")
    return replace(base, settings=settings, training=training, adapter=adapter), scores
