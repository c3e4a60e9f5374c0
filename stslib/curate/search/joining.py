"""The last stage of `join`: from the contenders, each left row's match or its lack of one."""

import contextlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeVar

from stslib._errors import StsError
from stslib.curate.search.contenders import contenders
from stslib.curate.search.criteria import THOROUGH, Criteria, check_search
from stslib.curate.search.rivals import CONFIDENT, MEASURES, among_rivals
from stslib.curate.search.search import Search
from stslib.curate.search.texts import Distinct, Texts, distinct_texts
from stslib.models.matcher.matcher import NAME
from stslib.models.scorer import Scorer
from stslib.pipeline.engine import Database, literal

log = logging.getLogger(__name__)

Opened = TypeVar("Opened")

HOWS = ("left", "inner", "anti")
PLAUSIBLE = 0.05  # the default cut for several matches. For one, it is CONFIDENT
_DOUBTFUL = 0.3  # under this cut, even a row whose candidates all look hopeless is weighed
MOST_K = 50
_MEASURES = ", ".join(MEASURES.names)
_BEST_FIRST = "sts_confidence DESC, sts_score DESC"


class Joined(NamedTuple):
    left: Distinct
    right: Texts
    contenders: str  # of the distinct left texts
    matches: str  # with `number`, `earlier` for the right row, the measures, and `nth` from 1
    warnings: list[str]


@dataclass(frozen=True)
class Joining:
    scorer: Scorer
    how: str = "left"
    min_confidence: float | None = None
    top_k: int = 1
    one_to_one: bool = False

    def __post_init__(self) -> None:
        check_search(self.scorer, 0)
        if self.how not in HOWS:
            raise StsError(f"there is no {self.how} join. Choose from: {', '.join(HOWS)}.")
        if not (isinstance(self.top_k, Integral) and 1 <= self.top_k <= MOST_K):
            raise StsError(f"top_k is {self.top_k!r}. Give a whole number from 1 to {MOST_K}.")
        if not (isinstance(self.cut, Real) and 0 <= self.cut <= 1):
            raise StsError(f"the lowest confidence is {self.cut!r}. Give a number from 0 to 1.")
        if self.top_k > 1 and (self.one_to_one or self.how == "anti"):
            raise StsError("--top-k does not go with --one-to-one or --how anti. Leave one out.")

    @property
    def cut(self) -> float:
        usual = CONFIDENT if self.top_k == 1 else PLAUSIBLE
        return usual if self.min_confidence is None else self.min_confidence

    @property
    def settings(self) -> dict[str, Any]:
        own = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "scorer"}
        return own | {"min_confidence": self.cut, "matcher": NAME}

    @property
    def criteria(self) -> Criteria:
        return Criteria(self.scorer, 0, max(self.top_k, THOROUGH // 2))

    def joined(self, search: Search) -> Joined:
        """The search is by `criteria`, and its others are the right table."""
        assert search.others
        database = search.work.database
        search.progress.begin("collapsing copies")
        left, right = (distinct_texts(database, _as_one(s)) for s in (search.rows, search.others))
        search.progress.begin(f"matching {left.extent.texts:,} distinct texts")
        fewest = 0 if self.top_k == 1 and self.cut >= _DOUBTFUL else self.top_k
        found = contenders(search.work, self.criteria, left, right, fewest)
        weighed = among_rivals(database, found.table)
        likely = f"(SELECT * FROM {weighed} WHERE sts_confidence >= {literal(self.cut)})"
        if self.one_to_one:
            query = f"SELECT later AS number, earlier, {_MEASURES}, 1 AS nth FROM "
            query += _each_once(database, likely)
        else:
            best = database.keep(
                "best contenders", f"SELECT * FROM {best_first(likely)} WHERE nth <= {self.top_k}"
            )
            query = (
                f"SELECT number, earlier, {_MEASURES}, nth FROM {left.table} AS own "
                f"JOIN {best} AS best ON original = later"
            )
        warnings = found.warnings + _warn_of_copies(database.count(right.copies))
        if left.extent.texts and right.extent.texts and not database.count(found.table):
            warnings += _warn_if_apart(database, left.rows, right.rows)
        return Joined(left, right.rows, weighed, database.keep("matches", query), warnings)

    def rows(self, joined: Joined) -> str:
        """A query of the output's rows, with the columns of the matches. An anti join has none."""
        kind = {"left": "LEFT", "inner": "", "anti": "LEFT ANTI"}[self.how]
        own = f"(SELECT number FROM {joined.left.rows.query}) AS own"
        return f"(SELECT * FROM {own} {kind} JOIN {joined.matches} AS matches USING (number))"


def with_right_texts(
    opened_on: Callable[[Sequence[str]], Opened], on: Sequence[str], right_on: Sequence[str]
) -> Opened:
    """Unless they are named, they are those with the left's names, or else the one that is seen."""
    if on and not right_on:
        with contextlib.suppress(StsError):
            return opened_on(on)
    return opened_on(right_on)


def right_names(left: Sequence[str], right: Sequence[str]) -> list[str]:
    """A right column whose name is taken ends in _right. Case does not tell names apart."""
    ours = {name.lower() for name in (*left, *MEASURES.names)}
    taken, names = ours | {name.lower() for name in right}, []
    for name in right:
        if name.lower() in ours:
            while name.lower() in taken:
                name += "_right"
            taken.add(name.lower())
        names.append(name)
    return names


def _warn_of_copies(count: int) -> list[str]:
    warning = (
        f"the right table has rows that repeat an earlier one's text ({count:,}), and only the "
        "first can be a match. To tell them apart, match on one more column, or group by it."
    )
    if count:
        log.warning(warning)
    return [warning] * bool(count)


def _warn_if_apart(database: Database, left: Texts, right: Texts) -> list[str]:
    ours, theirs = (f"(SELECT DISTINCT scope FROM {side.query})" for side in (left, right))
    if database.count(f"(SELECT * FROM {ours} AS ours JOIN {theirs} AS theirs USING (scope))"):
        return []
    warning = "no group is in both tables, so nothing can match. Check how each spells them."
    log.warning(warning)
    return [warning]


def _as_one(rows: Texts) -> Texts:
    """Several columns are matched as one text, so each counts by how rare its words are."""
    texts = ", ".join(f"nullif({name}, '')" for name in rows.columns)
    others = "number, scope, use, source, place, known_row"
    query = f"(SELECT {others}, concat_ws(', ', {texts}) AS text0 FROM {rows.query})"
    return rows._replace(query=query, width=1) if rows.width > 1 else rows


def best_first(pairs: str) -> str:
    rank = f"row_number() OVER (PARTITION BY later ORDER BY {_BEST_FIRST}, earlier)"
    return f"(SELECT *, {rank} AS nth FROM {pairs})"


def _each_once(database: Database, pairs: str) -> str:
    """The surest pair is taken first, and then the surest of those whose rows are both free."""
    taken = f"(SELECT * FROM {pairs} WHERE false)"
    while database.count(pairs):
        rank = f"row_number() OVER (PARTITION BY earlier ORDER BY {_BEST_FIRST}, later)"
        mutual = f"(SELECT *, {rank} AS its_nth FROM {best_first(pairs)}) WHERE nth + its_nth = 2"
        taken = database.keep(
            "pairs that are taken",
            f"SELECT * FROM {taken} UNION ALL SELECT later, earlier, {_MEASURES} FROM {mutual}",
        )
        pairs = database.keep(
            "pairs that are free",
            f"SELECT later, earlier, {_MEASURES} FROM {pairs} AS pairs "
            f"LEFT ANTI JOIN {taken} AS a USING (later) "
            f"LEFT ANTI JOIN {taken} AS b USING (earlier)",
        )
    return taken
