"""sts fetch"""

import logging
from typing import Annotated

from typer import Argument, Option

from stslib.cli import options

log = logging.getLogger(__name__)


@options.command
def fetch(
    model: Annotated[str, Argument(help="A shipped model's name.")] = "accurate",
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="DIR", help="Also save it here, to copy elsewhere."),
    ] = None,
) -> None:
    """Download what a model needs now, so that it works offline later.

    Example: sts fetch accurate -o accurate-model
    """
    from stslib.model import load, write_model
    from stslib.models.protocol import ENTAILMENT, Entailing

    loaded = load(model)
    entailment = loaded._inner.entailment() if isinstance(loaded._inner, Entailing) else None
    log.info("%s is ready on this machine.", loaded.name)
    if output:
        write_model(
            loaded, output, **({ENTAILMENT: entailment.encoder.files} if entailment else {})
        )
        log.info("Saved to %s. Use it with --model %s", output, output)
