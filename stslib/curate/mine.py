"""The job that finds the similar pairs in one corpus, or between two."""

from dataclasses import replace
from typing import Any

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.detection.sentences import PAIR
from stslib.curate.corpora import PLACE, Searching
from stslib.curate.export import Selection

SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in PAIR),
        ("sts_score", pa.float64()),
        *PLACE,
        ("sts_match_source", pa.string()),
        ("sts_match_position", pa.int64()),
    ]
)
ORDER = "one, sts_score DESC, other"


def mine(job: Searching) -> dict[str, Any]:
    if len(job.corpus.common.sentences.names) > 1:
        raise StsError("mine compares one column. Give --text once.")
    search = job.begin([SCHEMA])
    database = search.work.database
    pairs = database.keep(f"SELECT * FROM {search.pairs()}")
    ((count,),) = database.rows(f"SELECT count(*) FROM {pairs}")
    result, record = job.result("mine", pairs=count)
    rows = Selection(
        database, f"SELECT {', '.join(SCHEMA.names)} FROM {pairs}", ORDER, SCHEMA, count
    )
    return result | job.outputs.write([rows], [replace(record, a=PAIR[0], b=PAIR[1])], result)
