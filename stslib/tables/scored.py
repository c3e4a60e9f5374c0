"""A scored table, as `filter` and `report` see it."""

from functools import cached_property
from typing import Any

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.detection.sentences import Sentences, find_sentences
from stslib.corpus.types import is_list
from stslib.pipeline.engine import Database, View, first_texts
from stslib.tables.record import Record

_PLACES = ("sts_source", "sts_position", "sts_match_source", "sts_match_position")


class Scored:
    """A table of scored pairs. The attributes that end in _sql are expressions over `view`."""

    def __init__(self, name: str, record: Record, database: Database, view: View) -> None:
        self.name = name
        self.record = record
        self.database = database
        self.view = view
        self.names = view.schema.names
        self.score_sql = view.column("sts_score")

    @cached_property
    def sample(self) -> dict[str, list[Any]]:
        return first_texts(self.database, self.view)

    @cached_property
    def sides_sql(self) -> tuple[str, str]:
        """The two sentences. Of several references, the second is the one that gave the score."""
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
    def random_key_sql(self) -> str:
        """A random key for each pair, which is the same on every run and on either engine."""
        return f"md5(concat_ws('|', {', '.join(self.sides_sql)}))"

    @property
    def order_sql(self) -> str:
        """The files' own order. Rows that came from a table have none, and go by their values."""
        view = self.view
        position = self.view.column("sts_position")
        if "sts_number" in self.names:
            return view.column("sts_number")
        places = [view.column(name) for name in _PLACES if name in self.names]
        plain = (view.column(f.name) for f in view.schema if not pa.types.is_nested(f.type))
        values = dict.fromkeys(c for c in (*self.sides_sql, *plain) if c not in places)
        return ", ".join([*places, *(f"CASE WHEN {position} IS NULL THEN {c} END" for c in values)])

    @cached_property
    def _sentences(self) -> Sentences:
        """The columns of the sentences, as the record says, or else as they are detected."""
        if (recorded := self.record.sentences).a and set(recorded.names) <= set(self.names):
            return recorded
        found = find_sentences(self.sample, (), self.name)
        if found.is_joined or not set(found.names) <= set(self.names):
            raise StsError(f"{self.name} has its sentences in one column. Score it again.")
        return found
