"""The contenders of a join on one text: for each left text, its likeliest rows and their chances.

A small right table is broadcast. A large one is put in cells and shards, as any corpus is.
"""

import functools
import hashlib
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.judge.matcher.contest import NONE, Contest
from stslib.judge.matcher.likeness import TableTexts, plainly
from stslib.judge.matcher.matcher import Matcher
from stslib.judge.matcher.rarities import Rarities
from stslib.models.foreign import foreign_counts, warn_if_foreign
from stslib.pipeline.engine import Broadcast
from stslib.pipeline.sql import DOUBLE, LONG, STRING, Relation, union
from stslib.pipeline.workspace import Transform
from stslib.search.candidates import PAIR_KEYS
from stslib.search.join.reference import Reference
from stslib.search.keys import candidates_by_keys, keyed, word_keys
from stslib.search.records import Records, collected, near_records
from stslib.search.search import Search
from stslib.search.texts import Distinct
from stslib.text.pairs import as_texts

BROADCAST, _BROADCAST_BYTES = 1_000_000, 32 << 20  # the most of a right table's texts
_INSPECTED = 1_000  # left texts, for their languages
_IN_A_TASK = 20_000
_BYTES_IN_A_TASK = 8 << 20
_BY_KEYS = 8  # further candidates, where the right table is in shards
_SENTENCE = 50  # bytes, at least
_FEWER_WITH_TEXTS = 8  # times fewer rows, where each brings its candidates' texts
_ASKED = pa.schema({"later": LONG, "earlier": LONG, "ours": STRING, "theirs": STRING, "task": LONG})


class ContenderTable(Relation):
    """`later` is a left text, and `earlier` a right one that may be its match."""

    schema = pa.schema({"later": LONG, "earlier": LONG, "sts_score": DOUBLE, "chance": DOUBLE})


def contenders(search: Search, ours: Records, theirs: Records, fewest: int) -> ContenderTable:
    """The rows have one text each. Each gets `fewest` contenders or more, if there are so many."""
    work = search.work
    criteria = search.criteria
    database = search.work.database
    left, right = ours.texts, theirs.texts
    matcher = Matcher.of(criteria.scorer)
    samples = [plainly(side.values(0)) for side in (ours, theirs)]
    rarities = Rarities.of(matcher.judge.vocabulary, *samples)
    identity = criteria.signature, hashlib.sha256(b"".join(map(bytes, rarities))).hexdigest()
    size = min(_IN_A_TASK, left.size.fitting(_BYTES_IN_A_TASK))
    if right.size.texts <= BROADCAST and right.size.characters <= _BROADCAST_BYTES:
        rows = collected(
            database, f"SELECT * FROM {right.compared()} ORDER BY number", right.rows.schema
        )
        content = hashlib.sha256(repr(rows.to_pydict()).encode()).hexdigest()
        sent = work.broadcast(Reference(matcher, rarities, rows), (identity, content))
        run = functools.partial(_past_reference, sent, search.goal.candidates, fewest)
        transform = Transform(
            "contenders", run, left.rows.schema, ContenderTable.schema, criteria.effort
        )
        found = work.map(transform, f"SELECT * FROM {left.compared()}", size)
    else:
        sent = work.broadcast((matcher, rarities), identity)
        run = functools.partial(_with_texts, sent, search.goal.candidates + _BY_KEYS, fewest)
        tasks = 1 + _FEWER_WITH_TEXTS * left.size.texts // size
        asked = _candidates_with_texts(search, left, right, tasks)
        found = work.map(Transform("contenders", run, _ASKED, ContenderTable.schema), asked, "task")
    inspected = samples[0][:: 1 + len(samples[0]) // _INSPECTED]
    is_name = pc.less(pc.binary_length(inspected), _SENTENCE)  # which has no language to speak of
    inspected = pc.if_else(is_name, "", inspected)
    languages = foreign_counts(criteria.scorer.languages, inspected, inspected)
    warn_if_foreign(languages, left.size.texts)
    return ContenderTable(database.keep("kept contenders", f"SELECT * FROM {found}"))


def _candidates_with_texts(search: Search, left: Distinct, right: Distinct, tasks: int) -> str:
    database = search.work.database
    keys = [
        keyed(search.work, f"keys-{n}", side, partial(word_keys, "text0"))
        for n, side in enumerate((left, right))
    ]
    near = near_records(search, "near", search.goal.candidates, left, right)
    both = union([near, candidates_by_keys(database, _BY_KEYS, *keys)], PAIR_KEYS)
    pairs = f"(SELECT DISTINCT {PAIR_KEYS} FROM {both})"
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
