"""The job that keeps the first of each set of near-duplicates, or removes leaks."""

import contextlib
from dataclasses import replace
from typing import Any

import pyarrow as pa

from stslib.curate.export import Selection, Target, check_apart
from stslib.curate.search.job import Found, Inputs, searched
from stslib.curate.search.judge import Judge
from stslib.curate.search.rows import Rows
from stslib.pipeline.engine import Engine

# By name: the type, and the column of `_verdicts`.
_RAW = {"sts_raw": (pa.string(), "raw")}
_PLACE = {"sts_source": (pa.string(), "source"), "sts_position": (pa.int64(), "place")}
_MATCH = {
    "sts_match": (pa.string(), "match_text"),
    "sts_match_source": (pa.string(), "match_source"),
    "sts_match_position": (pa.int64(), "match_place"),
    "sts_score": (pa.float64(), "score"),
}


def dedupe(engine: Engine, inputs: Inputs, judge: Judge, targets: list[Target]) -> dict[str, Any]:
    """Writes the kept rows to the first target, and the removed ones to the second, if any."""
    check_apart(targets)
    own = inputs.corpus.columns

    def schema(added: dict[str, Any]) -> pa.Schema:
        return pa.schema([*own, *((name, kind) for name, (kind, _) in added.items())])

    with contextlib.ExitStack() as stack:
        # A table's rows have no order, so they keep their places.
        additions = [_PLACE | _RAW if targets[0].is_table else {}, _PLACE | _MATCH | _RAW]
        for target, added in zip(targets, additions, strict=False):
            target.check(Selection([], "", "", schema(added), 0))
            stack.enter_context(target.claimed(schema(added)))

        def keep_broken_rows(rows: Rows) -> None:
            counted = f"SELECT count({rows.view.column('sts_raw')}) FROM {rows.view.name}"
            additions[0] |= _RAW if rows.database.rows(counted)[0][0] else {}
            targets[0].check(Selection([], "", "", schema(additions[0]), 0))

        found = stack.enter_context(searched(engine, inputs, judge, targets[0], keep_broken_rows))
        verdicts = found.database.keep(_verdicts(found, len(own), inputs.against is not None))
        ((removed, copies),) = found.database.rows(
            f"SELECT count(score), count(CASE WHEN is_copy THEN score END) FROM {verdicts}"
        )
        sizes = [found.summary.rows - removed, removed]
        result = found.summary.to_dict() | {"kept": sizes[0], "removed": removed, "copies": copies}
        selections = [
            Selection(
                [*(f"c{n}" for n in range(len(own))), *(column for _, column in added.values())],
                f"{verdicts} WHERE score IS {condition}",
                "n",
                schema(added),
                size,
            )
            for added, condition, size in zip(additions, ("NULL", "NOT NULL"), sizes, strict=True)
        ]
        record = inputs.record(judge, "dedupe", result)
        sides: list[dict[str, Any]] = [{}, {"a": inputs.corpus.texts[0], "b": "sts_match"}]
        for target, selection in zip(targets, selections, strict=False):
            target.check(selection)
        written = [
            target.write(found.database, selection, replace(record, **named), result)
            for target, selection, named in zip(targets, selections, sides, strict=False)
        ]
    guarded = [count for counts in written for count in counts.values()]
    return result | ({"guarded": sum(guarded)} if guarded else {})


def _verdicts(found: Found, width: int, is_between: bool) -> str:
    """Every row, with its match if it is removed. A copy shares the fate of the first."""
    matches = found.matches.best(1, True) if is_between else found.matches.removals()
    is_copy = "false" if is_between else "first < n"
    columns = ", ".join([*(f"c{n}" for n in range(width)), "n", "source", "place"])
    decided = (
        f"SELECT {columns}, {found.rows.view.column('sts_raw')} AS raw, {is_copy} AS is_copy, "
        f"coalesce(earlier, CASE WHEN {is_copy} THEN first END) AS kept, "
        f"coalesce(score, CASE WHEN {is_copy} THEN CAST(5 AS DOUBLE) END) AS score "
        f"FROM {found.numbered} AS r LEFT JOIN {found.load(matches)} AS m ON first = later"
    )
    return (
        "SELECT d.*, o.text AS match_text, o.source AS match_source, o.place AS match_place "
        f"FROM ({decided}) AS d LEFT JOIN {found.others} AS o ON kept = o.n"
    )
