"""The job that gives each row of one table its match in another."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.writing.writers import check_fits
from stslib.curate.corpora import RAW, Corpus, options_for_others
from stslib.curate.curating import Curating, Outcome, Run, against, opened
from stslib.curate.doubtful_matches import matches_page, matches_to_review
from stslib.curate.export import Rows, Selection
from stslib.curate.search.joining import Joined, Joining, right_names, with_right_texts
from stslib.curate.search.rivals import MEASURES
from stslib.pipeline.inputs import open_inputs
from stslib.pipeline.staged import NUMBER, PLACE, ROW, Staged

log = logging.getLogger(__name__)


def join(run: Run, joining: Joining, right_on: Sequence[str], groups: Sequence[str]) -> Outcome:
    settings = joining.settings | {"right_on": right_on, "groups": groups}
    job = opened(run, settings, run.others())
    job = replace(job, corpus=job.corpus.grouped_by(groups))
    right = _right_table(job, right_on).grouped_by(groups)
    texts = (" and ".join(side.comparing.texts) for side in (job.corpus, right))
    log.info("Matching %s with %s.", *texts)
    work = job.workspace([_schema(job, joining, _gained(job, right.columns))])
    search, staged, summary = job.read(work, joining.criteria, job.corpus.readers)
    search, theirs = against(search, right, summary)
    joined = joining.joined(search)
    summary.warnings += joined.warnings

    matched = work.database.count(f"(SELECT * FROM {joined.matches} WHERE nth = 1)")
    result = job.result(summary, matched=matched, unmatched=summary.rows - matched)
    job.report(lambda: matches_page(run.call.inputs, work.database, joining, joined, result))
    if name := run.call.review:
        job.write_beside(
            name, Selection.of(work.database, matches_to_review(work.database, joined))
        )
    job.progress.begin("writing")
    columns = [*right.columns, *([RAW] if theirs.has_raw_rows else [])]
    rows, record = _rows(job, joining, joined, (staged, theirs), columns), job.record(result)
    return Outcome(result | job.outputs.write([rows], [record], record.results["join"]))


def _right_table(job: Curating, right_on: Sequence[str]) -> Corpus:
    call, engine, _ = job.run

    def opened_on(names: Sequence[str]) -> Corpus:
        options = options_for_others(call.options, names)
        return Corpus.of(open_inputs(engine, job.others, options), job.corpus.common.naming)

    try:
        return with_right_texts(opened_on, call.options.text, right_on)
    except StsError as error:
        raise StsError(str(error).replace("--text", "--right-on")) from None


def _gained(job: Curating, columns: Sequence[pa.Field]) -> pa.Schema:
    """The right table's columns, under the names that they have beside the left's."""
    own = [field.name for field in (*job.corpus.columns, RAW)]
    names = right_names(own, [field.name for field in columns])
    return pa.schema([*map(pa.Field.with_name, columns, names), *MEASURES])


def _schema(job: Curating, joining: Joining, gained: pa.Schema) -> pa.Schema:
    (target,) = job.outputs.targets
    added = [
        *(gained if joining.how != "anti" else ()),
        *([*PLACE, RAW, ROW] if target.table else ()),
    ]
    schema = pa.schema([*job.corpus.columns, *added])
    check_fits(target.format, 0, schema.names, job.corpus.origin(True) if not added else None)
    return schema


def _rows(
    job: Curating,
    joining: Joining,
    joined: Joined,
    sides: tuple[Staged, Staged],
    columns: Sequence[pa.Field],
) -> Rows:
    (staged, theirs), (target,) = sides, job.outputs.targets
    schema = _schema(job, joining, gained := _gained(job, columns))
    origin = job.corpus.origin(is_whole=True) if joining.how == "anti" else None
    if staged.has_raw_rows and not (target.table or target.takes(origin)):
        schema = schema.append(RAW)
    if joining.how == "anti":
        marks = f"(SELECT number, sts_score, sts_margin, sts_confidence FROM {joined.matches})"
        return staged.marked(marks, MEASURES).rows(False, schema, origin)
    view = theirs.view(pa.schema([*columns, NUMBER]))
    *listed, number = view.columns
    marks = (
        f"(SELECT number, {', '.join([*listed, *MEASURES.names])} FROM {joining.rows(joined)} "
        f"AS own LEFT JOIN {view.name} ON earlier = {number})"
    )
    order = "number, sts_confidence DESC, sts_score DESC"
    return staged.marked(marks, gained, order).rows(True, schema, None)
