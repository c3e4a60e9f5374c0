"""Counts the rows that stayed only for a column which may be a mere note, such as a date."""

import logging
import shlex
from typing import Any

from stslib.curate.comparing import BEFORE_DOUBTFUL, DOUBTFUL_WIDTH, UNUSABLE, Comparing
from stslib.curate.search.search import Found

log = logging.getLogger(__name__)


def kept_apart(found: Found, removed: str, comparing: Comparing) -> dict[str, Any]:
    """It tells the user, and gives what is to be added to the result. Only exact texts count."""
    if not comparing.doubtful:
        return {}
    rows, pattern = found.search.rows, f"'{BEFORE_DOUBTFUL}([0-9a-f]*)'"
    kept = (
        f"(SELECT regexp_replace(scope, {pattern}, '') AS scope, {', '.join(rows.columns)}, "
        f"regexp_extract(scope, {pattern}, 1) AS cells FROM {rows.query} AS own "
        f"LEFT ANTI JOIN {removed} AS gone USING (number) WHERE use <> {UNUSABLE})"
    )
    places = range(len(comparing.doubtful))
    cells = (f"substr(cells, {1 + n * DOUBTFUL_WIDTH}, {DOUBTFUL_WIDTH})" for n in places)
    varies = (f"min({cell}) <> max({cell}) AS varies{n}" for n, cell in enumerate(cells))
    ((count, *are_varied),) = found.search.work.database.rows(
        f"SELECT sum(size - 1), {', '.join(f'max(varies{n})' for n in places)} FROM "
        f"(SELECT count(*) AS size, {', '.join(varies)} FROM {kept} GROUP BY {rows.digest})"
    )
    if not count:
        return {}
    names = [name for name, varied in zip(comparing.doubtful, are_varied, strict=True) if varied]
    log.info(
        "%s the text of another, and stayed only for %s. If that does not matter, add %s",
        f"{count:,} rows repeat" if count > 1 else "1 row repeats",
        " or ".join(names),
        " ".join(f"--ignore {shlex.quote(name)}" for name in names),
    )
    return {"kept_apart": {"rows": int(count), "columns": names}}
