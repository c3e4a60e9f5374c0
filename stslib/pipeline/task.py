"""What a worker does: reads some pieces, adds the columns, and writes one part."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from stslib.corpus.inputs import CommonSchema, open_quotes
from stslib.models.protocol import ColumnMaker
from stslib.pipeline.engine import Broadcast
from stslib.pipeline.parts import Part, write_part
from stslib.pipeline.pieces import Piece, weight_of
from stslib.pipeline.summary import count_errors, score_total

NOTES = pa.schema(
    [("sts_source", pa.string()), ("sts_position", pa.int64()), ("sts_raw", pa.string())]
)


def table_schema(common: CommonSchema, maker: ColumnMaker) -> pa.Schema:
    return pa.schema([*common.columns, *maker.schema, *NOTES])


@dataclass(frozen=True)
class Task:
    common: CommonSchema
    schema: pa.Schema  # the table's
    prefix: str  # of its parts' locations
    maker: Broadcast

    def __call__(self, pieces: Sequence[Piece]) -> Part:
        maker = self.maker.open()
        threads = self.maker.threads
        rows = (batch for piece in pieces for batch in piece.read(self.common))
        scored = (with_added(batch, self.common, maker, threads) for batch in rows)
        return replace(write_counted(scored, self.schema, self.prefix), weight=weight_of(pieces))


def write_counted(
    batches: Iterable[pa.RecordBatch], schema: pa.Schema, prefix: str, is_work: bool = False
) -> Part:
    seen = Part("")

    def counted(batch: pa.RecordBatch) -> pa.RecordBatch:
        seen.errors.update(count_errors(batch["sts_error"], batch["sts_raw"]))
        seen.total += score_total(batch)
        seen.open_quotes = open_quotes(batch) | seen.open_quotes
        return batch.select(schema.names)

    part = write_part(map(counted, batches), schema, prefix, is_work)
    return replace(part, total=seen.total, errors=seen.errors, open_quotes=seen.open_quotes)


def with_added(
    batch: pa.RecordBatch, common: CommonSchema, maker: ColumnMaker, threads: int
) -> pa.RecordBatch:
    """The reader's error, if a row has one, stands in place of the model's."""
    added = maker.columns(*common.sides(batch), threads)
    columns = dict(zip(batch.schema.names, batch.columns, strict=True))
    columns |= {name: added[name].combine_chunks() for name in added.column_names}
    columns["sts_error"] = pc.coalesce(batch["sts_error"], columns["sts_error"])
    return pa.RecordBatch.from_pydict(columns)
