"""The job that filters a scored table."""

import contextlib
from dataclasses import asdict
from typing import Any

from pyspark import StorageLevel
from pyspark.sql import functions as F

from stslib._errors import StsError
from stslib.corpus.columns import find_column
from stslib.spark._export import Target
from stslib.spark._rules import ORDER, REMOVED, Rules, judged, top_only
from stslib.spark._scored import Scored


def filter_table(
    scored: Scored, rules: Rules, targets: list[Target], columns: list[str] | None
) -> dict[str, Any]:
    """Writes the kept rows to the first target, and the removed ones to the second, if any."""
    if len({target.location for target in targets}) < len(targets):
        raise StsError("-o and --removed name the same place. Give two.")
    frame = judged(scored, rules)
    names = [find_column(name.strip(), frame.columns, scored.name) for name in columns or []]
    names = names or [name for name in frame.columns if name != REMOVED]
    with contextlib.ExitStack() as stack:
        stack.callback(frame.persist(StorageLevel.DISK_ONLY).unpersist)
        if rules.top is not None:
            frame = top_only(frame, rules.top, scored)
        counts = dict(map(tuple, frame.groupBy(REMOVED).count().collect()))
        removed = {rule: counts[rule] for rule in ORDER if rule in counts}
        result = {"rows": sum(counts.values()), "kept": counts.get(None, 0), "removed": removed}
        made_by = {
            "table": scored.name,
            "rules": {rule: value for rule, value in asdict(rules).items() if value is not None},
            **result,
        }
        targets[0].write(frame.where(F.isnull(REMOVED)), names, made_by)
        for target in targets[1:]:
            target.write(frame.where(~F.isnull(REMOVED)), [*names, REMOVED], made_by)
    return result
