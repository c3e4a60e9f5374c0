"""Builds en-2, its intervals, and the settings of accurate-2."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from stslib._home import SHIPPED
from stslib._store import Arrays
from stslib.features.families import Matrix
from stslib.lexicon.lexicon import CONTEXT, Lexicon, word_tables
from stslib.models.cascade.model import Cascade, Escalation
from stslib.models.labels import pearson
from stslib.models.lexical.extractor import Extractor
from stslib.models.lexical.model import LexicalModel
from stslib.models.lexical.predictor import Domain, Predictor
from stslib.models.lexical.recipe import read_recipe
from stslib.models.lexical.training import COVERAGE, fit_spread, stretched
from stslib.models.model import Model, write_model
from tools.distil import teachers
from tools.distil.lessons import Lessons
from tools.distil.material import Material
from tools.distil.sources import Sources
from tools.distil.tuning import Course, Settings, exported, tune, untrained
from tools.distil.vocabulary import Vocabulary

log = logging.getLogger(__name__)

RECIPE = read_recipe("en-2")
_SHARED = RECIPE.parts - {"learned", CONTEXT}
_FIXED = RECIPE.features[RECIPE.features.index("context") + 1 :]
_CHEAP = ["sums", "alignment", "order", *_FIXED]
# How much of the training each kind of pair gets.
SHARES = {"gold": 0.09, "blended": 0.24, "extended": 0.45, "by_rule": 0.04, "binary": 0.18}
_DEV_GENRES = [625, 1000]  # where the dev split's captions end, and its forums
_ESCALATED_SHARE = 0.42  # at most, of both the dev and the train split


@dataclass
class Workshop:
    sources: Sources
    vocabulary: Vocabulary

    @cached_property
    def material(self) -> Material:
        return Material(self.sources)

    @cached_property
    def lessons(self) -> dict[str, pd.DataFrame]:
        made = Lessons(self.material)
        extended = made.extended(lambda pairs: features_of(self._untuned, pairs, _CHEAP).dense)
        return {kind: extended if kind == "extended" else getattr(made, kind) for kind in SHARES}

    def trained(self, settings: Settings, without: Collection[str] = ()) -> LexicalModel:
        """`without` names domains, or kinds of pair, to leave out. It has no intervals yet."""
        kinds = {
            k: p[~p["domain"].isin(without)] for k, p in self.lessons.items() if k not in without
        }
        pairs = pd.concat(
            some.assign(is_binary=kind == "binary", share=SHARES[kind] / len(some))
            for kind, some in kinds.items()
            if len(some)
        )
        texts = {
            name: some for name, some in self.material.sentences.items() if name not in without
        }
        course = Course(
            pairs,
            features_of(self._untuned, pairs, _FIXED).dense,
            [text for some in texts.values() for text in some],
            np.repeat(list(texts), list(map(len, texts.values()))),
            np.vstack([self.material.vectors[name] for name in texts]),
        )
        parts, network = exported(tune(self.vocabulary, course, settings), self.vocabulary)
        lexicon = self._lexicon(parts)
        domain = Domain.around(features_of(lexicon, pairs[:: 1 + len(pairs) // 50_000]))
        training = {
            "pairs": len(pairs),
            "kinds": {kind: len(some) for kind, some in kinds.items()},
            "teachers": [*teachers.WORD_TEACHERS, teachers.CROSS_ENCODER, teachers.ENTAILMENT],
        }
        return LexicalModel(RECIPE, lexicon, Predictor(RECIPE.routing, network, domain), training)

    @cached_property
    def _untuned(self) -> Lexicon:
        return self._lexicon(exported(untrained(self.vocabulary, 0), self.vocabulary)[0])

    def _lexicon(self, parts: dict[str, Arrays]) -> Lexicon:
        return Lexicon(word_tables(_SHARED).parts | parts)


def features_of(
    lexicon: Lexicon, pairs: pd.DataFrame, families: list[str] = RECIPE.features
) -> Matrix:
    features, errors = Extractor(families, lexicon)(pairs["sentence1"], pairs["sentence2"])
    assert not errors.any()
    return features


def rebuild_english(sources: Sources) -> None:
    workshop, dev = Workshop(sources, Vocabulary(sources)), sources.benchmark("dev")
    model, labels = workshop.trained(Settings()), dev["label"].to_numpy()
    on_dev, on_gold = (features_of(model.lexicon, pairs) for pairs in (dev, sources.gold))
    scores = model.predictor.predict(on_dev)
    model.training["dev_pearson"] = pearson(scores, labels)
    log.info("Pearson on the dev split: %.4f", model.training["dev_pearson"])
    predictor = _with_intervals(model.predictor, on_dev, scores, labels)
    model = replace(model, predictor=predictor)
    widths = [predictor.half_widths(x, predictor.predict(x)) for x in (on_dev, on_gold)]
    widest_kept = max(float(np.quantile(each, 1 - _ESCALATED_SHARE)) for each in widths)
    cascade = Cascade(model, _escalation(dev, scores, widths[0], widest_kept))
    write_model(Model(model), SHIPPED / "models" / model.name, _SHARED)
    write_model(Model(cascade), SHIPPED / "models" / cascade.name, RECIPE.parts)


def _with_intervals(
    predictor: Predictor, features: Matrix, scores: np.ndarray, labels: np.ndarray
) -> Predictor:
    """Wide enough for the dev split's hardest genre, since users' text is seldom the easiest."""
    spread = fit_spread(features, scores, labels)
    widths, errors = (
        replace(predictor, spread=spread).half_widths(features, scores),
        abs(scores - labels),
    )
    genres = np.split(np.arange(len(scores)), _DEV_GENRES)
    hardest = min(genres, key=lambda rows: float(np.mean(errors[rows] <= widths[rows])))
    return replace(predictor, spread=stretched(spread, widths[hardest], errors[hardest]))


def _escalation(
    dev: pd.DataFrame, scores: np.ndarray, half_widths: np.ndarray, widest_kept: float
) -> Escalation:
    unsure = half_widths > widest_kept
    pairs, own, labels = dev[unsure], scores[unsure], dev["label"].to_numpy()[unsure]
    sides = zip(pairs["sentence1"], pairs["sentence2"], strict=True)
    gaps = teachers.similarity([(min(pair), max(pair)) for pair in sides]) - own
    trust = float(gaps @ (labels - own) / (gaps @ gaps))
    narrowing = np.quantile(abs(own + trust * gaps - labels) / half_widths[unsure], COVERAGE)
    return Escalation(
        teachers.CROSS_ENCODER, round(widest_kept, 3), round(trust, 2), round(float(narrowing), 2)
    )
