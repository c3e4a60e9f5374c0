"""`prepare`'s Wikipedia stages on Wikipedia for Schools, and on ten renamed copies of it."""

import sys
import tempfile

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.common import arguments, markdown, measured

STAGES = """
import sys
from stslib.lexicon.lexicon import lexicon_folder
from stslib.engines.spark.prepare import map_ranges_on
from stslib.engines.spark.session import session
from stslib.engines.spark.wikipedia import Wikipedia
morphology = lexicon_folder()["wordnet"]
with session("wikipedia") as spark, Wikipedia(spark, sys.argv[1], morphology) as pages:
    pages.concept_vectors().entries(0.9, map_ranges_on(spark)), pages.links(), pages.frequency()
"""


def renamed(articles: pa.Table, copy: int) -> pa.Table:
    """A copy links to the first one's articles, as more articles link to the same ones."""
    titles = [f"{title} {copy}" if copy else title for title in articles["title"].to_pylist()]
    return articles.drop_columns("title").append_column("title", pa.array(titles))


if __name__ == "__main__":
    given = arguments(__doc__, copies=10)
    articles, rows = pq.read_table(given.data / "wikipedia/schools-2007"), []
    for copies in (1, given.copies):
        with tempfile.TemporaryDirectory() as folder:
            for copy in range(copies):
                path = f"{folder}/{copy}.parquet"
                pq.write_table(renamed(articles, copy), path, row_group_size=500)
            found = measured([sys.executable, "-c", STAGES, folder])
        figures = (round(found[key]) for key in ("seconds", "driver", "all"))
        rows.append([len(articles) * copies, *figures])
    markdown(["articles", "seconds", "Python driver's peak MB", "all processes' peak MB"], rows)
