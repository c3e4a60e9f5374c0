"""The one search, behind the command line, the Python functions and Spark's.

    rows -> distinct texts -> cells -> candidates -> verdicts -> survivors, clusters or pairs

Each stage has a file. No task holds more than a shard, and the driver holds no row and no match.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from stslib._progress import Progress
from stslib.curate.search.boilerplate import announce
from stslib.curate.search.candidates import asking, candidates, candidates_between, with_twins
from stslib.curate.search.cells import placed_in_cells
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.crowds import settled
from stslib.curate.search.index import Index, placed_beside
from stslib.curate.search.survey import Survey, surveyed
from stslib.curate.search.texts import Distinct, Texts, distinct_texts
from stslib.curate.search.verdicts import matches_in, verdicts_on
from stslib.models.foreign import warn_if_foreign
from stslib.pipeline.workspace import Within, Workspace

FIVE, ONE = "CAST(5 AS DOUBLE)", "CAST(1 AS DOUBLE)"
_EXACT = f"{FIVE} AS score, {ONE} AS confidence, false AS is_copy, false AS is_conflict"
_NONE = f"(SELECT 0L AS later, 0L AS earlier, {_EXACT} WHERE false)"


@dataclass(frozen=True)
class Search:
    """Searches `rows` among themselves and any `index` of earlier ones; or else in `others`."""

    work: Workspace
    criteria: Criteria
    rows: Texts
    others: Texts | None = None
    index: Index | None = None
    progress: Progress = field(default_factory=lambda: Progress(bar=False))
    is_quiet: bool = False  # another search of these rows has said what it saw

    def again(self, name: str, criteria: Criteria) -> "Search":
        """The same rows, by other criteria."""
        return replace(self, work=Within(self.work, name), criteria=criteria, is_quiet=True)

    def run(self) -> "Found":
        database = self.work.database
        self.progress.begin("collapsing copies")
        own = distinct_texts(database, self.rows)
        theirs = self.others and distinct_texts(database, self.others)
        found = self._near(own, theirs) if own.extent.texts else Found(self, own, _NONE)
        digests = theirs.firsts if theirs else self.index and self.index.digests
        if not digests:
            return found
        same = database.keep(  # so that a copy is never missed
            "copies of theirs",
            f"SELECT own.number AS later, other.number AS earlier FROM {own.firsts} AS own "
            f"JOIN {digests} AS other USING (digest)",
        )
        verdicts = database.keep(
            "verdicts with copies",
            f"SELECT * FROM {found.verdicts} AS near LEFT ANTI JOIN {same} AS same "
            f"USING (later, earlier) UNION ALL SELECT *, {_EXACT} FROM {same}",
        )
        return replace(found, verdicts=verdicts, copies_of_theirs=same)

    @property
    def earlier(self) -> Texts:
        """The rows that a match's `earlier` may be, with their places."""
        if not self.index:
            return self.others or self.rows
        columns = f"number, source, place, in_file, {self.rows.key}"
        both = (
            f"(SELECT {columns} FROM {self.rows.located} UNION ALL "
            f"SELECT {columns} FROM {self.index.rows.query})"
        )
        return Texts(both, self.rows.width, is_located=True)

    def _near(self, own: Distinct, theirs: Distinct | None) -> "Found":
        work, criteria, index = self.work, self.criteria, None
        self.progress.begin(f"placing {own.extent.texts:,} distinct texts in cells")
        survey = surveyed(work, criteria, own, [theirs] if theirs else [])
        if self.index:
            index, cells = placed_beside(work, criteria, self.index, own, survey)
            survey = index.survey or survey
        else:
            cells = placed_in_cells(work, "cells", criteria, survey, own, asks_alone=bool(theirs))
        self.progress.begin("searching")
        if theirs:
            homes = placed_in_cells(work, "their cells", criteria, survey, theirs)
            pairs = candidates_between(work, criteria, cells, homes)
        else:
            pairs = candidates(work, criteria, [asking(cells)])
            pairs = pairs if criteria.top_k else with_twins(work.database, pairs, cells)
        if index:  # apart, or a day's rows in a new wording would hide their earlier twins
            earlier = candidates_between(Within(work, "index"), criteria, cells, index.homes)
            pairs = f"(SELECT * FROM {pairs} UNION ALL SELECT * FROM {earlier})"
        self.progress.begin("judging")
        extent = own.extent.plus(theirs.extent) if theirs else own.extent
        verdicts = verdicts_on(work, criteria, survey, pairs, (self.rows, self.earlier), extent)
        if not (theirs or criteria.top_k):
            verdicts = settled(work, criteria, survey, own, cells, verdicts)
        announce([] if self.is_quiet else survey.shared)
        warnings = [] if self.is_quiet else warn_if_foreign(survey.languages, own.extent.texts)
        return Found(self, own, verdicts, survey, cells, index, warnings)


@dataclass(frozen=True)
class Found:
    """The tables that a search has made."""

    search: Search
    texts: Distinct
    verdicts: str  # of distinct texts. Between corpora, `earlier` is the other's
    survey: Survey | None = None  # None, and no cells, if no text could be compared
    cells: str = ""
    index: Index | None = None  # the search's own, with its cells made again if need be
    warnings: Sequence[str] = ()
    copies_of_theirs: str = _NONE

    @property
    def shared(self) -> list[str]:
        return self.survey.shared if self.survey else []

    def matches(self) -> str:
        inherits = bool(self.search.criteria.judge) and not self.search.others
        return matches_in(self.search.work.database, self.search.criteria, self.verdicts, inherits)

    def at(self, cut: float) -> "Found":
        """The same verdicts, cut elsewhere."""
        return replace(self, search=self.search.again(f"at {cut}", self.search.criteria.at(cut)))

    def described(self, links: str) -> str:
        """Gives links of the numbers `one` and `other` their texts, sources and places."""
        database, later = self.search.work.database, self.search.rows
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
