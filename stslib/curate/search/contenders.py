"""The first stages of `join`: for each distinct left text, its likeliest rows and their chances.

A small right table is broadcast. A large one is put in cells and shards, as any corpus is.
"""

import functools
import hashlib
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.curate.search.candidates import candidates_between
from stslib.curate.search.cells import placed_in_cells
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.reference import Reference
from stslib.curate.search.survey import surveyed
from stslib.curate.search.texts import Distinct
from stslib.models.foreign import foreign_counts, warn_if_foreign
from stslib.models.matcher.contest import NONE, Contest
from stslib.models.matcher.likeness import Side, plainly
from stslib.models.matcher.matcher import Matcher
from stslib.models.matcher.rarities import Rarities
from stslib.pipeline.engine import Database, Sent
from stslib.pipeline.workspace import Step, Workspace
from stslib.text.pairs import as_texts

CONTENDERS = pa.schema(
    [
        *(("later", pa.int64()), ("earlier", pa.int64())),
        *(("sts_score", pa.float64()), ("chance", pa.float64())),
    ]
)
BROADCAST, _BROADCAST_BYTES = 1_000_000, 32 << 20  # the most of a right table's texts
_SAMPLED, _SAMPLED_BYTES, _INSPECTED = 30_000, 8 << 20, 1_000  # of each table
_IN_A_TASK, _BYTES_IN_A_TASK = 20_000, 8 << 20
_SENTENCE = 50  # bytes, at least
_FEWER_WITH_TEXTS = 8  # times fewer rows, where each brings its candidates' texts
_ASKED = pa.schema(
    [
        *(("later", pa.int64()), ("earlier", pa.int64())),
        *(("ours", pa.string()), ("theirs", pa.string()), ("task", pa.int64())),
    ]
)


class Contenders(NamedTuple):
    table: str  # of CONTENDERS. `later` is a left text, and `earlier` a right one
    warnings: list[str]


def contenders(
    work: Workspace, criteria: Criteria, left: Distinct, right: Distinct, fewest: int
) -> Contenders:
    """The rows have one text each. Each gets `fewest` contenders or more, if there are so many."""
    database, matcher = work.database, Matcher.of(criteria.scorer)
    if not (left.extent.texts and right.extent.texts):
        return Contenders(database.load(CONTENDERS.empty_table()).named, [])
    samples = [plainly(_sample(database, side)) for side in (left, right)]
    rarities = Rarities.of(matcher.judge.vocabulary, *samples)
    identity = criteria.signature, hashlib.sha256(b"".join(map(bytes, rarities))).hexdigest()
    size = min(_IN_A_TASK, left.extent.fitting(_BYTES_IN_A_TASK))
    if right.extent.texts <= BROADCAST and right.extent.size <= _BROADCAST_BYTES:
        rows = _collected(database, right, 1)
        content = hashlib.sha256(repr(rows.to_pydict()).encode()).hexdigest()
        sent = work.send(Reference(matcher, rarities, rows), (identity, content))
        run = functools.partial(_past_reference, sent, criteria.candidates, fewest)
        step = Step("contenders", run, left.rows.schema, CONTENDERS, criteria.effort)
        found = work.map(step, f"SELECT * FROM {left.compared()}", size)
    else:
        sent = work.send((matcher, rarities), identity)
        run = functools.partial(_with_texts, sent, criteria.candidates, fewest)
        tasks = 1 + _FEWER_WITH_TEXTS * left.extent.texts // size
        asked = _candidates_with_texts(work, criteria, left, right, tasks)
        found = work.map(Step("contenders", run, _ASKED, CONTENDERS), asked, "task")
    inspected = samples[0][:: 1 + len(samples[0]) // _INSPECTED]
    is_name = pc.less(pc.binary_length(inspected), _SENTENCE)  # which has no language to speak of
    inspected = pc.if_else(is_name, "", inspected)
    languages = foreign_counts(criteria.scorer.languages, inspected, inspected)
    table = database.keep("kept contenders", f"SELECT * FROM {found}")
    return Contenders(table, warn_if_foreign(languages, left.extent.texts))


def _sample(database: Database, side: Distinct) -> pa.Array:
    wanted = min(_SAMPLED, side.extent.fitting(_SAMPLED_BYTES))
    return as_texts(_collected(database, side, wanted / side.extent.texts)["text0"])


def _collected(database: Database, side: Distinct, share: float) -> pa.Table:
    rows = database.rows(f"SELECT * FROM {side.compared(share)} ORDER BY number")
    columns = zip(*rows, strict=True) if rows else [[]] * len(side.rows.schema)
    return pa.table(list(columns), schema=side.rows.schema)


def _candidates_with_texts(
    work: Workspace, criteria: Criteria, left: Distinct, right: Distinct, tasks: int
) -> str:
    database, survey = work.database, surveyed(work, criteria, left, [right])
    cells = placed_in_cells(work, "cells", criteria, survey, left, asks_alone=True)
    homes = placed_in_cells(work, "their cells", criteria, survey, right)
    pairs = candidates_between(work, criteria, cells, homes)
    half = database.keep(
        "candidates with their texts",
        f"SELECT later, earlier, scope, text0 AS theirs FROM {pairs} AS pairs "
        f"JOIN {right.compared()} AS b ON earlier = number",
    )
    return (
        f"SELECT later, earlier, text0, theirs, later % {tasks} AS task FROM {half} AS half "
        f"JOIN {left.compared()} AS a ON later = number AND a.scope = half.scope"
    )


def _past_reference(sent: Sent, count: int, fewest: int, rows: pa.Table) -> pa.Table:
    reference: Reference = sent.open()
    left = reference.matcher.side(as_texts(rows["text0"]))
    candidates = reference.candidates(left, rows["scope"], count)
    numbers = np.asarray(rows["number"]), np.asarray(reference.rows["number"])
    sides = left, reference.side
    return _weighed(reference.matcher, reference.rarities, sides, numbers, candidates, fewest)


def _with_texts(sent: Sent, count: int, fewest: int, pairs: pa.Table) -> pa.Table:
    matcher, rarities = sent.open()
    pairs = pairs.sort_by([("later", "ascending"), ("earlier", "ascending")])
    (ours, firsts, rows), (theirs, their_firsts, places) = (
        np.unique(np.asarray(pairs[name]), True, True) for name in ("later", "earlier")
    )
    candidates = np.full((len(ours), count), NONE)
    candidates[rows, np.arange(len(rows)) - firsts[rows]] = places
    left = matcher.side(as_texts(pairs["ours"].take(firsts)))
    right = matcher.side(as_texts(pairs["theirs"].take(their_firsts)))
    return _weighed(matcher, rarities, (left, right), (ours, theirs), candidates, fewest)


def _weighed(
    matcher: Matcher,
    rarities: Rarities,
    sides: tuple[Side, Side],
    numbers: tuple[np.ndarray, np.ndarray],
    candidates: np.ndarray,
    fewest: int,
) -> pa.Table:
    contest = Contest.of(*sides, candidates, rarities.trigrams, fewest)
    if not len(contest.rows):
        return CONTENDERS.empty_table()
    rows, places, *measures = matcher.matches(*sides, contest, rarities)
    return pa.table([numbers[0][rows], numbers[1][places], *measures], schema=CONTENDERS)
