"""What every reader is given, and what it gives back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.sources import Source

LAYOUTS = ("delimited", "jsonl", "json", "aligned", "parabank", "ppdb", "stsb")
QUOTINGS = ("none", "minimal", "spreadsheet", "csv")
# After its own columns, a reader's batch has these.
NOTES = pa.schema(
    [("sts_position", pa.int64()), ("sts_raw", pa.string()), ("sts_error", pa.string())]
)


@dataclass(frozen=True)
class ReadOptions:
    """Each one that is set overrides what would be detected."""

    a: str | None = None
    b: str | None = None
    layout: str | None = None
    delimiter: str | None = None
    quoting: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    encoding: str | None = None
    sheet: str | None = None
    limit: int | None = None

    def __post_init__(self) -> None:
        for value, choices in ((self.layout, LAYOUTS), (self.quoting, QUOTINGS)):
            if value and value not in choices:
                raise StsError(
                    f"there is no such choice as {value}. Choose from: {', '.join(choices)}."
                )
        if bool(self.a) != bool(self.b):
            raise StsError("only one of the sentence columns is named. Give both --a and --b.")


def read_options(given: dict[str, Any]) -> ReadOptions:
    known = [field.name for field in fields(ReadOptions)]
    if unknown := sorted(set(given) - set(known)):
        raise StsError(f"there is no option {unknown[0]}. Choose from: {', '.join(known)}.")
    return ReadOptions(**given)


@dataclass
class Layout:
    """One input, understood."""

    source: Source
    description: str
    schema: pa.Schema
    a: str
    b: str

    @property
    def extent(self) -> int | None:
        """The bytes or rows that `read` can take any range of. None if it must start at the top."""
        return None

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        raise NotImplementedError

    def batch(
        self, columns: Sequence[Any], positions: Any, raw: Any = None, errors: Any = None
    ) -> pa.RecordBatch:
        nothing = pa.nulls(len(positions), pa.string())
        notes = [
            pa.array(positions, pa.int64()),
            *(nothing if n is None else n for n in (raw, errors)),
        ]
        return pa.record_batch([*columns, *notes], schema=pa.schema([*self.schema, *NOTES]))
