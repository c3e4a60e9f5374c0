"""The rows of a search, as SQL sees them."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from stslib.models.scorer import Scorer
from stslib.pipeline.engine import View


class Texts(NamedTuple):
    """A query with number, scope (the row's group), error, source, place, text0 and so on.

    The numbers grow with the rows' order.
    """

    query: str
    width: int

    @classmethod
    def of(cls, view: View, texts: list[str], group: str | None) -> "Texts":
        """From a view that has sts_number, sts_error, and perhaps sts_source and sts_position."""
        scope = f"CAST({view.column(group or '')} AS STRING)"
        if group and pa.types.is_floating(view.schema.field(group).type):
            scope = (
                f"regexp_replace({scope}, '[.]0$', '')"  # another file may have it as an integer
            )
        notes = {"number": "number", "error": "error", "source": "source", "place": "position"}
        columns = [f"{view.column(f'sts_{name}')} AS {alias}" for alias, name in notes.items()]
        columns += [f"coalesce({scope}, '') AS scope"]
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
    def described(self) -> str:
        shown = f"concat_ws(' | ', {', '.join(self.columns)})"
        return f"(SELECT number, source, place, {shown} AS text FROM {self.query})"

    def same(self, one: str, other: str) -> str:
        return " AND ".join(f"{one}.{name} = {other}.{name}" for name in ["scope", *self.columns])


def errors_of(scorer: Scorer, *columns: pa.Array) -> pa.Array:
    """Why each row cannot be compared."""
    return pc.coalesce(*map(scorer.text_errors, columns))
