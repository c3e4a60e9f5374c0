"""`join` on DataFrames. Only a small right side's texts go to the driver, to be broadcast."""

from collections.abc import Sequence
from pathlib import Path

from pyspark.sql import DataFrame

from stslib.corpus.detection.columns import Naming, kept_names
from stslib.curate.search.joining import Joining, right_names, with_right_texts
from stslib.curate.search.rivals import MEASURES
from stslib.curate.search.search import Search
from stslib.frames.containers import listed
from stslib.models.loading import as_model
from stslib.models.model import Model, scorer_of
from stslib.spark._columns import Names, own_columns, several
from stslib.spark._rows import Reading, numbered, workspace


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
    joining = Joining(scorer_of(as_model(model)), how, min_confidence, top_k, one_to_one)
    criteria, reading = joining.criteria, Reading(several(on), role, groups=listed(group))
    with workspace(left) as work:
        ours, texts = numbered(work, criteria, left, reading)
        theirs, others = with_right_texts(
            lambda names: numbered(work, criteria, right, reading._replace(texts=list(names))),
            several(on),
            several(right_on),
        )
        found = joining.rows(joining.joined(Search(work, criteria, texts, others)))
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
