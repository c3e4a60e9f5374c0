"""`mine` and `dedupe` in Python. Their texts are in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.detection.columns import Naming, find_column, kept_names
from stslib.corpus.detection.sentences import TextColumns, find_sentences
from stslib.curate.search.in_memory import UNSCORED, Texts, find
from stslib.curate.search.judge import MINED, TOP_K, Judge
from stslib.curate.search.matches import Matches
from stslib.models.loading import as_model
from stslib.models.model import Model, scorer_of
from stslib.text.pairs import as_texts

_SAMPLED = 200  # rows, to tell the column of texts by


def mine(
    texts: Iterable[str | None],
    against: Iterable[str | None] | None = None,
    min_score: float = MINED,
    *,
    top_k: int = TOP_K,
    model: Model | str | Path = "default",
) -> pd.DataFrame:
    """The similar pairs within `texts`, or between them and `against`. Positions count from 0."""
    judge = Judge(scorer_of(as_model(model)), min_score, top_k)
    own, other = _ungrouped(texts), None if against is None else _ungrouped(against)
    firsts, matches = find(judge, own, other)
    pairs = pd.DataFrame(matches.best(top_k, other is not None)._asdict())
    rows = pd.DataFrame({"first": firsts, "row": np.arange(len(firsts))})
    if other is None:  # a copy is paired with the first, which stands for it in every other pair
        copies = rows[(firsts != UNSCORED) & (firsts < rows["row"])].assign(scores=5.0)
        links = [copies.to_numpy(), pairs[["earlier", "later", "scores"]].to_numpy()]
    else:
        joined = rows.merge(pairs, left_on="first", right_on="later")
        links = [joined[["row", "earlier", "scores"]].to_numpy()]
    one, two, scores = np.vstack(links).T
    order = np.lexsort((two, -scores, one))
    one, two = one[order].astype(np.int64), two[order].astype(np.int64)
    found = {
        "sentence1": own.columns[0].take(one),
        "sentence2": (other or own).columns[0].take(two),
        "sts_score": scores[order],
        "sts_position": one,
        "sts_match_position": two,
    }
    return pa.table(found).to_pandas()


@dataclass(frozen=True)
class Deduplicated:
    """What `dedupe` found. Both frames keep the index that they were given."""

    min_score: float
    _frame: pd.DataFrame = field(repr=False)
    _others: Texts = field(repr=False)  # the rows that matches refer to
    _firsts: np.ndarray = field(repr=False)
    _matches: Matches = field(repr=False)
    _is_between: bool = field(repr=False)

    @property
    def kept(self) -> pd.DataFrame:
        return self._frame[np.isnan(self._verdicts[1])]

    @property
    def removed(self) -> pd.DataFrame:
        """With sts_match, sts_match_position (counted from 0) and sts_score."""
        matched, scores = self._verdicts
        rows = ~np.isnan(scores)
        texts = zip(*(c.take(matched[rows]).to_pylist() for c in self._others.columns), strict=True)
        found = self._frame[rows]
        names = list(map(str, found.columns))
        kept = zip(names, kept_names(names, Naming.BESIDE_SCORES), strict=True)
        return found.rename(columns=dict(kept)).assign(
            sts_match=list(map(" | ".join, texts)),
            sts_match_position=matched[rows],
            sts_score=scores[rows],
        )

    @property
    def unscored(self) -> int:
        """How many of the kept rows could not be compared."""
        return int((self._firsts == UNSCORED).sum())

    def rethreshold(self, min_score: float) -> "Deduplicated":
        """Cuts again at a higher score, without a new search."""
        if not self.min_score <= min_score <= 5:
            raise StsError(
                f"this search knows only the scores from {self.min_score:g} to 5. "
                f"For {min_score:g}, call dedupe again."
            )
        matches = self._matches.take(self._matches.scores >= min_score)
        return replace(self, min_score=min_score, _matches=matches)

    @cached_property
    def _verdicts(self) -> tuple[np.ndarray, np.ndarray]:
        """By row: the one that it matched, and the score or NaN. A copy shares the first's fate."""
        firsts, matches = self._firsts, self._matches
        removals = matches.best(1, True) if self._is_between else matches.removals()
        matched, scores = np.arange(len(firsts) + 1), np.full(len(firsts) + 1, np.nan)
        matched[removals.later], scores[removals.later] = removals.earlier, removals.scores
        matched, scores = matched[firsts], scores[firsts]
        if not self._is_between:
            scores[np.isnan(scores) & (firsts != UNSCORED) & (firsts < np.arange(len(firsts)))] = 5
        return matched, scores


def dedupe(
    frame: pd.DataFrame | pa.Table | Iterable[str | None],
    text: str | Sequence[str] | None = None,
    *,
    against: pd.DataFrame | pa.Table | Iterable[str | None] | None = None,
    group: str | None = None,
    min_score: float | None = None,
    model: Model | str | Path = "default",
) -> Deduplicated:
    """Keeps the first of each set of near-duplicates. With `against`, removes what matches that.

    Without `min_score`, a duplicate has 4.3 or more, and the same numbers and negation.
    """
    judge = Judge.of_duplicates(scorer_of(as_model(model)), min_score)
    frame, given = _as_frame(frame), text if isinstance(text, list | tuple) else [text]
    names = _text_columns(frame, TextColumns([str(n) for n in given if n is not None], False))
    own, other = _texts(frame, names, group), None
    if against is not None:
        theirs = _as_frame(against)
        other = _texts(theirs, _text_columns(theirs, TextColumns(names, len(names) == 1)), group)
        if len(names) == 1:  # both sides of a pair count
            other = Texts(
                [pa.concat_arrays(other.columns)], np.tile(other.groups, len(other.columns))
            )
    firsts, matches = find(judge, own, other)
    return Deduplicated(judge.min_score, frame, other or own, firsts, matches, other is not None)


def _as_frame(given: Any) -> pd.DataFrame:
    if isinstance(given, pd.DataFrame):
        return given
    if isinstance(given, pd.Series):
        return given.to_frame(given.name or "text")
    return (
        given if isinstance(given, pa.Table) else pa.table({"text": as_texts(given)})
    ).to_pandas()


def _text_columns(frame: pd.DataFrame, given: TextColumns) -> list[str]:
    sample = {str(name): list(cells) for name, cells in frame.head(_SAMPLED).items()}
    return find_sentences(sample, given, "the frame").names


def _texts(frame: pd.DataFrame, names: list[str], group: str | None) -> Texts:
    columns = {str(name): cells for name, cells in frame.items()}
    groups = np.full(len(frame), "", object)
    if group is not None:
        cells = columns[find_column(str(group), list(columns), "the frame")].convert_dtypes()
        groups = cells.astype(object).where(cells.notna(), "").astype(str).to_numpy()
    return Texts([as_texts(columns[name]) for name in names], groups)


def _ungrouped(texts: Iterable[str | None]) -> Texts:
    column = as_texts(texts)
    return Texts([column], np.full(len(column), "", object))
