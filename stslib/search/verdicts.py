"""The fourth stage: each candidate gets its texts back, and is scored and judged."""

from functools import partial

import numpy as np
import pyarrow as pa

from stslib.pipeline.engine import Broadcast, Database
from stslib.pipeline.sql import BOOLEAN, DOUBLE, LONG, STRING, Relation
from stslib.pipeline.workspace import Transform, Workspace
from stslib.search.boilerplate import TextColumn
from stslib.search.candidates import CandidateTable
from stslib.search.codebook import Codebook
from stslib.search.criteria import Goal
from stslib.search.judging import RowJudge
from stslib.search.texts import CorpusSize, Texts
from stslib.text.pairs import as_texts

_IN_A_TASK = 25_000  # pairs
_BYTES_IN_A_TASK = 8 << 20  # of one side


class VerdictTable(Relation):
    """The candidates that match, or nearly do. Without a judge, their confidence is null.

    A copy differs only in a typo or the like. A conflict is a pair whose labels differ.
    """

    schema = pa.schema(
        {"later": LONG, "earlier": LONG, "score": DOUBLE, "confidence": DOUBLE}
        | {"is_copy": BOOLEAN, "is_conflict": BOOLEAN}
    )


def verdicts_on(
    work: Workspace,
    judge: RowJudge,
    codebook: Codebook | None,
    pairs: CandidateTable,
    sides: tuple[Texts, Texts],
    size: CorpusSize,
) -> VerdictTable:
    """`sides` have the later and the earlier texts. A codebook's shared sentences are set aside."""
    database = work.database
    query, given = with_texts(database, pairs, sides)
    run = partial(
        _judge, judge.criteria.broadcast(work), judge.goal, codebook and codebook.broadcast(work)
    )
    transform = Transform("verdicts", run, given, VerdictTable.schema, judge.criteria.effort)
    found = work.map(transform, query, min(_IN_A_TASK, size.fitting(_BYTES_IN_A_TASK)))
    return VerdictTable(database.keep("kept verdicts", f"SELECT * FROM {found}"))


def with_texts(database: Database, pairs: str, sides: tuple[Texts, Texts]) -> tuple[str, pa.Schema]:
    """Gives a query of the pairs with their texts, and its schema.

    After later, earlier and is_conflict, each column's two texts come side by side.
    """
    later, earlier = (f"(SELECT number, {side.key} FROM {side.query})" for side in sides)
    half = f"(SELECT later, earlier, {sides[0].key} FROM {later} JOIN {pairs} ON later = number)"
    if not database.is_distributed:  # DuckDB cannot always spill two joins at once
        half = database.keep("candidates with one text", f"SELECT * FROM {half}")
        wanted = sides[1].numbered(f"(SELECT earlier AS number FROM {pairs})")
        earlier = database.keep("earlier texts", f"SELECT * FROM {wanted}")
    texts = {f"{side}_{name}": f"{side}.{name}" for name in sides[0].columns for side in "ab"}
    selected = ", ".join(f"{text} AS {alias}" for alias, text in texts.items())
    query = (
        f"SELECT later, earlier, a.scope <> b.scope AS is_conflict, {selected} "
        f"FROM {half} AS a JOIN {earlier} AS b ON earlier = b.number"
    )
    given = {"later": LONG, "earlier": LONG, "is_conflict": BOOLEAN} | dict.fromkeys(texts, STRING)
    return query, pa.schema(given)


def _judge(
    criteria: Broadcast, goal: Goal, codebook: Broadcast | None, pairs: pa.Table
) -> pa.Table:
    judge = RowJudge(criteria.open(), goal)
    later, earlier, is_conflict, *texts = pairs.columns
    shared = codebook.open().shared if codebook else []
    columns = [TextColumn.of(as_texts(each), shared) for each in texts]
    scores, confidences, are_copies = judge.verdicts(
        list(zip(columns[::2], columns[1::2], strict=True))
    )
    measures = scores, confidences if judge.criteria.judge else pa.nulls(len(scores), DOUBLE)
    found = [later, earlier, *measures, are_copies == 1, is_conflict]
    return pa.table(found, schema=VerdictTable.schema).filter(~np.isnan(scores))
