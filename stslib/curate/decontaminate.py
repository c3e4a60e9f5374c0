"""The job that removes the rows that hold a benchmark's item."""

import functools
import logging
from pathlib import Path
from typing import Any

import pyarrow as pa

from stslib.corpus.detection.sentences import Sentences
from stslib.corpus.formats.nested import with_sentences
from stslib.corpus.reader import Reader
from stslib.curate.corpora import RAW
from stslib.curate.curating import Curating
from stslib.curate.leaks.fields import row_texts
from stslib.curate.leaks.finder import LEAK, NEAR_MISS, NOTED, Finder
from stslib.curate.leaks.reading import read_items
from stslib.curate.search.criteria import Criteria
from stslib.evaluation.templates import rendered
from stslib.pipeline.engine import Database, Sent
from stslib.pipeline.staged import NUMBER, ROWS_A_PART, Staged, stage

log = logging.getLogger(__name__)

_EFFORT = 8  # times that of scoring as many bytes
_SHOWN = 100  # leaks of each kind, in the report


def decontaminate(job: Curating, item: list[str], criteria: Criteria) -> dict[str, Any]:
    """Writes the clean rows to the first output, and the leaks to the second, if any."""
    call, others = job.call, job.find(job.call.against)
    items, warnings = read_items(job.engine, others, call.options, item)
    finder, takes_all = Finder(criteria, items), call.options.takes_any
    settings = {"min_score": criteria.given_score, "against": finder.identity[-1]}
    prepare = _whole_rows if takes_all else lambda same: same
    job.open(settings, others, criteria.judge_name, grows=True, prepare=prepare)
    job.summary.warnings += warnings
    if job.has_nothing_new:
        counts = dict.fromkeys(("kept", "removed", "verbatim"), 0)
        return job.summary.to_dict() | counts | {"benchmarks": {}}
    corpus, work = job.corpus, job.begin(job.schemas(LEAK))
    named = map(corpus.common.columns.field, corpus.common.sentences.names)
    fields = [*(corpus.columns if takes_all else named), RAW]
    log.info("Looking for them in %s.", "every field" if takes_all else "those texts")
    job.progress.begin("searching")
    change = functools.partial(_with_leaks, fields, work.send(finder, finder.identity))
    schema = pa.schema([*corpus.schema, *NOTED])
    staged = stage(
        work, "rows", corpus.readers, corpus.common, corpus.limit, change, schema, _EFFORT
    )
    job.summary.counts, database = staged.counts, work.database
    noted = staged.view(pa.schema([NUMBER, ("sts_source", pa.string()), *NOTED])).named
    leaks = database.keep(f"SELECT * FROM {noted} WHERE sts_score IS NOT NULL")
    marks = f"SELECT sts_number AS number, {', '.join(LEAK.names)} FROM {leaks}"
    marked = staged.marked(marks, LEAK)
    result = job.summary.to_dict() | {"kept": job.summary.rows - marked.size}
    result |= {"removed": marked.size, **_summed_up(database, leaks, finder), **job.judged}
    job.report(lambda: _page(call.inputs, staged, noted, finder, result))
    return job.divide(marked, LEAK, job.record(result), "sts_passage")


def _summed_up(database: Database, leaks: str, finder: Finder) -> dict[str, Any]:
    ((verbatim,),) = database.rows(f"SELECT count(*) FROM {leaks} WHERE sts_is_verbatim")
    leaked = database.rows(f"SELECT DISTINCT * FROM (SELECT explode(sts_items) FROM {leaks})")
    return {"verbatim": verbatim, "benchmarks": finder.shares(item for (item,) in leaked)}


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
            f"SELECT {', '.join(columns.names)}, sts_source, sts_number + to_row FROM {noted} JOIN "
            f"{staged.shifts} ON sts_number DIV {ROWS_A_PART} = part "
            f"AND sts_source = shifted_source WHERE {condition} "
            f"ORDER BY {order}, sts_number LIMIT {_SHOWN}"
        )

    misses = listed(NEAR_MISS, "sts_score IS NULL AND sts_near_score > 0", "sts_near_score DESC")
    return rendered(
        Path(__file__).with_suffix(".html"),
        inputs=", ".join(inputs),
        result=result,
        reworded=listed(LEAK, "NOT sts_is_verbatim", "sts_score"),
        verbatim=listed(LEAK, "sts_is_verbatim", "sts_score"),
        misses=finder.criteria.judge and [(*miss, finder.why_not(*miss[:3])) for miss in misses],
    )
