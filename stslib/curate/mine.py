"""The job that finds the similar pairs in one corpus, or between two."""

from dataclasses import replace
from typing import Any

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.detection.sentences import PAIR
from stslib.curate.export import Selection, Target
from stslib.curate.search.job import Inputs, searched
from stslib.curate.search.judge import Judge
from stslib.pipeline.engine import Engine

SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in PAIR),
        ("sts_score", pa.float64()),
        ("sts_source", pa.string()),
        ("sts_position", pa.int64()),
        ("sts_match_source", pa.string()),
        ("sts_match_position", pa.int64()),
    ]
)


def mine(engine: Engine, inputs: Inputs, judge: Judge, target: Target) -> dict[str, Any]:
    if len(inputs.corpus.texts) > 1:
        raise StsError("mine compares one column. Give --text once.")
    is_between = inputs.against is not None
    with target.claimed(SCHEMA), searched(engine, inputs, judge, target) as found:
        assert judge.top_k
        best, rows = found.load(found.matches.best(judge.top_k, is_between)), found.numbered
        if is_between:  # every copy of a text gets that text's matches
            links = (
                "SELECT n AS one, earlier AS other, score "
                f"FROM {rows} AS r JOIN {best} AS m ON first = later"
            )
        else:  # a copy is paired with the first, which stands for it in every other pair
            links = (
                f"SELECT earlier AS one, later AS other, score FROM {best} AS m "
                f"UNION ALL SELECT first, n, CAST(5 AS DOUBLE) FROM {rows} AS r WHERE first < n"
            )
        pairs = found.database.keep(
            "SELECT a.t0 AS c0, b.text AS c1, score AS c2, a.source AS c3, a.place AS c4, "
            f"b.source AS c5, b.place AS c6, one, other FROM ({links}) AS links "
            f"JOIN {found.rows.sql} AS a ON one = a.n JOIN {found.others} AS b ON other = b.n"
        )
        ((count,),) = found.database.rows(f"SELECT count(*) FROM {pairs}")
        columns = [f"c{n}" for n in range(len(SCHEMA))]
        selection = Selection(columns, pairs, "one, c2 DESC, other", SCHEMA, count)
        result = found.summary.to_dict() | {"pairs": count}
        record = replace(inputs.record(judge, "mine", result), a=PAIR[0], b=PAIR[1])
        target.check(selection)
        return result | target.write(found.database, selection, record, result)
