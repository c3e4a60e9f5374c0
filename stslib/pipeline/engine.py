"""What a job may ask of an engine: to run tasks, to broadcast a value, and to run SQL."""

import contextlib
import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol, TypeVar

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.types import has_text, parsed
from stslib.pipeline.parts import Part, Readable, Span

log = logging.getLogger(__name__)

_FIRST_ROWS = 200  # of a table, to tell what its columns hold

Item = TypeVar("Item")
Result = TypeVar("Result")


class NeedsSpark(StsError):
    """The local engine cannot do this. It says so before anything is written."""


class View(NamedTuple):
    """A table in SQL. Its columns are c0, c1 and so on, so that any name is safe."""

    name: str
    schema: pa.Schema  # with the columns' real names

    @property
    def columns(self) -> list[str]:
        return [f"c{number}" for number in range(len(self.schema))]

    def column(self, name: str) -> str:
        """The SQL name of a column. For one that the table lacks, a null string."""
        names = self.schema.names
        return f"c{names.index(name)}" if name in names else "CAST(NULL AS STRING)"

    @property
    def named(self) -> str:
        """A query with the real names, for a schema of our own."""
        listed = (f"{self.column(name)} AS {name}" for name in self.schema.names)
        return f"(SELECT {', '.join(listed)} FROM {self.name})"


class Route(NamedTuple):
    """Turns each batch of a query's rows into those that travel, just before they are grouped."""

    run: Callable[[pa.RecordBatch], pa.RecordBatch]
    given: pa.Schema

    def applied(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        named = (batch.rename_columns(self.given.names) for batch in batches if len(batch))
        return (self.run(batch.cast(self.given)) for batch in named)


class Database(Protocol):
    """Runs queries in Spark's SQL. The tables that it makes last until it is closed."""

    is_distributed: bool  # then even a statement on a few rows takes a tenth of a second

    def open(self, table: str) -> View:
        """Opens a Delta table by its location, or a catalog's as table:NAME."""

    def load(self, rows: pa.Table) -> View: ...

    def parts(self, parts: Sequence[Readable], schema: pa.Schema) -> View:
        """A view of Parquet files, with just the schema's columns and with its types."""

    def call(self, function: Callable[..., pa.Array], kind: str, *texts: str) -> str:
        """An expression of this SQL type, which gives the function these columns of text."""

    def keep(self, name: str, query: str) -> str:
        """Runs a query once, onto disk if need be. Gives its table. `name` is for the log."""

    def count(self, table: str) -> int: ...

    def rows(self, query: str) -> list[tuple[Any, ...]]: ...

    def write(
        self, query: str, schema: pa.Schema, prefix: str, is_work: bool = False
    ) -> list[Part]:
        """Writes a query's rows in order, as Parquet files whose paths begin with `prefix`."""

    def write_by(
        self, query: str, schema: pa.Schema, prefix: str, by: str, route: Route | None = None
    ) -> list[list[Span]]:
        """Writes work files, and gives the rows that have each value of a column of integers."""

    def check(self, condition: str, query: str) -> None:
        """Raises StsError or NeedsSpark unless it can run a user's condition on this query."""


class Broadcast(Protocol):
    """A handle to a value that every worker has. It is small enough to go with each task."""

    def open(self) -> Any: ...

    @property
    def threads(self) -> int:
        """How many threads the task that opens it may use."""


class Engine(Protocol):
    def map(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        weight: float = math.inf,
        on_done: Callable[[list[Result]], None] = lambda _: None,
    ) -> list[Result]:
        """Runs a task on each item. `weight` is the bytes of text in the whole job.

        `on_done` is given the results as they come in, which may be all at once.
        """

    def broadcast(self, value: Any, identity: Any) -> Broadcast:
        """Sends a value once to each worker. Values with one identity must be the same."""

    def extract(self, extractor: Any, a: list[str], b: list[str]) -> Any:
        """What `extractor(a, b)` gives, for training."""

    def database(self) -> AbstractContextManager[Database]: ...

    def delta_spark(self, is_needed: bool) -> Any | None:
        """The Spark session that is to commit through delta-spark. None if deltalake is to."""

    def locate(
        self, name: str, create: pa.Schema | None = None, partition_by: Sequence[str] = ()
    ) -> str:
        """Where a catalog table is. Empty if there is none, and no schema to create it with."""


@contextlib.contextmanager
def logged(name: str, rows: Callable[[], int]) -> Iterator[None]:
    """Under --verbose, logs how many rows a statement gave, and how long it took."""
    started = time.perf_counter()
    yield
    if log.isEnabledFor(logging.DEBUG):
        log.debug("%s: %s rows in %.2f s", name, f"{rows():,}", time.perf_counter() - started)


def first_texts(database: Database, view: View, count: int = _FIRST_ROWS) -> dict[str, list[Any]]:
    """Each column's first values, if they may have text in them."""
    texts = {f.name: pa.types.is_nested(f.type) for f in view.schema if has_text(f.type)}
    cells = (
        f"to_json({view.column(n)})" if nests else view.column(n) for n, nests in texts.items()
    )
    rows = database.rows(f"SELECT {', '.join([*cells, '1'])} FROM {view.name} LIMIT {count}")
    found = {
        name: [parsed(row[n]) if nests else row[n] for row in rows]
        for n, (name, nests) in enumerate(texts.items())
    }
    return {name: found.get(name, []) for name in view.schema.names}


def first_cells(database: Database, view: View, count: int) -> dict[str, list[Any]]:
    """As `first_texts`, but with the values of every other column too, as text."""
    plain = [f.name for f in view.schema if not (has_text(f.type) or pa.types.is_nested(f.type))]
    cells = (f"CAST({view.column(name)} AS STRING)" for name in plain)
    rows = database.rows(f"SELECT {', '.join([*cells, '1'])} FROM {view.name} LIMIT {count}")
    return first_texts(database, view, count) | {
        name: [row[n] for row in rows] for n, name in enumerate(plain)
    }
