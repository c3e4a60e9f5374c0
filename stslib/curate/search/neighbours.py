"""The steps that find near texts: vectors propose, and the pair model decides.

A query of texts has number, wanted (it is of the second corpus), scope, text0 and so on.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from stslib._progress import Progress
from stslib.curate.search import boilerplate, tasks
from stslib.curate.search.cells import Extent
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.matches import SCHEMA
from stslib.curate.search.tasks import CROWDED, Survey
from stslib.curate.search.texts import Texts
from stslib.pipeline.engine import Sent
from stslib.pipeline.workspace import ALL, Step, Workspace

_RAREST_WORDS, _MOST_WITH_A_WORD = 2, 2_000  # of a crowded row; and rows, for a word to be rare
_ROUTE = ("shard", pa.int64()), ("probes", pa.list_(pa.int32()))


class Placed(NamedTuple):
    texts: str
    extent: Extent
    survey: Survey
    routed: str  # a row for each text and shard that it visits

    @property
    def homes(self) -> str:
        """Each text's number and cell."""
        cells = f"(SELECT number, element_at(probes, 1) AS cell FROM {self.routed})"
        return f"(SELECT * FROM {cells} WHERE cell >= 0)"


@dataclass(frozen=True)
class Neighbours:
    work: Workspace
    criteria: Criteria
    shape: Texts  # for the names of its columns
    progress: Progress
    is_between: bool = False
    is_to_index: bool = False

    def extent(self, texts: str) -> Extent:
        return self.shape.extent_of(self.work.database, texts)

    def surveyed(self, texts: str, extent: Extent) -> Survey:
        inspected = boilerplate.sample_size(extent)
        share = max(extent.sampled, inspected) / extent.texts
        lot = f"md5(concat({self.shape.key}))"
        drawn = f"{lot} < '{int(share * 16**8):08x}'" if share < 1 else "true"
        run = functools.partial(
            tasks.survey, self._criteria, (extent.cells, extent.shards), inspected
        )
        step = Step("survey", run, self._schema(), tasks.SURVEY)
        surveyed = self.work.map(step, f"SELECT * FROM {texts} WHERE {drawn}", ALL)
        return Survey.of(*self.work.database.rows(f"SELECT * FROM {surveyed}")[0])

    def placed(self, texts: str, extent: Extent, survey: Survey) -> Placed:
        self.progress.begin(f"placing {extent.texts:,} distinct texts in cells")
        routed = f"(SELECT *, 0 AS shard, array(0) AS probes FROM {texts})"
        if len(survey.cells.centres):
            step = Step("place", self._tasks(survey).place, self._schema(), self._schema(*_ROUTE))
            routed = self.work.map(step, f"SELECT * FROM {texts}", extent.in_a_task)
        return Placed(texts, extent, survey, routed)

    def matches(self, placed: Placed) -> list[str]:
        self.progress.begin("searching")
        run, by = self._tasks(placed.survey), "shard" if len(placed.survey.cells.centres) else ALL
        step = Step("search", run.search_cells, self._schema(*_ROUTE), SCHEMA)
        step = step._replace(effort=1) if self.is_to_index else step  # few of its rows ask
        found = self.work.map(step, f"SELECT * FROM {placed.routed}", by)
        again = self._among_crowded(run, placed, found) if self.criteria.searches_crowds else []
        return [f"(SELECT * FROM {found} WHERE earlier <> {CROWDED})", *again]

    def _among_crowded(self, run: tasks.Tasks, placed: Placed, found: str) -> list[str]:
        """Rows of one template fill each other's lists. A row's rarest words lead to its twin."""
        work, in_a_task = self.work, placed.extent.in_a_task
        numbers = f"(SELECT DISTINCT later FROM {found} WHERE earlier = {CROWDED})"
        ((count,),) = work.database.rows(f"SELECT count(*) FROM {numbers}")
        if not count:
            return []
        self.progress.begin(f"searching {count:,} crowded rows by their rarest words")
        crowded = work.database.keep(
            f"SELECT texts.* FROM {placed.texts} AS texts LEFT JOIN {numbers} ON number = later "
            f"WHERE later IS NOT NULL OR (wanted AND NOT {self.is_to_index})"
        )
        step = Step("words", run.words, self._schema(), tasks.KEYS)
        words = work.map(step, f"SELECT * FROM {crowded}", in_a_task)
        rare = (
            f"(SELECT word, count(*) AS size FROM {words} GROUP BY word HAVING count(*) BETWEEN 2 "
            f"AND {_MOST_WITH_A_WORD} AND count(DISTINCT wanted) = {1 + self.is_between})"
        )
        rarest = (
            "(SELECT *, row_number() OVER (PARTITION BY number, wanted ORDER BY size, word) AS nth "
            f"FROM {words} JOIN {rare} USING (word))"
        )
        shards = 1 + _RAREST_WORDS * count // in_a_task
        routed = (
            f"SELECT number, wanted, {self.shape.key}, word % {shards} AS shard, word "
            f"FROM {crowded} JOIN {rarest} USING (number, wanted) WHERE nth <= {_RAREST_WORDS}"
        )
        schema = self._schema(("shard", pa.int64()), ("word", pa.int64()))
        return [work.map(Step("twins", run.search_words, schema, SCHEMA), routed, "shard")]

    @property
    def _criteria(self) -> Sent:
        return self.work.send(self.criteria, self.criteria.signature)

    def _tasks(self, survey: Survey) -> tasks.Tasks:
        sent = self.work.send(survey, survey.identity)
        return tasks.Tasks(self._criteria, sent, self.is_between, self.is_to_index)

    def _schema(self, *more: tuple[str, pa.DataType]) -> pa.Schema:
        texts = ((name, pa.string()) for name in ["scope", *self.shape.columns])
        return pa.schema([("number", pa.int64()), ("wanted", pa.bool_()), *texts, *more])
