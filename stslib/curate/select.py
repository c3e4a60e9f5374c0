"""The job that picks a subset which covers the corpus."""

import pyarrow as pa

from stslib.corpus.writing.writers import check_fits
from stslib.curate.corpora import RAW
from stslib.curate.curating import Outcome, Run, opened
from stslib.curate.search.selecting import WEIGHT, Selecting
from stslib.pipeline.staged import PLACE, ROW


def select(run: Run, selecting: Selecting) -> Outcome:
    job = opened(run, selecting.settings)
    (target,), origin = job.outputs.targets, job.corpus.origin(is_whole=False)
    schema = pa.schema(
        [*job.corpus.columns, *WEIGHT, *([*PLACE, RAW, ROW] if target.table else [])]
    )
    check_fits(target.format, 0, schema.names, origin)
    work = job.workspace([schema])
    search, staged, summary = job.read(work, selecting.criteria, job.corpus.readers)
    marks, warnings = selecting.selected(search)
    summary.warnings += warnings
    if staged.has_raw_rows and not target.table:
        schema = schema.append(RAW)
    rows = staged.marked(marks, WEIGHT).rows(True, schema, origin)
    record = job.record(result := job.result(summary, selected=rows.size))
    return Outcome(result | job.outputs.write([rows], [record], record.results["select"]))
