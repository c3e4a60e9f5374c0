"""Scores a sentence against several references, and keeps the best."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.corpus.types import TEXTS
from stslib.models.protocol import ColumnMaker
from stslib.text.pairs import as_array, as_texts, check_lengths


@dataclass(frozen=True)
class BestReference:
    """Adds sts_best, counted from 1. A row has an error only if no reference can be scored."""

    scorer: ColumnMaker

    @property
    def signature(self) -> dict[str, Any]:
        return self.scorer.signature

    @property
    def schema(self) -> pa.Schema:
        schema = self.scorer.schema
        return schema.insert(len(schema) - 1, pa.field("sts_best", pa.int64()))

    @property
    def languages(self) -> list[str]:
        return self.scorer.languages

    @property
    def trained(self) -> dict[str, Any]:
        return self.scorer.trained

    def columns(self, a: Any, b: Any, threads: int = 1) -> pa.Table:
        texts, references, rows = _one_pair_each(a, b)
        scored = self.scorer.columns(texts, references, threads)
        best, firsts = _highest(np.asarray(scored["sts_score"].fill_null(-1)), rows)
        kept = scored.take(best)
        numbers = pa.array(best - firsts + 1, mask=np.asarray(kept["sts_error"].is_valid()))
        return kept.add_column(kept.num_columns - 1, "sts_best", numbers)

    def errors(self, a: pa.Array, b: pa.Array) -> pa.Array:
        *sides, rows = _one_pair_each(a, b)
        errors = self.scorer.errors(*sides)
        return errors.take(_highest(np.asarray(errors.is_null(), int), rows)[0])

    def inspect(self, a: pa.Array, b: pa.Array) -> Counter[str]:
        return self.scorer.inspect(*_one_pair_each(a, b)[:2])

    def for_references(self) -> ColumnMaker:
        return self


def _one_pair_each(a: Any, b: Any) -> tuple[pa.Array, pa.Array, np.ndarray]:
    """A pair for each reference, and the row that it is from. No reference is a missing one."""
    a = as_texts(a)
    b = as_array(b).cast(TEXTS)
    check_lengths(a, b)
    has_any = pc.greater(pc.list_value_length(b).fill_null(0), 0)
    b = pc.if_else(has_any, b, pa.scalar([None], TEXTS))
    rows = np.repeat(np.arange(len(b)), np.asarray(pc.list_value_length(b)))
    return a.take(rows), b.flatten(), rows


def _highest(values: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The place of each row's first highest value, and of its first value."""
    firsts = np.flatnonzero(np.diff(rows, prepend=-1))
    return np.lexsort((-values, rows))[firsts], firsts
