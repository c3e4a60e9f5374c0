"""sts split"""

from dataclasses import replace
from typing import Annotated, Any

from typer import Option

from stslib.cli import options, searching
from stslib.search.criteria import LIKELY, Cuts
from stslib.search.rows import ColumnOptions
from stslib.tasks.skeleton.call import Call
from stslib.tasks.split import Split


@options.command
def split(
    inputs: options.Inputs,
    reading: Any,
    writing: Any,
    running: Any,
    test: Annotated[float, Option(metavar="SHARE", help="Of the rows, such as 0.2.")],
    dev: Annotated[float, Option(metavar="SHARE", help="Of the rows.")] = 0,
    stratify: Annotated[
        str | None, Option(metavar="COL", help="Give each value of this column the same shares.")
    ] = None,
    seed: Annotated[int, Option(help="Another gives another split.")] = 0,
    text: Annotated[
        list[str] | None,
        Option(
            metavar="COL",
            help="A column of texts, or a path. Repeat it if any of several links two rows. "
            "[default: all that are detected]",
        ),
    ] = None,
    min_confidence: Annotated[
        float | None, searching.confidence_option("link two rows", LIKELY)
    ] = None,
    min_score: searching.MinScore = None,
    by_score_alone: searching.ByScoreAlone = False,
    roles: options.Roles = None,
    model: options.ModelName = "default",
    as_json: options.Summary = False,
) -> None:
    """Split rows into train, dev and test, with no near-duplicates on different sides.

    Example: sts split questions.csv --test 0.2 --stratify intent -o split.csv
    """
    job = Split(
        searching.scorer_for(model),
        Cuts(min_score, min_confidence, by_score_alone),
        test,
        dev,
        seed,
    )
    named = [*(text or ()), *reading.sentences]
    texts = searching.text_options(replace(reading, a=None, b=None), named, roles, takes_any=True)
    call = Call(inputs, texts, writing, columns=ColumnOptions([stratify] if stratify else []))
    searching.run(job, call, running, _described, as_json)


def _described(result: dict[str, Any]) -> str:
    sides = ", ".join(
        f"{result[s]:,} {s}" for s in ("train", "dev", "test") if result[s] or s != "dev"
    )
    clusters = f"{result['clusters']:,} clusters, and the largest has {result['largest_cluster']:,}"
    unread = searching.not_compared(result)
    return f"Split {result['rows']:,} rows: {sides}. They form {clusters}.{unread}"
