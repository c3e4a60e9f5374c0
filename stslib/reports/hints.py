"""Tells the user which rows `dedupe` kept but might have removed, and what would remove them."""

import logging
import shlex
from typing import Any

from stslib.search.criteria import LIKELY
from stslib.search.rows import BEFORE_METADATA, METADATA_WIDTH, UNUSABLE, ComparedColumns
from stslib.search.search import SearchResult

log = logging.getLogger(__name__)


def kept_apart(found: SearchResult, removed: str, compared: ComparedColumns) -> dict[str, Any]:
    """Counts the exact repeats that stayed only for a column such as a date, for the result."""
    if not compared.metadata:
        return {}
    rows = found.search.rows
    pattern = f"'{BEFORE_METADATA}([0-9a-f]*)'"
    kept = (
        f"(SELECT regexp_replace(scope, {pattern}, '') AS scope, {', '.join(rows.columns)}, "
        f"regexp_extract(scope, {pattern}, 1) AS cells FROM {rows.query} AS own "
        f"LEFT ANTI JOIN {removed} AS gone USING (number) WHERE use <> {UNUSABLE})"
    )
    places = range(len(compared.metadata))
    cells = (f"substr(cells, {1 + n * METADATA_WIDTH}, {METADATA_WIDTH})" for n in places)
    varies = (f"min({cell}) <> max({cell}) AS varies{n}" for n, cell in enumerate(cells))
    ((count, *are_varied),) = found.search.work.database.rows(
        f"SELECT sum(size - 1), {', '.join(f'max(varies{n})' for n in places)} FROM "
        f"(SELECT count(*) AS size, {', '.join(varies)} FROM {kept} GROUP BY {rows.digest})"
    )
    if not count:
        return {}
    names = [name for name, varied in zip(compared.metadata, are_varied, strict=True) if varied]
    log.info(
        "%s the text of another, and stayed only for %s. If that does not matter, add %s",
        f"{count:,} rows repeat" if count > 1 else "1 row repeats",
        " or ".join(names),
        " ".join(f"--ignore {shlex.quote(name)}" for name in names),
    )
    return {"kept_apart": {"rows": int(count), "columns": names}}


def log_likely(count: int, remedy: str) -> int:
    """Says how many likely duplicates stay, and what lists them. Gives the count back."""
    if count:
        log.info(
            f"{count:,} row{'s' * (count > 1)} more would go at a confidence of {LIKELY:g} "
            f"(--min-confidence {LIKELY:g}). {remedy} lists them."
        )
    return count
