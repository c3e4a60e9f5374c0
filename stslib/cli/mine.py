"""sts mine"""

from typing import Annotated, Any

from typer import Option

from stslib.cli import options, searching


@options.command
def mine(
    inputs: options.Inputs,
    reading: Any,
    running: Any,
    output: searching.Output = None,
    against: Annotated[
        list[str] | None,
        Option(metavar="OTHER", help="Pair each text with those of this corpus. Repeatable."),
    ] = None,
    text: Annotated[
        list[str] | None, Option(metavar="COL", help="The column of texts. [default: detected]")
    ] = None,
    min_score: Annotated[float, Option(min=0, max=5, help="The lowest score of a pair.")] = 4.0,
    top_k: Annotated[int, Option(min=1, help="Keep each text's best matches, this many.")] = 10,
    model: options.ModelName = "default",
    form: searching.Format = None,
    overwrite: options.Overwrite = False,
    guard: options.Guard = True,
    as_json: searching.Summary = False,
) -> None:
    """Find the pairs that say the same, within one corpus or between two.

    The same command again finishes an interrupted run.

    Example: sts mine questions.csv --text question -o pairs
    """
    from stslib.curate.mine import mine as job
    from stslib.curate.search.judge import Judge
    from stslib.models.loading import load
    from stslib.models.model import scorer_of

    judge = Judge(scorer_of(load(model or "default")), min_score, top_k)
    result = searching.run(
        "mine",
        *(running, reading, inputs, against or [], text or [], None),
        [output],
        (form, overwrite, guard),
        lambda engine, corpora, targets: job(engine, corpora, judge, targets[0]),
    )
    found = f"Found {result['pairs']:,} pairs among {result['rows']:,} rows with {result['model']}."
    searching.announce(result, found, output, as_json)
