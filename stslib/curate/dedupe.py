"""The job that keeps one of each set of duplicates, or removes what another corpus has."""

import logging
from typing import Any

import pyarrow as pa

from stslib.curate.curating import Curating
from stslib.curate.evidence import evidence_page
from stslib.curate.export import Selection
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.doubtful import CONFLICTS, REVIEW, conflicts_in, to_review, widened
from stslib.curate.search.search import Search
from stslib.curate.stored_index import StoredIndex
from stslib.pipeline.inputs import identity

log = logging.getLogger(__name__)

_MATCH = pa.schema(
    [
        ("sts_match", pa.string()),
        ("sts_match_source", pa.string()),
        ("sts_match_position", pa.int64()),
        ("sts_score", pa.float64()),
        ("sts_match_row", pa.int64()),
    ]
)
_SHOWN, _BRIEFLY = 5, 60  # conflicts on standard error, and characters of each text


def dedupe(job: Curating, criteria: Criteria) -> dict[str, Any]:
    """Writes the kept rows to the first output, and the removed ones to the second, if any."""
    call, others = job.call, job.find(job.call.against)
    settings = {"min_score": criteria.given_score, "label": call.label}
    settings |= {"keep": None if call.keep == "first" else call.keep}
    against = [str(identity(source)) for source in others] or None
    job.open(settings | {"against": against}, others, judge=criteria.judge_name, grows=True)
    if job.has_nothing_new:
        return job.summary.to_dict() | {"kept": 0, "removed": 0, "copies": 0, "set_aside": []}
    log.info("%s", job.corpus.comparing)
    search, staged = job.search(criteria, job.schemas(_MATCH))
    database, table = search.work.database, job.outputs.targets[0].table
    index = StoredIndex(table, search, job.corpus) if table and not against else None
    if index and job.before:
        search.kept = index.opened()
    job.summary.warnings += search.warn_if_longer()
    removals = database.keep(f"SELECT * FROM {search.removals()}")
    marks = f"SELECT given AS number, match, source, place, score, in_file FROM {removals}"
    marked = staged.marked(marks, _MATCH)
    ((copies,),) = database.rows(f"SELECT count(*) FROM {removals} WHERE is_copy")
    kept = job.summary.rows - marked.size
    result = job.searched(search, kept=kept, removed=marked.size, copies=copies)
    result["compared"] = [*job.corpus.comparing.texts, *(job.corpus.comparing.exact or ())]
    conflicts = _conflicts(search) if call.label else None
    result |= {"conflicts": conflicts.size} if conflicts else {}
    wide = widened(search)
    job.report(lambda: evidence_page(call.inputs, search, wide, removals, conflicts, result))
    beside = {call.conflicts: conflicts, call.review: call.review and _review(search, wide)}
    record = job.record(result)
    record.index = index.saved(removals, kept) if index else {}
    result = job.divide(marked, _MATCH, record, job.corpus.common.sentences.a)
    if index:
        index.tidy()
    job.write_beside({name: rows for name, rows in beside.items() if name and rows})
    return result


def _conflicts(search: Search) -> Selection:
    database, conflicts = search.work.database, conflicts_in(search)
    ((count,),) = database.rows(f"SELECT count(*) FROM {conflicts}")
    rows = Selection(database, f"SELECT * FROM {conflicts}", "sts_row, sentence1", CONFLICTS, count)
    if count:
        log.info("%s rows are duplicates but for their labels, and stay:", f"{count:,}")
    for a, one, b, other, *_ in database.rows(f"{rows.query} ORDER BY {rows.order} LIMIT {_SHOWN}"):
        log.info("  %r is %s, but %r is %s", a[:_BRIEFLY], one, b[:_BRIEFLY], other)
    return rows


def _review(search: Search, wide: Search) -> Selection:
    pairs, database = to_review(search, wide), search.work.database
    numbered = database.load(pairs.append_column("nth", pa.array(range(len(pairs)), pa.int64())))
    query = f"SELECT {', '.join(REVIEW.names)} FROM {numbered.named}"
    return Selection(database, query, "nth", REVIEW, len(pairs))
