"""Finds items in other words, or another language. Windows propose, and the judge decides."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.judge.leaks import leaks
from stslib.judge.verdict import Verdicts
from stslib.leaks.templates import Templates
from stslib.leaks.windows import Items, Windows, near_windows
from stslib.models.scorer import Scorer
from stslib.search.boilerplate import own_and_shared
from stslib.search.criteria import Criteria
from stslib.text.pairs import spans
from stslib.text.passages import Passages, passages_of

FOUND = pa.schema(
    [
        *(("row", pa.int64()), ("item", pa.int64())),
        *(("passage", pa.large_string()), ("score", pa.float64()), ("confidence", pa.float64())),
        ("is_leak", pa.bool_()),
    ]
)
_COSINE = 0.7  # less the model's slack, for a window to be judged
_WHOLE = 0.97  # of an item's size
_SHORTEST = 8  # bytes of a passage
_SLICE, _OVERLAP = 250_000, 25_000  # characters of a long row, so that memory stays flat


class Proposals(NamedTuple):
    rows: np.ndarray
    items: np.ndarray
    passages: pa.Array
    contexts: pa.Array


class Reworded(NamedTuple):
    criteria: Criteria
    texts: pa.Array
    items: Items
    prompts: list[str]  # the sentences that were taken out of the items
    templates: Templates | None  # for the judge

    def found(self, texts: pa.Array) -> pa.Table:
        slices, rows = _sliced(texts)
        sizes = np.asarray(pc.binary_length(slices))
        return pa.concat_tables(self._in(slices[some], rows[some]) for some in spans(sizes))

    def verdicts(self, proposed: Proposals, explains: bool = False) -> Verdicts:
        judge = self.criteria.judge
        (_, items, passages, contexts) = proposed
        assert judge and self.templates
        contexts = own_and_shared(contexts, self.prompts)[0] if self.prompts else contexts
        found = leaks(judge, self.texts.take(items), passages, contexts, explains)
        rows = np.flatnonzero(found.confidences >= self.criteria.min_confidence)
        found.veto(
            rows[self.templates.are_filled_otherwise(items[rows], contexts.take(rows))], "template"
        )
        return found

    def _in(self, texts: pa.Array, rows: np.ndarray) -> pa.Table:
        criteria = self.criteria
        scorer = self.criteria.scorer
        proposed = proposals(scorer, self.texts, self.items, texts)
        items = self.texts.take(proposed.items)
        said = proposed.passages
        if criteria.judge:
            confidences, reasons, _ = self.verdicts(proposed)
            scores = np.full(len(items), np.nan)
            alike = reasons != "score"
            scores[alike] = scorer.scores(items.filter(alike), said.filter(alike))
            scores[scores < (criteria.given.min_score or 0)] = np.nan
            is_leak = confidences >= criteria.min_confidence
            said = pc.if_else(is_leak, said, proposed.contexts)  # which shows why it is a near miss
        else:
            scores = scorer.scores_from(items, said, criteria.min_score)
            confidences = pa.nulls(len(items))
            is_leak = np.ones(len(items), bool)
        columns = [rows[proposed.rows], proposed.items, said, scores, confidences, is_leak]
        return pa.table(columns, schema=FOUND).filter(~np.isnan(scores))


def proposals(scorer: Scorer, items: pa.Array, index: Items, texts: pa.Array) -> Proposals:
    """The passages of these texts that may hold an item."""
    passages = passages_of(texts, _SHORTEST)
    least = _COSINE - scorer.traits.cosine_slack
    windows = near_windows(passages, index, scorer.vectors, least)
    contexts = _contexts(passages, windows, np.asarray(pc.binary_length(items.take(windows.items))))
    said = passages.stretches(*windows[:2])
    return Proposals(passages.owners[windows.starts], windows.items, said, contexts)


def _contexts(passages: Passages, windows: Windows, sizes: np.ndarray) -> pa.Array:
    """The windows, with whole passages on both sides where they have fewer bytes than their items.

    A window is the part of a row that is most like the item, so it may leave out what differs.
    """
    offsets = passages.pieces.offsets
    owners = passages.owners[windows.starts]
    start, stop = offsets[windows.starts], offsets[windows.stops]
    lacking = np.where(stop - start < _WHOLE * sizes, sizes - (stop - start), 0)
    starts = np.maximum(offsets.searchsorted(start - lacking, "right") - 1, passages.bounds[owners])
    stops = np.minimum(offsets.searchsorted(stop + lacking), passages.bounds[owners + 1])
    return passages.stretches(starts, stops)


def _sliced(texts: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Cuts long texts into slices. Gives those, and the row that each is of."""
    is_long = np.asarray(pc.binary_length(texts)) > _SLICE + _OVERLAP
    slices = list[str]()
    rows = list[int]()
    for row in np.flatnonzero(is_long).tolist():
        text = texts[row].as_py()
        slices += [text[at : at + _SLICE + _OVERLAP] for at in range(0, len(text), _SLICE)]
        rows += [row] * (len(slices) - len(rows))
    return (
        pa.concat_arrays([texts.filter(~is_long), pa.array(slices, texts.type)]),
        np.append(np.flatnonzero(~is_long), rows).astype(np.int64),
    )
