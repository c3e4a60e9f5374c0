"""The job that gives every row its cluster, and its side of a split."""

import re

import pyarrow as pa

from stslib.corpus.formats.nested import with_sentences
from stslib.corpus.reader import Reader
from stslib.corpus.types import is_list
from stslib.corpus.writing.writers import check_fits
from stslib.curate.corpora import RAW
from stslib.curate.curating import Outcome, Run, opened
from stslib.curate.search.splitting import ADDED, Splitting
from stslib.pipeline.staged import PLACE, ROW


def split(run: Run, splitting: Splitting) -> Outcome:
    job = opened(
        run, splitting.settings, judge=splitting.criteria.judge_name, prepare=_with_lists_joined
    )
    (target,), origin = job.outputs.targets, job.corpus.origin(is_whole=False)
    added = pa.schema([*ADDED, *([*PLACE, RAW, ROW] if target.table else [])])
    names = _first_names([field.name for field in job.corpus.columns], [*added.names, RAW.name])
    schema = pa.schema(
        [*(field.with_name(names[field.name]) for field in job.corpus.columns), *added]
    )
    check_fits(target.format, 0, schema.names, origin)
    work = job.workspace([schema])
    search, staged, summary = job.read(work, splitting.criteria, job.corpus.readers)
    if staged.has_raw_rows and not target.table:
        schema = schema.append(RAW)
    sides = splitting.split(search)
    summary.warnings += sides.warnings
    result = job.result(summary, sides.found, **sides.counts)
    rows = staged.marked(sides.marks, ADDED).rows(True, schema, origin, names)
    record = job.record(result)
    return Outcome(result | job.outputs.write([rows], [record], record.results["split"]))


def _first_names(staged: list[str], written: list[str]) -> dict[str, str]:
    """Staging calls every sts_x sts_previous_x. Only those that a split writes need stay so."""
    first = {name: re.sub("^sts_previous_", "sts_", name) for name in staged}
    return {name: name if was in written else was for name, was in first.items()}


def _with_lists_joined(reader: Reader) -> Reader:
    lists = [n for n in reader.sentences.names if is_list(reader.schema.field(n).type)]
    sentences = reader.sentences.renamed({name: f"{name}[]" for name in lists})
    return with_sentences(reader, sentences) if lists else reader
