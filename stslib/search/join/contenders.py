"""The first stages of `join`: for each distinct left text, its likeliest rows and their chances.

A small right table is broadcast. A large one is put in cells and shards, as any corpus is.
"""

import functools
import hashlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.judge.matcher.contest import NONE, Contest
from stslib.judge.matcher.likeness import TableTexts, plainly
from stslib.judge.matcher.matcher import Matcher
from stslib.judge.matcher.rarities import Rarities
from stslib.models.foreign import foreign_counts, warn_if_foreign
from stslib.pipeline.engine import Broadcast, Database
from stslib.pipeline.sql import DOUBLE, LONG, STRING, Relation
from stslib.pipeline.workspace import Transform
from stslib.search.candidates import candidates_between
from stslib.search.cells import placed_in_cells
from stslib.search.codebook import trained_codebook
from stslib.search.join.reference import Reference
from stslib.search.search import Search
from stslib.search.texts import Distinct
from stslib.text.pairs import as_texts

BROADCAST, _BROADCAST_BYTES = 1_000_000, 32 << 20  # the most of a right table's texts
_SAMPLED, _SAMPLED_BYTES, _INSPECTED = 30_000, 8 << 20, 1_000  # of each table
_IN_A_TASK = 20_000
_BYTES_IN_A_TASK = 8 << 20
_SENTENCE = 50  # bytes, at least
_FEWER_WITH_TEXTS = 8  # times fewer rows, where each brings its candidates' texts
_ASKED = pa.schema({"later": LONG, "earlier": LONG, "ours": STRING, "theirs": STRING, "task": LONG})


class ContenderTable(Relation):
    """`later` is a left text, and `earlier` a right one that may be its match."""

    schema = pa.schema({"later": LONG, "earlier": LONG, "sts_score": DOUBLE, "chance": DOUBLE})


def contenders(search: Search, left: Distinct, right: Distinct, fewest: int) -> ContenderTable:
    """The rows have one text each. Each gets `fewest` contenders or more, if there are so many."""
    work = search.work
    criteria = search.criteria
    database = search.work.database
    matcher = Matcher.of(criteria.scorer)
    if not (left.size.texts and right.size.texts):
        return ContenderTable(database.load(ContenderTable.schema.empty_table()).named)
    samples = [plainly(_sample(database, side)) for side in (left, right)]
    rarities = Rarities.of(matcher.judge.vocabulary, *samples)
    identity = criteria.signature, hashlib.sha256(b"".join(map(bytes, rarities))).hexdigest()
    size = min(_IN_A_TASK, left.size.fitting(_BYTES_IN_A_TASK))
    if right.size.texts <= BROADCAST and right.size.characters <= _BROADCAST_BYTES:
        rows = _collected(database, right, 1)
        content = hashlib.sha256(repr(rows.to_pydict()).encode()).hexdigest()
        sent = work.broadcast(Reference(matcher, rarities, rows), (identity, content))
        run = functools.partial(_past_reference, sent, search.goal.candidates, fewest)
        transform = Transform(
            "contenders", run, left.rows.schema, ContenderTable.schema, criteria.effort
        )
        found = work.map(transform, f"SELECT * FROM {left.compared()}", size)
    else:
        sent = work.broadcast((matcher, rarities), identity)
        run = functools.partial(_with_texts, sent, search.goal.candidates, fewest)
        tasks = 1 + _FEWER_WITH_TEXTS * left.size.texts // size
        asked = _candidates_with_texts(search, left, right, tasks)
        found = work.map(Transform("contenders", run, _ASKED, ContenderTable.schema), asked, "task")
    inspected = samples[0][:: 1 + len(samples[0]) // _INSPECTED]
    is_name = pc.less(pc.binary_length(inspected), _SENTENCE)  # which has no language to speak of
    inspected = pc.if_else(is_name, "", inspected)
    languages = foreign_counts(criteria.scorer.languages, inspected, inspected)
    warn_if_foreign(languages, left.size.texts)
    return ContenderTable(database.keep("kept contenders", f"SELECT * FROM {found}"))


def _sample(database: Database, side: Distinct) -> pa.Array:
    wanted = min(_SAMPLED, side.size.fitting(_SAMPLED_BYTES))
    return as_texts(_collected(database, side, wanted / side.size.texts)["text0"])


def _collected(database: Database, side: Distinct, share: float) -> pa.Table:
    rows = database.rows(f"SELECT * FROM {side.compared(share)} ORDER BY number")
    columns = zip(*rows, strict=True) if rows else [[]] * len(side.rows.schema)
    return pa.table(list(columns), schema=side.rows.schema)


def _candidates_with_texts(search: Search, left: Distinct, right: Distinct, tasks: int) -> str:
    work = search.work
    criteria = search.criteria
    database = search.work.database
    codebook = trained_codebook(work, criteria, left, [right])
    cells = placed_in_cells(work, "cells", criteria, codebook, left, looks_far=True)
    homes = placed_in_cells(work, "their cells", criteria, codebook, right)
    pairs = candidates_between(work, criteria, search.goal.candidates, cells, homes)
    half = database.keep(
        "candidates with their texts",
        f"SELECT later, earlier, scope, text0 AS theirs FROM {pairs} AS pairs "
        f"JOIN {right.compared()} AS b ON earlier = number",
    )
    return (
        f"SELECT later, earlier, text0, theirs, later % {tasks} AS task FROM {half} AS half "
        f"JOIN {left.compared()} AS a ON later = number AND a.scope = half.scope"
    )


def _past_reference(sent: Broadcast, count: int, fewest: int, rows: pa.Table) -> pa.Table:
    reference: Reference = sent.open()
    left = reference.matcher.side(as_texts(rows["text0"]))
    candidates = reference.candidates(left, rows["scope"], count)
    numbers = np.asarray(rows["number"]), np.asarray(reference.rows["number"])
    sides = left, reference.side
    return _weighed(reference.matcher, reference.rarities, sides, numbers, candidates, fewest)


def _with_texts(sent: Broadcast, count: int, fewest: int, pairs: pa.Table) -> pa.Table:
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
    sides: tuple[TableTexts, TableTexts],
    numbers: tuple[np.ndarray, np.ndarray],
    candidates: np.ndarray,
    fewest: int,
) -> pa.Table:
    contest = Contest.of(*sides, candidates, rarities.trigrams, fewest)
    if not len(contest.rows):
        return ContenderTable.schema.empty_table()
    rows, places, *measures = matcher.matches(*sides, contest, rarities)
    return pa.table([numbers[0][rows], numbers[1][places], *measures], schema=ContenderTable.schema)
