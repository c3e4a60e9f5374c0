"""sts mine"""

from typing import Annotated, Any

from typer import Option

from stslib.cli import options, searching


@options.command
def mine(
    inputs: options.Inputs,
    reading: Any,
    writing: Any,
    running: Any,
    against: Annotated[
        list[str] | None,
        Option(metavar="OTHER", help="Pair each text with those of this corpus. Repeatable."),
    ] = None,
    text: Annotated[
        list[str] | None,
        Option(
            metavar="COL",
            help="The column of texts, or a path such as meta.question. [default: detected]",
        ),
    ] = None,
    min_score: Annotated[float, Option(min=0, max=5, help="The lowest score of a pair.")] = 4.0,
    top_k: Annotated[int, Option(min=1, help="Keep each text's best matches, this many.")] = 10,
    roles: options.Roles = None,
    model: options.ModelName = "default",
    as_json: options.Summary = False,
) -> None:
    """Find the pairs that say the same, within one corpus or between two.

    The same command again finishes an interrupted run.

    Example: sts mine questions.csv --text question -o pairs
    """
    from stslib.curate.mine import mine as job
    from stslib.curate.search.criteria import Criteria
    from stslib.models.loading import load
    from stslib.models.model import scorer_of

    result = searching.run(
        job,
        running,
        Criteria(scorer_of(load(model or "default")), min_score, top_k),
        inputs,
        against=against,
        options=searching.text_options(reading, text, roles),
        writing=writing,
    )
    found = f"Found {result['pairs']:,} pairs among {result['rows']:,} rows with {result['model']}."
    options.announce(result, found + searching.not_compared(result), writing.names[0], as_json)
