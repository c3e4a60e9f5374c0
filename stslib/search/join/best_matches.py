"""The last stage of `join`: from the contenders, each left row's match or its lack of one."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from stslib._warnings import warn
from stslib.judge.fields.comparison import Field
from stslib.judge.fields.values import Kind
from stslib.pipeline.engine import Database
from stslib.pipeline.sql import LONG, Relation, among, literal, ranked, top, union, where, without
from stslib.search.join.by_fields import FieldEvidence, contenders_by_fields
from stslib.search.join.contenders import ContenderTable, contenders
from stslib.search.join.rivals import BEST_FIRST, MEASURES, ConfidenceTable, among_rivals
from stslib.search.records import records_in
from stslib.search.rows import UNUSABLE
from stslib.search.search import Search
from stslib.search.texts import Distinct, Texts

_LOW_CUT = 0.3  # under this, even a row whose candidates all look hopeless is weighed
_MEASURES = ", ".join(MEASURES.names)


class JoinTable(Relation):
    """Each left row that has a match, with the right row as `earlier`. Its best has `nth` 1."""

    schema = pa.schema([("number", LONG), ("earlier", LONG), *MEASURES, ("nth", LONG)])


class JoinResult(NamedTuple):
    left: Distinct
    right: Texts
    contenders: ConfidenceTable  # of the distinct left texts
    matches: JoinTable
    evidence: FieldEvidence | None  # unless one text was compared


def best_matches(
    search: Search, names: Sequence[str], cut: float, top_k: int, one_to_one: bool
) -> JoinResult:
    """The search's others are the right table. `names` are those of the left one's fields."""
    assert search.others
    database = search.work.database
    search.progress.begin("collapsing copies")
    tables = [search.rows, search.others]
    if search.rows.width != search.others.width:
        tables, names = list(map(_as_one, tables)), [" and ".join(names)]
    ours, theirs = records_in(database, tables)
    left, right = ours.texts, theirs.texts
    fields = [Field.of(name, [ours.values(n), theirs.values(n)]) for n, name in enumerate(names)]

    search.progress.begin(f"matching {left.size.texts:,} distinct texts")
    fewest = 0 if top_k == 1 and cut >= _LOW_CUT else top_k
    evidence = None
    if not (left.size.texts and right.size.texts):
        found = ContenderTable(database.load(ContenderTable.schema.empty_table()).named)
    elif [each.kind for each in fields] == [Kind.TEXT]:
        found = contenders(search, ours, theirs, fewest)
    else:
        found, evidence = contenders_by_fields(search, fields, ours, theirs, bool(fewest))
    weighed = among_rivals(database, found)
    likely = where(weighed, f"sts_confidence >= {literal(cut)}")
    if one_to_one:
        query = (
            f"SELECT later AS number, earlier, {_MEASURES}, 1 AS nth "
            f"FROM {_each_once(database, likely)}"
        )
    else:
        best = where(likely, f"nth <= {top_k}")
        query = (
            f"SELECT number, earlier, {_MEASURES}, nth FROM {left.table} AS own "
            f"JOIN {best} AS best ON original = later"
        )
    recased = ", ".join(f"lower({name})" for name in right.rows.columns)
    usable = where(right.rows.query, f"use <> {UNUSABLE}")
    if copies := database.count(usable) - database.count(
        f"(SELECT DISTINCT scope, {recased} FROM {usable})"
    ):
        warn(
            f"the right table has rows that repeat an earlier one's text ({copies:,}), "
            "and only the "
            "first can be a match. To tell them apart, match on one more column, or group by it."
        )
    has_none = left.size.texts and right.size.texts and not database.count(found)
    if has_none and not database.count(among(left.rows.query, right.rows.query, "scope")):
        warn("no group is in both tables, so nothing can match. Check how each spells them.")
    return JoinResult(
        left, right.rows, weighed, JoinTable(database.keep("matches", query)), evidence
    )


def _as_one(rows: Texts) -> Texts:
    """Tables with different numbers of fields are matched on all of them as one text."""
    texts = ", ".join(f"nullif({name}, '')" for name in rows.columns)
    return Texts(
        f"(SELECT number, scope, use, concat_ws(', ', {texts}) AS text0 FROM {rows.query})", 1
    )


def _each_once(database: Database, pairs: str) -> str:
    """The surest pair is taken first, and then the surest of those whose rows are both free."""
    columns = f"later, earlier, {_MEASURES}"
    pairs = f"(SELECT {columns} FROM {pairs})"
    taken = where(pairs, "false")
    while database.count(pairs):
        ranks = ranked(pairs, "earlier", f"{BEST_FIRST}, later", "its_nth")
        mutual = where(top(ranks, 1, "later", f"{BEST_FIRST}, earlier"), "its_nth = 1")
        taken = database.keep(
            "pairs that are taken", f"SELECT * FROM {union([taken, mutual], columns)}"
        )
        free = without(without(pairs, taken, "later"), taken, "earlier")
        pairs = database.keep("pairs that are free", f"SELECT {columns} FROM {free}")
    return taken
