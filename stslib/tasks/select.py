"""`select` picks a subset that covers the corpus, and says how many rows each pick stands for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.sources.locations import Source
from stslib.pipeline.sql import DOUBLE
from stslib.search.criteria import MINED, SURVIVORS, Criteria
from stslib.search.selection import selected
from stslib.tables.target import Target
from stslib.tasks.skeleton.call import Call
from stslib.tasks.skeleton.corpus import Corpus
from stslib.tasks.skeleton.job import Job, Product, check_seed
from stslib.tasks.skeleton.run import Run
from stslib.tasks.skeleton.shapes import Shape

WEIGHT = pa.schema({"sts_weight": DOUBLE})


@dataclass(frozen=True)
class Select(Job):
    rows: int
    seed: int

    name = "select"
    goal = SURVIVORS  # it needs only the rows' cells, which any search has

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.rows, Integral) and self.rows >= 1):
            raise StsError(f"cannot select {self.rows!r} rows. Give a whole number from 1.")
        check_seed(self.seed)

    @cached_property
    def criteria(self) -> Criteria:
        return Criteria(self.scorer, MINED)

    def settings(self, call: Call, others: Sequence[Source]) -> dict[str, Any]:
        return {"rows": self.rows, "seed": self.seed}

    def shapes(
        self, corpus: Corpus, others: Corpus | None, targets: Sequence[Target]
    ) -> list[Shape]:
        return [Shape.of(targets[0], [*corpus.columns, *WEIGHT], corpus.origin(is_whole=False))]

    def work(self, run: Run) -> Product:
        search, staged, _ = run.read(self.criteria, self.goal)
        marked = staged.marked(selected(search, self.rows, self.seed), WEIGHT)
        return Product(
            staged, [run.shapes[0].rows(marked, has_mark=True)], {"selected": marked.size}
        )
