"""The job that gives every row its cluster, and its side of a split."""

from typing import Any

import pyarrow as pa

from stslib.corpus.formats.nested import with_paths
from stslib.corpus.reader import Reader
from stslib.corpus.types import is_list
from stslib.corpus.writing.writers import check_fits
from stslib.curate.corpora import RAW
from stslib.curate.curating import Curating
from stslib.curate.search.splitting import ADDED, Splitting
from stslib.pipeline.staged import PLACE, ROW


def split(job: Curating, splitting: Splitting) -> dict[str, Any]:
    job.open(splitting.settings, prepare=_with_lists_joined)
    (target,), origin = job.outputs.targets, job.corpus.origin(is_whole=False)
    schema = pa.schema([*job.corpus.columns, *ADDED, *([*PLACE, RAW, ROW] if target.table else [])])
    check_fits(target.format, 0, schema.names, origin)
    search, staged = job.search(splitting.criteria, [schema])
    if staged.has_raw_rows and not (target.table or target.takes(origin)):
        schema = schema.append(RAW)
    found = splitting.split(search)
    job.summary.warnings += found.warnings
    result = job.searched(found.search, **found.counts)
    rows = staged.marked(f"SELECT * FROM {found.marks}", ADDED).rows(True, schema, origin)
    return result | job.outputs.write([rows], [job.record(result)], result)


def _with_lists_joined(reader: Reader) -> Reader:
    lists = [n for n in reader.sentences.names if is_list(reader.schema.field(n).type)]
    sentences = reader.sentences.renamed({name: f"{name}[]" for name in lists})
    return with_paths(reader, (), sentences) if lists else reader
