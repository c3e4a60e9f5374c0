"""python -m tools.distil MODELS DATA: rebuilds shipped models."""

import argparse
import logging
from pathlib import Path

from stslib._home import SHIPPED
from stslib.model import write_model
from stslib.models.lexical.recipe import read_recipe
from stslib.models.names import PAPERS
from stslib.models.training.labelled import read_labelled
from stslib.reports.plain_text import training_text
from stslib.tasks.train import Trainer


def rebuild_papers(data: Path) -> None:
    pairs = read_labelled([str(data / "sts2012" / "train")])
    for system in PAPERS:
        model = Trainer(system).train(pairs)
        write_model(model, SHIPPED / "models" / system, read_recipe(system).parts)
        print(training_text(f"{system} {model.hash}", model._inner.traits.training), end="\n\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models",
        choices="papers english multi accurate accurate-multi judge paraphrases matcher".split(),
    )
    parser.add_argument(
        "data", type=Path, help="holds sts2012/, stsb/, mrpc/, open/ and wikipedia/"
    )
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    for name in ("stslib", "tools"):
        logging.getLogger(name).setLevel(logging.INFO)
    if arguments.models == "papers":
        rebuild_papers(arguments.data)
    else:
        from tools.distil.accurate import rebuild_accurate
        from tools.distil.accurate_multi import rebuild_accurate_multi
        from tools.distil.english import rebuild_english
        from tools.distil.judge.fitting import rebuild_judge
        from tools.distil.judge.paraphrases import rebuild_paraphrases
        from tools.distil.matcher.fitting import rebuild_matcher
        from tools.distil.multi import rebuild_multi
        from tools.distil.sources import Sources

        rebuilds = {
            "english": rebuild_english,
            "multi": rebuild_multi,
            "accurate": rebuild_accurate,
            "accurate-multi": rebuild_accurate_multi,
            "judge": rebuild_judge,
            "paraphrases": rebuild_paraphrases,
            "matcher": rebuild_matcher,
        }
        rebuilds[arguments.models](Sources(arguments.data))
