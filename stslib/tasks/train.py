"""The job that trains a model on labelled pairs, wherever their features are computed."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from stslib._errors import StsError
from stslib._progress import Progress
from stslib.corpus.reader import ReadOptions
from stslib.corpus.sources.locations import CATALOG
from stslib.features.families import Matrix
from stslib.filters.presets import trained_cuts
from stslib.judge.teaching import teaching
from stslib.model import Model, load, scorer_of
from stslib.models.contextual import adaptation as contextual
from stslib.models.foreign import check_languages
from stslib.models.lexical import adaptation as lexical
from stslib.models.lexical.extractor import extractor_for
from stslib.models.lexical.recipe import read_recipe
from stslib.models.lexical.training import fit_model
from stslib.models.names import ALIASES, permanent_name
from stslib.models.protocol import Request
from stslib.models.scorer import Scorer
from stslib.models.training.labelled import Labelled, concatenated, from_frame, read_labelled
from stslib.models.training.labels import check_learnable, label_scale, pearson, warn_if_opposed
from stslib.pipeline.engine import Engine

Extraction = Callable[[Any, list[str], list[str]], tuple[Matrix, np.ndarray]]

_IN_CONTEXT = ("accurate-3", "accurate-multi-1")
_CHECKED = 5_000  # pairs whose labels are compared with the default's scores


class Trainer:
    """Opens all that it needs at once, so that a mistake shows before Spark starts."""

    def __init__(self, recipe: str | Path, lexicon: str | Path | None = None) -> None:
        name = permanent_name(recipe)
        self._adapts = name in (*ALIASES["default"], *ALIASES["multi"], *_IN_CONTEXT)
        if self._adapts and lexicon:
            raise StsError(
                f"`{recipe}` is adapted with its own word table. Leave out --lexicon, "
                "or give a recipe file."
            )
        self._shipped = load(str(name) if self._adapts else "default")
        self._base = cast(Any, self._shipped._inner)
        self._is_in_context = name in _IN_CONTEXT
        first = self._base.first if self._is_in_context else self._base
        self.recipe = first.recipe if self._adapts else read_recipe(recipe)
        self.extractor = first.extractor if self._adapts else extractor_for(self.recipe, lexicon)
        if self._is_in_context:
            self.extractor = contextual.AdapterInputs(self._base, self._shipped.hash)

    def train(
        self,
        pairs: Labelled,
        label_range: tuple[float, float] | None = None,
        extract: Extraction = lambda extractor, a, b: extractor(a, b),
    ) -> Model:
        if any(isinstance(other, list) for other in pairs.b):
            raise StsError("training needs pairs, and the rows have several references. Give one.")
        check_languages(self.recipe.languages, pairs.a, pairs.b)
        scale = label_scale(pairs.labels, label_range)
        with Progress() as progress:
            progress.begin(f"computing the features of {len(pairs.a):,} pairs")
            features, errors = extract(self.extractor, pairs.a, pairs.b)
            usable = pairs.usable(errors == 0)
            features, pairs = features.take(usable[errors == 0]), pairs.take(usable)
            check_learnable(pairs.labels)
            some = pairs.take(np.arange(0, len(pairs.a), 1 + len(pairs.a) // _CHECKED))
            scores = scorer_of(self._shipped).quick.scores(some.a, some.b)
            warn_if_opposed(pearson(scores, some.labels), "the training pairs")
            progress.begin("fitting and cross-validating")
            trained, held_out = self._fit(features, pairs, scale)
            scorer = Scorer(trained, "", Request())
            notes = {"judge": teaching(scorer, pairs, held_out)}
            notes["cuts"] = trained_cuts(scorer, pairs, held_out)
            return Model(replace(trained, training=trained.training | notes))

    def _fit(
        self, features: Matrix, pairs: Labelled, scale: list[float] | None
    ) -> tuple[Any, np.ndarray | None]:
        """The model; and if it is an adapted one, its cross-validated scores."""
        if not self._adapts:
            labelled = features, pairs.labels, pairs.datasets
            return fit_model(self.recipe, self.extractor.lexicon, *labelled, scale), None
        adapt: Any = contextual.adapt if self._is_in_context else lexical.adapt
        adapted, held_out = adapt(self._base, pairs, features, scale)
        adapted.training["adapted_from"] = self._shipped.hash
        return adapted, held_out


def collect_labelled(
    engine: Engine, inputs: list[str], options: ReadOptions, label: str | None
) -> Labelled:
    """Reads labelled pairs on the driver. Only a catalog's table needs the engine."""
    files = [name for name in inputs if not name.startswith(CATALOG)]
    parts = [read_labelled(files, options, label)] if files else []
    for name in (name for name in inputs if name.startswith(CATALOG)):
        with engine.database() as database:
            view = database.open(name)
            limit = f" LIMIT {options.limit}" if options.limit else ""
            rows = database.rows(f"SELECT * FROM {view.name}{limit}")
        frame = pd.DataFrame(rows, columns=view.schema.names)
        dataset = name.rpartition(".")[2].removeprefix(CATALOG)
        parts.append(from_frame(frame.assign(sts_source=dataset), options, label))
    return concatenated(parts)
