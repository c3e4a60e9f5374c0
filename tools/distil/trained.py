"""From a curriculum to a model that needs no PyTorch."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from stslib._home import SHIPPED
from stslib._store import Arrays
from stslib.features.families import Matrix
from stslib.lexicon.lexicon import CONTEXT, Lexicon, word_tables
from stslib.model import Model, write_model
from stslib.models.lexical.extractor import Extractor
from stslib.models.lexical.model import LexicalModel
from stslib.models.lexical.predictor import Domain, Predictor
from stslib.models.lexical.recipe import Recipe
from stslib.models.lexical.training import COVERAGE, fit_half_width, stretched
from stslib.models.training.labels import pearson
from tools.distil.tuning import Curriculum, Settings, exported, tune, untrained
from tools.distil.vocabulary import Vocabulary

log = logging.getLogger(__name__)

_OWN_PARTS = {"learned", CONTEXT}


def fixed_families(recipe: Recipe) -> list[str]:
    """Those that training cannot change."""
    return recipe.features[recipe.features.index("context") + 1 :]


def untuned_lexicon(recipe: Recipe, vocabulary: Vocabulary) -> Lexicon:
    return _lexicon(recipe, exported(untrained(vocabulary), vocabulary)[0])


def with_shares(kinds: dict[str, pd.DataFrame], shares: dict[str, float]) -> pd.DataFrame:
    return pd.concat(
        some.assign(is_binary=kind == "binary", share=shares[kind] / len(some))
        for kind, some in kinds.items()
        if len(some)
    )


def trained(
    recipe: Recipe,
    vocabulary: Vocabulary,
    curriculum: Curriculum,
    settings: Settings,
    about: dict[str, Any],
) -> LexicalModel:
    """It has no intervals yet."""
    parts, network = exported(tune(vocabulary, curriculum, settings), vocabulary, settings.levels)
    lexicon, pairs = _lexicon(recipe, parts), curriculum.pairs
    domain = Domain.around(
        features_of(lexicon, pairs[:: 1 + len(pairs) // 50_000], recipe.features)
    )
    predictor = Predictor(recipe.routing, network, domain)
    return LexicalModel(recipe, lexicon, predictor, {"pairs": len(pairs), **about})


def features_of(lexicon: Lexicon, pairs: pd.DataFrame, families: list[str]) -> Matrix:
    features, errors = Extractor(families, lexicon)(pairs["sentence1"], pairs["sentence2"])
    assert not errors.any()
    return features


def ship(
    model: LexicalModel, dev: pd.DataFrame, groups: np.ndarray, coverage: float = COVERAGE
) -> LexicalModel:
    """With intervals for the hardest group of dev pairs, as users' text is seldom the easiest."""
    features = features_of(model.lexicon, dev, model.recipe.features)
    scores, labels = model.predictor.predict(features), dev["label"].to_numpy()
    model.training["dev_pearson"] = pearson(scores, labels)
    log.info("Pearson on the dev split: %.4f", model.training["dev_pearson"])
    half_width, errors = fit_half_width(features, scores, labels), abs(scores - labels)
    widths = replace(model.predictor, half_width=half_width).half_widths(features, scores)
    hardest = groups == pd.Series(errors <= widths).groupby(groups).mean().idxmin()
    half_width = stretched(half_width, widths[hardest], errors[hardest], coverage)
    model = replace(model, predictor=replace(model.predictor, half_width=half_width))
    write_model(
        Model(model), SHIPPED / "models" / model.traits.name, model.recipe.parts - _OWN_PARTS
    )
    return model


def _lexicon(recipe: Recipe, parts: dict[str, Arrays]) -> Lexicon:
    return Lexicon(word_tables(recipe.parts - _OWN_PARTS).parts | parts)
