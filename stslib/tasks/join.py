"""`join` gives each row of the left table its match in the right one, or nulls.

Candidates come by meaning, by spelling and by rare keys. Each field gives its evidence, and each
candidate gets a confidence in the light of its rivals.
"""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from numbers import Integral, Real
from typing import Any

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.detection.fields import SAMPLED, columns_to_match, paired_groups
from stslib.corpus.inputs import is_empty
from stslib.corpus.others import options_for_others
from stslib.corpus.sources.locations import Source
from stslib.judge.matcher.matcher import NAME
from stslib.pipeline.engine import Engine
from stslib.pipeline.inputs import open_inputs, sample_of_input
from stslib.pipeline.sql import where
from stslib.pipeline.staged import NUMBER, RAW, Staged
from stslib.reports.join_matches import matches_to_review
from stslib.reports.join_page import join_page
from stslib.reports.plain_text import log_weights
from stslib.search.criteria import Criteria, Goal
from stslib.search.join.best_matches import JoinResult, best_matches
from stslib.search.join.rivals import CONFIDENT, MEASURES
from stslib.search.rows import ColumnOptions
from stslib.search.search import Search
from stslib.tables.target import QueryRows, Rows, Target
from stslib.tasks.skeleton.call import Call
from stslib.tasks.skeleton.corpus import Corpus
from stslib.tasks.skeleton.job import Job, Product
from stslib.tasks.skeleton.run import Run
from stslib.tasks.skeleton.shapes import Shape

log = logging.getLogger(__name__)

MOST_K = 50
_PLAUSIBLE = 0.05  # the default cut for several matches. For one, it is CONFIDENT
_KINDS = {"left": "LEFT", "inner": "INNER", "anti": "LEFT ANTI"}


@dataclass(frozen=True)
class Join(Job):
    how: str = "left"
    min_confidence: float | None = None
    top_k: int = 1
    one_to_one: bool = False
    right_on: Sequence[str] = ()
    groups: Sequence[str] = ()  # each a column of both tables, or left=right
    right_groups: Sequence[str] = ()  # once the columns have been chosen

    name = "join"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.how not in _KINDS:
            raise StsError(f"there is no {self.how} join. Choose from: {', '.join(_KINDS)}.")
        if not (isinstance(self.top_k, Integral) and 1 <= self.top_k <= MOST_K):
            raise StsError(f"top_k is {self.top_k!r}. Give a whole number from 1 to {MOST_K}.")
        if not (isinstance(self.cut, Real) and 0 <= self.cut <= 1):
            raise StsError(f"the lowest confidence is {self.cut!r}. Give a number from 0 to 1.")
        if self.top_k > 1 and (self.one_to_one or self.how == "anti"):
            raise StsError("--top-k does not go with --one-to-one or --how anti. Leave one out.")

    @cached_property
    def criteria(self) -> Criteria:
        return Criteria(self.scorer)

    @property
    def goal(self) -> Goal:
        return Goal.pairs(self.top_k)._replace(end="best match")

    @property
    def cut(self) -> float:
        usual = CONFIDENT if self.top_k == 1 else _PLAUSIBLE
        return usual if self.min_confidence is None else self.min_confidence

    def settings(self, call: Call, others: Sequence[Source]) -> dict[str, Any]:
        own = {
            each.name: getattr(self, each.name)
            for each in fields(self)
            if each.name not in ("scorer", "right_groups")
        }
        return own | {"min_confidence": self.cut, "matcher": NAME}

    def with_columns(
        self, engine: Engine, call: Call, sources: Sequence[Source], others: Sequence[Source]
    ) -> tuple[Job, Call]:
        reading = call.reading
        is_one_book = {each.location for each in sources} & {each.location for each in others}
        if is_one_book and reading.sheet and not reading.against.sheet:
            raise StsError(
                "both tables are in one workbook. Name the right one with --against-sheet."
            )
        left = sample_of_input(engine, sources, reading, SAMPLED)
        right = sample_of_input(
            engine, others, options_for_others(reading, self.right_on or reading.text), SAMPLED
        )
        groups = paired_groups(self.groups, left)
        on, right_on = columns_to_match(left, right, reading.text, self.right_on, groups)
        job = replace(self, right_on=right_on, right_groups=[theirs for _, theirs in groups])
        columns = ColumnOptions([ours for ours, _ in groups])
        return job, replace(call, reading=replace(reading, text=tuple(on)), columns=columns)

    def open_others(
        self, engine: Engine, call: Call, others: Sequence[Source], corpus: Corpus
    ) -> Corpus:
        try:
            readers = open_inputs(engine, others, options_for_others(call.reading, self.right_on))
        except StsError as error:
            raise StsError(_about_the_right(str(error))) from None
        if not readers:
            raise is_empty(call.against)
        right = Corpus.of(readers, corpus.common.naming, ColumnOptions(self.right_groups))
        log.info("Matching %s with %s.", *(" and ".join(c.compared.texts) for c in (corpus, right)))
        return right

    def shapes(
        self, corpus: Corpus, others: Corpus | None, targets: Sequence[Target]
    ) -> list[Shape]:
        assert others
        if self.how == "anti":
            return [Shape.of(targets[0], corpus.columns, corpus.origin(is_whole=True))]
        return [Shape.of(targets[0], [*corpus.columns, *_gained(corpus, others.columns)], None)]

    def work(self, run: Run) -> Product:
        search, left, right = run.read(self.criteria, self.goal)
        joined = self.joined(search, run.corpus.compared.texts)
        database = run.work.database
        matched = database.count(where(joined.matches, "nth = 1"))
        return Product(
            left,
            [self._output(run, joined, left, right)],
            {"matched": matched, "unmatched": left.counts.total() - matched}
            | ({"fields": joined.evidence.described()} if joined.evidence else {}),
            page=partial(join_page, run.call.inputs, search, joined, self.cut, self.one_to_one),
            review=QueryRows.of(database, matches_to_review(database, joined))
            if run.call.review
            else None,
        )

    def joined(self, search: Search, names: Sequence[str]) -> JoinResult:
        """The search's others are the right table. `names` are those of the left one's fields."""
        found = best_matches(search, names, self.cut, self.top_k, self.one_to_one)
        log_weights(found.evidence.described() if found.evidence else [])
        return found

    def rows(self, joined: JoinResult) -> str:
        """A query of the output's rows, with the columns of the matches. An anti join has none."""
        own = f"(SELECT number FROM {joined.left.rows.query}) AS own"
        return (
            f"(SELECT * FROM {own} {_KINDS[self.how]} "
            f"JOIN {joined.matches} AS matches USING (number))"
        )

    def _output(self, run: Run, joined: JoinResult, left: Staged, right: Staged) -> Rows:
        assert run.others
        (shape,) = run.shapes
        if self.how == "anti":
            marks = f"(SELECT number, {', '.join(MEASURES.names)} FROM {joined.matches})"
            return shape.rows(left.marked(marks, MEASURES), has_mark=False)
        columns = [*run.others.columns, *([RAW] if right.has_raw_rows else [])]
        gained = _gained(run.corpus, columns)
        view = right.view(pa.schema([*columns, NUMBER]))
        *theirs, number = view.columns
        marks = (
            f"(SELECT number, {', '.join([*theirs, *MEASURES.names])} FROM {self.rows(joined)} "
            f"AS own LEFT JOIN {view.name} ON earlier = {number})"
        )
        marked = left.marked(marks, gained, "number, sts_confidence DESC, sts_score DESC")
        return Shape.of(shape.target, [*run.corpus.columns, *gained], None).rows(marked, True)


def _about_the_right(message: str) -> str:
    """A reader's message, with the options that reach the right table."""
    own = re.sub(
        r"--(layout|delimiter|quoting|(no-)?header|skip-rows|encoding|sheet)\b",
        r"--against-\1",
        message,
    )
    return own.replace("--text", "--right-on")


def right_names(left: Sequence[str], right: Sequence[str]) -> list[str]:
    """A right column whose name is taken ends in _right. Case does not tell names apart."""
    ours = {name.lower() for name in (*left, *MEASURES.names)}
    taken = ours | {name.lower() for name in right}
    names = []
    for name in right:
        if name.lower() in ours:
            while name.lower() in taken:
                name += "_right"
            taken.add(name.lower())
        names.append(name)
    return names


def _gained(left: Corpus, columns: Sequence[pa.Field]) -> pa.Schema:
    """The right table's columns, under the names that they have beside the left's, and MEASURES."""
    own = [column.name for column in (*left.columns, RAW)]
    names = right_names(own, [column.name for column in columns])
    return pa.schema([*map(pa.Field.with_name, columns, names), *MEASURES])
