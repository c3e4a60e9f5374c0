"""Gives the rows of an input table an order, which they lack, so that "first" has a meaning.

SQL sorts the rows into work files, since files are all that a worker can read.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.corpus.formats.nested import texts_at
from stslib.corpus.formats.parquet import read_rows
from stslib.corpus.inputs import CommonSchema
from stslib.corpus.reader import Reader
from stslib.corpus.sources.locations import Source
from stslib.corpus.types import DERIVED, converted, storable_schema
from stslib.pipeline.engine import Database
from stslib.pipeline.parts import Part
from stslib.pipeline.staged import KNOWN_ROW, PLACE, RAW, ROW
from stslib.tables.input_tables import own_columns
from stslib.tables.rows import listed, safe

# A row that was stored before has these already. One that is new gets a serial number for both.
_NOTES = "sts_source, sts_position, sts_raw, sts_row"
_NO_NOTES = "sts_source, CAST(NULL AS BIGINT), CAST(NULL AS STRING), CAST(NULL AS BIGINT)"


class RowOrder(NamedTuple):
    """Orders a table's rows by --order-by, then by --id, and then by their values."""

    common: CommonSchema
    roles: tuple[str, ...]
    key: str | None
    order_by: str | None
    is_key_unique: bool = True  # in a stream it may repeat

    def written(self, database: Database, prefix: str, new: str, stored: str = "") -> list[Part]:
        """Sorts into work files the rows of an input, which are `new`, and any `stored` in an
        output.
        """
        own = own_columns(self.common)
        columns = listed(own.names)
        sides = ((new, _NO_NOTES), (stored, _NOTES))
        both = " UNION ALL ".join(f"SELECT {columns}, {n} FROM {rows}" for rows, n in sides if rows)
        query = f"SELECT * FROM ({both}) AS unsorted({columns}, {_NOTES}) ORDER BY {self._order}"
        schema = storable_schema([*own, *PLACE, RAW, ROW])
        return database.write(query, schema, prefix, is_work=True)

    def readers(self, parts: list[Part], first: int = 0) -> list[Reader]:
        """Readers of those files. New rows get serial numbers, from `first` on."""
        starts = accumulate((part.rows for part in parts), initial=first)
        columns, sentences = self.common.columns, self.common.sentences
        return [
            _SortedRows(
                Source(part.location, "sorted", part.size),
                "",
                columns,
                sentences,
                part,
                start,
                self,
            )
            for part, start in zip(parts, starts, strict=False)
        ]

    @property
    def _order(self) -> str:
        """After any key, new rows go by their columns from left to right, with nested ones last."""
        fields = sorted(own_columns(self.common), key=lambda field: pa.types.is_nested(field.type))
        values = [
            f"to_json({safe(field.name)})" if "map<" in str(field.type) else safe(field.name)
            for field in ([] if self.key and self.is_key_unique else fields)
        ]
        named = [safe(name) for name in (self.order_by, self.key) if name]
        keys = [*named, "sts_row IS NULL", "sts_source", "sts_row", *values]
        return ", ".join(f"{key} NULLS LAST" for key in dict.fromkeys(keys))


@dataclass
class _SortedRows(Reader):
    """Reads one of those files, whose rows are in the common schema already."""

    part: Part
    first: int
    order: RowOrder

    counts_rows = True

    @property
    def extent(self) -> int:
        return self.part.rows

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        schema = self.order.common.schema.append(KNOWN_ROW)
        with self.part.open() as file:
            for place, rows in read_rows(file, start, stop or self.extent):
                serials = pa.array(self.first + place + np.arange(len(rows)))
                columns = dict(zip(rows.schema.names, rows.columns, strict=True))
                columns["sts_position"] = pc.coalesce(rows["sts_position"], serials)
                columns[KNOWN_ROW.name] = pc.coalesce(rows[ROW.name], serials)
                for field in (field for field in schema if field.metadata == DERIVED):
                    columns[field.name] = texts_at(rows, field.name, self.order.roles)
                cells = (columns.get(name, pa.nulls(len(rows))) for name in schema.names)
                typed = [converted(c, f, "the input") for c, f in zip(cells, schema, strict=True)]
                yield pa.record_batch(typed, schema=schema)
