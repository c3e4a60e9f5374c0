"""The rows of a search, as SQL sees them."""

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pyarrow as pa

from stslib.curate.comparing import errors_of
from stslib.curate.search.cells import Extent
from stslib.curate.search.criteria import Criteria
from stslib.pipeline.engine import Database, Sent, View
from stslib.pipeline.staged import ROWS_A_PART
from stslib.pipeline.workspace import Workspace


class Texts(NamedTuple):
    """A query with number, scope, rank, error, source, place, text0 and so on.

    The numbers grow with the rows' order.
    """

    query: str
    width: int
    shifts: str = ""  # as `Staged.shifts`, for rows that come from files
    is_ranked: bool = False  # they were numbered anew, and the query has the columns of `placed`

    @classmethod
    def of(cls, view: View, texts: Sequence[str]) -> "Texts":
        """From a view that has sts_number and NOTES, and perhaps sts_source and sts_position."""
        notes = {name: name for name in ("number", "scope", "rank", "error", "source")}
        columns = [
            f"{view.column(f'sts_{n}')} AS {a}" for a, n in (notes | {"place": "position"}).items()
        ]
        columns += [f"coalesce({view.column(name)}, '') AS text{n}" for n, name in enumerate(texts)]
        return cls(f"(SELECT {', '.join(columns)} FROM {view.name})", len(texts))

    def by_rank(self, database: Database) -> "Texts":
        """Numbered so that, of any duplicates, the one that is to survive comes first."""
        sizes = f"(SELECT rank, count(*) AS size FROM {self.query} GROUP BY rank)"
        starts = f"(SELECT rank, sum(size) OVER (ORDER BY rank) - size AS start FROM {sizes})"
        number = "CAST(start + row_number() OVER (PARTITION BY rank ORDER BY number) AS BIGINT)"
        ranked = database.keep(
            f"SELECT {number} AS number, given, error, source, place, in_file, in_all, {self.key} "
            f"FROM {self.placed} AS own JOIN {starts} AS starts USING (rank)"
        )
        return Texts(ranked, self.width, is_ranked=True)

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
        texts = ", ".join(f"nullif({name}, '')" for name in self.columns)
        return f"concat_ws(' | ', {texts})"

    @property
    def placed(self) -> str:
        """The query, with each row's `given` number, and `in_file` and `in_all`, counted from 0."""
        if self.is_ranked:
            return self.query
        if not self.shifts:
            return (
                f"(SELECT *, number AS given, place AS in_file, number AS in_all FROM {self.query})"
            )
        return (
            "(SELECT own.*, number AS given, number + to_row AS in_file, number + to_all AS in_all "
            f"FROM {self.query} AS own JOIN {self.shifts} "
            f"ON number DIV {ROWS_A_PART} = part AND source = shifted_source)"
        )

    @property
    def described(self) -> str:
        notes = "number, source, place, in_file, scope"
        return f"(SELECT {notes}, {self.shown} AS text FROM {self.placed})"

    def extent_of(self, database: Database, texts: str) -> Extent:
        """Of a query with these columns."""
        size = " + ".join(f"length({name})" for name in self.columns)
        ((count, total),) = database.rows(f"SELECT count(*), sum({size}) FROM {texts}")
        return Extent(count, int(total or 0))

    def same(self, one: str, other: str) -> str:
        return " AND ".join(f"{one}.{name} = {other}.{name}" for name in ["scope", *self.columns])


def errors_sql(work: Workspace, criteria: Criteria, columns: Iterable[str]) -> str:
    check = functools.partial(_sent_errors, work.send(criteria, criteria.signature))
    return work.database.call(check, "string", *columns)


def _sent_errors(criteria: Sent, *columns: pa.Array) -> pa.Array:
    return errors_of(criteria.open().scorer, columns)
