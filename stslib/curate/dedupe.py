"""The job that keeps one of each set of duplicates, or removes what another corpus has."""

import logging
from dataclasses import replace
from typing import Any

import pyarrow as pa

from stslib.corpus.detection.columns import find_column
from stslib.curate.curating import Outcome, Run, against, opened
from stslib.curate.evidence import evidence_page
from stslib.curate.export import Selection
from stslib.curate.kept_apart import kept_apart
from stslib.curate.lengths import warn_if_rows_are_longer
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.doubtful import CONFLICTS, conflicts_in, to_review, widened
from stslib.curate.search.removals import (
    LOSSES,
    WORST_FIRST,
    likely_duplicates,
    log_likely,
    losses_in,
    removed_rows,
    with_matches,
)
from stslib.curate.search.search import Found
from stslib.curate.stored_index import StoredIndex, tidy_index
from stslib.pipeline.inputs import edition, last_commit
from stslib.pipeline.staged import NUMBER, Staged

log = logging.getLogger(__name__)

_MATCH = pa.schema(
    [
        ("sts_match", pa.string()),
        ("sts_match_source", pa.string()),
        ("sts_match_position", pa.int64()),
        ("sts_score", pa.float64()),
        ("sts_confidence", pa.float64()),
        ("sts_match_row", pa.int64()),
    ]
)
_NOT_STORED = (
    "kept rows have gone, and any duplicates of them were not stored, so they cannot come back. "
    "To store them from now on, add --removed TABLE."
)
_MOST_GROUPS = 1_000
_SHOWN, _BRIEFLY = 5, 60  # conflicts on standard error, and characters of each text


def dedupe(run: Run, criteria: Criteria) -> Outcome:
    """Writes the kept rows to the first output, and the removed ones to the second, if any."""
    call, others = run.call, run.others()
    settings = {
        "min_score": criteria.given.min_score,
        "min_confidence": criteria.given.min_confidence,
        "ignore": sorted(call.ignore) or None,
        "label": call.label,
        "keep": None if call.keep == "first" else call.keep,
        "against": [str(edition(source)) for source in others] or None,
        "against_commits": list(filter(None, map(last_commit, others))) or None,
    }
    job = opened(run, settings, others, criteria.judge_name, grows=True)
    if done := job.nothing_new(kept=0, removed=0, copies=0, set_aside=[]):
        return done
    comparing, table = job.corpus.comparing, job.outputs.targets[0].table
    log.info("%s", comparing)
    theirs, columns = job.others_opened(), job.corpus.common.columns
    by = call.by and columns.field(find_column(call.by, columns.names, "the input"))
    work = job.workspace(schemas := job.schemas(_MATCH))
    revision = job.revision(work, schemas, [*comparing.texts, *comparing.columns])
    stored = StoredIndex(table, work, criteria, job.corpus) if table and not call.against else None
    index = None
    if stored and job.growth and job.before:
        index = stored.opened(revision, job.growth.is_edited)
        revision = revision and revision.with_orphans(index.rows)
    search, staged, summary = job.read(work, criteria, job.readers(work, revision, True))
    search = against(search, theirs, summary)[0] if theirs else search
    summary.warnings += warn_if_rows_are_longer(search)
    if revision and index and index.has_lost and len(revision.outputs) < 2:
        summary.warnings.append(_NOT_STORED)
        log.warning(_NOT_STORED)
    found = replace(search, index=index).run()

    removed = removed_rows(found)
    marked = staged.marked(marks := with_matches(found, removed), _MATCH)
    copies = search.work.database.count(f"(SELECT * FROM {removed} WHERE is_copy)")
    kept = summary.rows - marked.size
    result = job.result(summary, found, kept=kept, removed=marked.size, copies=copies)
    result["compared"] = [*comparing.texts, *(comparing.exact or ())]
    likely = likely_duplicates(found, removed)
    result["likely"] = work.database.count(likely)
    log_likely(result["likely"], "--review FILE")
    result |= kept_apart(found, removed, comparing)
    conflicts = _conflicts(found) if call.label else None
    result |= {"conflicts": conflicts.size} if conflicts else {}
    result |= {"by": _losses(staged, by, marks)} if by else {}

    wide = widened(found.search) if call.report or call.review else found
    job.report(lambda: evidence_page(call.inputs, found, wide, removed, conflicts, result))
    review = Selection.of(work.database, to_review(found, wide, likely)) if call.review else None
    record = job.record(result)
    record.index = stored.saved(found, removed, record.turn, bool(revision)) if stored else {}
    result |= job.divide(marked, _MATCH, record, job.corpus.common.sentences.a, revision)
    tidy_index(table)
    for name, pairs in ((call.conflicts, conflicts), (call.review, review)):
        if name and pairs:
            job.write_beside(name, pairs)
    return job.outcome(result)


def _conflicts(found: Found) -> Selection:
    database, conflicts = found.search.work.database, conflicts_in(found)
    count = database.count(conflicts)
    rows = Selection(database, f"SELECT * FROM {conflicts}", "sts_row, sentence1", CONFLICTS, count)
    if count:
        log.info("%s rows are duplicates but for their labels, and stay:", f"{count:,}")
    for a, one, b, other, *_ in database.rows(f"{rows.query} ORDER BY {rows.order} LIMIT {_SHOWN}"):
        log.info("  %r is %s, but %r is %s", a[:_BRIEFLY], one, b[:_BRIEFLY], other)
    return rows


def _losses(staged: Staged, by: pa.Field, marks: str) -> list[dict[str, Any]]:
    view = staged.view(pa.schema([by, NUMBER]))
    database, rows = staged.work.database, f"(SELECT c0 AS name, c1 AS number FROM {view.name})"
    query = f"SELECT * FROM {losses_in(rows, marks)} ORDER BY {WORST_FIRST} LIMIT {_MOST_GROUPS}"
    return [dict(zip(LOSSES.names, row, strict=True)) for row in database.rows(query)]
