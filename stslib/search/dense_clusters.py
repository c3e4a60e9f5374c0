"""Further rounds of the search, for texts that have more duplicates than room for candidates.

Such a text is saturated: its nearest neighbours hide its other matches. So it searches again, past
the texts that it is known to be linked with, until no text is saturated.
"""

from functools import partial
from typing import Any, NamedTuple

from stslib.engines.local.one_task import in_one_task
from stslib.pipeline.engine import Broadcast, Database
from stslib.pipeline.sql import among, union, where, without
from stslib.pipeline.workspace import Within, Workspace
from stslib.search.candidates import PAIR_KEYS, CandidateTable, candidates
from stslib.search.cells import CellTable
from stslib.search.clusters import roots_of
from stslib.search.codebook import Codebook
from stslib.search.criteria import THOROUGH, Criteria, Goal
from stslib.search.judging import RowJudge
from stslib.search.matches import matches_in
from stslib.search.routing import answering, asking
from stslib.search.survivors import MOST_IN_A_TASK, matches_with_kept_rows
from stslib.search.texts import CorpusSize, Distinct, Texts
from stslib.search.verdicts import VerdictTable, verdicts_on

_MOST_ROUNDS = 20
_FEW_TEXTS, _FEW_BYTES = 100_000, 16 << 20


def with_hidden_matches(
    whole: Workspace,
    judge: RowJudge,
    codebook: Codebook | None,
    texts: Distinct,
    cells: CellTable,
    verdicts: VerdictTable,
) -> VerdictTable:
    """Adds the verdicts that further rounds find."""
    database = whole.database
    criteria = judge.criteria
    saturated = _saturated(criteria, verdicts, judge.goal.candidates)
    if not database.count(saturated):
        return verdicts
    linked = database.keep("linked", _linked(judge, verdicts, saturated))
    placed = database.keep("linked cells", f"SELECT * FROM {among(cells, linked)}")
    rows = database.keep("linked texts", f"SELECT * FROM {texts.rows.numbered(linked)}")
    rounds = _Rounds(judge.goal, texts.rows.width, texts.size)
    if database.is_distributed and _are_few(database, criteria, texts.size, linked, verdicts):
        tables = (placed, cells.schema), (rows, texts.rows.schema), (verdicts, verdicts.schema)
        sent = criteria.broadcast(whole), codebook and codebook.broadcast(whole)
        run = partial(_in_a_task, rounds, *sent)
        return VerdictTable(in_one_task(whole, "rounds", run, tables, verdicts.schema))
    return rounds.verdicts(criteria, codebook, whole, placed, rows, verdicts)


def _are_few(
    database: Database, criteria: Criteria, size: CorpusSize, linked: str, verdicts: str
) -> bool:
    """Whether one task would finish the rounds sooner than a cluster."""
    most = min(_FEW_TEXTS, size.fitting(_FEW_BYTES)) / criteria.effort
    return database.count(linked) <= most and database.count(verdicts) <= MOST_IN_A_TASK


def _in_a_task(
    rounds: "_Rounds", criteria: Broadcast, codebook: Broadcast | None, *given: Any
) -> VerdictTable:
    return rounds.verdicts(criteria.open(), codebook.open() if codebook else None, *given)


class _Rounds(NamedTuple):
    goal: Goal
    width: int  # texts in a row
    size: CorpusSize

    def verdicts(
        self,
        criteria: Criteria,
        codebook: Codebook | None,
        whole: Workspace,
        placed: str,
        rows: str,
        given: str,
    ) -> VerdictTable:
        """`placed` and `rows` have the linked texts, and `given` the verdicts so far."""
        database = whole.database
        judge = RowJudge(criteria, self.goal)
        sides = (Texts(rows, self.width),) * 2
        verdicts = VerdictTable(given)
        saturated = _saturated(criteria, verdicts, self.goal.candidates)
        for number in range(1, _MOST_ROUNDS):
            work = Within(whole, f"round {number}")
            left = database.keep(
                "unsettled texts",
                f"SELECT own.*, family, asks FROM {placed} AS own "
                f"JOIN {_families(work, judge, verdicts)} "
                f"AS families USING (number) LEFT JOIN {saturated} AS saturated USING (number)",
            )
            routed = [
                asking(where(left, "asks"), "family"),
                answering(where(left, "asks IS NULL"), "family"),
            ]
            # So many that few rounds are needed.
            pairs = candidates(work, criteria, THOROUGH, routed)
            new = database.keep("new pairs", f"SELECT * FROM {without(pairs, verdicts, PAIR_KEYS)}")
            if not database.count(new):
                break
            found = verdicts_on(work, judge, codebook, CandidateTable(new), sides, self.size)
            verdicts = VerdictTable(
                database.keep("all verdicts", f"SELECT * FROM {union([verdicts, found])}")
            )
            saturated = _saturated(criteria, found, THOROUGH)
            if not database.count(saturated):
                break
        return verdicts


def _saturated(criteria: Criteria, verdicts: VerdictTable, count: int) -> str:
    """The texts of whose `count` candidates at least half were matches."""
    return (
        f"(SELECT number, true AS asks FROM {_links(criteria, verdicts)} GROUP BY number "
        f"HAVING 2 * count(*) >= {count})"
    )


def _linked(judge: RowJudge, verdicts: VerdictTable, saturated: str) -> str:
    """The texts that the rounds search among.

    Clusters may be joined by any text that has a match. But a survivor is hidden only from the
    texts that match a saturated one, and those are far fewer.
    """
    links = _links(judge.criteria, verdicts)
    if judge.goal.end == "clusters":
        return f"SELECT DISTINCT number FROM {links}"
    beside = f"SELECT other FROM {links} JOIN {saturated} AS saturated USING (number)"
    return f"SELECT number FROM {saturated} UNION {beside}"


def _links(criteria: Criteria, verdicts: VerdictTable) -> str:
    """Each match twice, as `number` and `other`: once from either side. Labels do not count."""
    same = f"FROM {verdicts} WHERE {criteria.are_same}"
    return (
        f"(SELECT later AS number, earlier AS other {same} UNION ALL SELECT earlier, later {same}) "
        "AS links"
    )


def _families(work: Workspace, judge: RowJudge, verdicts: VerdictTable) -> str:
    """Candidates between families, so that a cluster finds others and not its own texts."""
    matches = matches_in(judge.criteria, verdicts)
    if judge.goal.end == "clusters":
        return f"(SELECT number, root AS family FROM {roots_of(work, matches)})"
    return (
        f"(SELECT DISTINCT number, number AS family FROM {_links(judge.criteria, verdicts)} "
        f"LEFT ANTI JOIN {matches_with_kept_rows(work, matches)} AS removed ON number = later)"
    )
