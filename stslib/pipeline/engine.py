"""All that a job asks of whatever runs it."""

import contextlib
import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol, TypeVar

import pyarrow as pa

from stslib._errors import StsError
from stslib.pipeline.commit import Committer
from stslib.pipeline.parts import Part, Readable

log = logging.getLogger(__name__)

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
        """A null string, if there is no such column."""
        names = self.schema.names
        return f"c{names.index(name)}" if name in names else "CAST(NULL AS STRING)"

    @property
    def named(self) -> str:
        """A query with the real names, for a schema of our own."""
        listed = (f"{self.column(name)} AS {name}" for name in self.schema.names)
        return f"(SELECT {', '.join(listed)} FROM {self.name})"


class Database(Protocol):
    """Queries are in Spark's SQL."""

    def open(self, table: str) -> View:
        """A Delta table's location, or table:NAME."""

    def load(self, rows: pa.Table) -> View: ...

    def parts(self, parts: Sequence[Readable], schema: pa.Schema) -> View:
        """Just the schema's columns, with its types."""

    def call(self, function: Callable[..., pa.Array], kind: str, *texts: str) -> str:
        """An expression of this SQL type, which gives the function these columns of text."""

    def keep(self, name: str, query: str) -> str:
        """Runs it once, onto disk if need be, and gives its table. `name` is for the log."""

    def count(self, table: str) -> int: ...

    def rows(self, query: str) -> list[tuple[Any, ...]]: ...

    def write(
        self, query: str, schema: pa.Schema, prefix: str, is_work: bool = False
    ) -> list[Part]:
        """As Parquet files whose locations begin with `prefix`, in the query's order."""

    def check(self, condition: str, query: str) -> None:
        """Raises StsError or NeedsSpark unless it can run a user's condition on this query."""


class Sent(Protocol):
    """Small enough to go with every task."""

    def open(self) -> Any: ...

    @property
    def threads(self) -> int:
        """How many the task may use."""


class Engine(Protocol):
    def map(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        weight: float = math.inf,
        on_done: Callable[[Result], None] = lambda _: None,
    ) -> list[Result]:
        """`weight` is the bytes of text in the whole job, if that is known."""

    def send(self, value: Any, identity: Any) -> Sent:
        """Once to each worker. Values with the same identity must be the same."""

    def extract(self, extractor: Any, a: list[str], b: list[str]) -> Any:
        """What `extractor(a, b)` gives, for training."""

    def database(self) -> AbstractContextManager[Database]: ...

    def committer(self, location: str, is_in_catalog: bool) -> Committer:
        """Raises StsError if it has none that can write this table."""

    def locate(
        self, name: str, create: pa.Schema | None = None, partition_by: Sequence[str] = ()
    ) -> str:
        """Where a catalog table is. Empty if there is none, and no schema to create it with."""


@contextlib.contextmanager
def logged(name: str, rows: Callable[[], int]) -> Iterator[None]:
    """Under --verbose, says what a statement or a step gave. To count may be to run it."""
    started = time.perf_counter()
    yield
    if log.isEnabledFor(logging.DEBUG):
        log.debug("%s: %s rows in %.2f s", name, f"{rows():,}", time.perf_counter() - started)


def literal(value: str | float) -> str:
    """In SQL, exactly."""
    if isinstance(value, str):
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
    return f"CAST('{float(value)!r}' AS DOUBLE)"
