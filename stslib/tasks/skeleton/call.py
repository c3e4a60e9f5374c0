"""A job's inputs and outputs, as the user named them."""

from collections.abc import Sequence
from dataclasses import dataclass

from stslib.corpus.reader import TextOptions
from stslib.corpus.sources.locations import Source
from stslib.search.rows import NO_OPTIONS, ColumnOptions
from stslib.tables.target import OutputOptions


@dataclass(frozen=True)
class Call:
    inputs: Sequence[str]
    reading: TextOptions
    writing: OutputOptions
    against: Sequence[str] = ()  # the corpus that the inputs are compared with
    columns: ColumnOptions = NO_OPTIONS
    key: str | None = None  # of an input table
    order_by: str | None = None
    report: str | None = None
    review: str | None = None
    conflicts: str | None = None
    summary: str | None = None
    batch: Source | None = None  # of a stream, in place of the inputs

    @property
    def lists(self) -> list[str]:
        """The files of pairs that are to be written beside the outputs."""
        return [name for name in (self.review, self.conflicts) if name]
