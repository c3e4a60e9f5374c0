"""`mine`, `dedupe` and `split` in Python, on the local engine."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stslib._containers import Columns, as_frame, like, listed, taken
from stslib._errors import StsError
from stslib.corpus.detection.columns import find_column
from stslib.corpus.detection.paths import joined
from stslib.corpus.detection.sentences import TextColumns, cells_at, find_sentences
from stslib.corpus.types import is_list
from stslib.curate.search import matches
from stslib.curate.search.criteria import TOP_K, Criteria
from stslib.curate.search.mining import Mining
from stslib.curate.search.search import Search
from stslib.curate.search.splitting import ADDED, Splitting
from stslib.curate.search.texts import Texts, errors_of
from stslib.engines.local.engine import LocalEngine
from stslib.models.loading import as_model
from stslib.models.model import Model, scorer_of
from stslib.pipeline.workspace import Checkpoints
from stslib.text.pairs import as_array, as_texts

Names = str | Sequence[str] | None

_SAMPLED = 200  # rows, to tell the column of texts by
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
    with _searching(criteria, *tables_of(criteria, as_frame(texts), against, text, role)) as search:
        pairs = f"SELECT {', '.join(schema.names)} FROM {mining.pairs(search)}"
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
    model: Model | str | Path = "default",
    role: Names = None,
) -> Any:
    """The frame with sts_cluster and sts_split. Rows that match in any text stay together."""
    splitting = Splitting(scorer_of(as_model(model)), min_score, test, dev, seed)
    frame, criteria = as_frame(frame), splitting.criteria
    _, columns = texts_in(frame, TextColumns(listed(text), not (text or role), listed(role)))
    with _searching(
        criteria, _numbered(criteria, columns, _groups(frame, stratify)), None
    ) as search:
        query = (
            f"SELECT sts_cluster, sts_split FROM {splitting.split(search).marks} ORDER BY number"
        )
        return taken(frame, np.arange(len(frame)), _collected(search, query, ADDED))


@dataclass(frozen=True)
class Deduplicated:
    """What `dedupe` found, in frames of the kind that it was given. pandas' keep their index."""

    min_score: float
    _frame: Any = field(repr=False)
    _criteria: Criteria = field(repr=False)
    _tables: tuple[pa.Table, pa.Table | None] = field(repr=False)
    _matches: pa.Table = field(repr=False)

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
        left = self._matches.filter(pc.field("score") >= min_score)
        return replace(self, min_score=min_score, _matches=left)

    @cached_property
    def _removals(self) -> pa.Table:
        with _searching(self._criteria, *self._tables) as search:
            search.matches = search.work.database.load(self._matches).named
            query = f"SELECT number, match, place, score FROM {search.removals()} ORDER BY number"
            return _collected(search, query, _REMOVALS)


def dedupe(
    frame: Any,
    text: Names = None,
    *,
    against: Any = None,
    group: str | None = None,
    min_score: float | None = None,
    model: Model | str | Path = "default",
    role: Names = None,
) -> Deduplicated:
    """Keeps the first of each set of near-duplicates. With `against`, removes what matches that.

    Without `min_score`, a duplicate has 4.3 or more, and the same numbers, names and negation.
    """
    criteria, frame = Criteria.of_duplicates(scorer_of(as_model(model)), min_score), as_frame(frame)
    tables = tables_of(criteria, frame, against, text, role, group)
    with _searching(criteria, *tables) as search:
        search.warn_if_longer()
        found = _collected(search, f"SELECT * FROM {search.matches}", matches.SCHEMA)
    return Deduplicated(criteria.min_score, frame, criteria, tables, found)


def tables_of(
    criteria: Criteria, frame: Any, against: Any, text: Names, role: Names, group: str | None = None
) -> tuple[pa.Table, pa.Table | None]:
    """What the search needs of each frame."""
    wanted = TextColumns(listed(text), False, listed(role))
    names, columns = texts_in(frame, wanted)
    own = _numbered(criteria, columns, _groups(frame, group))
    if against is None:
        return own, None
    against, is_single = as_frame(against), len(names) == 1
    _, theirs = texts_in(against, TextColumns(names, is_single, wanted.roles))
    groups = _groups(against, group)
    if is_single:  # both sides of a pair count
        groups, theirs = np.tile(groups, len(theirs)), [pa.concat_arrays(theirs)]
    return own, _numbered(criteria, theirs, groups)


def texts_in(frame: Any, wanted: TextColumns) -> tuple[list[str], list[pa.Array]]:
    names, columns = (
        find_sentences(Columns(frame, _SAMPLED), wanted, "the frame").names,
        Columns(frame),
    )

    def texts(name: str) -> pa.Array:
        if name in columns and not is_list((cells := as_array(columns.cells[name])).type):
            return as_texts(cells)
        return as_texts(list(map(joined, cells_at(name, columns, wanted.roles))))

    return names, list(map(texts, names))


def _groups(frame: Any, group: str | None) -> np.ndarray:
    if group is None:
        return np.full(len(frame), "", object)
    columns = Columns(frame)
    cells = pd.Series(columns[find_column(str(group), list(columns), "the frame")]).convert_dtypes()
    return np.asarray(cells.astype(object).where(cells.notna(), "").astype(str))


def _numbered(criteria: Criteria, texts: list[pa.Array], groups: np.ndarray) -> pa.Table:
    numbers, errors = np.arange(len(groups)), errors_of(criteria.scorer, *texts)
    notes = {"sts_number": numbers, "sts_position": numbers, "sts_error": errors}
    named = {f"text{n}": column for n, column in enumerate(texts)}
    return pa.table(named | notes | {"group": pa.array(groups, pa.string())})


@contextlib.contextmanager
def _searching(criteria: Criteria, own: pa.Table, others: pa.Table | None) -> Iterator[Search]:
    with (
        LocalEngine(1) as engine,
        engine.database() as database,
        tempfile.TemporaryDirectory(prefix="stslib-") as folder,
    ):
        names = [name for name in own.column_names if name.startswith("text")]
        sides = [Texts.of(database.load(t), names, "group") for t in (own, others) if t is not None]
        yield Search(Checkpoints(engine, database, folder, None), criteria, *sides)  # type: ignore[arg-type]


def _collected(search: Search, query: str, schema: pa.Schema) -> pa.Table:
    assert isinstance(work := search.work, Checkpoints)
    parts = work.database.write(query, schema, work.prefix)
    return pa.Table.from_batches((batch for part in parts for batch in part.read()), schema)
