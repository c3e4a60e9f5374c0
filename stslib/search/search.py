"""The one search, behind the command line, the Python functions and Spark's.

    rows ─▶ distinct texts ─▶ cells ─▶ candidates ─▶ verdicts ─▶ matches
                  └─▶ codebook ─┘          └─ dense clusters ◀─┘

Each stage has a file. No task holds more than a shard, and the driver holds no row and no match.
"""

from dataclasses import dataclass, field, replace
from typing import Any

from stslib._progress import Progress
from stslib.models.foreign import warn_if_foreign
from stslib.pipeline.engine import Database
from stslib.pipeline.sql import union, without
from stslib.pipeline.workspace import Within, Workspace
from stslib.search.boilerplate import log_shared
from stslib.search.candidates import (
    PAIR_KEYS,
    CandidateTable,
    candidates,
    candidates_between,
    with_other_cases,
)
from stslib.search.cells import CellTable, placed_in_cells
from stslib.search.codebook import Codebook, trained_codebook
from stslib.search.criteria import THOROUGH, Criteria, Goal
from stslib.search.dense_clusters import with_hidden_matches
from stslib.search.index import Index, placed_beside
from stslib.search.judging import RowJudge
from stslib.search.matches import MatchTable, matches_in, with_inherited
from stslib.search.routing import asking
from stslib.search.texts import Distinct, Texts, distinct_texts, each_text
from stslib.search.verdicts import VerdictTable, verdicts_on

FIVE = "CAST(5 AS DOUBLE)"
ONE = "CAST(1 AS DOUBLE)"
_EXACT = f"{FIVE} AS score, {ONE} AS confidence, false AS is_copy, false AS is_conflict"
_NO_VERDICTS = VerdictTable(f"(SELECT 0L AS later, 0L AS earlier, {_EXACT} WHERE false)")


@dataclass(frozen=True)
class Search:
    """Searches `rows` among themselves and any `index` of earlier ones; or else in `others`."""

    work: Workspace
    criteria: Criteria
    goal: Goal
    rows: Texts
    others: Texts | None = None
    index: Index | None = None
    progress: Progress = field(default_factory=lambda: Progress(bar=False))
    is_quiet: bool = False  # another search of these rows has said what it saw

    @classmethod
    def of(
        cls,
        work: Workspace,
        criteria: Criteria,
        goal: Goal,
        rows: Texts,
        others: Texts | None,
        keep: str,
    ) -> "Search":
        """A search of rows from any way in, and of others as `wanted_of_others` picks them."""
        if keep != "first":
            rows = rows.by_rank(work.database)
        if others and others.width > rows.width and goal.end != "best match":
            others = each_text(work, criteria, others, "scope, source, place")
        return cls(work, criteria, goal, rows, others)

    def again(self, name: str, **changes: Any) -> "Search":
        """Another search in the same workspace."""
        return replace(self, work=Within(self.work, name), is_quiet=True, **changes)

    def run(self) -> "SearchResult":
        self.progress.begin("collapsing copies")
        texts = distinct_texts(self.work.database, self.rows)
        theirs = self.others and distinct_texts(self.work.database, self.others)
        if not texts.size.texts:
            found = SearchResult(self, texts)
        elif theirs:
            found = self._against(texts, theirs)
        elif self.index:
            found = self._beside_index(texts, self.index)
        else:
            found = self._within(texts)
        if found.codebook and not self.is_quiet:
            log_shared(found.codebook.shared)
            warn_if_foreign(found.codebook.languages, texts.size.texts)
        digests = theirs.firsts if theirs else self.index and self.index.digests
        return found.with_copies_of(digests) if digests else found

    @property
    def earlier(self) -> Texts:
        """The rows that a match's `earlier` may be, with their places."""
        if not self.index:
            return self.others or self.rows
        columns = f"number, source, place, in_file, {self.rows.key}"
        both = union([self.rows.located, self.index.rows.query], columns)
        return Texts(both, self.rows.width, is_located=True)

    def _within(self, texts: Distinct) -> "SearchResult":
        work, criteria = self.work, self.criteria
        codebook = self._codebook(texts)
        cells = placed_in_cells(
            work, "cells", criteria, codebook, texts, self.goal.candidates >= THOROUGH
        )
        verdicts = self._verdicts(texts, codebook, cells, self._candidates(cells))
        return SearchResult(self, texts, verdicts, codebook, cells)

    def _beside_index(self, texts: Distinct, index: Index) -> "SearchResult":
        """Searches the index apart, or new rows in one wording would hide their matches in it."""
        work, criteria = self.work, self.criteria
        own = self._codebook(texts, has_cells=False)
        index, cells = placed_beside(work, criteria, index, texts, own)
        assert index.codebook and index.homes
        new = self._candidates(cells)
        old = candidates_between(
            Within(work, "index"), criteria, self.goal.candidates, cells, index.homes
        )
        verdicts = self._verdicts(texts, index.codebook, cells, CandidateTable(union([new, old])))
        return SearchResult(self, texts, verdicts, index.codebook, cells, index)

    def _against(self, texts: Distinct, theirs: Distinct) -> "SearchResult":
        work, criteria = self.work, self.criteria
        codebook = self._codebook(texts, theirs)
        cells = placed_in_cells(work, "cells", criteria, codebook, texts, looks_far=True)
        self.progress.begin("searching")
        homes = placed_in_cells(work, "their cells", criteria, codebook, theirs)
        pairs = candidates_between(work, criteria, self.goal.candidates, cells, homes)
        self.progress.begin("judging")
        judge = RowJudge(criteria, self.goal)
        sides = (self.rows, theirs.rows)
        verdicts = verdicts_on(work, judge, codebook, pairs, sides, texts.size.plus(theirs.size))
        return SearchResult(self, texts, verdicts, codebook, cells)

    def _codebook(self, texts: Distinct, *others: Distinct, has_cells: bool = True) -> Codebook:
        self.progress.begin(f"placing {texts.size.texts:,} distinct texts in cells")
        return trained_codebook(self.work, self.criteria, texts, others, has_cells)

    def _candidates(self, cells: CellTable) -> CandidateTable:
        """The candidates among the rows themselves."""
        self.progress.begin("searching")
        pairs = candidates(self.work, self.criteria, self.goal.candidates, [asking(cells)])
        return (
            pairs
            if self.goal.end == "pairs"
            else with_other_cases(self.work.database, pairs, cells)
        )

    def _verdicts(
        self, texts: Distinct, codebook: Codebook, cells: CellTable, pairs: CandidateTable
    ) -> VerdictTable:
        """Judges candidates of one corpus, where the judge itself sets aside what two share."""
        self.progress.begin("judging")
        judge = RowJudge(self.criteria, self.goal)
        shared = None if self.criteria.judge else codebook
        verdicts = verdicts_on(
            self.work, judge, shared, pairs, (self.rows, self.earlier), texts.size
        )
        if self.goal.end == "pairs":
            return verdicts
        return with_hidden_matches(self.work, judge, shared, texts, cells, verdicts)


@dataclass(frozen=True)
class SearchResult:
    """The tables that a search has made."""

    search: Search
    texts: Distinct
    verdicts: VerdictTable = _NO_VERDICTS  # of distinct texts
    codebook: Codebook | None = None  # None, and no cells, if no text could be compared
    cells: CellTable | None = None
    index: Index | None = None  # the search's own, with its cells made again if need be
    copies_of_theirs: str = _NO_VERDICTS

    @property
    def database(self) -> Database:
        return self.search.work.database

    @property
    def shared(self) -> list[str]:
        """The sentences that many rows have, and that were set aside."""
        return self.codebook.shared if self.codebook else []

    def matches(self) -> MatchTable:
        matches = matches_in(self.search.criteria, self.verdicts)
        if self.search.criteria.judge and not self.search.others:
            return with_inherited(self.database, matches, self.verdicts)
        return matches

    def at(self, cut: float) -> "SearchResult":
        """The same verdicts, cut elsewhere."""
        search = self.search.again(f"at {cut}", criteria=self.search.criteria.at(cut))
        return replace(self, search=search)

    def with_copies_of(self, digests: str) -> "SearchResult":
        """Adds the exact copies of texts in another corpus or an index, so that none is missed."""
        same = self.database.keep(
            "copies of theirs",
            f"SELECT own.number AS later, other.number AS earlier FROM {self.texts.firsts} AS own "
            f"JOIN {digests} AS other USING (digest)",
        )
        others = without(self.verdicts, same, PAIR_KEYS)
        query = f"SELECT * FROM {others} UNION ALL SELECT *, {_EXACT} FROM {same}"
        verdicts = VerdictTable(self.database.keep("verdicts with copies", query))
        return replace(self, verdicts=verdicts, copies_of_theirs=same)

    def described(self, links: str) -> str:
        """Gives links of the numbers `one` and `other` their texts, sources and places."""
        database = self.database
        later = self.search.rows
        links = database.keep("links", f"SELECT * FROM {links}")
        a, b = (
            f"(SELECT number, source, place, in_file, scope, {later.shown} AS text "
            f"FROM {side.located})"
            for side in (later, self.search.earlier)
        )
        half = database.keep(
            "links with one text",
            "SELECT text AS sentence1, source AS sts_source, place AS sts_position, "
            f"in_file AS sts_row, scope AS scope1, links.* FROM {a} AS a "
            f"JOIN {links} AS links ON one = number",
        )
        return (
            "(SELECT text AS sentence2, score AS sts_score, source AS sts_match_source, "
            "place AS sts_match_position, in_file AS sts_match_row, scope AS scope2, links.* "
            f"FROM {b} AS b JOIN {half} AS links ON other = number)"
        )
