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
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="The model's folder.")],
    system: options.System = "default",
    label: options.Label = None,
    label_range: Annotated[
        tuple[float, float] | None,
        Option(
            metavar="LOW HIGH", help="The labels' scale. [default: 0 1 if none is higher, else 0 5]"
        ),
    ] = None,
    lexicon: options.LexiconFolder = None,
    as_json: options.Json = False,
) -> None:
    """Train a system, or adapt `default` to your own labels. Each file is one data set.

    Example: sts train labelled.csv --label-range 1 4 -o my-model
    """
    from stslib._store import check_target
    from stslib.corpus.sources import CATALOG
    from stslib.evaluation.tables import training_text
    from stslib.models.trainer import Trainer
    from stslib.spark._udfs import collect_features

    check_target(output, "model")
    trainer = Trainer(system, lexicon)
    reads_catalog = any(name.startswith(CATALOG) for name in inputs)
    with options.lazy_spark("train", delta=reads_catalog) as spark:
        pairs = options.labelled(inputs, reading, label, spark)
        model = trainer.train(pairs, label_range, lambda *job: collect_features(spark(), *job))
    model.save(output)
    result = {"model": model.name, "hash": model.hash, **model._training}
    options.show(result, training_text(f"{model.name} {model.hash}", model._training), as_json)
    log.info("Saved to %s. Use it with --model %s", output, output)
