"""The job that keeps the first of each set of near-duplicates, or removes leaks."""

from typing import Any

import pyarrow as pa

from stslib.curate.curating import Curating
from stslib.curate.evidence import evidence_page
from stslib.curate.search.criteria import Criteria
from stslib.curate.stored_index import StoredIndex
from stslib.pipeline.inputs import identity

_MATCH = pa.schema(
    [
        ("sts_match", pa.string()),
        ("sts_match_source", pa.string()),
        ("sts_match_position", pa.int64()),
        ("sts_score", pa.float64()),
        ("sts_match_row", pa.int64()),
    ]
)


def dedupe(job: Curating, criteria: Criteria) -> dict[str, Any]:
    """Writes the kept rows to the first output, and the removed ones to the second, if any."""
    others = job.find(job.call.against)
    against = [str(identity(source)) for source in others] or None
    job.open({"min_score": criteria.given_score, "against": against}, others, grows=True)
    if job.has_nothing_new:
        return job.summary.to_dict() | {"kept": 0, "removed": 0, "copies": 0, "set_aside": []}
    search, staged = job.search(criteria, job.schemas(_MATCH))
    database, table = search.work.database, job.outputs.targets[0].table
    index = StoredIndex(table, search) if table and not against else None
    if index and job.before:
        search.kept = index.opened(job.corpus, job.call.options.roles)
    job.summary.warnings += search.warn_if_longer()
    removals = database.keep(f"SELECT * FROM {search.removals()}")
    marks = f"SELECT number, match, source, place, score, in_file FROM {removals}"
    marked = staged.marked(marks, _MATCH)
    ((copies,),) = database.rows(f"SELECT count(*) FROM {removals} WHERE is_copy")
    kept = job.summary.rows - marked.size
    result = job.searched(search, kept=kept, removed=marked.size, copies=copies)
    job.report(lambda: evidence_page(job.call.inputs, search, removals, result))
    record = job.record(result)
    record.index = index.saved(removals, kept) if index else {}
    result = job.divide(marked, _MATCH, record, job.corpus.common.sentences.a)
    if index:
        index.tidy()
    return result
