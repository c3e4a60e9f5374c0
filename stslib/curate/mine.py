"""The job that finds the similar pairs in one corpus, or between two."""

from dataclasses import replace

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.detection.sentences import PAIR
from stslib.curate.curating import Outcome, Run, opened
from stslib.curate.export import Selection
from stslib.curate.search.mining import Mining
from stslib.pipeline.staged import PLACE, ROW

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


def mine(run: Run, mining: Mining) -> Outcome:
    if len(run.call.options.text) > 1:
        raise StsError("mine compares one column. Give --text once.")
    job = opened(run, mining.settings, run.others())
    schema = pa.schema([*SCHEMA, *mining.added])
    search, _, summary = job.read(job.workspace([schema]), mining.criteria, job.corpus.readers)
    found, database = search.run(), search.work.database
    pairs = database.keep("pairs", f"SELECT * FROM {mining.pairs(found)}")
    result = job.result(summary, found, pairs=database.count(pairs))
    query = f"SELECT {', '.join(schema.names)} FROM {pairs}"
    rows = Selection(database, query, mining.ORDER, schema, result["pairs"])
    record = replace(job.record(result), a=PAIR[0], b=PAIR[1])
    return Outcome(result | job.outputs.write([rows], [record], record.results["mine"]))
