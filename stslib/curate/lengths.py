"""Says when rows are too long for a comparison of whole texts to find an item in them."""

import logging
from typing import TYPE_CHECKING

from stslib.pipeline.engine import Database

if TYPE_CHECKING:  # `filter` need not load the search
    from stslib.curate.search.search import Search

log = logging.getLogger(__name__)

_TIMES, _SHORTEST = 3, 200  # as long as the items on average, and characters
_SAMPLED = 100_000


def warn_if_rows_are_longer(search: "Search") -> list[str]:
    sides = (search.rows, search.others) if search.others else ()
    sizes = [f"(SELECT length({side.shown}) AS size FROM {side.query})" for side in sides]
    return warn_if_longer(search.work.database, *sizes) if sizes else []


def warn_if_longer(database: Database, rows: str, items: str) -> list[str]:
    """Both are queries of texts' lengths, as `size`."""
    row, item = (
        database.rows(f"SELECT avg(size) FROM (SELECT size FROM {each} LIMIT {_SAMPLED})")[0][0]
        for each in (rows, items)
    )
    if not (row and item and row >= max(_TIMES * item, _SHORTEST)):
        return []
    warning = (
        f"these rows are {row / item:,.0f} times as long as the texts that they are compared "
        "with, and only whole texts match. To find one inside a row, use `sts decontaminate`."
    )
    log.warning(warning)
    return [warning]
