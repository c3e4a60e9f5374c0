"""Scores a corpus's rows in this process."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.compute as pc

from stslib.corpus.corpus import Shape, limited
from stslib.corpus.layout import Layout
from stslib.corpus.summary import KEPT_RAW, SCORED, Summary, counted
from stslib.text.pairs import REASONS, as_texts, tokenise_pairs
from stslib.text.tokens import Tokeniser

_CHECKED_ROWS = 5_000
_CHECKED_BYTES = 100_000  # smaller files are judged together, as their rows are scored


class Adder(Protocol):
    """Makes the added columns from the two sentences. The last of them is sts_error."""

    @property
    def signature(self) -> dict[str, Any]: ...

    @property
    def schema(self) -> pa.Schema: ...

    def score(self, a: Any, b: Any, threads: int = 1) -> pa.Table: ...

    def inspect(self, a: Any, b: Any) -> Counter[str]: ...


def scored(
    batches: Iterable[pa.RecordBatch], shape: Shape, adder: Adder, threads: int = 1
) -> Iterator[pa.Table]:
    """The input's columns, the added ones, sts_error and sts_raw."""
    for batch in batches:
        *added, errors = adder.score(batch[shape.a], batch[shape.b], threads).columns
        notes = pc.coalesce(batch["sts_error"], errors), batch["sts_raw"]
        yield pa.table(
            [*batch.columns[: len(shape.columns)], *added, *notes], scored_names(shape, adder)
        )


def scored_names(shape: Shape, adder: Adder) -> list[str]:
    return [*shape.columns.names, *adder.schema.names, "sts_raw"]


def outcomes(errors: Any, raw: Any) -> Counter[str]:
    return counted(pc.coalesce(errors, pc.if_else(raw.is_null(), SCORED, KEPT_RAW)))


def refuse_if_broken(layouts: Sequence[Layout], shape: Shape, max_error_rate: float) -> None:
    """By each large file's first rows, before any work is done."""
    for layout in layouts:
        if layout.source.size > _CHECKED_BYTES:
            head = Summary("")
            for batch in limited(shape.read(layout), _CHECKED_ROWS):
                a, b = as_texts(batch[shape.a]), as_texts(batch[shape.b])
                _, problems = tokenise_pairs(a, b, Tokeniser())
                head.outcomes += outcomes(
                    pc.coalesce(batch["sts_error"], REASONS.take(problems)), batch["sts_raw"]
                )
            head.check(max_error_rate, f"the start of {layout.source.base_name}")
