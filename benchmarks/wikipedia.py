"""`prepare`'s Wikipedia stages on a tenth of the articles, and on all. --copies multiplies both."""

import sys
import tempfile

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.common import arguments, markdown, measured

STAGES = """
import sys
from stslib.lexicon.lexicon import lexicon_folder
from stslib.spark._prepare import spread_over
from stslib.spark._session import session
from stslib.spark._wikipedia import Wikipedia
morphology = lexicon_folder()["wordnet"]
with session("wikipedia") as spark, Wikipedia(spark, sys.argv[1], morphology) as pages:
    pages.concept_vectors().entries(0.9, spread_over(spark)), pages.links()
"""

if __name__ == "__main__":
    given = arguments(__doc__, copies=1)
    articles, rows = pq.read_table(given.data / "wikipedia/schools-2007"), []
    for some in (articles.take(list(range(0, len(articles), 10))), articles):
        with tempfile.TemporaryDirectory() as folder:
            for copy in range(given.copies):
                titles = pc.binary_join_element_wise(
                    some["title"],
                    pa.scalar("_" * copy, some["title"].type),
                    pa.scalar("", some["title"].type),
                )
                pq.write_table(
                    some.drop_columns("title").append_column("title", titles),
                    f"{folder}/{copy}.parquet",
                    row_group_size=500,
                )
            found = measured([sys.executable, "-c", STAGES, folder])
        rows.append([len(some) * given.copies, round(found["seconds"]), round(found["driver"])])
    markdown(["articles", "seconds", "Python driver's peak MB"], rows)
