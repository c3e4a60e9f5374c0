"""A scored table, as `filter` and `report` see it."""

from functools import cached_property
from typing import Any

from stslib._errors import StsError
from stslib.corpus.detection.sentences import Sentences, find_sentences
from stslib.corpus.detection.values import NUMBER
from stslib.corpus.types import is_list, is_text
from stslib.pipeline.engine import Database, View, literal
from stslib.pipeline.table import Table

_SAMPLED = 200
PAIR_SQL = "md5(concat(least(x, y), ' ', greatest(x, y)))"  # the same for a copy or mirror image


def check_exists(table: Table) -> None:
    if not table.exists:
        raise StsError(
            f"{table.name} is not a Delta table. Make one first: sts score INPUT -o TABLE"
        )


class Scored:
    """Its attributes that end in _sql are expressions over `view`."""

    def __init__(self, table: Table, database: Database) -> None:
        self.name, self.record, self.database = table.name, table.record, database
        self.view = database.open(table.name)
        self.names = self.view.schema.names
        if "sts_score" not in self.names:
            raise StsError(
                f"{self.name} has no sts_score column. Score it first: "
                f"sts score {self.name} -o TABLE"
            )
        self.score_sql = self.view.column("sts_score")

    @cached_property
    def sample(self) -> dict[str, list[Any]]:
        return first_texts(self.database, self.view)

    @cached_property
    def sides_sql(self) -> tuple[str, str]:
        """Of several references, the one that gave the score."""
        a, *others = map(self.view.column, self._sentences.names)
        if len(others) == 1 and not is_list(self.view.schema.field(self._sentences.b).type):
            return a, others[0]
        if "sts_best" not in self.names:
            raise StsError(
                f"{self.name} has several references, but no sts_best to say which was scored. "
                "Use the table that has that column."
            )
        references = others[0] if len(others) == 1 else f"array({', '.join(others)})"
        return a, f"element_at({references}, CAST({self.view.column('sts_best')} AS INT))"

    @property
    def lot_sql(self) -> str:
        """A draw for each pair, which is the same on every run and on either engine."""
        return f"md5(concat_ws('|', {', '.join(self.sides_sql)}))"

    def spelt_sql(self, rows: str) -> str:
        """These rows with x and y, their sentences' spellings."""
        a, b = self.sides_sql
        return f"(SELECT *, sts_spelling({a}) AS x, sts_spelling({b}) AS y FROM {rows}) AS spelt"

    @cached_property
    def _sentences(self) -> Sentences:
        """As the table's record says; or detected, for a table that was written some other way."""
        if (recorded := self.record.sentences).a and set(recorded.names) <= set(self.names):
            return recorded
        found = find_sentences(self.sample, (), self.name)
        if found.is_joined:
            raise StsError(f"{self.name} has its sentences in one column. Score it again.")
        return found


def first_texts(database: Database, view: View) -> dict[str, list[Any]]:
    """Each column's first values, if they are text."""
    texts = [field.name for field in view.schema if is_text(field.type)]
    listed = ", ".join([*map(view.column, texts), "1"])
    rows = database.rows(f"SELECT {listed} FROM {view.name} LIMIT {_SAMPLED}")
    found = {name: [row[n] for row in rows] for n, name in enumerate(texts)}
    return {name: found.get(name, []) for name in view.schema.names}


def number_sql(value: str, kind: str = "DOUBLE") -> str:
    """Null for anything but a number, which may have a decimal comma."""
    text = f"CAST({value} AS STRING)"
    number = f"try_cast(replace(trim({text}), ',', '.') AS {kind})"
    return f"CASE WHEN {text} RLIKE {literal(NUMBER)} THEN {number} END"
