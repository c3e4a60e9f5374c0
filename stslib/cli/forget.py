"""sts forget"""

from typing import Annotated, Any

from typer import Argument, Option

from stslib.cli import options
from stslib.curate.forget import forget as job


@options.command
def forget(
    table: Annotated[str, Argument(help="One that score, dedupe or decontaminate wrote.")],
    running: Any,
    where: Annotated[str, Option(help="A Spark SQL condition on the rows to erase.")],
    removed: Annotated[
        str | None, Option(metavar="TABLE", help="Its removed rows. [default: as its record says]")
    ] = None,
    model: Annotated[
        str | None, Option("--model", "-m", help="The table's model, if that is a folder.")
    ] = None,
    as_json: options.Summary = False,
) -> None:
    """Erase rows from a table that came from files, from its removed rows and from its index.

    Their duplicates are judged again, and the first comes back.

    Example: sts forget unique --where "customer = 'c17'"
    """
    tables = [table, *([removed] if removed else [])]
    result = running.run("forget", [], tables, lambda on: job(on, table, where, removed, model))
    text = (
        f"Forgot {result['forgotten']:,} rows, and {result['restored']:,} duplicates came back. "
        "Earlier versions still hold them, until you VACUUM."
    )
    options.announce(result, text, "", as_json)
