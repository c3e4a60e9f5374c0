"""Finds items in other words, or another language. Windows propose, and the judge decides."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.curate.leaks.windows import Items, Windows, near_windows
from stslib.curate.search.criteria import Criteria
from stslib.models.judge.template import Template
from stslib.models.judge.weighing import CERTAIN
from stslib.text.pairs import spans
from stslib.text.passages import Passages, passages_of

FOUND = pa.schema(
    [
        *(("row", pa.int64()), ("item", pa.int64())),
        *(("passage", pa.large_string()), ("score", pa.float64()), ("doubt", pa.float64())),
    ]
)
_COSINE = 0.7  # less the model's slack, for a window to be judged
_WHOLE = 0.97  # of an item's size
_SHORTEST = 8  # bytes of a passage
_SLICE, _OVERLAP = 250_000, 25_000  # characters of a long row, so that memory stays flat


class Reworded(NamedTuple):
    criteria: Criteria
    texts: pa.Array
    items: Items
    template: Template | None  # for the judge

    def found(self, texts: pa.Array) -> pa.Table:
        slices, rows = _sliced(texts)
        sizes = np.asarray(pc.binary_length(slices))
        return pa.concat_tables(self._in(slices[some], rows[some]) for some in spans(sizes))

    def _in(self, texts: pa.Array, rows: np.ndarray) -> pa.Table:
        scorer, judge = self.criteria.scorer, self.criteria.judge
        passages, least = passages_of(texts, _SHORTEST), _COSINE - scorer.traits.cosine_slack
        windows = near_windows(passages, self.items, scorer.vectors, least)
        items, said = self.texts.take(windows.items), passages.stretches(*windows[:2])
        contexts = _contexts(passages, windows, np.asarray(pc.binary_length(items)))
        if judge and self.template:
            template, given = self.template.take(windows.items), self.criteria.given_score
            scores, doubts = judge.leaks(items, said, contexts, template, given)
            said = pc.if_else(doubts < 0, said, contexts)  # which shows why it is a near miss
        else:
            scores = scorer.scores_from(items, said, self.criteria.min_score)
            doubts = np.full(len(scores), -CERTAIN)
        owners = rows[passages.owners[windows.starts]]
        found = pa.table([owners, windows.items, said, scores, doubts], schema=FOUND)
        return found.filter(~np.isnan(scores))


def _contexts(passages: Passages, windows: Windows, sizes: np.ndarray) -> pa.Array:
    """The windows, with whole passages on both sides where they have fewer bytes than their items.

    A window is the part of a row that is most like the item, so it may leave out what differs.
    """
    offsets, owners = passages.pieces.offsets, passages.owners[windows.starts]
    start, stop = offsets[windows.starts], offsets[windows.stops]
    lacking = np.where(stop - start < _WHOLE * sizes, sizes - (stop - start), 0)
    starts = np.maximum(offsets.searchsorted(start - lacking, "right") - 1, passages.bounds[owners])
    stops = np.minimum(offsets.searchsorted(stop + lacking), passages.bounds[owners + 1])
    return passages.stretches(starts, stops)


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
