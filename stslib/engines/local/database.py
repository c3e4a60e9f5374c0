"""Runs Spark's SQL on DuckDB."""

import contextlib
import functools
import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from inspect import Parameter, Signature
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from stslib import _files
from stslib._errors import StsError, worker_killed
from stslib.corpus.formats.delta import scan_delta
from stslib.corpus.sources.locations import CATALOG
from stslib.corpus.types import storable_schema
from stslib.engines.local.conditions import check_condition
from stslib.engines.local.translation import cased, translated
from stslib.pipeline.engine import NeedsSpark, Route, View, logged
from stslib.pipeline.parts import Part, Readable, Span, regrouped, write_part
from stslib.text.pairs import as_texts

_MEGABYTES, _MEGABYTES_A_CORE = 200, 100  # past these, DuckDB spills to disk
_BATCH = 16384
_BATCHES_IN_A_PART = 16
_TRIED_CALLS, _COSTLY_SECONDS = 16, 0.02  # of 2,048 rows each
_SORTED_BYTES, _WRITERS = 48 << 20, 2


class _Scan:
    """Rows that can be read more than once. DuckDB's own readers of stores are downloads."""

    def __init__(self, read: Callable[[], Iterable[pa.RecordBatch]], schema: pa.Schema) -> None:
        self._read = read
        self._schema = schema

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        numbered = pa.schema((f"c{n}", kind) for n, kind in enumerate(self._schema.types))
        batches = (batch.rename_columns(numbered.names).cast(numbered) for batch in self._read())
        return pa.RecordBatchReader.from_batches(numbered, batches).__arrow_c_stream__()


class _Delegated:
    """A function that moves to the workers if it proves costly, as threads share Python's lock."""

    def __init__(self, function: Callable[..., pa.Array], workers: Callable[[], Executor]) -> None:
        self._function = function
        self._workers = workers
        self._costly_in_a_row = 0

    def __call__(self, *texts: pa.Array) -> pa.Array:
        if self._costly_in_a_row >= _TRIED_CALLS:
            return self._workers().submit(self._function, *texts).result()
        started = time.perf_counter()
        result = self._function(*texts)
        is_costly = time.perf_counter() - started > _COSTLY_SECONDS
        self._costly_in_a_row = self._costly_in_a_row + 1 if is_costly else 0
        return result


class DuckDatabase:
    is_distributed = False

    def __init__(self, cores: int, scratch: str, workers: Callable[[], Executor] | None) -> None:
        self._workers = workers
        self._failure: Exception | None = None  # of a function that SQL has called
        settings: dict[str, Any] = {
            "threads": cores,
            "memory_limit": f"{_MEGABYTES + _MEGABYTES_A_CORE * cores}MB",
            "allocator_background_threads": True,  # or a Python step adds to what a sort has freed
            "temp_directory": scratch,
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
        }
        self._connection = duckdb.connect(config=settings)
        self._connection.execute("SET TimeZone = 'UTC'")
        # It takes a scan of ours for one row, and would hold that side of a join in memory. So
        # joins run as they are written, and the smaller side belongs on the right.
        self._connection.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
        with contextlib.suppress(duckdb.InvalidInputException):  # a notebook that cannot show one
            self._connection.execute("SET enable_progress_bar = false")
        self._names = (f"sts_{number}" for number in itertools.count())

        for change in (str.lower, str.upper):
            self._define(f"spark_{change.__name__}", functools.partial(cased, change), "string", 1)

    def close(self) -> None:
        self._connection.close()

    def open(self, table: str) -> View:
        if table.startswith(CATALOG):
            raise NeedsSpark(f"{table} is in Spark's catalog")
        location = _files.absolute(table)
        schema = storable_schema(scan_delta(location, "limit 0").schema)
        return self._scanned(lambda: scan_delta(location), schema)

    def parts(self, parts: Sequence[Readable], schema: pa.Schema) -> View:
        return self._scanned(
            lambda: (batch for part in parts for batch in part.read(schema)), schema
        )

    def call(self, function: Callable[..., pa.Array], kind: str, *texts: str) -> str:
        if self._workers:
            function = _Delegated(function, self._workers)
        self._define(name := next(self._names), function, kind, len(texts))
        return f"{name}({', '.join(texts)})"

    def load(self, rows: pa.Table) -> View:
        view = View(next(self._names), rows.schema)
        self._connection.register(view.name, rows.rename_columns(view.columns))
        return view

    def keep(self, name: str, query: str) -> str:
        table = next(self._names)
        try:
            with logged(name, lambda: self.count(table)), self._own_errors():
                self._connection.execute(f"CREATE TABLE {table} AS {translated(query)}")
        except duckdb.InvalidInputException as error:
            raise StsError(
                f"{str(error).splitlines()[0]}.\nCheck the patterns and the divisors in --where."
            ) from None
        except duckdb.ConversionException as error:
            raise StsError(
                f"{str(error).splitlines()[0]}.\n"
                "In --where, compare a column of text with quoted text, or use try_cast."
            ) from None
        return table

    def count(self, table: str) -> int:
        return int(self.rows(f"SELECT count(*) FROM {table}")[0][0])

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        with self._own_errors():
            return list(self._connection.execute(translated(query)).fetchall())

    def write(
        self, query: str, schema: pa.Schema, prefix: str, is_work: bool = False
    ) -> list[Part]:
        batches = iter(self._connection.sql(translated(query)).to_arrow_reader(_BATCH))
        parts = (
            write_part(itertools.islice(batches, _BATCHES_IN_A_PART), schema, prefix, is_work)
            for _ in itertools.count()
        )
        return list(itertools.takewhile(lambda part: part.rows, parts))

    def write_by(
        self, query: str, schema: pa.Schema, prefix: str, by: str, route: Route | None = None
    ) -> list[list[Span]]:
        """Sorts each file by itself, which takes a third as long as one sort that spills."""
        spans = defaultdict(list)
        batches = self._connection.sql(translated(query)).to_arrow_reader(_BATCH)
        chunks = regrouped(route.applied(batches) if route else batches, _SORTED_BYTES)
        write = functools.partial(_write_sorted, schema, prefix, by)
        with ThreadPoolExecutor(_WRITERS) as pool:
            while some := list(itertools.islice(chunks, _WRITERS)):
                for value, span in itertools.chain.from_iterable(pool.map(write, some)):
                    spans[value].append(span)
        pa.default_memory_pool().release_unused()  # the workers are about to need it
        return [spans[value] for value in sorted(spans)]

    def check(self, condition: str, query: str) -> None:
        def type_of(value: str) -> str:
            try:
                return str(
                    self._connection.sql(translated(f"SELECT ({value}\n) FROM {query}")).types[0]
                )
            except duckdb.Error as error:
                raise NeedsSpark(
                    f"--where does not translate ({str(error).splitlines()[0]})"
                ) from None

        check_condition(
            condition, self._connection.sql(translated(f"SELECT * FROM {query}")).columns, type_of
        )

    @contextlib.contextmanager
    def _own_errors(self) -> Iterator[None]:
        """DuckDB would pass a function's failure off as a fault of the statement."""
        self._failure = None
        try:
            yield
        except duckdb.Error:
            if self._failure:
                raise self._failure from None
            raise

    def _define(self, name: str, function: Callable[..., pa.Array], kind: str, count: int) -> None:
        def on_arrays(*columns: pa.ChunkedArray) -> pa.Array:
            try:
                return function(*map(as_texts, columns))
            except Exception as error:
                self._failure = worker_killed() if isinstance(error, BrokenProcessPool) else error
                raise

        each = (Parameter(f"text{n}", Parameter.POSITIONAL_ONLY) for n in range(count))
        on_arrays.__signature__ = Signature(list(each))  # type: ignore[attr-defined]
        define: Any = self._connection.create_function
        define(name, on_arrays, ["string"] * count, kind, type="arrow", null_handling="special")

    def _scanned(self, read: Callable[[], Iterable[pa.RecordBatch]], schema: pa.Schema) -> View:
        view = View(next(self._names), schema)
        self._connection.register(view.name, _Scan(read, schema))
        return view


def _write_sorted(
    schema: pa.Schema, prefix: str, by: str, rows: pa.Table
) -> list[tuple[int, Span]]:
    """Writes one work file. Gives each value of the column with its rows there."""
    keys = np.asarray(rows[schema.get_field_index(by)])
    order = np.argsort(keys, kind="stable")
    values, starts = np.unique(keys[order], return_index=True)
    bounds = list(itertools.pairwise([*starts.tolist(), len(rows)]))
    (ordered,) = rows.take(order).combine_chunks().to_batches()  # each take costs as much as all
    part = write_part((ordered[a:b] for a, b in bounds), schema, prefix, is_work=True)
    return [(value, Span(part, *own)) for value, own in zip(values.tolist(), bounds, strict=True)]
