"""The labelled pairs that en-2 learns from."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression

from tools.distil import manufacture, teachers
from tools.distil.held_out import intent_pairs
from tools.distil.material import Material
from tools.distil.minimal_pairs import contrasting_pairs, minimal_pairs
from tools.distil.sources import COLUMNS, HELD_OUT_PAIRS, INTENTS, sampled
from tools.distil.teachers import Pair

log = logging.getLogger(__name__)

BLENDED = 16_000  # pairs that all three teachers label
_WORTH_ENTAILMENT = 2.5  # under this score from the cross-encoder, nothing is entailed
_RULE_PAIRS, _INTENT_PAIRS, _MOST_OF_A_SET = 6_000, 5_000, 12_000


@dataclass
class Lessons:
    """Each table has COLUMNS and `domain`."""

    material: Material
    blended_pairs: int = BLENDED

    @cached_property
    def gold(self) -> pd.DataFrame:
        return self.material.sources.gold.assign(domain="benchmark")

    @cached_property
    def blend(self) -> LinearRegression:
        dev = self.material.sources.benchmark("dev")
        opinions = _opinions([(min(pair), max(pair)) for pair in _pairs_of(dev)])
        blend = LinearRegression().fit(opinions, dev["label"])
        log.info("The blend: %s + %.2f", blend.coef_.round(2), blend.intercept_)
        return blend

    @cached_property
    def blended(self) -> pd.DataFrame:
        """Model-labelled, by all three teachers."""
        pairs, domains = zip(*self.material.unlabelled[: self.blended_pairs], strict=True)
        return _table(pairs, self.blend.predict(_opinions(pairs)).clip(0, 5), domains)

    def extended(self, features: Callable[[pd.DataFrame], np.ndarray]) -> pd.DataFrame:
        """Model-labelled, by a guess at the blend from the bi-encoder and some cheap features."""
        made: dict[Pair, str] = {}
        for name, texts in self.material.sentences.items():
            vectors = self.material.vectors[name]
            near = manufacture.neighbours(texts, vectors, len(texts), farthest=30, seed=1)
            far = zip(texts[::8], sampled(texts, len(texts)), strict=False)
            real = [] if name in HELD_OUT_PAIRS else self.material.real_pairs.get(name, [])
            pairs = [*real, *near, *far]
            made |= {(min(pair), max(pair)): name for pair in pairs if pair[0] != pair[1]}
        for pair in _pairs_of(self.blended):
            made.pop(pair, None)
        table = _table(list(made), np.zeros(len(made)), list(made.values()))
        known, unknown = (
            np.column_stack([features(each), _cosines(_pairs_of(each))])
            for each in (self.blended, table)
        )
        guesser = HistGradientBoostingRegressor(learning_rate=0.05, max_iter=300, random_state=0)
        return table.assign(
            label=guesser.fit(known, self.blended["label"]).predict(unknown).clip(0, 5)
        )

    @cached_property
    def by_rule(self) -> pd.DataFrame:
        return self._ruled(minimal_pairs, _RULE_PAIRS)

    @cached_property
    def contrasting(self) -> pd.DataFrame:
        return self._ruled(contrasting_pairs, _RULE_PAIRS // 2)

    def _ruled(
        self, make: Callable[[list[str], int], dict[Pair, float]], count: int
    ) -> pd.DataFrame:
        sources = self.material.sources
        made = make([text for some in sources.sentences.values() for text in some], count)
        free = [pair for pair in made if all(map(sources.is_free, pair))]
        return _table(free, [made[pair] for pair in free], ["rule"] * len(free))

    @cached_property
    def binary(self) -> pd.DataFrame:
        """The open sets' own labels, where those say whether two texts mean the same."""
        sources = self.material.sources
        found = {name: sources.pairs[name] for name in HELD_OUT_PAIRS}
        for name in INTENTS:
            questions = sources.intents(name, "train")
            found[name] = intent_pairs(
                questions[questions["text"].map(sources.is_free)], _INTENT_PAIRS
            )
        return pd.concat(
            pairs.sample(frac=1, random_state=0).head(_MOST_OF_A_SET).assign(domain=name)
            for name, pairs in found.items()
        )


def _opinions(pairs: Sequence[Pair]) -> np.ndarray:
    """How alike, how far entailed both ways, and how far a like pair is a contradiction.

    The first two teachers count the same. The dev split is the cross-encoder's home ground, so a
    weight fitted there would trust it too far anywhere else.
    """
    crossed, chances = teachers.similarity(pairs), np.zeros((len(pairs), 2))
    close = np.flatnonzero(crossed >= _WORTH_ENTAILMENT)
    chances[close] = teachers.entailment([pairs[n] for n in close.tolist()]).mean(axis=1)[:, :2]
    alike = (crossed + 5 * _cosines(pairs)) / 2
    return np.column_stack(
        [alike, chances[:, 1], chances[:, 0] * (alike - _WORTH_ENTAILMENT).clip(0)]
    )


def _cosines(pairs: Sequence[Pair]) -> np.ndarray:
    texts, places = np.unique(np.array(pairs, object), return_inverse=True)
    vectors = teachers.embed(teachers.BI_ENCODER, list(texts))
    return np.einsum("ij,ij->i", *vectors[places.reshape(-1, 2).T])


def _pairs_of(table: pd.DataFrame) -> list[Pair]:
    return list(zip(table["sentence1"], table["sentence2"], strict=True))


def _table(
    pairs: Sequence[Pair], labels: Sequence[float] | np.ndarray, domains: Sequence[str]
) -> pd.DataFrame:
    return pd.DataFrame(list(pairs), columns=COLUMNS[:2]).assign(label=labels, domain=domains)
