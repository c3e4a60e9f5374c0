"""`dedupe` in Python."""

import contextlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.corpus.detection.sentences import TextColumns
from stslib.frames.containers import (
    Columns,
    Names,
    as_frame,
    like,
    listed,
    taken,
)
from stslib.frames.rows import FrameRows, collected
from stslib.frames.showing import Examples, Shown, axes_for, bars, some_of
from stslib.model import Model, as_scorer
from stslib.pipeline.sql import DOUBLE, LONG
from stslib.reports.hints import kept_apart
from stslib.reports.review import CONFLICTS, conflicts_in, duplicates_to_review, widened
from stslib.search.criteria import LIKELY, SURVIVORS, Criteria, Cuts
from stslib.search.removals import LOSSES, likely_duplicates, losses_in, removed_rows, with_matches
from stslib.search.rows import ColumnOptions
from stslib.search.search import SearchResult
from stslib.search.texts import distinct_texts
from stslib.search.verdicts import VerdictTable
from stslib.tasks.dedupe import Dedupe, check_options
from stslib.text.pairs import as_texts

log = logging.getLogger(__name__)

_PLOTTED = 25  # groups
_REMOVALS = pa.schema(
    {"number": LONG, "sts_match": pa.large_string(), "sts_match_position": LONG}
    | {"sts_score": DOUBLE, "sts_confidence": DOUBLE}
)


@dataclass(frozen=True, repr=False)
class Deduplicated(Shown):
    """What `dedupe` found, in frames of the kind that it was given. pandas' keep their index."""

    _frame: Any
    _criteria: Criteria
    _rows: FrameRows
    _verdicts: pa.Table

    @property
    def min_score(self) -> float:
        """How far the search looked."""
        return self._criteria.min_score

    @cached_property
    def likely(self) -> int:
        """How many more rows would go at a confidence of .5. `review` lists them."""
        with self._found() as found:
            return found.database.count(likely_duplicates(found, removed_rows(found)))

    @property
    def kept(self) -> Any:
        return taken(
            self._frame, np.setdiff1d(np.arange(len(self._frame)), self._removals["number"])
        )

    @property
    def removed(self) -> Any:
        """The rows with sts_match, sts_match_position (from 0), sts_score and sts_confidence."""
        removals = self._removals
        return taken(self._frame, np.array(removals["number"]), removals.drop_columns("number"))

    @property
    def unscored(self) -> int:
        """How many of the kept rows could not be compared."""
        has_error = np.array(self._rows.own["sts_error"].is_valid())
        has_error[self._removals["number"]] = False
        return int(has_error.sum())

    def rethreshold(
        self, min_score: float | None = None, *, min_confidence: float | None = None
    ) -> "Deduplicated":
        """Cuts again without a new search: at a higher score, or a confidence from .5 up."""
        criteria, verdicts = self._criteria, self._verdicts
        if min_confidence is not None:
            criteria.given._replace(min_confidence=min_confidence).check()
            _check_known("confidence", min_confidence, min(criteria.cut, LIKELY), 1)
            criteria = criteria.at(min_confidence)
        if min_score is not None and min_score != self.min_score:
            _check_known("score", min_score, self.min_score, 5)
            given = criteria.given._replace(min_score=min_score)
            criteria = replace(criteria, min_score=min_score, given=given)
            verdicts = verdicts.filter(pc.field("score") >= min_score)
        return replace(self, _criteria=criteria, _verdicts=verdicts)

    @property
    def conflicts(self) -> Any:
        """The rows that would be duplicates but for their `label`, beside what they match."""
        with self._found() as found:
            query = f"SELECT * FROM {conflicts_in(found)} ORDER BY sts_row"
            return like(self._frame, collected(found.search, query, CONFLICTS))

    @property
    def by(self) -> Any:
        """For each value of the column `by`: its rows, those removed, and their share."""
        return like(self._frame, self._losses)

    def plot(self, ax: Any = None) -> Any:
        """The share that each group has lost, or else the removed rows' scores. Gives the axes."""
        if self._rows.compared.by:
            losses = self._losses[:_PLOTTED].to_pydict()
            shares = dict(zip(losses["value"], 100 * np.array(losses["share"]), strict=True))
            some = f": the {_PLOTTED} that lost most" * (len(self._losses) > _PLOTTED)
            return bars(ax, shares, f"% of rows removed, by {self._rows.compared.by}{some}")
        ax = axes_for(ax)
        lowest = np.floor(10 * self.min_score) / 10
        scores = np.array(self._removals["sts_score"]).clip(lowest)  # a typo may score less
        ax.hist(
            scores,
            np.linspace(min(lowest, 4.9), 5, 1 + max(1, round(10 * (5 - lowest)))),
            rwidth=0.9,
        )
        ax.set(xlabel="score against the row that was kept", ylabel="rows removed")
        return ax

    def review(self) -> Any:
        """Likely duplicates that stay, and others. Fill in `label`, and give them to `train`."""
        with self._found() as found:
            likely = likely_duplicates(found, removed_rows(found))
            return like(self._frame, duplicates_to_review(found, widened(found.search), likely))

    def _headline(self) -> str:
        rows, removed = len(self._frame), len(self._removals)
        counts = f"Kept {rows - removed:,} of {rows:,} rows, and removed {removed:,}."
        if self.likely:
            counts += f" {self.likely:,} more would go at a confidence of {LIKELY:g}."
        if not (self._rows.compared.by and rows):
            return counts
        most, least = (self._losses["share"][end].as_py() for end in (0, -1))
        return f"{counts} Each {self._rows.compared.by} lost from {least:.0%} to {most:.0%}."

    def _examples(self) -> Examples:
        some = some_of(self._removals).to_pylist()
        own = self._rows.own
        names = [name for name in own.column_names if name.startswith("text")]
        texts = (filter(None, (own[n][row["number"]].as_py() for n in names)) for row in some)
        rows = [
            (f"{row['sts_score']:.2f}", " | ".join(text), row["sts_match"])
            for row, text in zip(some, texts, strict=True)
        ]
        return Examples(("Score", "Removed", "What it matches"), rows, self._criteria.scorer)

    @cached_property
    def _losses(self) -> pa.Table:
        if not self._rows.compared.by:
            raise StsError("there are no groups. Give dedupe a column, as in by='intent'.")
        names = as_texts(
            [
                None if cell is None else str(cell)
                for cell in Columns(self._frame)[self._rows.compared.by]
            ]
        )
        with self._rows.search(self._criteria, SURVIVORS) as search:
            is_removed = np.isin(np.arange(len(names)), self._removals["number"])
            rows = search.work.database.load(pa.table({"name": names, "is_removed": is_removed}))
            return collected(search, losses_in(rows.named), LOSSES)

    @contextlib.contextmanager
    def _found(self) -> Iterator[SearchResult]:
        with self._rows.search(self._criteria, SURVIVORS) as search:
            database = search.work.database
            yield SearchResult(
                search,
                distinct_texts(database, search.rows),
                VerdictTable(database.load(self._verdicts).named),
            )

    @cached_property
    def _removals(self) -> pa.Table:
        with self._found() as found:
            removed = with_matches(found, removed_rows(found))
            query = f"SELECT number, match, place, score, confidence FROM {removed} ORDER BY number"
            return collected(found.search, query, _REMOVALS)


def _check_known(measure: str, cut: float, lowest: float, highest: float) -> None:
    if not lowest <= cut <= highest:
        raise StsError(
            f"this search knows only the {measure}s from {lowest:g} to {highest:g}. "
            f"For {cut:g}, call dedupe again."
        )


def dedupe(
    frame: Any,
    text: Names = None,
    *,
    against: Any = None,
    ignore: Names = None,
    group: str | None = None,
    min_score: float | None = None,
    min_confidence: float | None = None,
    by_score_alone: bool = False,
    keep: str = "first",
    label: str | None = None,
    by: str | None = None,
    model: Model | str | Path = "default",
    role: Names = None,
) -> Deduplicated:
    """Keeps one of each set of duplicates. With `against`, removes what matches that.

    Unless `text` names what to compare, all of a row's content must match.
    """
    is_against = against is not None
    takes_content = not (listed(text) or role or is_against)
    options = ColumnOptions(listed(group), label, keep, listed(ignore), by)
    check_options(options, is_against, takes_content)
    job = Dedupe(as_scorer(model), Cuts(min_score, min_confidence, by_score_alone))
    frame = as_frame(frame)
    wanted = TextColumns(listed(text), False, listed(role), takes_content)
    rows = FrameRows.of(job.scorer, frame, wanted, options, against)
    log.info("%s", rows.compared)
    with rows.search(job.criteria, job.goal) as search:
        found = job.duplicates(search)
        verdicts = collected(search, f"SELECT * FROM {found.verdicts}", VerdictTable.schema)
        if rows.compared.metadata:
            kept_apart(found, removed_rows(found), rows.compared)
    return Deduplicated(frame, job.criteria, rows, verdicts)
