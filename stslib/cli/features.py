"""sts features"""

from typing import Any

from stslib.cli import options
from stslib.cli.score import announce, check_has_output, stream
from stslib.pipeline.summary import MAX_ERROR_RATE


@options.command
def features(
    inputs: options.Inputs,
    reading: Any,
    running: Any,
    output: options.OutputTable = None,
    system: options.System = "default",
    lexicon: options.LexiconFolder = None,
    key: options.Key = None,
    partition_by: options.PartitionBy = None,
    overwrite: options.Overwrite = False,
    discard_archived: options.DiscardArchived = False,
    max_error_rate: options.MaxErrorRate = MAX_ERROR_RATE,
    as_json: options.Summary = False,
) -> None:
    """Write a system's named features to a Delta table, or without -o to standard output.

    Example: sts features pairs.tsv --system sri2 -o features
    """
    from stslib.models.lexical.extractor import extractor_for
    from stslib.models.lexical.feature_columns import FeatureColumns
    from stslib.models.lexical.recipe import read_recipe
    from stslib.tables.table import Table
    from stslib.tasks.score import CorpusJob

    recipe = read_recipe(system)
    columns = FeatureColumns(recipe.name, extractor_for(recipe, lexicon), recipe.languages)
    if output is None:
        check_has_output(key, partition_by)
        stream(inputs, reading, running, columns, ("tsv", False), max_error_rate, as_json)
        return

    def job(engine: Any) -> None:
        writing = CorpusJob(
            engine, columns, reading, overwrite, max_error_rate, None, key, discard_archived
        )
        announce(writing.run(inputs, Table(output, engine, partition_by or ())), as_json)

    running.run("features", inputs, [output], job)
