"""The one search, behind the command line, the Python functions and Spark's. No task holds more
than a shard, and the driver holds no row and no match.
"""

import functools
import hashlib
from collections import Counter
from dataclasses import dataclass, field

import pyarrow as pa

from stslib._progress import Progress
from stslib.curate.search import boilerplate, cells, tasks
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.keep_first import matches_with_kept_rows
from stslib.curate.search.matches import SCHEMA
from stslib.curate.search.texts import Texts
from stslib.pipeline.workspace import ALL, Step, Workspace

_RAREST_WORDS, _MOST_WITH_A_WORD = 2, 2_000  # of a crowded row; and rows, for a word to be rare
_FIVE = "CAST(5 AS DOUBLE)"
_NO_MATCHES = f"(SELECT 0L AS later, 0L AS earlier, {_FIVE} AS score WHERE false)"


@dataclass
class Search:
    """Of `rows` among themselves, or against `others`."""

    work: Workspace
    criteria: Criteria
    rows: Texts
    others: Texts | None = None
    progress: Progress = field(default_factory=lambda: Progress(bar=False))
    shared: list[str] = field(default_factory=list)  # the sentences that it set aside
    languages: Counter[str] = field(default_factory=Counter)  # as `foreign_counts` gives them

    @functools.cached_property
    def matches(self) -> str:
        """Of distinct rows: later, earlier and score. Between corpora, earlier is the other's."""
        self.progress.begin("collapsing copies")
        sides = [("false", self._firsts)]
        sides += (
            [("true", self.work.database.keep(f"SELECT * FROM {self.others.firsts}"))]
            if self.others
            else []
        )
        distinct = " UNION ALL ".join(
            f"SELECT number, {wanted} AS wanted, {self.rows.key} FROM {firsts} WHERE error IS NULL"
            for wanted, firsts in sides
        )
        found = [f"SELECT * FROM {each}" for each in self._near(f"({distinct})")]
        if self.others:  # a copy is never missed
            found.append(
                f"SELECT own.number, other.number, {_FIVE} FROM {self._firsts} AS own "
                f"JOIN {sides[1][1]} AS other ON {self.rows.same('own', 'other')}"
            )
        return self.work.database.keep(
            f"SELECT later, earlier, max(score) AS score FROM ({' UNION ALL '.join(found)}) "
            f"WHERE earlier <> {tasks.CROWDED} GROUP BY later, earlier"
        )

    def removals(self) -> str:
        """Of each removed row: number, match (a text), source, place, score and is_copy.

        A copy shares the fate of the first row with its text.
        """
        matches = self.matches if self.others else matches_with_kept_rows(self.work, self.matches)
        best, join = _best(matches, 1), "JOIN" if self.others else "LEFT JOIN"
        removed = (
            f"SELECT later AS number, earlier, score, false AS is_copy FROM {best} UNION ALL "
            f"SELECT number, coalesce(earlier, original), coalesce(score, {_FIVE}), "
            f"{not self.others} FROM {self._copies} {join} {best} ON original = later"
        )
        return (
            "(SELECT removed.number, text AS match, source, place, score, is_copy "
            f"FROM ({removed}) AS removed JOIN {(self.others or self.rows).described} AS kept "
            "ON earlier = kept.number)"
        )

    def pairs(self) -> str:
        """Each with its texts, score, sources and places, and the numbers `one` and `other`."""
        count, matches = self.criteria.top_k or 1, self.matches
        if self.others:  # every copy of a text gets that text's matches
            links = (
                f"SELECT later AS one, earlier AS other, score FROM {_best(matches, count)} "
                f"UNION ALL SELECT number, earlier, score FROM {self._copies} "
                f"JOIN {_best(matches, count)} ON original = later"
            )
        else:  # a copy is paired with the first, which stands for it in every other pair
            either = (
                f"(SELECT * FROM {matches} UNION ALL SELECT earlier, later, score FROM {matches})"
            )
            links = (
                "SELECT DISTINCT least(later, earlier) AS one, greatest(later, earlier) AS other, "
                f"score FROM {_best(either, count)} "
                f"UNION ALL SELECT original, number, {_FIVE} FROM {self._copies}"
            )
        return (
            "(SELECT a.text AS sentence1, b.text AS sentence2, score AS sts_score, "
            "a.source AS sts_source, a.place AS sts_position, b.source AS sts_match_source, "
            f"b.place AS sts_match_position, one, other FROM ({links}) "
            f"JOIN {self.rows.described} AS a ON one = a.number "
            f"JOIN {(self.others or self.rows).described} AS b ON other = b.number)"
        )

    @functools.cached_property
    def _firsts(self) -> str:
        return self.work.database.keep(f"SELECT * FROM {self.rows.firsts}")

    @property
    def _copies(self) -> str:
        return (
            f"(SELECT copy.number, firsts.number AS original FROM {self.rows.query} AS copy "
            f"JOIN (SELECT * FROM {self._firsts} WHERE copies > 1) AS firsts "
            f"ON {self.rows.same('copy', 'firsts')} WHERE copy.number > firsts.number "
            "AND (copy.error IS NULL OR copy.error = firsts.error))"
        )

    def _near(self, texts: str) -> list[str]:
        """Vectors propose, and the pair model decides."""
        work, schema = self.work, self._schema()
        ((count,),) = work.database.rows(f"SELECT count(*) FROM {texts}")
        if not count:
            return [_NO_MATCHES]
        self.progress.begin(f"placing {count:,} distinct texts in cells")
        run, is_whole = self._surveyed(texts, count)
        placed = self._schema(("shard", pa.int64()), ("probes", pa.list_(pa.int32())))
        if is_whole:
            routed = f"(SELECT *, 0 AS shard, array(0) AS probes FROM {texts})"
        else:
            routed = work.map(
                Step("place", run.place, schema, placed), f"SELECT * FROM {texts}", cells.SHARD
            )
        self.progress.begin("searching")
        step = Step("search", run.search_cells, placed, SCHEMA)
        found = work.map(step, f"SELECT * FROM {routed}", ALL if is_whole else "shard")
        return [found, *self._among_crowded(run, texts, found)]

    def _surveyed(self, texts: str, count: int) -> tuple[tasks.Tasks, bool]:
        """The tasks, and whether the texts are so few that all are compared."""
        criteria = self.work.send(self.criteria, self.criteria.signature)
        share = max(cells.sample_size(count), boilerplate.SAMPLED) / count
        drawn = (
            f"md5(concat({self.rows.key})) < '{int(share * 16**8):08x}'" if share < 1 else "true"
        )
        step = Step(
            "survey", functools.partial(tasks.survey, criteria, count), self._schema(), tasks.SURVEY
        )
        surveyed = self.work.map(step, f"SELECT * FROM {texts} WHERE {drawn}", ALL)
        ((centres, notes),) = self.work.database.rows(f"SELECT * FROM {surveyed}")
        survey = tasks.Survey.of(centres, notes)
        self.shared, self.languages = survey.shared, survey.languages
        boilerplate.announce(survey.shared)
        sent = self.work.send(survey, hashlib.sha256(bytes(centres) + notes.encode()).hexdigest())
        return tasks.Tasks(criteria, sent, self.others is not None), not len(centres)

    def _among_crowded(self, run: tasks.Tasks, texts: str, found: str) -> list[str]:
        """Rows of one template fill each other's lists. A row's rarest words lead to its twin."""
        work = self.work
        numbers = f"(SELECT DISTINCT later FROM {found} WHERE earlier = {tasks.CROWDED})"
        ((count,),) = work.database.rows(f"SELECT count(*) FROM {numbers}")
        if not count:
            return []
        self.progress.begin(f"searching {count:,} crowded rows by their rarest words")
        crowded = work.database.keep(
            f"SELECT texts.* FROM {texts} AS texts LEFT JOIN {numbers} ON number = later "
            "WHERE wanted OR later IS NOT NULL"
        )
        step = Step("words", run.words, self._schema(), tasks.KEYS)
        words = work.map(step, f"SELECT * FROM {crowded}", cells.SHARD)
        rare = (
            f"(SELECT word, count(*) AS size FROM {words} GROUP BY word HAVING count(*) BETWEEN 2 "
            f"AND {_MOST_WITH_A_WORD} AND count(DISTINCT wanted) = {1 + bool(self.others)})"
        )
        rarest = (
            "(SELECT *, row_number() OVER (PARTITION BY number, wanted ORDER BY size, word) AS nth "
            f"FROM {words} JOIN {rare} USING (word))"
        )
        shards = 1 + _RAREST_WORDS * count // cells.SHARD
        routed = (
            f"SELECT number, wanted, {self.rows.key}, word % {shards} AS shard, word "
            f"FROM {crowded} JOIN {rarest} USING (number, wanted) WHERE nth <= {_RAREST_WORDS}"
        )
        schema = self._schema(("shard", pa.int64()), ("word", pa.int64()))
        return [work.map(Step("twins", run.search_words, schema, SCHEMA), routed, "shard")]

    def _schema(self, *more: tuple[str, pa.DataType]) -> pa.Schema:
        texts = ((name, pa.string()) for name in ["scope", *self.rows.columns])
        return pa.schema([("number", pa.int64()), ("wanted", pa.bool_()), *texts, *more])


def _best(matches: str, count: int) -> str:
    """Each later row's."""
    rank = "row_number() OVER (PARTITION BY later ORDER BY score DESC, earlier)"
    ranked = f"(SELECT *, {rank} AS nth FROM {matches})"
    return f"(SELECT later, earlier, score FROM {ranked} WHERE nth <= {count})"
