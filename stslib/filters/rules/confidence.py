"""The rule about the judge's confidence that a pair says the same."""

from functools import partial

import pyarrow as pa

from stslib.filters.rules.rule import Context, Option, SqlRule, Test
from stslib.judge.paraphrases import VERDICT, ParaphraseJudge
from stslib.pipeline.engine import Broadcast
from stslib.pipeline.sql import literal


def _is_doubtful(job: Context, rows: str) -> Test:
    """A table that has its verdicts is not judged again."""
    scored = job.scored
    if set(VERDICT.names) <= set(scored.names):
        confidence = f"try_cast({scored.view.column('sts_confidence')} AS DOUBLE)"
    elif not job.settings["min_confidence"]:
        confidence = "0"
    else:
        judge = ParaphraseJudge.of(scored.record.languages).sent(job.broadcast)
        a, b = (f"CASE WHEN removed IS NULL THEN {side} END" for side in scored.sides_sql)
        judged = scored.database.call(partial(_confidences, judge), "double", a, b)
        rows, confidence = f"(SELECT *, {judged} AS confidence FROM {rows})", "confidence"
    least = literal(job.settings["min_confidence"])
    return Test(rows, {"min-confidence": f"{confidence} < {least}"})


def _confidences(judge: Broadcast, a: pa.Array, b: pa.Array) -> pa.Array:
    return judge.open().verdicts(a, b)["sts_confidence"].combine_chunks()


MIN_CONFIDENCE = SqlRule(
    Option("min_confidence", float, "Keep pairs that the judge is so sure say the same.", 0, 1),
    _is_doubtful,
)
