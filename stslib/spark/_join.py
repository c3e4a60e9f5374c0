"""`join` and `link` on DataFrames.

Only samples, and a small right side's texts, go to the driver.
"""

from collections.abc import Sequence
from pathlib import Path

from pyspark.sql import DataFrame

from stslib.corpus.detection.columns import Naming, kept_names
from stslib.corpus.detection.fields import SAMPLED, columns_to_match, fields_of, paired_groups
from stslib.corpus.detection.sentences import TextColumns
from stslib.frames.containers import listed
from stslib.model import Model, as_scorer
from stslib.pipeline.engine import first_cells
from stslib.search.join.rivals import MEASURES
from stslib.search.search import Search
from stslib.spark._columns import Names, own_columns, several
from stslib.spark._rows import NamedColumns, numbered, search_of, with_marks, workspace
from stslib.tasks.join import Join, right_names
from stslib.tasks.link import Link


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
        samples = [first_cells(work, work.view(side), SAMPLED) for side in (left, right)]
        groups = paired_groups(listed(group), left.columns)
        texts = several(on), several(right_on) or several(on)
        if all(isinstance(name, str) for name in (*texts[0], *texts[1])):
            texts = columns_to_match(samples[0], samples[1], several(on), several(right_on), groups)
        detection = TextColumns((), False, listed(role))
        (ours, rows_texts, _), (theirs, others, _) = (
            numbered(
                work,
                job.criteria,
                side,
                NamedColumns(texts[n], detection, groups=[g[n] for g in groups]),
            )
            for n, side in enumerate((left, right))
        )
        search = Search(work, job.criteria, job.goal, rows_texts, others)
        found = job.rows(
            job.joined(search, list(map(str, texts[0])) or ["text"] * rows_texts.width)
        )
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


def link(
    df: DataFrame,
    on: Names = None,
    *,
    group: str | Sequence[str] | None = None,
    min_confidence: float | None = None,
    model: Model | str | Path = "default",
) -> DataFrame:
    """Adds sts_entity, which rows share if they describe the same thing."""
    job = Link(as_scorer(model), min_confidence)
    with workspace(df) as work:
        names = several(on) or fields_of(first_cells(work, work.view(df), SAMPLED), listed(group))
        named = NamedColumns([*names], TextColumns((), False), groups=listed(group))
        search, own, _ = search_of(work, job, df, named)
        entities, _ = job.entities(search, list(map(str, names)) or own.compared.texts)
        marked = with_marks(work, df, own.rows, entities)
    return marked.toDF(*kept_names(df.columns, Naming.BESIDE_SCORES), "sts_entity")
