"""python -m tools.distil papers|default DATA: rebuilds shipped models in place."""

import argparse
import logging
from pathlib import Path

from stslib._home import SHIPPED
from stslib.evaluation.tables import training_text
from stslib.models.labelled import read_labelled
from stslib.models.lexical.recipe import RECIPES
from stslib.models.model import write_model
from stslib.models.trainer import Trainer


def rebuild_papers(data: Path) -> None:
    pairs = read_labelled([str(data / "sts2012" / "train")])
    for system in (name for name in RECIPES if name != "default"):
        model = Trainer(system).train(pairs)
        write_model(model, SHIPPED / "models" / system, with_word_tables=False)
        print(training_text(f"{system} {model.hash}", model._inner.training), end="\n\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", choices=["papers", "default"])
    parser.add_argument("data", type=Path, help="holds sts2012/, stsb/, mrpc/ and wikipedia/")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("stslib").setLevel(logging.INFO)
    if arguments.models == "papers":
        rebuild_papers(arguments.data)
    else:
        from tools.distil.default import rebuild_default

        rebuild_default(arguments.data)
