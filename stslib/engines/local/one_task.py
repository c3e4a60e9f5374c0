"""Runs many statements on small tables inside one task, and so spares a cluster a job for each."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from stslib._scratch import scratch_folder
from stslib.engines.local.engine import LocalEngine
from stslib.pipeline.parts import Span, read_spans
from stslib.pipeline.sql import INT
from stslib.pipeline.workspace import ALL, Checkpoints, Transform, Workspace

Stages = Callable[..., str]  # from a workspace and the tables in it, to a table


def in_one_task(
    work: Workspace,
    name: str,
    stages: Stages,
    tables: Sequence[tuple[str, pa.Schema]],
    result: pa.Schema,
) -> str:
    """The tables travel as one, in which each has columns of its own."""
    schemas = [schema for _, schema in tables]

    def padded(own: int) -> str:
        columns = (c if n == own else "NULL" for n, s in enumerate(schemas) for c in s.names)
        named = (f"{column} AS c{n}" for n, column in enumerate([own, *columns]))
        return f"SELECT {', '.join(named)} FROM {tables[own][0]}"

    types = [INT, *chain.from_iterable(schema.types for schema in schemas)]
    given = pa.schema((f"c{n}", kind) for n, kind in enumerate(types))
    transform = Transform(name, partial(_run, stages, schemas, result), given, result)
    return work.map(transform, " UNION ALL ".join(map(padded, range(len(tables)))), ALL)


def _run(stages: Stages, schemas: list[pa.Schema], result: pa.Schema, rows: pa.Table) -> pa.Table:
    with LocalEngine(1) as engine, engine.database() as database, scratch_folder() as folder:
        tables = []
        start = 1
        for number, schema in enumerate(schemas):
            own = rows.filter(pc.field("c0") == number).columns[start : start + len(schema)]
            tables.append(database.load(pa.table(own, schema=schema)).named)
            start += len(schema)
        work = Checkpoints(engine, database, folder, None)
        parts = database.write(f"SELECT * FROM {stages(work, *tables)}", result, work.prefix, True)
        return read_spans([Span(part, 0, part.rows) for part in parts], result)
