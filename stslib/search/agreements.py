"""How each candidate's fields agree, as a table, and the stage that weighs that."""

from functools import partial

import numpy as np
import pyarrow as pa

from stslib.judge.fields.comparison import Agreements
from stslib.judge.fields.weights import Weights
from stslib.pipeline.engine import Database
from stslib.pipeline.sql import BINARY, DOUBLE, LONG, Relation, among
from stslib.pipeline.workspace import Transform, Workspace
from stslib.search.records import collected
from stslib.search.texts import Distinct
from stslib.text.arrays import from_arrow

_IN_A_TASK = 500_000  # pairs to weigh


class AgreementTable(Relation):
    """Pairs of records, with `Agreements` as bytes.

    In a join, the main field gives odds and score.
    """

    schema = pa.schema(
        {"later": LONG, "earlier": LONG, "odds": DOUBLE, "sts_score": DOUBLE}
        | {"levels": BINARY, "rarities": BINARY}
    )


class OddsTable(Relation):
    """Pairs of records, with the log odds that all their fields give."""

    schema = pa.schema({"later": LONG, "earlier": LONG, "odds": DOUBLE, "sts_score": DOUBLE})


def packed(pairs: pa.Table, found: Agreements, odds: np.ndarray, scores: np.ndarray) -> pa.Table:
    """Rows of an AgreementTable."""

    def as_bytes(rows: np.ndarray) -> pa.Array:
        buffers = (
            np.arange(len(rows) + 1, dtype=np.int32) * rows[:1].nbytes,
            np.ascontiguousarray(rows),
        )
        return pa.Array.from_buffers(BINARY, len(rows), [None, *map(pa.py_buffer, buffers)])

    columns = odds, scores, as_bytes(found.levels), as_bytes(found.rarities.astype(np.float16))
    return pa.table([pairs["later"], pairs["earlier"], *columns], schema=AgreementTable.schema)


def unpacked(rows: pa.Table, fields: int) -> Agreements:
    """The agreements in rows of an AgreementTable, which has so many fields."""
    levels, rarities = (
        from_arrow(rows[name].combine_chunks().cast(pa.large_binary()))
        .values.view(kind)
        .reshape(len(rows), fields)
        for name, kind in (("levels", np.int8), ("rarities", np.float16))
    )
    return Agreements(levels, rarities.astype(np.float32))


def sampled_agreements(
    database: Database, pairs: AgreementTable, texts: Distinct, share: float
) -> pa.Table:
    """All the pairs of a share of the later texts."""
    drawn = among(pairs, f"(SELECT number AS later FROM {texts.compared(share)})", "later")
    return collected(
        database, f"SELECT * FROM {drawn} ORDER BY later, earlier", AgreementTable.schema
    )


def weighed(work: Workspace, pairs: AgreementTable, weights: Weights, least: float) -> OddsTable:
    """Keeps the pairs whose log odds reach the `least`."""
    transform = Transform(
        "odds", partial(_weighed, weights, least), AgreementTable.schema, OddsTable.schema, effort=1
    )
    return OddsTable(
        work.database.keep(
            "kept odds",
            f"SELECT * FROM {work.map(transform, f'SELECT * FROM {pairs}', _IN_A_TASK)}",
        )
    )


def _weighed(weights: Weights, least: float, pairs: pa.Table) -> pa.Table:
    evidence = weights.evidence(unpacked(pairs, len(weights.by_level))).sum(axis=1)
    odds = (np.asarray(pairs["odds"]) + weights.prior + evidence).round(4)
    found = pa.table(
        [pairs["later"], pairs["earlier"], odds, pairs["sts_score"]], schema=OddsTable.schema
    )
    return found.filter(odds >= least)
