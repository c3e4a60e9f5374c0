"""What each rule removed from each group of rows, such as a source."""

import logging
import math
from collections import Counter, defaultdict
from typing import Any

from stslib.filters.apply import Filtered
from stslib.tables.scored import Scored

log = logging.getLogger(__name__)

_LARGEST = 50  # groups
_FAR_MORE = 0.25  # of its rows than the rest lose. Or it keeps under half as many
_STANDARD_ERRORS = 3
_WARNED = 5


def losses_by(scored: Scored, column: str, cut: Filtered) -> list[dict[str, Any]]:
    """The largest groups, with the one that lost most first."""
    name = f"coalesce(CAST({scored.view.column(column)} AS STRING), '') AS name"
    rows = " UNION ALL ".join(f"SELECT {name}, removed FROM {some}" for some in cut[:2])
    counts = scored.database.keep(
        "removals by group", f"SELECT name, removed, count(*) AS size FROM ({rows}) GROUP BY 1, 2"
    )
    largest = f"SELECT name FROM {counts} GROUP BY 1 ORDER BY sum(size) DESC, 1 LIMIT {_LARGEST}"
    found = defaultdict[str, Counter[str | None]](Counter)
    for value, reason, size in scored.database.rows(
        f"SELECT name, removed, size FROM {counts} JOIN ({largest}) AS largest USING (name)"
    ):
        found[value][reason] = size
    groups = [
        {
            "value": value,
            "rows": sizes.total(),
            "removed": sizes.total() - sizes[None],
            "share": 1 - sizes[None] / sizes.total(),
            "rules": {reason: sizes[reason] for reason in cut.result["removed"]},
        }
        for value, sizes in sorted(found.items())
    ]
    groups.sort(key=lambda group: -group["share"])  # type: ignore[operator]
    for group in groups[:_WARNED]:
        _warn_if_hit_hard(column, group, cut.result)
    return groups


def _warn_if_hit_hard(column: str, group: dict[str, Any], whole: dict[str, Any]) -> None:
    if not (others := whole["rows"] - group["rows"]):
        return
    own = group["share"]
    rest = (whole["rows"] - whole["kept"] - group["removed"]) / others
    kept = whole["kept"] / whole["rows"]
    error = math.sqrt(kept * (1 - kept) * (1 / group["rows"] + 1 / others))
    is_far = own - rest >= _FAR_MORE or 1 - own < (1 - rest) / 2
    if is_far and own - rest > _STANDARD_ERRORS * error:
        log.warning(
            "%s %r lost %.0f%% of its rows, and the others %.0f%%. Most went by %s.",
            *(column, group["value"][:40], 100 * own, 100 * rest),
            max(group["rules"], key=group["rules"].get),
        )
