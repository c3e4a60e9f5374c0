"""The job that finds the similar pairs in one corpus, or between two."""

from dataclasses import replace
from typing import Any

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.detection.sentences import PAIR
from stslib.curate.curating import Curating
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


def mine(job: Curating, mining: Mining) -> dict[str, Any]:
    job.open(mining.settings, job.find(job.call.against))
    if len(job.call.options.text) > 1:
        raise StsError("mine compares one column. Give --text once.")
    schema = pa.schema([*SCHEMA, *mining.added])
    search, _ = job.search(mining.criteria, [schema])
    database = search.work.database
    pairs = database.keep(f"SELECT * FROM {mining.pairs(search)}")
    ((count,),) = database.rows(f"SELECT count(*) FROM {pairs}")
    result = job.searched(search, pairs=count)
    query = f"SELECT {', '.join(schema.names)} FROM {pairs}"
    rows = Selection(database, query, mining.ORDER, schema, count)
    record = replace(job.record(result), a=PAIR[0], b=PAIR[1])
    return result | job.outputs.write([rows], [record], result)
