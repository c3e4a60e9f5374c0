"""The one search, behind the command line, the Python functions and Spark's. No task holds more
than a shard, and the driver holds no row and no match.
"""

import copy
import functools
from collections import Counter
from dataclasses import dataclass, field, replace

from stslib._progress import Progress
from stslib.curate.lengths import warn_if_longer
from stslib.curate.search import boilerplate
from stslib.curate.search.cells import NONE, Extent
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.index import Index, skew_of
from stslib.curate.search.keep_first import matches_with_kept_rows
from stslib.curate.search.neighbours import Neighbours, Placed
from stslib.curate.search.texts import Texts
from stslib.models.judge.judge import COPY
from stslib.pipeline.engine import literal
from stslib.pipeline.workspace import Within, Workspace

FIVE = "CAST(5 AS DOUBLE)"
_NO_MATCHES = f"(SELECT 0L AS later, 0L AS earlier, {FIVE} AS score, {FIVE} AS doubt WHERE false)"


@dataclass
class Search:
    """Of `rows` among themselves, and with any `kept` rows before them; or with `others`."""

    work: Workspace
    criteria: Criteria
    rows: Texts
    others: Texts | None = None
    progress: Progress = field(default_factory=lambda: Progress(bar=False))
    kept: Index | None = None
    is_quiet: bool = False  # another search has said what is set aside
    shared: list[str] = field(default_factory=list)  # the sentences that it set aside
    languages: Counter[str] = field(default_factory=Counter)  # as `foreign_counts` gives them

    def again(self, name: str, criteria: Criteria) -> "Search":
        """The same rows, by other criteria."""
        return replace(self, work=Within(self.work, name), criteria=criteria, is_quiet=True)

    def warn_if_longer(self) -> list[str]:
        sides = (self.rows, self.others) if self.others else ()
        sizes = [f"(SELECT length({side.shown}) AS size FROM {side.query})" for side in sides]
        return warn_if_longer(self.work.database, *sizes) if sizes else []

    def cut_at(self, min_score: float, name: str) -> "Search":
        """What it would have found with a higher score, without a new search."""
        matches = f"(SELECT * FROM {self.matches} WHERE score >= {literal(min_score)})"
        higher = copy.copy(self)
        higher.work, higher.matches = Within(self.work, name), matches
        return higher

    @functools.cached_property
    def matches(self) -> str:
        """The verdicts that call two rows the same, without their doubts.

        A copy with a typo also has the matches of its original, so that it shares that one's fate.
        """
        same = f"(SELECT later, earlier, score FROM {self.verdicts} WHERE doubt < 0)"
        if self.others or not self.criteria.judge:
            return same
        inherited = (
            f"SELECT copy.later, its.earlier, least(copy.score, its.score) FROM {self.verdicts} "
            f"AS copy JOIN {same} AS its ON copy.earlier = its.later WHERE copy.doubt = {COPY}"
        )
        return self.work.database.keep(
            "SELECT later, earlier, max(score) AS score "
            f"FROM (SELECT * FROM {same} UNION ALL {inherited}) GROUP BY later, earlier"
        )

    @functools.cached_property
    def verdicts(self) -> str:
        """Of distinct rows that are alike: later, earlier, score and doubt.

        Between corpora, earlier is the other's.
        """
        self.progress.begin("collapsing copies")
        found = self._near.matches(self._placed) if self._placed else [_NO_MATCHES]
        if self.kept and self._in_index:
            found += self._in_index[0].matches(self._near_index, self._in_index[1])
        selected = [f"SELECT * FROM {each}" for each in found]
        if self._theirs:  # a copy is never missed
            selected.append(f"SELECT *, {FIVE}, -{FIVE} FROM {self._same_as_theirs}")
        return self.work.database.keep(
            f"SELECT later, earlier, max(score) AS score, min(doubt) AS doubt "
            f"FROM ({' UNION ALL '.join(selected)}) GROUP BY later, earlier"
        )

    def removals(self) -> str:
        """Of each removed row: number, given (the number that it came with), score and is_copy.
        Of the row that it matches: match (a text), source, place, in_file and earlier (a number).

        A copy shares the fate of the first row with its text.
        """
        matches = self.matches if self.others else matches_with_kept_rows(self.work, self.matches)
        best, join = best_of(matches, 1), "JOIN" if self.others else "LEFT JOIN"
        is_copy = f"later IN (SELECT later FROM {self._same_as_theirs})" if self.kept else "false"
        removed = (
            f"SELECT later AS number, earlier, score, {is_copy} AS is_copy FROM {best} UNION ALL "
            f"SELECT number, coalesce(earlier, original), coalesce(score, {FIVE}), "
            f"{not self.others} FROM {self.copies} {join} {best} ON original = later"
        )
        given = f"SELECT *, number AS given FROM ({removed})"
        if self.rows.is_ranked:
            given = (
                f"SELECT gone.*, given FROM ({removed}) AS gone "
                f"JOIN {self.rows.query} USING (number)"
            )
        return (
            "(SELECT removed.number, given, text AS match, source, place, in_file, score, is_copy, "
            f"earlier FROM ({given}) AS removed JOIN {self.earlier_rows} AS kept "
            "ON earlier = kept.number)"
        )

    def pairs(self) -> str:
        """As `described` gives them."""
        count, matches = self.criteria.top_k or 1, self.matches
        if self.others:  # every copy of a text gets that text's matches
            links = (
                f"SELECT later AS one, earlier AS other, score FROM {best_of(matches, count)} "
                f"UNION ALL SELECT number, earlier, score FROM {self.copies} "
                f"JOIN {best_of(matches, count)} ON original = later"
            )
        else:  # a copy is paired with the first, which stands for it in every other pair
            either = (
                f"(SELECT * FROM {matches} UNION ALL SELECT earlier, later, score FROM {matches})"
            )
            links = (
                "SELECT DISTINCT least(later, earlier) AS one, greatest(later, earlier) AS other, "
                f"score FROM {best_of(either, count)} "
                f"UNION ALL SELECT original, number, {FIVE} FROM {self.copies}"
            )
        return self.described(f"({links})")

    def described(self, links: str) -> str:
        """Links of the numbers `one` and `other`, with their texts, sources and places."""
        return (
            "(SELECT a.text AS sentence1, b.text AS sentence2, score AS sts_score, "
            "a.source AS sts_source, a.place AS sts_position, b.source AS sts_match_source, "
            "b.place AS sts_match_position, a.in_file AS sts_row, b.in_file AS sts_match_row, "
            f"a.scope AS scope1, b.scope AS scope2, links.* FROM {links} AS links "
            f"JOIN {self.rows.described} AS a ON one = a.number "
            f"JOIN {self.earlier_rows} AS b ON other = b.number)"
        )

    def indexed(self, removals: str) -> tuple[Index | None, str]:
        """The index that the rows were compared with, if any, and the entries that they add."""
        index, placed = self._in_index or (self.kept, self._placed)
        homes = placed.homes if placed else "(SELECT 0L AS number, 0 AS cell WHERE false)"
        rows = (
            f"(SELECT own.*, coalesce(cell, {NONE}) AS cell FROM {self.rows.placed} AS own "
            f"JOIN {self._firsts} AS firsts USING (number) LEFT JOIN {homes} AS homes "
            f"USING (number) LEFT ANTI JOIN {removals} AS removals USING (number))"
        )
        if placed and not index:
            skew = skew_of(self._near, None, placed)
            index = Index("", placed.survey, Extent(0, 0), placed.extent.texts, skew)
        return index, Index.entries(self.work.database, self.rows, rows)

    @property
    def earlier_rows(self) -> str:
        """Described."""
        if not self.kept:
            return (self.others or self.rows).described
        return (
            f"(SELECT * FROM {self.rows.described} UNION ALL SELECT "
            f"number, source, place, in_file, scope, {self.rows.shown} FROM {self.kept.rows})"
        )

    @property
    def copies(self) -> str:
        """The number of each later copy, and of its original."""
        return (
            f"(SELECT copy.number, firsts.number AS original FROM {self.rows.query} AS copy "
            f"JOIN (SELECT * FROM {self._firsts} WHERE copies > 1) AS firsts "
            f"ON {self.rows.same('copy', 'firsts')} WHERE copy.number > firsts.number "
            "AND (copy.error IS NULL OR copy.error = firsts.error))"
        )

    @functools.cached_property
    def _firsts(self) -> str:
        return self.work.database.keep(f"SELECT * FROM {self.rows.firsts}")

    @functools.cached_property
    def _theirs(self) -> str:
        """The distinct texts of the other corpus or the index, if there is one."""
        if self.others:
            return self.work.database.keep(f"SELECT * FROM {self.others.firsts}")
        return self.kept.rows if self.kept else ""

    @functools.cached_property
    def _same_as_theirs(self) -> str:
        return self.work.database.keep(
            f"SELECT own.number AS later, other.number AS earlier FROM {self._firsts} AS own "
            f"JOIN {self._theirs} AS other ON {self.rows.same('own', 'other')}"
        )

    @property
    def _near(self) -> Neighbours:
        return Neighbours(self.work, self.criteria, self.rows, self.progress, bool(self.others))

    @property
    def _near_index(self) -> Neighbours:
        work = Within(self.work, "index")
        return replace(self._near, work=work, is_between=True, is_to_index=True)

    @functools.cached_property
    def _placed(self) -> Placed | None:
        sides = [("false", self._firsts), *([("true", self._theirs)] if self.others else [])]
        distinct = " UNION ALL ".join(
            f"SELECT number, {wanted} AS wanted, {self.rows.key} FROM {firsts} WHERE error IS NULL"
            for wanted, firsts in sides
        )
        if not (extent := self._near.extent(texts := f"({distinct})")).texts:
            return None
        survey = self._near.surveyed(texts, extent).with_shared(
            self.kept.survey if self.kept else None
        )
        self.shared, self.languages = survey.shared, survey.languages
        boilerplate.announce([] if self.is_quiet else survey.shared)
        return self._near.placed(texts, extent, survey)

    @functools.cached_property
    def _in_index(self) -> tuple[Index, Placed] | None:
        if not (self.kept and self._placed):
            return None
        return self.kept.ready_for(self._near_index, self._placed)


def best_of(matches: str, count: int) -> str:
    """Each later row's."""
    rank = "row_number() OVER (PARTITION BY later ORDER BY score DESC, earlier)"
    ranked = f"(SELECT *, {rank} AS nth FROM {matches})"
    return f"(SELECT later, earlier, score FROM {ranked} WHERE nth <= {count})"
