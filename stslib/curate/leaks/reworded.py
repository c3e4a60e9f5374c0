"""Finds items in other words, or another language. Windows propose, and the pair model decides."""

from typing import NamedTuple

import faiss
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.curate.leaks.doubts import least_scores
from stslib.curate.leaks.windows import Items, indexed, near_windows
from stslib.curate.search.cells import one_thread
from stslib.models.scorer import Scorer
from stslib.text.pairs import spans
from stslib.text.passages import passages_of

FOUND = pa.schema(
    [
        *(("row", pa.int64()), ("item", pa.int64())),
        *(("passage", pa.large_string()), ("score", pa.float64())),
    ]
)
# An item with close relatives in its benchmark has innocent ones outside it too. So the score that
# a passage needs rises with the item's mean score against its nearest few.
BAR, RISE, LOWEST, HIGHEST = 2.45, 0.42, 3.0, 4.3
_RELATIVES = 4
_COSINE = 0.7  # less the model's slack, for a window to be judged
_SHORTEST = 8  # bytes of a passage
_SLICE, _OVERLAP = 250_000, 25_000  # characters of a long row, so that memory stays flat


class Reworded(NamedTuple):
    scorer: Scorer
    texts: pa.Array
    items: Items
    min_score: float | None
    bars: np.ndarray  # by item, or NaN until one is needed

    @classmethod
    def of(cls, scorer: Scorer, texts: pa.Array, min_score: float | None) -> "Reworded":
        bars = np.full(len(texts), np.nan)
        return cls(scorer, texts, indexed(texts, scorer.vectors), min_score, bars)

    def found(self, texts: pa.Array) -> pa.Table:
        slices, rows = _sliced(texts)
        sizes = np.asarray(pc.binary_length(slices))
        return pa.concat_tables(self._in(slices[some], rows[some]) for some in spans(sizes))

    def _in(self, texts: pa.Array, rows: np.ndarray) -> pa.Table:
        passages, least = passages_of(texts, _SHORTEST), _COSINE - self.scorer.traits.cosine_slack
        windows = near_windows(passages, self.items, self.scorer.vectors, least)
        items, said = self.texts.take(windows.items), passages.stretches(*windows[:2])
        scores = self.scorer.scores_from(
            items, said, LOWEST if self.min_score is None else self.min_score
        )
        kept = np.flatnonzero(~np.isnan(scores))
        if self.min_score is None:
            kept = kept[scores[kept] >= self._bars(windows.items[kept])]
            kept = kept[
                scores[kept] >= least_scores(items.take(kept), said.take(kept), self.scorer.quick)
            ]
        owners = rows[passages.owners[windows.starts[kept]]]
        return pa.table([owners, windows.items[kept], said.take(kept), scores[kept]], schema=FOUND)

    def _bars(self, items: np.ndarray) -> np.ndarray:
        """Few items ever have a candidate, so each one's bar is worked out when it first does."""
        if len(new := np.unique(items[np.isnan(self.bars[items])])):
            numbers, vectors = self.items.numbers, self.items.vectors
            count, own = min(_RELATIVES + 1, len(numbers)), vectors[np.argsort(numbers)[new]]
            with one_thread():
                near = numbers[faiss.knn(own, vectors, count, faiss.METRIC_INNER_PRODUCT)[1]]
            scores = self.scorer.scores(*map(self.texts.take, (new.repeat(count), near.ravel())))
            others = np.sort(np.nan_to_num(scores).reshape(near.shape))[:, :-1]
            self.bars[new] = (BAR + RISE * others.sum(axis=1) / _RELATIVES).clip(LOWEST, HIGHEST)
        return np.asarray(self.bars[items])


def _sliced(texts: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """And the row that each slice is of."""
    is_long = np.asarray(pc.binary_length(texts)) > _SLICE + _OVERLAP
    slices, rows = list[str](), list[int]()
    for row in np.flatnonzero(is_long).tolist():
        text = texts[row].as_py()
        slices += [text[at : at + _SLICE + _OVERLAP] for at in range(0, len(text), _SLICE)]
        rows += [row] * (len(slices) - len(rows))
    return (
        pa.concat_arrays([texts.filter(~is_long), pa.array(slices, texts.type)]),
        np.append(np.flatnonzero(~is_long), rows).astype(np.int64),
    )
