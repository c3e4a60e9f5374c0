"""`link` gives each row of one table its entity: the rows that describe the same thing share one.

Fields are compared one by one, and the table itself teaches what each one's agreement is worth.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pyarrow as pa

from stslib.corpus.detection.fields import SAMPLED, fields_of
from stslib.corpus.sources.locations import Source
from stslib.judge.matcher.matcher import NAME
from stslib.pipeline.engine import Engine
from stslib.pipeline.inputs import sample_of_input
from stslib.pipeline.sql import LONG
from stslib.reports.plain_text import log_weights
from stslib.search.criteria import LIKELY, Criteria, Cuts, Goal
from stslib.search.entities import linked
from stslib.search.search import Search
from stslib.tables.target import Target
from stslib.tasks.skeleton.call import Call
from stslib.tasks.skeleton.corpus import Corpus
from stslib.tasks.skeleton.job import Job, Product
from stslib.tasks.skeleton.run import Run
from stslib.tasks.skeleton.shapes import Shape

ENTITY = pa.schema({"sts_entity": LONG})
_NEAR = 3.5  # about the score of two whole records, for them to be candidates by their codes


@dataclass(frozen=True)
class Link(Job):
    min_confidence: float | None = None

    name = "link"
    goal = Goal("clusters", 8)

    def __post_init__(self) -> None:
        super().__post_init__()
        Cuts(min_confidence=self.min_confidence).check()

    @cached_property
    def criteria(self) -> Criteria:
        return Criteria(self.scorer, _NEAR)

    @property
    def cut(self) -> float:
        return self.min_confidence or LIKELY

    def settings(self, call: Call, others: Sequence[Source]) -> dict[str, Any]:
        return {"min_confidence": self.cut, "matcher": NAME}

    def with_columns(
        self, engine: Engine, call: Call, sources: Sequence[Source], others: Sequence[Source]
    ) -> tuple[Job, Call]:
        reading = call.reading
        names = reading.text or fields_of(
            sample_of_input(engine, sources, reading, SAMPLED), call.columns.groups
        )
        return self, replace(call, reading=replace(reading, text=tuple(names)))

    def shapes(
        self, corpus: Corpus, others: Corpus | None, targets: Sequence[Target]
    ) -> list[Shape]:
        return [Shape.of(targets[0], [*corpus.columns, *ENTITY], corpus.origin(is_whole=False))]

    def work(self, run: Run) -> Product:
        search, staged, _ = run.read(self.criteria, self.goal)
        entities, counts = self.entities(search, run.corpus.compared.texts)
        return Product(staged, [run.shapes[0].rows(staged.marked(entities, ENTITY), True)], counts)

    def entities(self, search: Search, names: Sequence[str]) -> tuple[str, dict[str, Any]]:
        """A table of each row's number and entity, and its counts. `names` are those of the fields.

        An entity is named by its first row's place, from 0. An empty row is an entity by itself.
        """
        database, rows = search.work.database, search.rows.located
        found = linked(search, names, self.cut)
        log_weights(found.weights)
        roots = database.keep(
            "rows' entities",
            f"SELECT own.number, coalesce(root, original, own.number) AS root FROM {rows} AS own "
            f"LEFT JOIN {found.records.texts.table} AS texts ON own.number = texts.number "
            f"LEFT JOIN {found.entities} AS entities ON original = entities.number",
        )
        entities = database.keep(
            "entities",
            f"SELECT roots.number, in_all AS sts_entity FROM {roots} AS roots "
            f"JOIN {rows} AS firsts ON root = firsts.number",
        )
        ((count, largest),) = database.rows(
            f"SELECT count(*), coalesce(max(size), 0) FROM (SELECT count(*) AS size FROM {roots} "
            "GROUP BY root)"
        )
        return entities, {"entities": count, "largest_entity": largest, "fields": found.weights}
