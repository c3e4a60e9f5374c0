"""Delta and catalog tables as inputs. Their new rows are those that the output does not have."""

from dataclasses import replace

import pyarrow as pa

from stslib.corpus.detection.columns import Naming, kept_names
from stslib.corpus.formats.parquet import Parquet
from stslib.corpus.reader import Reader, Wrapper
from stslib.corpus.sources.locations import file_source
from stslib.corpus.types import storable_schema
from stslib.pipeline.engine import Database, Engine, View, literal
from stslib.pipeline.record import changed
from stslib.pipeline.table import Table

# One rendering for times with a zone and without, whatever the session's own zone is.
_TIMES = "'yyyy-MM-dd HH:mm:ss.SSSSSS'"
_AS_JSON = f"map('timeZone', 'UTC', 'timestampFormat', {_TIMES}, 'timestampNTZFormat', {_TIMES})"


def new_rows(
    engine: Engine, reader: Reader, folder: str, limit: int | None, done: Table | None = None
) -> list[Reader]:
    """Those that `done` lacks. If SQL must pick them, they become Parquet files in `folder`."""
    if reader.extent is not None and not done:
        return [replace(reader, source=replace(reader.source, kind="table"))]
    whole = reader
    while isinstance(whole, Wrapper):
        whole = whole.whole
    schema = storable_schema(whole.schema)
    with engine.database() as database:
        view = database.open(whole.source.location)
        query = f"SELECT * FROM {view.name}" + ("" if limit is None else f" LIMIT {limit}")
        if done and limit is None:
            query = _not_yet_in(database, view, whole, done)
        parts = database.write(query, schema, f"{folder}/")
    files: list[Reader] = []
    for part in parts:
        source = replace(file_source(part.location), kind="table", alias=whole.source.name)
        file = Parquet(source, "", schema, whole.sentences, part.rows)
        files.append(_in_place_of(reader, file))
    return files


def _in_place_of(reader: Reader, file: Reader) -> Reader:
    return reader.around(_in_place_of(reader.whole, file)) if isinstance(reader, Wrapper) else file


def _not_yet_in(database: Database, given: View, reader: Reader, output: Table) -> str:
    """By content and count, which OPTIMIZE and VACUUM leave alone. True duplicates are kept."""
    scored = database.open(output.location)
    by_case = {name.lower(): name for name in scored.schema.names}
    names = [by_case[name.lower()] for name in kept_names(reader.schema.names, Naming.IN_TABLE)]
    as_stored = [
        _cast(column, kind, scored.schema.field(name).type)
        for column, kind, name in zip(given.columns, given.schema.types, names, strict=True)
    ]
    rows = database.keep(
        "input rows", f"SELECT *, {_digest(as_stored)} AS digest FROM {given.name}"
    )
    done = database.keep(
        "finished rows",
        f"SELECT {_digest(list(map(scored.column, names)))} AS digest, count(*) AS done "
        f"FROM {scored.name} WHERE {scored.column('sts_source')} = {literal(reader.source.name)} "
        "GROUP BY 1",
    )
    ((lost,),) = database.rows(
        f"SELECT count(*) FROM {done} LEFT JOIN "
        f"(SELECT digest, count(*) AS present FROM {rows} GROUP BY digest) AS counts "
        "USING (digest) WHERE done > coalesce(present, 0)"
    )
    if lost:
        raise changed(
            output.name,
            f"{lost:,} rows of {reader.source.name} were changed or deleted after they were scored",
        )
    return (
        f"SELECT {', '.join(given.columns)} FROM "
        f"(SELECT *, row_number() OVER (PARTITION BY digest ORDER BY digest) AS nth FROM {rows}) "
        f"AS numbered LEFT JOIN {done} USING (digest) WHERE nth > coalesce(done, 0)"
    )


def _cast(column: str, given: pa.DataType, stored: pa.DataType) -> str:
    """The output's type is wider if another input had that column with another type."""
    wider = {pa.string(): "STRING", pa.float64(): "DOUBLE"}.get(stored)
    return f"CAST({column} AS {wider})" if wider and given != stored else column


def _digest(values: list[str]) -> str:
    fields = ", ".join(f"'f{number}', {value}" for number, value in enumerate(values))
    return f"md5(to_json(named_struct({fields}), {_AS_JSON}))"
