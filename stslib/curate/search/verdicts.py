"""The fourth stage: each candidate gets its texts back, and is scored and judged."""

import functools

import numpy as np
import pyarrow as pa

from stslib.curate.search.boilerplate import Column
from stslib.curate.search.criteria import CONFLICT, Criteria
from stslib.curate.search.survey import Survey
from stslib.curate.search.texts import Extent, Texts
from stslib.models.judge.judge import COPY
from stslib.pipeline.engine import Database, Sent
from stslib.pipeline.workspace import Step, Workspace
from stslib.text.pairs import as_texts

_PAIR = [("later", pa.int64()), ("earlier", pa.int64())]
# From a doubt of 0 up, the rows are alike but not the same.
VERDICTS = pa.schema([*_PAIR, ("score", pa.float64()), ("doubt", pa.float64())])
_IN_A_TASK, _BYTES_IN_A_TASK = 25_000, 8 << 20  # pairs, and bytes of one side


def verdicts_on(
    work: Workspace,
    criteria: Criteria,
    survey: Survey,
    candidates: str,
    sides: tuple[Texts, Texts],
    extent: Extent,
) -> str:
    """Gives a table of VERDICTS, for the pairs that match and any near misses that are wanted."""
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
        f"SELECT later, earlier, a.scope <> b.scope AS has_other_label, {selected} "
        f"FROM {half} AS a JOIN {earlier} AS b ON earlier = b.number"
    )
    named = ((alias, pa.string()) for alias in texts)
    given = pa.schema([*_PAIR, ("has_other_label", pa.bool_()), *named])
    run = functools.partial(_judge, criteria.sent(work), survey.sent(work))
    step = Step("verdicts", run, given, VERDICTS, effort=criteria.effort)
    found = work.map(step, pairs, min(_IN_A_TASK, extent.fitting(_BYTES_IN_A_TASK)))
    return database.keep("kept verdicts", f"SELECT * FROM {found}")


def matches_in(database: Database, verdicts: str, inherits: bool) -> str:
    """Gives later, earlier and score, for the verdicts that call two rows the same.

    If it `inherits`, a copy with a typo has its original's matches too, and so shares its fate.
    """
    same = f"(SELECT later, earlier, score FROM {verdicts} WHERE doubt < 0)"
    if not inherits:
        return same
    inherited = (
        f"SELECT copy.later, its.earlier, least(copy.score, its.score) FROM {verdicts} "
        f"AS copy JOIN {same} AS its ON copy.earlier = its.later WHERE copy.doubt = {COPY}"
    )
    return database.keep(
        "matches",
        "SELECT later, earlier, max(score) AS score "
        f"FROM (SELECT * FROM {same} UNION ALL {inherited}) GROUP BY later, earlier",
    )


def best_of(matches: str, count: int) -> str:
    """Keeps so many of each later row's matches, those with the highest scores."""
    rank = "row_number() OVER (PARTITION BY later ORDER BY score DESC, earlier)"
    ranked = f"(SELECT *, {rank} AS nth FROM {matches})"
    return f"(SELECT later, earlier, score FROM {ranked} WHERE nth <= {count})"


def _judge(sent_criteria: Sent, survey: Sent, pairs: pa.Table) -> pa.Table:
    criteria: Criteria = sent_criteria.open()
    later, earlier, has_other_label, *texts = pairs.columns
    shared = survey.open().shared if criteria.needs_shared_sentences else []
    both = zip(map(as_texts, texts[::2]), map(as_texts, texts[1::2]), strict=True)
    columns = [(Column.of(a, shared), Column.of(b, shared)) for a, b in both]
    scores, doubts = criteria.verdicts(columns)
    is_noted = ~np.isnan(scores) & ((doubts < 0) | criteria.notes_misses)
    doubts[(doubts < 0) & np.asarray(has_other_label)] = CONFLICT
    return pa.table([later, earlier, scores, doubts], schema=VERDICTS).filter(is_noted)
