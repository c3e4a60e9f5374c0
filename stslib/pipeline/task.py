"""What a worker does: reads some pieces, adds the columns, and writes one part."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from stslib.corpus.inputs import CommonSchema, open_quotes
from stslib.models.protocol import ColumnMaker
from stslib.pipeline.engine import Sent
from stslib.pipeline.parts import Part, write_part
from stslib.pipeline.pieces import Piece, weight_of
from stslib.pipeline.summary import count_errors

_NOTES = pa.schema(
    [("sts_source", pa.string()), ("sts_position", pa.int64()), ("sts_raw", pa.string())]
)


def table_schema(common: CommonSchema, maker: ColumnMaker) -> pa.Schema:
    return pa.schema([*common.columns, *maker.schema, *_NOTES])


@dataclass(frozen=True)
class Task:
    common: CommonSchema
    schema: pa.Schema  # the table's
    prefix: str  # of its parts' locations
    maker: Sent

    def __call__(self, pieces: Sequence[Piece]) -> Part:
        maker, threads = self.maker.open(), self.maker.threads
        rows = (batch for piece in pieces for batch in piece.read(self.common))
        part = self._write(with_added(batch, self.common, maker, threads) for batch in rows)
        return replace(part, weight=weight_of(pieces))

    def _write(self, batches: Iterable[pa.RecordBatch]) -> Part:
        errors, quotes = Counter[str](), dict[str, int]()

        def counted(batch: pa.RecordBatch) -> pa.RecordBatch:
            errors.update(count_errors(batch["sts_error"], batch["sts_raw"]))
            quotes.update(open_quotes(batch) | quotes)
            return batch.select(self.schema.names)

        part = write_part(map(counted, batches), self.schema, self.prefix)
        return replace(part, errors=errors, open_quotes=quotes)


def with_added(
    batch: pa.RecordBatch, common: CommonSchema, maker: ColumnMaker, threads: int
) -> pa.RecordBatch:
    """The reader's error, if a row has one, stands in place of the model's."""
    added = maker.columns(*common.sides(batch), threads)
    columns = dict(zip(batch.schema.names, batch.columns, strict=True))
    columns |= {name: added[name].combine_chunks() for name in added.column_names}
    columns["sts_error"] = pc.coalesce(batch["sts_error"], columns["sts_error"])
    return pa.RecordBatch.from_pydict(columns)
