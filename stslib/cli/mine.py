"""sts mine"""

from typing import Annotated, Any

from typer import Option

from stslib._errors import StsError
from stslib.cli import options, searching
from stslib.tasks.mine import Mine
from stslib.tasks.skeleton.call import Call


@options.command
def mine(
    inputs: options.Inputs,
    reading: Any,
    reading_against: Any,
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
    min_score: Annotated[
        float | None,
        Option(min=0, max=5, help="The lowest score of a pair. [default: 4, or 2.5 one to one]"),
    ] = None,
    top_k: Annotated[int, Option(min=1, help="Keep each text's best matches, this many.")] = 10,
    one_to_one: Annotated[
        bool,
        Option("--one-to-one", help="With --against: use each line once, as for translations."),
    ] = False,
    min_margin: Annotated[
        float | None,
        Option(help="One to one: how far a pair must score above its neighbours. [default: 0.9]"),
    ] = None,
    key: Annotated[
        str | None,
        Option("--id", metavar="COL", help="Carry both rows' keys, as sts_id and sts_match_id."),
    ] = None,
    roles: options.Roles = None,
    model: options.ModelName = "default",
    as_json: options.Summary = False,
) -> None:
    """Find the pairs that say the same, within one corpus or between two.

    The same command again finishes an interrupted run.

    Example: sts mine questions.csv --text question -o pairs
    """

    def describe(result: dict[str, Any]) -> str:
        found = f"Found {result['pairs']:,} pairs among {result['rows']:,} rows"
        return f"{found} with {result['model']}.{searching.not_compared(result)}"

    if len(text or ()) > 1:
        raise StsError("mine compares one column. Give --text once.")
    job = Mine(
        searching.scorer_for(model), min_score, top_k, bool(against), one_to_one, min_margin, key
    )
    call = Call(
        inputs,
        searching.text_options(reading, text, roles, against=reading_against),
        writing,
        against or (),
    )
    searching.run(job, call, running, describe, as_json)
