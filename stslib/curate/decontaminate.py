"""The job that removes the rows that hold a benchmark's item."""

import functools
import logging
from pathlib import Path
from typing import Any

import pyarrow as pa

from stslib.corpus.detection.sentences import Sentences
from stslib.corpus.formats.nested import with_sentences
from stslib.corpus.reader import Reader
from stslib.corpus.types import has_text
from stslib.curate.corpora import RAW
from stslib.curate.curating import Outcome, Run, opened
from stslib.curate.leaks.fields import row_texts
from stslib.curate.leaks.finder import LEAK, NEAR_MISS, NOTED, Finder
from stslib.curate.leaks.reading import read_items
from stslib.curate.search.criteria import Criteria
from stslib.evaluation.templates import rendered
from stslib.pipeline.engine import Sent
from stslib.pipeline.staged import KNOWN_ROW, NUMBER, ROWS_A_PART, Inputs, Staged, stage
from stslib.pipeline.summary import Summary

log = logging.getLogger(__name__)

_EFFORT = 8  # times that of scoring as many bytes
_SHOWN = 100  # leaks of each kind, in the report


def decontaminate(run: Run, item: list[str], criteria: Criteria) -> Outcome:
    """Writes the clean rows to the first output, and the leaks to the second, if any."""
    call, others = run.call, run.others()
    items, warnings = read_items(run.engine, others, call.options, item)
    finder, takes_all = Finder(criteria, items), call.options.takes_any
    settings = {
        "min_score": criteria.given.min_score,
        "min_confidence": criteria.given.min_confidence,
        "against": finder.identity[-1],
    }
    prepare = _whole_rows if takes_all else lambda same: same
    job = opened(run, settings, others, criteria.judge_name, grows=True, prepare=prepare)
    if done := job.nothing_new(kept=0, removed=0, verbatim=0, benchmarks={}):
        return done
    corpus, work = job.corpus, job.workspace(job.schemas(LEAK))
    named = map(corpus.common.columns.field, corpus.common.sentences.names)
    fields = [*(corpus.columns if takes_all else named), RAW]
    log.info("Looking for them in %s.", "every field" if takes_all else "those texts")
    with_text = [f.name for f in fields if f is not RAW and has_text(f.type)]
    readers = job.readers(work, revision := job.revision(work, job.schemas(LEAK), with_text), False)
    job.progress.begin("searching")
    change = functools.partial(_with_leaks, fields, work.send(finder, finder.identity))
    inputs = Inputs(readers, corpus.common, corpus.limit, corpus.schema)
    staged = stage(work, "rows", inputs, change, NOTED, _EFFORT, may_read_twice=True)
    database, summary = work.database, Summary("", staged.counts, warnings=warnings)
    noted = staged.view(pa.schema([NUMBER, KNOWN_ROW, ("sts_source", pa.string()), *NOTED])).named
    leaks = database.keep("leaks", f"SELECT * FROM {noted} WHERE sts_score IS NOT NULL")
    marks = f"(SELECT sts_number AS number, {', '.join(LEAK.names)} FROM {leaks})"
    marked = staged.marked(marks, LEAK)
    leaked = database.rows(f"SELECT DISTINCT * FROM (SELECT explode(sts_items) FROM {leaks})")
    result = job.result(
        summary,
        kept=summary.rows - marked.size,
        removed=marked.size,
        verbatim=database.count(f"(SELECT * FROM {leaks} WHERE sts_is_verbatim)"),
        benchmarks=finder.shares(number for (number,) in leaked),
    )
    job.report(lambda: _page(call.inputs, staged, noted, finder, result))
    return job.outcome(
        result | job.divide(marked, LEAK, job.record(result), "sts_passage", revision)
    )


def _whole_rows(reader: Reader) -> Reader:
    """No column is singled out, so files may differ in where their text is."""
    return with_sentences(reader, Sentences.of([]))


def _with_leaks(fields: list[pa.Field], finder: Sent, batch: pa.RecordBatch) -> pa.RecordBatch:
    found = finder.open().leaks(row_texts(batch, fields))
    added = (column.combine_chunks() for column in found.columns)
    return pa.record_batch([*batch.columns, *added], schema=pa.schema([*batch.schema, *NOTED]))


def _page(
    inputs: list[str], staged: Staged, noted: str, finder: Finder, result: dict[str, Any]
) -> str:
    def listed(columns: pa.Schema, condition: str, order: str) -> list[tuple[Any, ...]]:
        return staged.work.database.rows(
            f"SELECT {', '.join(columns.names)}, sts_source, "
            f"coalesce(sts_known_row, sts_number + to_row) FROM {noted} JOIN "
            f"{staged.shifts} ON sts_number DIV {ROWS_A_PART} = part "
            f"AND sts_source = shifted_source WHERE {condition} "
            f"ORDER BY {order}, sts_number LIMIT {_SHOWN}"
        )

    misses = listed(NEAR_MISS, "sts_score IS NULL AND sts_near_score > 0", "sts_near_score DESC")
    return rendered(
        Path(__file__).with_suffix(".html"),
        inputs=", ".join(inputs),
        result=result,
        reworded=listed(LEAK, "NOT sts_is_verbatim", "sts_confidence, sts_score"),
        verbatim=listed(LEAK, "sts_is_verbatim", "sts_score"),
        misses=finder.criteria.judge and [(*miss, finder.why_not(*miss[:2])) for miss in misses],
    )
