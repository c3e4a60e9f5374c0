"""A trained model, and its folder."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from stslib import _files, _store
from stslib._errors import StsError
from stslib._home import SHIPPED
from stslib.lexicon.lexicon import Lexicon, lexicon_folder, load_parts
from stslib.models.cascade import Cascade
from stslib.models.explanation import Explanation, explain
from stslib.models.extractor import Extractor, scattered
from stslib.models.predictor import Predictor
from stslib.models.recipe import SYSTEMS, Recipe, recipe_from
from stslib.models.scorer import Scorer

if TYPE_CHECKING:
    import pandas as pd

SHIPPED_MODELS = (*SYSTEMS, "accurate")


class Model:
    """Scores how alike two sentences are in meaning. Get one from `load` or `train`.

    >>> import stslib
    >>> scores = stslib.load().score(["A man sings.", ""], ["A man sings.", "A dog barks."])
    >>> scores.tolist()
    [5.0, nan]
    """

    def __init__(
        self,
        recipe: Recipe,
        lexicon: Lexicon,
        predictor: Predictor,
        training: dict[str, Any],
        cascade: Cascade | None = None,
    ) -> None:
        self._recipe = recipe
        self._predictor = predictor
        self._training = training
        self._cascade = cascade
        self._extractor = Extractor(recipe.features, lexicon)

    @property
    def name(self) -> str:
        return "accurate" if self._cascade else self._recipe.name

    @cached_property
    def hash(self) -> str:
        """Names the model's content: two models with one hash give the same scores."""
        about = [asdict(self._recipe), list(self._predictor.by_dataset), self._label_range]
        cascade = self._cascade.settings if self._cascade else None
        return _store.content_hash([about, cascade], self._parts(with_lexicon=True))

    def score(
        self, a: Iterable[str | None], b: Iterable[str | None], dataset: str | None = None
    ) -> np.ndarray:
        """Each pair's score from 0 to 5, or NaN. `dataset` picks a per-set regressor."""
        return np.array(Scorer(self, dataset).score(a, b)["sts_score"], float)

    def features(self, a: Iterable[str | None], b: Iterable[str | None]) -> pd.DataFrame:
        """The named features, one row for each pair; NaN where it cannot be scored."""
        import pandas as pd

        features, problems = self._extractor(a, b)
        return pd.DataFrame(scattered(features.to_array(), problems), columns=self._extractor.names)

    def explain(self, a: str, b: str, dataset: str | None = None) -> Explanation:
        """Which words aligned, which did not, and what moved the score."""
        return explain(Scorer(self, dataset, intervals=True), a, b)

    def save(self, folder: str | Path) -> None:
        """Writes a folder that holds all the model needs, its word tables included."""
        self._save(folder, with_lexicon=True)

    def __repr__(self) -> str:
        return f"<stslib.Model {self.name} {self.hash}>"

    @property
    def _label_range(self) -> list[float] | None:
        """The scale of the training labels, unless that was 0 to 5."""
        return self._training.get("label_range")

    def _parts(self, with_lexicon: bool) -> dict[str, _store.Arrays]:
        return self._predictor.parts | (
            self._extractor.lexicon.stored_parts if with_lexicon else {}
        )

    def _save(self, folder: str | Path, with_lexicon: bool) -> None:
        about = {
            "recipe": asdict(self._recipe),
            "hash": self.hash,
            "datasets": list(self._predictor.by_dataset),
            "training": self._training,
            "cascade": self._cascade.settings if self._cascade else None,
        }
        _store.write(folder, "model", about, self._parts(with_lexicon))


def load(model: str | Path = "default") -> Model:
    """Opens a shipped model by name, or a model's folder or URI."""
    is_shipped = isinstance(model, str) and model in SHIPPED_MODELS
    if not is_shipped and not _files.exists(str(model)):
        raise StsError(
            f"there is no model {model}. Give one of {', '.join(SHIPPED_MODELS)}, "
            "or a model's folder."
        )
    folder = _store.Folder(SHIPPED / "models" / model if is_shipped else model, "model")
    about = folder.manifest
    recipe = recipe_from(about["recipe"], str(model))
    cascade = Cascade(**about["cascade"]) if about["cascade"] else None
    predictor = Predictor.from_parts(folder, recipe.routing, about["datasets"])
    # The shipped models share one lexicon. Any other carries its own.
    lexicon = load_parts(recipe.parts, lexicon_folder() if is_shipped else folder)
    loaded = Model(recipe, lexicon, predictor, about["training"], cascade)
    loaded.hash = about["hash"]
    return loaded


def as_model(model: Model | str | Path) -> Model:
    return model if isinstance(model, Model) else load(model)
