"""Builds en-2, its intervals, and the settings of accurate-2."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stslib._home import SHIPPED
from stslib.lexicon.lexicon import Lexicon
from stslib.model import Model, write_model
from stslib.models.cascade.model import Cascade, Escalation
from stslib.models.lexical.model import LexicalModel
from stslib.models.lexical.recipe import read_recipe
from tools.distil import teachers
from tools.distil.english_words import EnglishWords
from tools.distil.lessons import Lessons
from tools.distil.material import Material
from tools.distil.sources import Sources
from tools.distil.trained import (
    features_of,
    fixed_families,
    ship,
    trained,
    untuned_lexicon,
    with_shares,
)
from tools.distil.tuning import Curriculum, Settings
from tools.distil.vocabulary import Vocabulary

RECIPE = read_recipe("en-2")
_FIXED = fixed_families(RECIPE)
_CHEAP = ["sums", "alignment", "order", *_FIXED]
# How much of the training each kind of pair gets.
SHARES = {"gold": 0.09, "blended": 0.24, "extended": 0.41, "by_rule": 0.08, "binary": 0.18}
_DEV_GENRES = [625, 1000]  # where the dev split's captions end, and its forums
_DEV_COVERAGE = 0.95  # errors are larger on text that is unlike the dev split
_ESCALATED_SHARE = 0.45  # at most, of both the dev and the train split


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
        pairs = with_shares(kinds, SHARES)
        texts = {
            name: some for name, some in self.material.sentences.items() if name not in without
        }
        embeddings = np.vstack([self.material.vectors[name] for name in texts])
        curriculum = Curriculum(
            pairs,
            features_of(self._untuned, pairs, _FIXED).dense,
            [text for some in texts.values() for text in some],
            np.repeat(list(texts), list(map(len, texts.values()))),
            np.arange(len(embeddings)),
            embeddings,
        )
        about = {
            "kinds": {kind: len(some) for kind, some in kinds.items()},
            "teachers": [*teachers.WORD_TEACHERS, teachers.CROSS_ENCODER, teachers.ENTAILMENT],
        }
        return trained(RECIPE, self.vocabulary, curriculum, settings, about)

    @cached_property
    def _untuned(self) -> Lexicon:
        return untuned_lexicon(RECIPE, self.vocabulary)


def rebuild_english(sources: Sources) -> None:
    workshop, dev = Workshop(sources, EnglishWords(sources).vocabulary), sources.benchmark("dev")
    genres = np.searchsorted(_DEV_GENRES, dev.index, "right")
    model = ship(workshop.trained(Settings()), dev, genres, _DEV_COVERAGE)
    both = [features_of(model.lexicon, pairs, RECIPE.features) for pairs in (dev, sources.gold)]
    scores = list(map(model.predictor.predict, both))
    widths = list(map(model.predictor.half_widths, both, scores))
    widest_kept = max(float(np.quantile(each, 1 - _ESCALATED_SHARE)) for each in widths)
    cascade = Cascade(model, _escalation(dev, scores[0], widths[0], widest_kept))
    write_model(Model(cascade), SHIPPED / "models" / cascade.traits.name, RECIPE.parts)


def _escalation(
    dev: pd.DataFrame, scores: np.ndarray, half_widths: np.ndarray, widest_kept: float
) -> Escalation:
    unsure = half_widths > widest_kept
    pairs, own, labels = dev[unsure], scores[unsure], dev["label"].to_numpy()[unsure]
    sides = zip(pairs["sentence1"], pairs["sentence2"], strict=True)
    gaps = teachers.similarity([(min(pair), max(pair)) for pair in sides]) - own
    trust = float(gaps @ (labels - own) / (gaps @ gaps))
    narrowing = np.quantile(abs(own + trust * gaps - labels) / half_widths[unsure], _DEV_COVERAGE)
    return Escalation(
        teachers.CROSS_ENCODER, round(widest_kept, 3), round(trust, 2), round(float(narrowing), 2)
    )
