"""The job that keeps the first of each set of near-duplicates, or removes leaks."""

from dataclasses import replace
from typing import Any

import pyarrow as pa

from stslib.corpus.writing.writers import check_fits
from stslib.curate.corpora import PLACE, RAW, Searching

_MATCH = pa.schema(
    [
        ("sts_match", pa.string()),
        ("sts_match_source", pa.string()),
        ("sts_match_position", pa.int64()),
        ("sts_score", pa.float64()),
    ]
)


def dedupe(job: Searching) -> dict[str, Any]:
    """Writes the kept rows to the first output, and the removed ones to the second, if any."""
    corpus, first = job.corpus, job.outputs.targets[0]
    # A table's rows have no order, so they keep their places.
    kept = pa.schema([*corpus.columns, *([*PLACE, RAW] if first.table else [])])
    removed = pa.schema([*corpus.common.columns, *PLACE, *_MATCH, RAW])
    origins = corpus.origin(is_whole=True), corpus.origin(is_whole=False)
    for target, schema, origin in zip(job.outputs.targets, (kept, removed), origins, strict=False):
        check_fits(target.format, 0, schema.names, origin)
    search = job.begin([kept, removed])
    if not (first.table or first.takes(origins[0])) and job.staged.has_raw_rows:
        kept = kept.append(RAW)
        check_fits(first.format, 0, kept.names)
    database = search.work.database
    removals = database.keep(f"SELECT * FROM {search.removals()}")
    search.progress.begin("writing")
    marked = job.staged.marked(
        f"SELECT number, match, source, place, score FROM {removals}", _MATCH
    )
    ((copies,),) = database.rows(f"SELECT count(*) FROM {removals} WHERE is_copy")
    counts = {"kept": job.summary.rows - marked.size, "removed": marked.size, "copies": copies}
    result, record = job.result("dedupe", **counts)
    record.fix_columns(corpus.common.columns)
    selections = marked.rows(False, kept, origins[0]), marked.rows(True, removed, origins[1])
    records = record, replace(record, a=corpus.common.sentences.a, b="sts_match")
    return result | job.outputs.write(selections, records, result)
