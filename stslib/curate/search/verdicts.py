"""The fourth stage: each candidate gets its texts back, and is scored and judged."""

import functools

import numpy as np
import pyarrow as pa

from stslib.curate.search.boilerplate import Column
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.survey import Survey
from stslib.curate.search.texts import Extent, Texts
from stslib.pipeline.engine import Database, Sent
from stslib.pipeline.workspace import Step, Workspace
from stslib.text.pairs import as_texts

_PAIR = [("later", pa.int64()), ("earlier", pa.int64())]
_MEASURES = [("score", pa.float64()), ("confidence", pa.float64())]  # no judge, no confidence
VERDICTS = pa.schema([*_PAIR, *_MEASURES, ("is_copy", pa.bool_()), ("is_conflict", pa.bool_())])
_IN_A_TASK, _BYTES_IN_A_TASK = 25_000, 8 << 20  # pairs, and bytes of one side


def verdicts_on(
    work: Workspace,
    criteria: Criteria,
    survey: Survey,
    candidates: str,
    sides: tuple[Texts, Texts],
    extent: Extent,
) -> str:
    """Gives a table of VERDICTS, for the pairs that match or nearly do."""
    # A join in each statement: DuckDB cannot always spill two of them at once.
    database, names = work.database, sides[0].columns
    later, earlier = (
        database.keep(
            f"{side} texts",
            f"SELECT * FROM {texts.numbered(f'SELECT {side} AS number FROM {candidates}')}",
        )
        for side, texts in zip(("later", "earlier"), sides, strict=True)
    )
    half = database.keep(
        "candidates with one text",
        f"SELECT later, earlier, {sides[0].key} FROM {candidates} JOIN {later} ON later = number",
    )
    texts = {f"{side}_{column}": f"{side}.{column}" for column in names for side in "ab"}
    selected = ", ".join(f"{text} AS {alias}" for alias, text in texts.items())
    pairs = (
        f"SELECT later, earlier, a.scope <> b.scope AS is_conflict, {selected} "
        f"FROM {half} AS a JOIN {earlier} AS b ON earlier = b.number"
    )
    named = ((alias, pa.string()) for alias in texts)
    given = pa.schema([*_PAIR, ("is_conflict", pa.bool_()), *named])
    run = functools.partial(_judge, criteria.sent(work), survey.sent(work))
    step = Step("verdicts", run, given, VERDICTS, effort=criteria.effort)
    found = work.map(step, pairs, min(_IN_A_TASK, extent.fitting(_BYTES_IN_A_TASK)))
    return database.keep("kept verdicts", f"SELECT * FROM {found}")


def matches_in(database: Database, criteria: Criteria, verdicts: str, inherits: bool) -> str:
    """Gives later, earlier, score and confidence, for the rows that are the same and of one label.

    If it `inherits`, a copy with a typo has its original's matches too, and so shares its fate.
    """
    columns = "later, earlier, score, confidence"
    same = f"(SELECT {columns} FROM {verdicts} WHERE {criteria.are_same} AND NOT is_conflict)"
    if not inherits:
        return same
    inherited = (
        "SELECT copy.later, its.earlier, least(copy.score, its.score), its.confidence "
        f"FROM {verdicts} AS copy JOIN {same} AS its ON copy.earlier = its.later "
        "WHERE copy.is_copy AND NOT copy.is_conflict"
    )
    return database.keep(
        "matches",
        "SELECT later, earlier, coalesce(max(own.score), max(every.score)) AS score, "
        f"max(every.confidence) AS confidence FROM (SELECT * FROM {same} UNION ALL {inherited}) "
        f"AS every LEFT JOIN {verdicts} AS own USING (later, earlier) GROUP BY later, earlier",
    )


def best_of(matches: str, count: int, measure: str = "score") -> str:
    """Keeps so many of each later row's matches, those that are highest by this column."""
    order = ", ".join(f"{name} DESC" for name in dict.fromkeys([measure, "score"]))
    rank = f"row_number() OVER (PARTITION BY later ORDER BY {order}, earlier)"
    return f"(SELECT * FROM (SELECT *, {rank} AS nth FROM {matches}) WHERE nth <= {count})"


def _judge(sent_criteria: Sent, survey: Sent, pairs: pa.Table) -> pa.Table:
    criteria: Criteria = sent_criteria.open()
    later, earlier, is_conflict, *texts = pairs.columns
    shared = survey.open().shared if criteria.needs_shared_sentences else []
    both = zip(map(as_texts, texts[::2]), map(as_texts, texts[1::2]), strict=True)
    columns = [(Column.of(a, shared), Column.of(b, shared)) for a, b in both]
    scores, confidences, are_copies = criteria.verdicts(columns)
    measures = scores, confidences if criteria.judge else pa.nulls(len(scores), pa.float64())
    found = pa.table([later, earlier, *measures, are_copies == 1, is_conflict], schema=VERDICTS)
    return found.filter(~np.isnan(scores))
