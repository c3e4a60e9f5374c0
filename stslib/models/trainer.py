"""From labelled pairs to a model, wherever the features are computed."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from stslib._errors import StsError
from stslib.features.families import Matrix
from stslib.models.adaptation import adapt
from stslib.models.extractor import Extractor, extractor_for
from stslib.models.labelled import Labelled
from stslib.models.model import Model, load
from stslib.models.recipe import read_recipe
from stslib.models.training import check_learnable, fit_model, label_scale

Extraction = Callable[[Extractor, list[str], list[str]], tuple[Matrix, np.ndarray]]


class Trainer:
    """Opens all that it needs at once, so that a mistake shows before Spark starts."""

    def __init__(self, system: str | Path, lexicon: str | Path | None = None) -> None:
        self.recipe = read_recipe(system)
        self.base = load() if system == "default" else None
        if self.base and lexicon:
            raise StsError(
                "`default` is adapted with its own word table. Leave out --lexicon, "
                "or give a recipe file."
            )
        self.extractor = self.base._extractor if self.base else extractor_for(self.recipe, lexicon)

    def train(
        self,
        pairs: Labelled,
        label_range: tuple[float, float] | None = None,
        extract: Extraction = Extractor.__call__,
    ) -> Model:
        scale = label_scale(pairs.labels, label_range)
        features, problems = extract(self.extractor, pairs.a, pairs.b)
        usable = pairs.usable(problems == 0)
        features, pairs = features.take(usable[problems == 0]), pairs.take(usable)
        check_learnable(pairs.labels)
        if self.base:
            return adapt(self.base, features, pairs.labels, scale)
        return fit_model(
            self.recipe, self.extractor.lexicon, features, pairs.labels, pairs.datasets, scale
        )
