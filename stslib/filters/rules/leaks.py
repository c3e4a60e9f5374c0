"""Rules against pairs that have a sentence of another corpus, or one that says the same."""

from collections.abc import Callable

import pyarrow as pa

from stslib.filters.rules.rule import Context, Option, SqlRule, Test
from stslib.pipeline.checks import warn_if_longer
from stslib.text.wording import spelling, text_keys


def _listed(job: Context, rows: str) -> Test:
    a, b = job.scored.sides_sql
    longer = f"(SELECT greatest(length({a}), length({b})) AS size FROM {job.scored.view.name})"
    warn_if_longer(
        job.scored.database, longer, f"(SELECT length(text) AS size FROM {job.excluded})"
    )
    spelt = job.scored.database.call(spelling, "string", "text")
    known = job.scored.database.keep(
        "excluded texts", f"SELECT DISTINCT {spelt} AS known FROM {job.excluded}"
    )
    return _either_in(job, rows, "exclude", spelling, "string", known)


def _leaking(job: Context, rows: str) -> Test:
    from stslib.search.criteria import Criteria, Goal
    from stslib.search.rows import COMPARED
    from stslib.search.search import Search
    from stslib.search.texts import Texts

    def as_rows(texts: str) -> Texts:
        columns = f"{key} AS number, '' AS scope, {COMPARED} AS use, text AS text0"
        return Texts(f"(SELECT {columns} FROM {texts} WHERE text IS NOT NULL)", 1)

    key = job.scored.database.call(text_keys, "bigint", "text")
    sides = " UNION ".join(f"SELECT {side} AS text FROM {rows}" for side in job.scored.sides_sql)
    criteria = Criteria(job.scorer(), job.settings["exclude_score"])
    excluded = as_rows(f"(SELECT DISTINCT text FROM {job.excluded})")
    search = Search(
        job.workspace(), criteria, Goal.pairs(1), as_rows(f"({sides})"), excluded, is_quiet=True
    )
    matches = search.run().matches()
    known = f"(SELECT DISTINCT later AS known FROM {matches})"
    return _either_in(job, rows, "exclude-score", text_keys, "bigint", known)


def _either_in(
    job: Context, rows: str, reason: str, key: Callable[[pa.Array], pa.Array], kind: str, known: str
) -> Test:
    a, b = (job.scored.database.call(key, kind, side) for side in job.scored.sides_sql)
    return Test(
        f"(SELECT *, {a} AS a, {b} AS b FROM {rows}) AS keyed "
        f"LEFT JOIN {known} AS one ON a = one.known LEFT JOIN {known} AS other ON b = other.known",
        {reason: "coalesce(one.known, other.known) IS NOT NULL"},
    )


EXCLUDE = SqlRule(
    Option(
        "exclude",
        list[str],
        "Drop pairs that share a sentence with this corpus. Repeatable.",
        metavar="INPUT",
    ),
    _listed,
)
EXCLUDE_SCORE = SqlRule(
    Option(
        "exclude_score",
        float,
        "With --exclude: also drop what scores this against any of it.",
        0,
        5,
    ),
    _leaking,
    compares_rows=True,
)
