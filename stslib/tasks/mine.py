"""`mine` finds the similar pairs within one corpus, or between two.

The score alone decides, and the judge only adds its verdict.
Each text keeps its best few pairs, or, one to one, its translation.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.corpus.detection.columns import find_column
from stslib.corpus.others import KEY
from stslib.corpus.sources.locations import Source
from stslib.judge.paraphrases import VERDICT, ParaphraseJudge
from stslib.pipeline.engine import Broadcast, Engine
from stslib.pipeline.sql import DOUBLE, LONG, STRING, literal, where
from stslib.pipeline.staged import NUMBER
from stslib.search.criteria import MINED, Criteria, Goal
from stslib.search.pairs import IDS, best_pairs, mutual_pairs, with_ids
from stslib.search.search import SearchResult
from stslib.tables.target import QueryRows, Target
from stslib.tasks.skeleton.call import Call
from stslib.tasks.skeleton.corpus import Corpus
from stslib.tasks.skeleton.job import Job, Product
from stslib.tasks.skeleton.run import Run
from stslib.tasks.skeleton.shapes import Shape

TOP_K = 10
_MOST_K = 1_000
_MARGIN = 0.9  # the least, by default
_TRANSLATION = 2.5  # the least score of one, by default
_NEIGHBOURS_SEARCHED = 16  # a neighbour that is missed makes a margin seem wider
ORDER = "one, sts_score DESC, other"
_PAIRS = pa.schema(
    {"sentence1": STRING, "sentence2": STRING, "sts_score": DOUBLE}
    | {"sts_source": STRING, "sts_position": LONG}
    | {"sts_match_source": STRING, "sts_match_position": LONG}
    | {"sts_row": LONG, "sts_match_row": LONG}
)


@dataclass(frozen=True)
class Mine(Job):
    min_score: float | None
    top_k: int
    has_others: bool
    one_to_one: bool = False
    min_margin: float | None = None
    key: str | None = None  # to be carried with each pair

    name = "mine"

    def __post_init__(self) -> None:
        Criteria(self.scorer, self._least_score)  # refuses a score that makes no sense
        if self.top_k not in range(1, _MOST_K + 1):
            raise StsError(f"top_k is {self.top_k!r}. Give a whole number from 1 to {_MOST_K:,}.")
        if self.one_to_one and not self.has_others:
            raise StsError("--one-to-one pairs two corpora. Name the other with --against.")
        if self.min_margin is not None and not self.one_to_one:
            raise StsError("only --one-to-one has margins. Add it, or leave out --min-margin.")
        if not isinstance(self.min_margin, Real | None):
            raise StsError(f"the lowest margin is {self.min_margin!r}. Give a number.")

    @cached_property
    def criteria(self) -> Criteria:
        if not self.one_to_one:
            return Criteria(self.scorer, self._least_score)
        # A slow model of many languages is spared the lines' neighbours. Its quick part has them.
        return Criteria(self.scorer if self.scorer.languages == ["en"] else self.scorer.quick)

    @property
    def goal(self) -> Goal:
        return Goal.pairs(_NEIGHBOURS_SEARCHED if self.one_to_one else self.top_k)

    @property
    def added(self) -> list[pa.Field]:
        """The columns after the pair's own. Only some calls give the first two."""
        has = {"sts_margin": self.one_to_one, "sts_label": self.scorer.traits.label_range}
        return [*(pa.field(name, DOUBLE) for name in has if has[name]), *VERDICT]

    def settings(self, call: Call, others: Sequence[Source]) -> dict[str, Any]:
        own = {"min_margin": self._least_margin} if self.one_to_one else {"top_k": self.top_k}
        return {"min_score": self._least_score, **own, **({"id": self.key} if self.key else {})}

    def open_others(
        self, engine: Engine, call: Call, others: Sequence[Source], corpus: Corpus
    ) -> Corpus | None:
        return corpus.others(engine, others, call.reading, self.key) if call.against else None

    def shapes(
        self, corpus: Corpus, others: Corpus | None, targets: Sequence[Target]
    ) -> list[Shape]:
        ids = map(pa.Field.with_name, self._keys(corpus, others), IDS)
        return [Shape(targets[0], pa.schema([*_PAIRS, *self.added, *ids]))]

    def work(self, run: Run) -> Product:
        search, *sides = run.read(self.criteria, self.goal)
        found = search.run()
        database = run.work.database
        keys = zip(sides, self._keys(run.corpus, run.others), strict=False)
        views = [side.view(pa.schema([NUMBER, key])).name for side, key in keys]
        pairs = database.keep(
            "pairs", f"SELECT * FROM {with_ids(database, self.pairs(found), views)}"
        )
        schema = run.shapes[0].schema
        count = database.count(pairs)
        rows = QueryRows(
            database, f"SELECT {', '.join(schema.names)} FROM {pairs}", ORDER, schema, count
        )
        return Product(
            sides[0],
            [rows],
            {"pairs": count, "set_aside": found.shared},
            pair=("sentence1", "sentence2"),
        )

    def pairs(self, found: SearchResult) -> str:
        """The pairs with their texts and places. sts_label is on the model's own scale."""
        if self.one_to_one:
            mutual = mutual_pairs(found, self.scorer, self._least_margin)
            pairs = where(mutual, f"score >= {literal(self._least_score)}")
        else:
            pairs = best_pairs(found, self.top_k)
        low, high = self.scorer.traits.label_range or (0, 5)
        label = f"{literal(low)} + sts_score * {literal((high - low) / 5)}"
        return f"(SELECT *, {label} AS sts_label FROM {self._judged(found, pairs)})"

    def _judged(self, found: SearchResult, pairs: str) -> str:
        """A call of Python gives one column, so a verdict's two parts come as one text."""
        judge = ParaphraseJudge.of(self.scorer.languages).sent(found.search.work.broadcast)
        call = found.database.call(partial(_verdicts, judge), "string", "sentence1", "sentence2")
        described = found.database.keep("pairs", f"SELECT * FROM {found.described(pairs)}")
        judged = found.database.keep("verdicts", f"SELECT *, {call} AS verdict FROM {described}")
        return (
            "(SELECT *, try_cast(regexp_extract(verdict, '^[^ ]*', 0) AS DOUBLE) "
            f"AS sts_confidence, regexp_extract(verdict, '[^ ]*$', 0) AS sts_reason FROM {judged})"
        )

    def _keys(self, corpus: Corpus, others: Corpus | None) -> list[pa.Field]:
        """The key's column on each side of a pair, if there is a key."""
        if not (self.key and corpus.readers):
            return []
        columns = corpus.common.columns
        own = columns.field(find_column(self.key, columns.names, "the input"))
        return [own, others.common.columns.field(KEY) if others and others.readers else own]

    @property
    def _least_score(self) -> float:
        usual = _TRANSLATION if self.one_to_one else MINED
        return usual if self.min_score is None else self.min_score

    @property
    def _least_margin(self) -> float:
        return _MARGIN if self.min_margin is None else self.min_margin


def _verdicts(judge: Broadcast, a: pa.Array, b: pa.Array) -> pa.Array:
    confidences, reasons = judge.open().verdicts(a, b).columns
    joined = pc.binary_join_element_wise(confidences.cast(STRING).fill_null(""), reasons, " ")
    return joined.combine_chunks()
