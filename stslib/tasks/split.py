"""`split` gives every row a side, so that no two rows that match in any text are on different ones.

Matches link the rows into clusters, and each cluster goes whole to train, dev or test.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import pyarrow as pa

from stslib._errors import StsError
from stslib._warnings import warn
from stslib.corpus.formats.nested import with_sentences
from stslib.corpus.reader import Reader
from stslib.corpus.sources.locations import Source
from stslib.corpus.types import is_list
from stslib.pipeline.sql import LONG, STRING
from stslib.pipeline.staged import RAW
from stslib.search.assignment import SIDES, sides_of
from stslib.search.clusters import roots_of
from stslib.search.criteria import CLUSTERS, LIKELY, Criteria, Cuts
from stslib.search.search import Search
from stslib.search.texts import each_text
from stslib.tables.target import Target
from stslib.tasks.skeleton.call import Call
from stslib.tasks.skeleton.corpus import Corpus
from stslib.tasks.skeleton.job import Job, Product, check_seed
from stslib.tasks.skeleton.run import Run
from stslib.tasks.skeleton.shapes import Shape

SPLIT_COLUMNS = pa.schema({"sts_cluster": LONG, "sts_split": STRING})
_TOLERANCE = 0.02  # of a side's share


@dataclass(frozen=True)
class Split(Job):
    cuts: Cuts
    test: float
    dev: float
    seed: int

    name = "split"
    goal = CLUSTERS
    logs_renames = False  # it gives nearly all of them their names back

    def __post_init__(self) -> None:
        are_shares = all(isinstance(s, Real) and float(s) >= 0 for s in (self.test, self.dev))
        if not (are_shares and 0 < self.test + self.dev < 1):
            raise StsError(
                f"the shares of test and dev are {self.test!r} and {self.dev!r}. "
                "Give shares that leave some for train, such as 0.2 for 20%."
            )
        check_seed(self.seed)
        super().__post_init__()

    @cached_property
    def criteria(self) -> Criteria:
        return Criteria.of(self.scorer, self.cuts, LIKELY)

    @property
    def judge_name(self) -> str:
        return self.criteria.judge_name

    def settings(self, call: Call, others: Sequence[Source]) -> dict[str, Any]:
        return self.cuts._asdict() | {"test": self.test, "dev": self.dev, "seed": self.seed}

    def prepared(self, call: Call, reader: Reader) -> Reader:
        """A list of texts is read as one text."""
        lists = [n for n in reader.sentences.names if is_list(reader.schema.field(n).type)]
        sentences = reader.sentences.renamed({name: f"{name}[]" for name in lists})
        return with_sentences(reader, sentences) if lists else reader

    def shapes(
        self, corpus: Corpus, others: Corpus | None, targets: Sequence[Target]
    ) -> list[Shape]:
        names = _first_names(corpus, targets[0])
        own = (column.with_name(names[column.name]) for column in corpus.columns)
        return [Shape.of(targets[0], [*own, *SPLIT_COLUMNS], corpus.origin(is_whole=False))]

    def work(self, run: Run) -> Product:
        search, staged, _ = run.read(self.criteria, self.goal)
        sides, counts = self.sides(search)
        (shape,) = run.shapes
        rows = shape.rows(
            staged.marked(sides, SPLIT_COLUMNS), True, _first_names(run.corpus, shape.target)
        )
        return Product(staged, [rows], counts)

    def sides(self, search: Search) -> tuple[str, dict[str, Any]]:
        """A table of each row's number and SPLIT_COLUMNS, and its counts. Scopes are the strata."""
        work = search.work
        rows = search.rows
        database = search.work.database
        found = replace(search, rows=each_text(work, self.criteria, rows, "'' AS scope")).run()
        linked = (
            f"SELECT later, earlier FROM {found.matches()} UNION ALL SELECT * "
            f"FROM {found.texts.copies}"
        )
        links = database.keep(
            "linked rows",
            f"SELECT DISTINCT later DIV {rows.width} AS later, earlier DIV {rows.width} AS earlier "
            f"FROM ({linked}) AS linked",
        )
        clustered = database.keep(
            "clustered rows",
            f"SELECT number, in_all, scope, coalesce(root, number) AS root, md5({rows.shown}) "
            f"AS digest FROM {rows.located} AS own "
            f"LEFT JOIN {roots_of(work, links)} AS roots USING (number)",
        )
        shares = self.test, self.dev, 1 - self.test - self.dev
        named = " ".join(f"WHEN {number} THEN '{side}'" for number, side in enumerate(SIDES))
        sides = database.keep(
            "sides",
            f"SELECT own.number, firsts.in_all AS sts_cluster, CASE side {named} END AS sts_split "
            f"FROM {clustered} AS own JOIN {clustered} AS firsts ON own.root = firsts.number "
            f"JOIN {sides_of(work, clustered, shares, self.seed)} AS sides ON own.root = "
            "sides.root",
        )

        sizes = dict(database.rows(f"SELECT sts_split, count(*) FROM {sides} GROUP BY 1"))
        sizes = {side: sizes.get(side, 0) for side in reversed(SIDES)}
        ((clusters, largest),) = database.rows(
            "SELECT count(*), coalesce(max(size), 0) FROM (SELECT count(*) AS size "
            f"FROM {clustered} GROUP BY root)"
        )
        _warn_of_sizes(sizes, dict(zip(SIDES, shares, strict=True)), largest)
        return sides, sizes | {
            "clusters": clusters,
            "largest_cluster": largest,
            "set_aside": found.shared,
        }


def _first_names(corpus: Corpus, target: Target) -> dict[str, str]:
    """Staging calls every sts_x sts_previous_x. Only those that a split writes need stay so."""
    written = [*Shape.of(target, SPLIT_COLUMNS, None).schema.names, RAW.name]
    first = {c.name: re.sub("^sts_previous_", "sts_", c.name) for c in corpus.columns}
    return {name: name if was in written else was for name, was in first.items()}


def _warn_of_sizes(sizes: dict[str, int], shares: dict[str, float], largest: int) -> None:
    total = sum(sizes.values())
    side = max(SIDES[:2], key=lambda name: abs(sizes[name] - shares[name] * total))
    if abs(sizes[side] - shares[side] * total) > max(1, min(_TOLERANCE, shares[side] / 2) * total):
        warn(
            f"{side} has {sizes[side] / total:.1%} of the rows, not {shares[side]:.1%}, because "
            f"clusters cannot be divided, and the largest has {largest / total:.1%}. For smaller "
            "ones, raise --min-confidence, or name fewer columns with --text."
        )
