"""sts features"""

from typing import Annotated, Any

from typer import Option

from stslib.cli import options
from stslib.cli.score import announce
from stslib.corpus.summary import MAX_ERROR_RATE


@options.command
def features(
    inputs: options.Inputs,
    reading: Any,
    output: Annotated[
        str, Option("--output", "-o", metavar="TABLE", help="A path, a URI, or table:NAME.")
    ],
    system: options.System = "default",
    lexicon: options.LexiconFolder = None,
    overwrite: options.Overwrite = False,
    max_error_rate: options.MaxErrorRate = MAX_ERROR_RATE,
    committer: options.Committer = None,
    as_json: options.Json = False,
) -> None:
    """Write a system's named features to a Delta table.

    Example: sts features pairs.tsv --system sri2 -o features
    """
    from stslib.models.extractor import extractor_for
    from stslib.models.feature_columns import FeatureColumns
    from stslib.models.recipe import read_recipe
    from stslib.spark._corpus_job import CorpusJob

    recipe = read_recipe(system)
    columns = FeatureColumns(recipe.name, extractor_for(recipe, lexicon))
    with options.lazy_spark("features", delta=committer != "deltalake") as spark:
        job = CorpusJob(spark, columns, reading, overwrite, max_error_rate, committer)
        announce(job.run(inputs, output), as_json)
