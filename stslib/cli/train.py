"""sts train"""

import logging
from typing import Annotated, Any

from typer import Option

from stslib.cli import options

log = logging.getLogger(__name__)


@options.command
def train(
    inputs: options.Inputs,
    reading: Any,
    running: Any,
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="The model's folder.")],
    system: Annotated[
        str,
        Option(
            "--system",
            "--model",
            help="default, multi, accurate or accurate-multi to adapt; sri1, sri2, sri3, polyu, "
            "sri-plus, or a recipe file to train.",
        ),
    ] = "default",
    label: options.Label = None,
    label_range: Annotated[
        tuple[float, float] | None,
        Option(
            metavar="LOW HIGH", help="The labels' scale. [default: two values' own; 0 1; or 0 5]"
        ),
    ] = None,
    lexicon: options.LexiconFolder = None,
    as_json: options.Json = False,
) -> None:
    """Train a system, or adapt `default` to your own labels. Each file is one data set.

    Example: sts train labelled.csv --label-range 1 4 -o my-model
    """
    from stslib._store import check_target
    from stslib.reports.plain_text import training_text
    from stslib.tasks.train import Trainer, collect_labelled

    check_target(output, "model")
    trainer = Trainer(system, lexicon)

    def job(engine: Any) -> Any:
        pairs = collect_labelled(engine, inputs, reading, label)
        return trainer.train(pairs, label_range, engine.extract)

    model = running.run("train", inputs, [], job)
    model.save(output)
    training = model._inner.traits.training
    judge = {name: value for name, value in training["judge"].items() if name != "head"}
    result = {"model": model.name, "hash": model.hash, **training, "judge": judge}
    options.show(result, training_text(f"{model.name} {model.hash}", training), as_json)
    log.info("Saved to %s. Use it with --model %s", output, output)
