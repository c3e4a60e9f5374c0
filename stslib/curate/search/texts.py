"""The rows of a search, as SQL sees them."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from stslib.curate.search.cells import Extent
from stslib.curate.search.criteria import Criteria
from stslib.models.scorer import Scorer
from stslib.pipeline.engine import Database, Sent, View
from stslib.pipeline.staged import ROWS_A_PART
from stslib.pipeline.workspace import Workspace


class Texts(NamedTuple):
    """A query with number, scope (the row's group), error, source, place, text0 and so on.

    The numbers grow with the rows' order.
    """

    query: str
    width: int
    shifts: str = ""  # as `Staged.shifts`, for rows that come from files

    @classmethod
    def of(cls, view: View, texts: list[str], group: str | None) -> "Texts":
        """From a view that has sts_number, sts_error, and perhaps sts_source and sts_position."""
        notes = {"number": "number", "error": "error", "source": "source", "place": "position"}
        columns = [f"{view.column(f'sts_{name}')} AS {alias}" for alias, name in notes.items()]
        columns += [f"{scope_of(view, group)} AS scope"]
        columns += [
            f"CAST({view.column(name)} AS STRING) AS text{n}" for n, name in enumerate(texts)
        ]
        return cls(f"(SELECT {', '.join(columns)} FROM {view.name})", len(texts))

    @property
    def columns(self) -> list[str]:
        return [f"text{n}" for n in range(self.width)]

    @property
    def key(self) -> str:
        """Exact copies have the same values in these."""
        return ", ".join(["scope", *self.columns])

    @property
    def firsts(self) -> str:
        """Each distinct row, under its first copy's number. Long texts have copies too."""
        return (
            f"(SELECT min(number) AS number, count(*) AS copies, min(error) AS error, {self.key} "
            f"FROM {self.query} WHERE error IS NULL OR error LIKE 'text over %' "
            f"GROUP BY {self.key})"
        )

    @property
    def emptied(self) -> "Texts":
        return self._replace(query=f"(SELECT * FROM {self.query} WHERE false)")

    @property
    def shown(self) -> str:
        return f"concat_ws(' | ', {', '.join(self.columns)})"

    @property
    def placed(self) -> str:
        """The query, with each row's `in_file` and `in_all`, counted from 0."""
        if not self.shifts:
            return f"(SELECT *, place AS in_file, number AS in_all FROM {self.query})"
        return (
            "(SELECT own.*, number + to_row AS in_file, number + to_all AS in_all "
            f"FROM {self.query} AS own JOIN {self.shifts} "
            f"ON number DIV {ROWS_A_PART} = part AND source = shifted_source)"
        )

    @property
    def described(self) -> str:
        return f"(SELECT number, source, place, in_file, {self.shown} AS text FROM {self.placed})"

    def extent_of(self, database: Database, texts: str) -> Extent:
        """Of a query with these columns."""
        size = " + ".join(f"length({name})" for name in self.columns)
        ((count, total),) = database.rows(f"SELECT count(*), sum({size}) FROM {texts}")
        return Extent(count, int(total or 0))

    def same(self, one: str, other: str) -> str:
        return " AND ".join(f"{one}.{name} = {other}.{name}" for name in ["scope", *self.columns])


def scope_of(view: View, group: str | None) -> str:
    scope = f"CAST({view.column(group or '')} AS STRING)"
    if group and pa.types.is_floating(view.schema.field(group).type):
        scope = f"regexp_replace({scope}, '[.]0$', '')"  # another file may have it as an integer
    return f"coalesce({scope}, '')"


def errors_of(scorer: Scorer, *columns: pa.Array) -> pa.Array:
    """Why each row cannot be compared."""
    return pc.coalesce(*map(scorer.text_errors, columns))


def errors_sql(work: Workspace, criteria: Criteria, columns: Iterable[str]) -> str:
    check = functools.partial(_sent_errors, work.send(criteria, criteria.signature))
    return work.database.call(check, "string", *columns)


def _sent_errors(criteria: Sent, *columns: pa.Array) -> pa.Array:
    return errors_of(criteria.open().scorer, *columns)
