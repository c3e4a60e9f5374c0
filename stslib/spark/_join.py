"""`join` on DataFrames. Only a small right side's texts go to the driver, to be broadcast."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pyspark.sql import DataFrame

from stslib.corpus.detection.columns import Naming, kept_names
from stslib.corpus.detection.sentences import TextColumns
from stslib.frames.containers import listed
from stslib.model import Model, as_scorer
from stslib.search.join.rivals import MEASURES
from stslib.search.search import Search
from stslib.spark._columns import Names, own_columns, several
from stslib.spark._rows import NamedColumns, Numbered, numbered, workspace
from stslib.tasks.join import Join, right_names, with_right_texts


def join(
    left: DataFrame,
    right: DataFrame,
    on: Names = None,
    right_on: Names = None,
    *,
    how: str = "left",
    min_confidence: float | None = None,
    top_k: int = 1,
    one_to_one: bool = False,
    group: str | Sequence[str] | None = None,
    role: str | Sequence[str] | None = None,
    model: Model | str | Path = "default",
) -> DataFrame:
    """Each left row with its match's columns or nulls, and sts_score, sts_margin, sts_confidence.

    The rows are in the left's order.
    """
    job = Join(as_scorer(model), how, min_confidence, top_k, one_to_one)
    with workspace(left) as work:

        def opened_on(df: DataFrame, texts: Sequence[str]) -> Numbered:
            named = NamedColumns(
                [*texts], TextColumns((), False, listed(role)), groups=listed(group)
            )
            return numbered(work, job.criteria, df, named)

        ours, texts, _ = opened_on(left, several(on))
        theirs, others, _ = with_right_texts(
            partial(opened_on, right), several(on), several(right_on)
        )
        found = job.rows(job.joined(Search(work, job.criteria, job.goal, texts, others)))
        marks = work.spark.sql(f"SELECT * FROM {found}").withColumnRenamed("number", "sts_number")
        rows = ours.select("sts_number", *own_columns(left)).join(marks, "sts_number")
        if how == "anti":
            return work.result(rows).orderBy("sts_number").drop("sts_number").toDF(*left.columns)
        gained = [f"right{n}" for n in range(len(right.columns))]
        theirs = theirs.select("sts_number", *own_columns(right)).toDF("earlier", *gained)
        rows = work.result(rows.join(theirs, "earlier", "left"))
    own, others_names = (kept_names(side.columns, Naming.BESIDE_SCORES) for side in (left, right))
    ordered = rows.orderBy("sts_number", "nth").select(*own_columns(left), *gained, *MEASURES.names)
    return ordered.toDF(*own, *right_names(own, others_names), *MEASURES.names)
