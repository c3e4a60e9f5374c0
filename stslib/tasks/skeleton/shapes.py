"""The columns that a job's outputs have."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pyarrow as pa

from stslib.corpus.writing.writers import Origin
from stslib.pipeline.staged import PLACE, RAW, ROW, Marked
from stslib.tables.target import Rows, Target
from stslib.tasks.skeleton.corpus import Corpus

# A table has no order, so each of its rows says where it came from.
_ORIGINS = (*PLACE, RAW, ROW)


class Shape(NamedTuple):
    """The columns of one output."""

    target: Target
    schema: pa.Schema
    origin: Origin | None = None  # the form of the inputs, if rows can be written in it again

    @classmethod
    def of(cls, target: Target, columns: Iterable[pa.Field], origin: Origin | None) -> "Shape":
        return cls(target, pa.schema([*columns, *(_ORIGINS if target.table else ())]), origin)

    def rows(self, marked: Marked, has_mark: bool, names: dict[str, str] | None = None) -> Rows:
        """The rows with a mark, or those without. A broken row keeps its text in sts_raw."""
        is_verbatim = self.origin and self.origin.is_whole and self.target.takes(self.origin)
        needs_raw = marked.staged.has_raw_rows and not (is_verbatim or RAW in self.schema)
        schema = self.schema.append(RAW) if needs_raw else self.schema
        return marked.rows(has_mark, schema, self.origin, names)


def kept_and_removed(corpus: Corpus, targets: Sequence[Target], match: pa.Schema) -> list[Shape]:
    """The kept rows are as they came. The removed ones, if they are wanted, gain their `match`."""
    removed = pa.schema([*corpus.common.columns, *PLACE, *match, RAW, ROW])
    return [
        Shape.of(targets[0], corpus.columns, corpus.origin(is_whole=True)),
        *(Shape(target, removed, corpus.origin(is_whole=False)) for target in targets[1:]),
    ]


def divided(shapes: Sequence[Shape], removed: Marked) -> list[Rows]:
    """The rows for the outputs of `kept_and_removed`."""
    return [shape.rows(removed, has_mark=bool(n)) for n, shape in enumerate(shapes)]
