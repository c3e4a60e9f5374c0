"""What the scoring job has to do for its input tables: which rows to score, and which to remove."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from stslib.corpus.inputs import CommonSchema
from stslib.corpus.reader import Reader
from stslib.pipeline.changes import Comparison
from stslib.pipeline.commit import Edit
from stslib.pipeline.engine import Engine
from stslib.pipeline.input_tables import InputTable, is_followed, parquet_readers, sources_of
from stslib.pipeline.record import Record
from stslib.pipeline.table import Table
from stslib.pipeline.table_rows import Identity, TableRows, dumped, with_identities


class Work(NamedTuple):
    readers: list[Reader]  # that workers can read
    edit: Edit | None = None
    changes: dict[str, int] | None = None


def work_for(
    engine: Engine,
    readers: Sequence[Reader],
    common: CommonSchema,
    output: Table,
    schema: pa.Schema,
    record: Record,
    limit: int | None,
) -> Work:
    """A table that the record has not met is scored whole, and any other for what has changed."""
    met = [reader for reader in readers if reader.source.name in record.tables]
    others = [reader for reader in readers if reader.source.name not in record.tables]
    work = Work([file for r in others for file in _whole(engine, r, output.work_folder, limit)])
    if not (met or record.key):
        return work
    with engine.database() as database:

        def opened(reader: Reader) -> InputTable:
            return InputTable(reader, common, database, output.work_folder, record.key)

        for reader in (reader for reader in others if is_followed(reader.source)):
            opened(reader).check_keys()
        if not (tables := list(map(opened, met))):
            return work
        key = common.columns.field(record.key) if record.key else None
        identity = Identity("sts_position", key, [table.name for table in tables])
        rows = TableRows(output, database, schema, identity)
        compared = sources_of(common.sentences.names, common)
        changes = Comparison(database, tables, [rows], record, compared).changes()
        if changes.files[0]:
            output.check_removable()
        fresh = [reader for table in tables for reader in table.readers(changes.fresh)]
        edit = rows.edit(changes.files[0], with_identities(changes.touched), changes.carried)
        return Work([*fresh, *work.readers], edit, changes.counts)


def _whole(engine: Engine, reader: Reader, folder: str, limit: int | None) -> list[Reader]:
    if not is_followed(reader.source):
        return [reader]
    if reader.extent is not None:
        return [replace(reader, source=replace(reader.source, kind="table"))]
    with engine.database() as database:
        return parquet_readers(reader, dumped(database, reader.source.location, folder, limit))
