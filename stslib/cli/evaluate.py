"""sts evaluate"""

from typing import Annotated, Any

from typer import Option

from stslib.cli import options


@options.command
def evaluate(
    inputs: options.Inputs,
    reading: Any,
    running: Any,
    model: options.ModelName = "default",
    label: options.Label = None,
    against: Annotated[
        str | None, Option(metavar="MODEL", help="Test whether this model does better or worse.")
    ] = None,
    papers: Annotated[
        bool,
        Option(
            "--papers", help="On SemEval-2012's test sets: the shipped systems beside their papers."
        ),
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Measure a model against labelled pairs. Each file is one data set.

    Example: sts evaluate sts2012/test --model sri2 --against sri1
    """
    from stslib.model import load
    from stslib.reports import plain_text, published
    from stslib.reports.evaluate import evaluate_pairs
    from stslib.tasks.train import collect_labelled

    if papers:
        rows = published.beside_the_papers(inputs)
        options.show(
            [dict(zip(published.COLUMNS, row, strict=True)) for row in rows],
            plain_text.table(published.COLUMNS, rows),
            as_json,
        )
        return
    loaded = load(model or "default")
    other = load(against) if against else None
    pairs = running.run(
        "evaluate", inputs, [], lambda engine: collect_labelled(engine, inputs, reading, label)
    )
    result = evaluate_pairs(loaded, pairs, other)
    options.show(result, plain_text.evaluation_text(result), as_json)
