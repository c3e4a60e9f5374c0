"""Pieces of Spark SQL that the jobs share. The local engine translates them for DuckDB."""

from collections.abc import Iterable
from typing import ClassVar

import pyarrow as pa

from stslib.corpus.detection.values import NUMBER

LONG = pa.int64()
INT = pa.int32()
DOUBLE = pa.float64()
STRING = pa.string()
BOOLEAN = pa.bool_()
BINARY = pa.binary()


class Relation(str):
    """SQL that can follow FROM: the name of a table, or a query in brackets.

    A subclass declares the columns that it has. The tests hold every stage to them.
    """

    schema: ClassVar[pa.Schema]


def literal(value: str | float) -> str:
    """The value as SQL, with no digit lost."""
    if isinstance(value, str):
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
    return f"CAST('{float(value)!r}' AS DOUBLE)"


def union(queries: Iterable[str], columns: str = "*") -> str:
    return "(" + " UNION ALL ".join(f"SELECT {columns} FROM {each}" for each in queries) + ")"


def among(rows: str, others: str, keys: str = "number") -> str:
    """The rows whose keys one of the others has."""
    others = f"(SELECT {keys} FROM {others})"
    return f"(SELECT * FROM {rows} AS own LEFT SEMI JOIN {others} AS other USING ({keys}))"


def without(rows: str, others: str, keys: str = "number") -> str:
    """The rows whose keys none of the others has."""
    others = f"(SELECT {keys} FROM {others})"
    return f"(SELECT * FROM {rows} AS own LEFT ANTI JOIN {others} AS other USING ({keys}))"


def where(rows: str, condition: str) -> str:
    return f"(SELECT * FROM {rows} WHERE {condition})"


def ranked(rows: str, within: str, order: str, name: str = "nth") -> str:
    """Adds each row's rank, from 1, among those that share the columns `within`."""
    rank = f"row_number() OVER (PARTITION BY {within} ORDER BY {order})"
    return f"(SELECT *, {rank} AS {name} FROM {rows})"


def top(rows: str, count: int, within: str, order: str) -> str:
    """The first few of the rows that share the columns `within`, with their rank as `nth`."""
    return where(ranked(rows, within, order), f"nth <= {count}")


def number_sql(value: str, kind: str = "DOUBLE") -> str:
    """A value as a number, which may have a decimal comma. Null for anything else."""
    text = f"CAST({value} AS STRING)"
    number = f"try_cast(replace(trim({text}), ',', '.') AS {kind})"
    return f"CASE WHEN {text} RLIKE {literal(NUMBER)} THEN {number} END"
