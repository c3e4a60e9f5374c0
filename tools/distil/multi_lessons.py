"""The pairs that multi-1 learns from. en-2 labels a pair in English, and it is then translated."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import faiss
import numpy as np
import pandas as pd

import stslib
from tools.distil.manufacture import perturbed
from tools.distil.sources import COLUMNS, Sources, sampled

_NEIGHBOURS = 16_000  # for each language
_BENCHMARK_NEIGHBOURS, _NEWS_NEIGHBOURS, _ENGLISH_NEIGHBOURS = 20_000, 8_000, 50_000
_EDITS, _ENGLISH_OF_A_SET = 70_000, 4_000
_FEW = 5_000  # texts, which are all compared
_FARTHEST = 30  # neighbour
_TRANSLATION = 4.9  # its label


@dataclass
class MultiLessons:
    sources: Sources

    @cached_property
    def versions(self) -> pd.DataFrame:
        """Every `text`, with its language, its `english`, and that one's `row` in `meanings`."""
        sources = self.sources
        foreign = pd.concat([sources.translations("train"), sources.translated_gold])
        own = foreign.drop_duplicates("english").assign(language="en")
        others = [
            t for some in sources.sentences.values() for t in sampled(some, _ENGLISH_OF_A_SET)
        ]
        alone = pd.DataFrame({"english": others, "language": "en", "source": "open"})
        english = pd.concat([own, alone]).assign(text=lambda rows: rows["english"])
        found = pd.concat([foreign, english])
        found = found.drop_duplicates(["english", "text", "language"], ignore_index=True)
        return found.assign(row=found["english"].factorize()[0])

    @cached_property
    def meanings(self) -> np.ndarray:
        return np.asarray(self.versions["english"].unique())

    @cached_property
    def embeddings(self) -> np.ndarray:
        return self._teacher.encode(self.meanings)

    @cached_property
    def twins(self) -> pd.DataFrame:
        """Each text beside its English, and some translations also beside another language."""
        shuffled = self._foreign.sample(frac=1, random_state=0)
        others = shuffled.assign(twin=shuffled.groupby("row")["text"].shift()).dropna()
        own = self.versions.query("language != 'en' or source == 'open'")
        return pd.concat([own.assign(twin=own["english"]), others[: len(shuffled) // 4]])

    @cached_property
    def kinds(self) -> dict[str, pd.DataFrame]:
        foreign, gold = self._foreign, self.sources.gold
        groups = [(some, _NEIGHBOURS) for _, some in foreign.groupby("language")]
        groups += [(foreign.query("source == 'benchmark'"), _BENCHMARK_NEIGHBOURS)]
        groups += [(foreign.query("source in ('ntrex', 'flores', 'tico19')"), _NEWS_NEIGHBOURS)]
        near = self._labelled([pair for group in groups for pair in self._neighbours(*group)])
        english = self._neighbours(self.versions.query("source == 'open'"), _ENGLISH_NEIGHBOURS)
        same = [(text, text) for text in foreign["english"].sample(_EDITS, random_state=0)]
        edits = self._labelled(perturbed(same, _EDITS, seed=0))
        twins = self.twins.query("language != 'en'")[::6]
        kinds = {
            "gold": pd.concat([gold, translated(gold, foreign, 10)]),
            "near": translated(near, foreign, 1),
            "edited": one_side_translated(edits, foreign, 2),
            "translation": twins.assign(
                sentence1=twins["text"], sentence2=twins["twin"], label=_TRANSLATION
            ),
            "english": pd.concat([self._labelled(english), edits[::4]]),
        }
        return {kind: some[COLUMNS].assign(domain=kind) for kind, some in kinds.items()}

    @cached_property
    def _teacher(self) -> stslib.Model:
        return stslib.load("en-2")

    @property
    def _foreign(self) -> pd.DataFrame:
        return self.versions.query("language != 'en'")

    def _neighbours(self, versions: pd.DataFrame, count: int) -> list[tuple[str, str]]:
        rows = versions["row"].unique()
        return neighbours_among(self.meanings[rows], self.embeddings[rows], count)

    def _labelled(self, pairs: list[tuple[str, str]]) -> pd.DataFrame:
        table = pd.DataFrame(pairs, columns=COLUMNS[:2]).drop_duplicates()
        return table.assign(
            label=self._teacher.score(table["sentence1"], table["sentence2"])
        ).dropna()


def neighbours_among(
    texts: np.ndarray, vectors: np.ndarray, count: int, seed: int = 0
) -> list[tuple[str, str]]:
    """Nearer ranks are likelier, and a tenth are no neighbours at all."""
    draw, kind = np.random.default_rng(seed), "IVF64,Flat" if len(texts) > _FEW else "Flat"
    index: Any = faiss.index_factory(vectors.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
    index.train(vectors[::2])
    index.add(vectors)
    if len(texts) > _FEW:
        index.nprobe = 2
    anchors = np.resize(draw.permutation(len(texts)), count)
    ranks = (_FARTHEST ** (draw.random(count) ** 2)).astype(int)
    others = index.search(vectors[anchors], _FARTHEST + 1)[1][np.arange(count), ranks]
    others[::10] = draw.permutation(others[::10])
    return list(zip(texts[anchors], texts[others], strict=True))


def translated(pairs: pd.DataFrame, foreign: pd.DataFrame, most: int) -> pd.DataFrame:
    """Within a language, with either side in English, and between two other languages."""
    one_each = foreign.drop_duplicates(["english", "language"])[["english", "language", "text"]]
    left = pairs.reset_index(drop=True).reset_index()
    left = left.merge(one_each, left_on="sentence1", right_on="english")
    both = left.merge(
        one_each, left_on=["sentence2", "language"], right_on=["english", "language"]
    ).sample(frac=1, random_state=0)
    both = both.groupby("index").head(most)
    first, second = both["text_x"], both["text_y"]
    mixed = both.assign(sentence1=first, sentence2=both.groupby("index")["text_y"].shift())
    return pd.concat(
        [
            both.assign(sentence1=first, sentence2=second),
            both.assign(sentence1=first)[::2],
            both.assign(sentence2=second)[1::2],
            mixed.dropna()[::4],
        ]
    )


def one_side_translated(pairs: pd.DataFrame, foreign: pd.DataFrame, most: int) -> pd.DataFrame:
    """An edit's English stays, so a changed number, name or negation counts in every language."""
    found = pairs.reset_index().merge(foreign, left_on="sentence1", right_on="english")
    found = found.sample(frac=1, random_state=0).groupby("index").head(most)
    return found.assign(sentence1=found["text"])
