"""All that a job asks of whatever runs it."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

import pyarrow as pa

from stslib._errors import StsError
from stslib.pipeline.commit import Committer
from stslib.pipeline.parts import Part

if TYPE_CHECKING:
    from stslib.models.protocol import ColumnMaker
    from stslib.pipeline.pieces import Piece
    from stslib.pipeline.task import Task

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


class Database(Protocol):
    """Queries are in Spark's SQL, and may call the functions of `text.functions.FUNCTIONS`."""

    def open(self, table: str) -> View:
        """A Delta table's location, or table:NAME."""

    def load(self, rows: pa.Table) -> View: ...

    def parts(self, parts: Sequence[Part], schema: pa.Schema) -> View: ...

    def keep(self, query: str) -> str:
        """Runs it once, onto disk if need be, and gives the result's name."""

    def rows(self, query: str) -> list[tuple[Any, ...]]: ...

    def write(self, query: str, schema: pa.Schema, prefix: str) -> list[Part]:
        """As Parquet files whose locations begin with `prefix`, in the query's order."""

    def check(self, condition: str, query: str) -> None:
        """Raises StsError or NeedsSpark unless it can run a user's condition on this query."""


class Sent(Protocol):
    """Small enough to go with every task."""

    def open(self) -> Any: ...


class Engine(Protocol):
    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], weight: float = math.inf
    ) -> list[Result]:
        """`weight` is the bytes of text in all, if that is known."""

    def send(self, value: Any, identity: Any) -> Sent:
        """Once to each worker. Values with the same identity must be the same."""

    def score(
        self,
        task: "Task",
        maker: "ColumnMaker",
        shares: Sequence[Sequence["Piece"]],
        on_done: Callable[[Part], None],
    ) -> list[Part]:
        """Runs the task on each share. `maker` is sent to each worker only once."""

    def extract(self, extractor: Any, a: list[str], b: list[str]) -> Any:
        """What `extractor(a, b)` gives, for training."""

    def database(self) -> AbstractContextManager[Database]: ...

    def committer(self, location: str) -> Committer: ...

    def locate(self, name: str, create: pa.Schema | None = None) -> str:
        """Where a catalog table is. Empty if there is none, and no schema to create it with."""


def literal(value: str | float) -> str:
    """In SQL, exactly."""
    if isinstance(value, str):
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
    return f"CAST('{float(value)!r}' AS DOUBLE)"
