"""sts forget"""

from typing import Annotated, Any

from typer import Argument, Option

from stslib.cli import options
from stslib.tasks.forget import Forgetting
from stslib.tasks.forget import forget as job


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
    vacuum: Annotated[
        bool,
        Option("--vacuum", help="Also clear the earlier versions. No one may be using them."),
    ] = False,
    as_json: options.Summary = False,
) -> None:
    """Erase rows from a table that came from files, from its removed rows and from its index.

    Their duplicates are judged again, and the first comes back. Then it checks, and lists each
    place that may still hold the rows.

    Example: sts forget unique --where "customer = 'c17'"
    """
    tables = [table, *([removed] if removed else [])]
    call = Forgetting(table, where, removed, model, vacuum)
    result = running.run("forget", [], tables, lambda engine: job(engine, call))
    lines = [
        f"Forgot {result['forgotten']:,} rows, and {result['restored']:,} duplicates came back."
    ]
    lines += ["They may still be in:" if result["leftovers"] else "No trace of them was found."]
    for each in result["leftovers"]:
        lines += [f"  {each['place']}: {each['holds']}"]
        lines += [f"    {each['command']}"] * bool(each["command"])
    options.announce(result, "\n".join(lines), "", as_json)
