"""`mine`, `dedupe` and `split` in Python, on the local engine."""

import contextlib
import logging
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.corpus.detection.paths import split_path
from stslib.corpus.detection.sentences import TextColumns, find_sentences
from stslib.curate.comparing import Comparing, check_options
from stslib.curate.lengths import warn_if_rows_are_longer
from stslib.curate.search.criteria import TOP_K, Criteria
from stslib.curate.search.doubtful import CONFLICTS, conflicts_in, to_review, widened
from stslib.curate.search.mining import Mining
from stslib.curate.search.removals import removed_rows, with_matches
from stslib.curate.search.search import Found, Search
from stslib.curate.search.splitting import ADDED, Splitting
from stslib.curate.search.texts import Texts, distinct_texts
from stslib.curate.search.verdicts import VERDICTS
from stslib.engines.local.engine import LocalEngine, all_cores
from stslib.frames.containers import Names, as_batch, as_frame, like, listed, sample_of, taken
from stslib.models.loading import as_model
from stslib.models.model import Model, scorer_of
from stslib.pipeline.workspace import Checkpoints

log = logging.getLogger(__name__)

_TEXT, _NUMBER, _SCORE = pa.large_string(), pa.int64(), pa.float64()
_PAIRS = pa.schema(
    [
        *(("sentence1", _TEXT), ("sentence2", _TEXT), ("sts_score", _SCORE)),
        *(("sts_position", _NUMBER), ("sts_match_position", _NUMBER)),
    ]
)
_REMOVALS = pa.schema(
    [
        ("number", _NUMBER),
        ("sts_match", _TEXT),
        ("sts_match_position", _NUMBER),
        ("sts_score", _SCORE),
    ]
)


def mine(
    texts: Any,
    against: Any = None,
    min_score: float | None = None,
    *,
    top_k: int = TOP_K,
    one_to_one: bool = False,
    min_margin: float | None = None,
    model: Model | str | Path = "default",
    text: str | None = None,
    role: Names = None,
) -> Any:
    """The similar pairs within `texts`, or between them and `against`. Positions count from 0.

    A pair must score 4, unless `min_score` is given. With `one_to_one`, each text is in one pair
    at most, which has its sts_margin.
    """
    scorer = scorer_of(as_model(model))
    mining = Mining(scorer, min_score, top_k, against is not None, one_to_one, min_margin)
    criteria, schema = mining.criteria, pa.schema([*_PAIRS, *mining.added])
    wanted = TextColumns(listed(text), False, listed(role))
    with _searching(criteria, *_tables(criteria, as_frame(texts), against, wanted)[1:]) as search:
        pairs = f"SELECT {', '.join(schema.names)} FROM {mining.pairs(search.run())}"
        return like(texts, _collected(search, f"{pairs} ORDER BY {mining.ORDER}", schema))


def split(
    frame: Any,
    text: Names = None,
    *,
    test: float,
    dev: float = 0,
    stratify: str | None = None,
    seed: int = 0,
    min_score: float | None = None,
    by_score_alone: bool = False,
    model: Model | str | Path = "default",
    role: Names = None,
) -> Any:
    """The frame with sts_cluster and sts_split. Rows that match in any text stay together."""
    splitting = Splitting(scorer_of(as_model(model)), min_score, by_score_alone, test, dev, seed)
    frame, criteria = as_frame(frame), splitting.criteria
    wanted = TextColumns(listed(text), not (text or role), listed(role))
    with _searching(criteria, *_tables(criteria, frame, None, wanted, stratify)[1:]) as search:
        query = (
            f"SELECT {', '.join(ADDED.names)} FROM {splitting.split(search).marks} ORDER BY number"
        )
        return taken(frame, np.arange(len(frame)), _collected(search, query, ADDED), False)


@dataclass(frozen=True)
class Deduplicated:
    """What `dedupe` found, in frames of the kind that it was given. pandas' keep their index."""

    min_score: float
    _frame: Any = field(repr=False)
    _criteria: Criteria = field(repr=False)
    _tables: tuple[pa.Table, pa.Table | None] = field(repr=False)
    _verdicts: pa.Table = field(repr=False)

    @property
    def kept(self) -> Any:
        return taken(
            self._frame, np.setdiff1d(np.arange(len(self._frame)), self._removals["number"])
        )

    @property
    def removed(self) -> Any:
        """With sts_match, sts_match_position (counted from 0) and sts_score."""
        removals = self._removals
        return taken(self._frame, np.array(removals["number"]), removals.drop_columns("number"))

    @property
    def unscored(self) -> int:
        """How many of the kept rows could not be compared."""
        has_error = np.array(self._tables[0]["sts_error"].is_valid())
        has_error[self._removals["number"]] = False
        return int(has_error.sum())

    def rethreshold(self, min_score: float) -> "Deduplicated":
        """Cuts again at a higher score, without a new search."""
        if not self.min_score <= min_score <= 5:
            raise StsError(
                f"this search knows only the scores from {self.min_score:g} to 5. "
                f"For {min_score:g}, call dedupe again."
            )
        if min_score == self.min_score:
            return self
        left = self._verdicts.filter(pc.field("score") >= min_score)
        return replace(self, min_score=min_score, _verdicts=left)

    @property
    def conflicts(self) -> Any:
        """The rows that would be duplicates but for their `label`, beside what they match."""
        with self._found() as found:
            query = f"SELECT * FROM {conflicts_in(found)} ORDER BY sts_row"
            return like(self._frame, _collected(found.search, query, CONFLICTS))

    def review(self) -> Any:
        """The most doubtful pairs. Fill in `label` with yes and no, and give them to `train`."""
        with _searching(self._criteria, *self._tables) as search:
            return like(self._frame, to_review(self._criteria, widened(search)))

    @contextlib.contextmanager
    def _found(self) -> Iterator[Found]:
        with _searching(self._criteria, *self._tables) as search:
            database = search.work.database
            yield Found(
                search, distinct_texts(database, search.rows), database.load(self._verdicts).named
            )

    @cached_property
    def _removals(self) -> pa.Table:
        with self._found() as found:
            removed = with_matches(found, removed_rows(found))
            query = f"SELECT number, match, place, score FROM {removed} ORDER BY number"
            return _collected(found.search, query, _REMOVALS)


def dedupe(
    frame: Any,
    text: Names = None,
    *,
    against: Any = None,
    group: str | None = None,
    min_score: float | None = None,
    by_score_alone: bool = False,
    keep: str = "first",
    label: str | None = None,
    model: Model | str | Path = "default",
    role: Names = None,
) -> Deduplicated:
    """Keeps one of each set of duplicates. With `against`, removes what matches that.

    Unless `text` names what to compare, all of a row's content must match.
    """
    frame, is_against = as_frame(frame), against is not None
    check_options(is_against, label, keep)
    criteria = Criteria.of_duplicates(
        scorer_of(as_model(model)), min_score, by_score_alone, is_against
    )
    takes_content = not (listed(text) or role or is_against)
    wanted = TextColumns(listed(text), False, listed(role), takes_content)
    comparing, own, others = _tables(criteria, frame, against, wanted, group, label, keep)
    log.info("%s", comparing)
    with _searching(criteria, own, others) as search:
        warn_if_rows_are_longer(search)
        verdicts = _collected(search, f"SELECT * FROM {search.run().verdicts}", VERDICTS)
    return Deduplicated(criteria.min_score, frame, criteria, (own, others), verdicts)


def _tables(
    criteria: Criteria,
    frame: Any,
    against: Any,
    wanted: TextColumns,
    group: str | None = None,
    label: str | None = None,
    keep: str = "first",
) -> tuple[Comparing, pa.Table, pa.Table | None]:
    """What is compared, and what the search needs of each frame."""
    comparing = _comparing(frame, wanted, group, label, keep)
    own = _rows(criteria, frame, [comparing])
    if against is None:
        return comparing, own, None
    against, is_single = as_frame(against), len(comparing.texts) == 1
    theirs = _comparing(against, TextColumns(comparing.texts, is_single, wanted.roles), group)
    each = [replace(theirs, texts=(name,)) for name in theirs.texts]  # both sides of a pair count
    return comparing, own, _rows(criteria, against, each if is_single else [theirs])


def _comparing(frame: Any, wanted: TextColumns, *options: Any) -> Comparing:
    found = find_sentences(sample_of(frame), wanted, "the frame")
    schema = as_batch(taken(frame, np.arange(min(len(frame), 1)))).schema
    return Comparing.of(schema, found, "the frame", wanted.roles, *options)


def _rows(criteria: Criteria, frame: Any, ways: list[Comparing]) -> pa.Table:
    names = list(sample_of(frame))
    texts = (
        text if text in names else (split_path(text, names) or [text])[0]
        for way in ways
        for text in way.texts
    )
    batch = as_batch(frame, dict.fromkeys([*texts, *ways[0].columns]))
    rows = pa.Table.from_batches([way.rows(criteria.scorer, batch) for way in ways])
    numbers = pa.array(np.arange(len(rows)))
    return rows.append_column("sts_number", numbers).append_column("sts_position", numbers)


@contextlib.contextmanager
def _searching(criteria: Criteria, own: pa.Table, others: pa.Table | None) -> Iterator[Search]:
    with (
        LocalEngine(all_cores(), has_processes=False) as engine,
        engine.database() as database,
        tempfile.TemporaryDirectory(prefix="stslib-") as folder,
    ):
        names = [name for name in own.column_names if name.startswith("text")]
        rows = Texts.of(database.load(own), names)
        is_ranked = own["sts_rank"].null_count < len(own)
        yield Search(
            Checkpoints(engine, database, folder, None),
            criteria,
            rows.by_rank(database) if is_ranked else rows,
            None if others is None else Texts.of(database.load(others), names),
        )


def _collected(search: Search, query: str, schema: pa.Schema) -> pa.Table:
    assert isinstance(work := search.work, Checkpoints)
    parts = work.database.write(query, schema, work.prefix)
    return pa.Table.from_batches((batch for part in parts for batch in part.read()), schema)
