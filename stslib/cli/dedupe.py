"""sts dedupe"""

from typing import Annotated, Any

from typer import Option

from stslib.cli import options, searching


@options.command
def dedupe(
    inputs: options.Inputs,
    reading: Any,
    writing: Any,
    running: Any,
    removed: Annotated[
        str | None, Option(help="Also write the removed rows here, each with what it matched.")
    ] = None,
    against: Annotated[
        list[str] | None,
        Option(metavar="OTHER", help="Remove only the rows that match this corpus. Repeatable."),
    ] = None,
    text: Annotated[
        list[str] | None,
        Option(
            metavar="COL",
            help="The column of texts, or a path such as meta.question. "
            "Repeat it if several must all match.",
        ),
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COL", help="Compare only rows with the same value here.")
    ] = None,
    min_score: Annotated[
        float | None,
        Option(
            min=0,
            max=5,
            help="The lowest score of a duplicate. "
            "[default: 4.3, if numbers, names and negation agree]",
        ),
    ] = None,
    roles: options.Roles = None,
    model: options.ModelName = "default",
    as_json: options.Summary = False,
) -> None:
    """Keep the first of each set of rows that say the same, or remove leaks.

    The same command again finishes an interrupted run.

    Example: sts dedupe train.csv --against test.csv -o clean.csv --removed leaks.csv
    """
    from stslib.curate.dedupe import dedupe as job
    from stslib.curate.search.criteria import Criteria
    from stslib.models.loading import load
    from stslib.models.model import scorer_of

    result = searching.run(
        job,
        running,
        Criteria.of_duplicates(scorer_of(load(model or "default")), min_score),
        inputs,
        against=against,
        options=searching.text_options(reading, text, roles),
        writing=writing.also_to(removed),
        group=group,
    )
    copies = "" if against else f", of which {result['copies']:,} were exact copies"
    kept = f"Kept {result['kept']:,} of {result['rows']:,} rows, and removed {result['removed']:,}"
    options.announce(
        result, f"{kept}{copies}.{searching.not_compared(result)}", writing.names[0], as_json
    )
