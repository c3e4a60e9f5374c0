"""The job that finds the similar pairs in one corpus, or between two."""

from dataclasses import replace

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.detection.columns import find_column
from stslib.corpus.detection.sentences import PAIR
from stslib.corpus.others import KEY
from stslib.curate.curating import Outcome, Run, against, opened
from stslib.curate.export import Selection
from stslib.curate.search.mining import IDS, Mining, with_ids
from stslib.pipeline.staged import NUMBER, PLACE, ROW

SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in PAIR),
        ("sts_score", pa.float64()),
        *PLACE,
        ("sts_match_source", pa.string()),
        ("sts_match_position", pa.int64()),
        ROW,
        ("sts_match_row", pa.int64()),
    ]
)


def mine(run: Run, mining: Mining, key: str | None = None) -> Outcome:
    if len(run.call.options.text) > 1:
        raise StsError("mine compares one column. Give --text once.")
    job = opened(run, mining.settings | ({"id": key} if key else {}), run.others())
    theirs, keys = job.others_opened(key), list[pa.Field]()
    if key and job.corpus.readers:
        columns = job.corpus.common.columns
        keys = [columns.field(find_column(key, columns.names, "the input"))] * 2
        keys[1] = theirs.common.columns.field(KEY) if theirs and theirs.readers else keys[1]
    schema = pa.schema([*SCHEMA, *mining.added, *map(pa.Field.with_name, keys, IDS)])
    search, staged, summary = job.read(job.workspace([schema]), mining.criteria, job.corpus.readers)
    search, other = against(search, theirs, summary) if theirs else (search, staged)
    found, database = search.run(), search.work.database
    views = (
        side.view(pa.schema([NUMBER, k])).name
        for side, k in zip((staged, other), keys, strict=False)
    )
    pairs = database.keep(
        "pairs", f"SELECT * FROM {with_ids(database, mining.pairs(found), views)}"
    )
    result = job.result(summary, found, pairs=database.count(pairs))
    query = f"SELECT {', '.join(schema.names)} FROM {pairs}"
    rows = Selection(database, query, mining.ORDER, schema, result["pairs"])
    record = replace(job.record(result), a=PAIR[0], b=PAIR[1])
    return Outcome(result | job.outputs.write([rows], [record], record.results["mine"]))
