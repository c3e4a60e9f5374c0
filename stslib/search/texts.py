"""The first stage: from the rows, their distinct texts. It also says what SQL sees of a row."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from stslib.pipeline.engine import Broadcast, Database, View
from stslib.pipeline.sql import INT, LONG, STRING, Relation, among, where, without
from stslib.pipeline.staged import ROWS_A_PART
from stslib.pipeline.workspace import Workspace
from stslib.search.criteria import Criteria
from stslib.search.rows import COMPARED, UNUSABLE, uses_of


class CorpusSize(NamedTuple):
    texts: int
    characters: int

    @classmethod
    def of(cls, database: Database, distinct: str) -> "CorpusSize":
        """Counts the texts that are compared, among some rows of a DistinctTable."""
        query = f"SELECT count(*), sum(size) FROM {distinct} WHERE use = {COMPARED}"
        ((count, characters),) = database.rows(query)
        return cls(count, int(characters or 0))

    def plus(self, other: "CorpusSize") -> "CorpusSize":
        return CorpusSize(self.texts + other.texts, self.characters + other.characters)

    def fitting(self, characters: int) -> int:
        """How many texts have so many characters, on average."""
        return max(1, characters * self.texts // max(1, self.characters))


class Texts(NamedTuple):
    """Rows as SQL sees them: a query with number, scope, rank, use, source, place, text0 and so on.

    The numbers grow with the rows' order.
    """

    query: str
    width: int
    shifts: str = ""  # as `Staged.shifts`, for rows that come from files
    is_located: bool = False  # the query has the columns of `located` already

    @classmethod
    def of(cls, view: View, texts: Sequence[str]) -> "Texts":
        """The view has sts_number and SEARCH_NOTES, and perhaps sts_source and sts_position."""
        notes = {name: name for name in ("number", "scope", "rank", "use", "source")}
        notes |= {"place": "position", "known_row": "known_row"}
        columns = [f"{view.column(f'sts_{name}')} AS {alias}" for alias, name in notes.items()]
        columns += [f"coalesce({view.column(name)}, '') AS text{n}" for n, name in enumerate(texts)]
        return cls(f"(SELECT {', '.join(columns)} FROM {view.name})", len(texts))

    def by_rank(self, database: Database) -> "Texts":
        """Numbers the rows so that, of any duplicates, the one that is to survive comes first."""
        sizes = f"(SELECT rank, count(*) AS size FROM {self.query} GROUP BY rank)"
        starts = f"(SELECT rank, sum(size) OVER (ORDER BY rank) - size AS start FROM {sizes})"
        number = "CAST(start + row_number() OVER (PARTITION BY rank ORDER BY number) AS BIGINT)"
        ranked = database.keep(
            "ranked rows",
            f"SELECT {number} AS number, given, use, source, place, in_file, in_all, {self.key} "
            f"FROM {self.located} AS own JOIN {starts} AS starts USING (rank)",
        )
        return Texts(ranked, self.width, is_located=True)

    @property
    def columns(self) -> list[str]:
        return [f"text{n}" for n in range(self.width)]

    @property
    def key(self) -> str:
        """The columns in which exact copies are equal."""
        return ", ".join(["scope", *self.columns])

    @property
    def digest(self) -> str:
        return f"md5(concat_ws('\x1d', {self.key}))"

    @property
    def schema(self) -> pa.Schema:
        """A row's number and its key, as a task is given them."""
        key = ((name, pa.string()) for name in ("scope", *self.columns))
        return pa.schema([("number", pa.int64()), *key])

    @property
    def shown(self) -> str:
        """An expression that gives all of a row's texts as one, for people to read."""
        texts = ", ".join(f"nullif({name}, '')" for name in self.columns)
        return f"concat_ws(' | ', {texts})"

    @property
    def located(self) -> str:
        """The query, with each row's `given` number, and `in_file` and `in_all`, counted from 0."""
        if self.is_located:
            return self.query
        if not self.shifts:
            places = "place AS in_file, number AS in_all"
            return f"(SELECT *, number AS given, {places} FROM {self.query})"
        return (
            "(SELECT own.*, number AS given, coalesce(known_row, number + to_row) AS in_file, "
            "number + to_all AS in_all "
            f"FROM {self.query} AS own JOIN {self.shifts} "
            f"ON number DIV {ROWS_A_PART} = part AND source = shifted_source)"
        )

    def has_any(self, database: Database) -> bool:
        """Whether any row is of use to the search."""
        return bool(database.count(where(self.query, f"use <> {UNUSABLE}")))

    def numbered(self, numbers: str) -> str:
        """A query of `schema`, with the rows whose `number` is in another table."""
        return f"(SELECT number, {self.key} FROM {among(self.query, numbers)})"


class DistinctTable(Relation):
    """Each usable row. `original` is the number of the first row with the same digest."""

    schema = pa.schema(
        {"number": LONG, "digest": STRING, "use": INT, "size": LONG, "original": LONG}
    )


class Distinct(NamedTuple):
    """Rows, with their exact copies told apart."""

    rows: Texts
    table: DistinctTable
    copies: str  # a table of the other rows than the firsts, with number and original
    size: CorpusSize  # of `compared`

    @property
    def firsts(self) -> str:
        return where(self.table, "number = original")

    def compared(self, share: float = 1) -> str:
        """The texts that are searched. The same share of them is drawn on any engine."""
        if share < 1:
            drawn = f"use = {COMPARED} AND digest < '{int(share * 16**8):08x}'"
            return self.rows.numbered(where(self.firsts, drawn))
        usable = where(self.rows.query, f"use = {COMPARED}")
        return f"(SELECT number, {self.rows.key} FROM {without(usable, self.copies)})"


def distinct_texts(database: Database, rows: Texts, ignores_case: bool = False) -> Distinct:
    texts = ", ".join(f"lower({name})" for name in rows.columns)
    digest = f"md5(concat_ws('\x1d', scope, {texts}))" if ignores_case else rows.digest
    size = " + ".join(f"length({name})" for name in rows.columns)
    digests = database.keep(
        "digests",
        f"SELECT number, {digest} AS digest, use, {size} AS size "
        f"FROM {rows.query} WHERE use <> {UNUSABLE}",
    )
    repeated = (
        f"(SELECT digest, min(number) AS original FROM {digests} "
        "GROUP BY digest HAVING count(*) > 1)"
    )
    copies = database.keep(
        "exact copies",
        f"SELECT number, original FROM {digests} AS own JOIN {repeated} AS repeated USING (digest) "
        "WHERE number <> original",
    )
    table = DistinctTable(
        "(SELECT number, digest, use, size, coalesce(original, number) AS original "
        f"FROM {digests} AS own LEFT JOIN {copies} AS copies USING (number))"
    )
    counted = CorpusSize.of(database, where(table, "number = original"))
    return Distinct(rows, table, copies, counted)


def each_text(work: Workspace, criteria: Criteria, rows: Texts, notes: str) -> Texts:
    """Makes a row of each text, numbered `width * number + n`. `notes` are its other columns."""
    each = " UNION ALL ".join(
        f"SELECT {rows.width} * number + {n} AS number, {notes}, use AS row_use, {name} AS text0 "
        f"FROM {rows.query}"
        for n, name in enumerate(rows.columns)
    )
    check = partial(_uses, criteria.broadcast(work))
    use = work.database.call(check, "bigint", "text0") if rows.width > 1 else "row_use"
    return Texts(work.database.keep("each text", f"SELECT *, {use} AS use FROM ({each})"), 1)


def _uses(criteria: Broadcast, texts: pa.Array) -> pa.Array:
    return uses_of(criteria.open().scorer.text_errors(texts))
