"""The job that filters a scored table."""

from dataclasses import asdict, replace
from typing import Any

import pyarrow as pa

from stslib._progress import Progress
from stslib.corpus.detection.columns import find_column
from stslib.curate.export import Selection, Target, check_apart
from stslib.curate.rules import Rules, order_sql, rounds
from stslib.pipeline.scored import Scored

REMOVED = "sts_removed"


def filter_table(
    scored: Scored,
    rules: Rules,
    targets: list[Target],
    columns: list[str] | None,
    leaks: Any = None,
) -> dict[str, Any]:
    """Writes the kept rows to the first target, and the removed ones to the second, if any.

    `leaks` is a `Leaks`, if sentences are to be excluded by their meaning.
    """
    check_apart(targets)
    names = [find_column(name.strip(), scored.names, scored.name) for name in columns or []]
    names = [name for name in dict.fromkeys(names or scored.names) if name != REMOVED]
    schema = pa.schema(map(scored.view.schema.field, names))
    selected, order = list(map(scored.view.column, names)), order_sql(scored)
    with Progress() as progress:
        kept, removed, result = _judge(scored, rules, leaks, len(targets) > 1, progress)
        chosen = {rule: value for rule, value in asdict(rules).items() if value is not None}
        made_by = {"table": scored.name, "rules": chosen, **result}
        record = replace(scored.record, results={"filter": made_by})
        outputs = [
            Selection(selected, kept, order, schema, result["kept"]),
            Selection(
                [*selected, "removed"],
                removed,
                order,
                schema.append(pa.field(REMOVED, pa.string())),
                result["rows"] - result["kept"],
            ),
        ]
        for target, rows in zip(targets, outputs, strict=False):
            target.check(rows)
        guarded: list[int] = []
        for target, rows in zip(targets, outputs, strict=False):
            progress.begin(f"writing {target.name}")
            with target.claimed(rows.schema):
                guarded += target.write(scored.database, rows, record, made_by).values()
    return result | ({"guarded": sum(guarded)} if guarded else {})


def _judge(
    scored: Scored, rules: Rules, leaks: Any, keeps_removed: bool, progress: Progress
) -> tuple[str, str, dict[str, Any]]:
    """The kept rows and the removed ones, each as what follows FROM; and their counts."""
    database, columns = scored.database, scored.view.columns
    kept, removed, counts, left = scored.view.name, [], dict[str, int](), 0
    search = leaks and (lambda rows, listed: leaks.keys(scored, rows, listed, progress))
    for make_round in rounds(scored, rules, search):
        progress.begin("applying the rules")
        current = make_round(kept)
        progress.begin(f"applying the rules: {', '.join(current.failures)}")
        cases = " ".join(f"WHEN {fails} THEN '{rule}'" for rule, fails in current.failures.items())
        verdicts = f"SELECT {', '.join(columns)}, CASE {cases} END AS removed FROM {current.rows}"
        # A removed row that nobody asked for is only counted, so it need not fill the disk.
        held = (
            c if keeps_removed else f"CASE WHEN removed IS NULL THEN {c} END AS {c}"
            for c in columns
        )
        judged = database.keep(f"SELECT {', '.join(held)}, removed FROM ({verdicts}) AS verdicts")
        found = dict(database.rows(f"SELECT removed, count(*) FROM {judged} GROUP BY 1"))
        counts |= {rule: found[rule] for rule in current.failures if rule in found}
        left = found.get(None, 0)
        kept = f"(SELECT {', '.join(columns)} FROM {judged} WHERE removed IS NULL) AS kept"
        removed.append(f"SELECT * FROM {judged} WHERE removed IS NOT NULL")
    result = {"rows": left + sum(counts.values()), "kept": left, "removed": counts}
    return kept, f"({' UNION ALL '.join(removed)}) AS failed", result
