"""Leaves out one part at a time. Only training and dev data are used.

--only takes papers (five-fold, on SemEval's training sets) or default (whole domains left out).
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.accuracy import areas
from benchmarks.common import arguments, markdown
from stslib.model import Model
from stslib.models.lexical.extractor import Extractor, extractor_for
from stslib.models.lexical.fitting import fit_regressor
from stslib.models.lexical.recipe import read_recipe
from stslib.models.lexical.training import folds_of
from stslib.models.training.labelled import read_labelled
from stslib.models.training.labels import pearson
from stslib.models.training.validation import FOLDS
from tools.distil.held_out import held_out_sets
from tools.distil.sources import HELD_OUT_PAIRS, INTENTS, Sources


def variants(families: list[str]) -> dict[str, list[str]]:
    return {"all features": families} | {
        f"without {out}": [name for name in families if name != out] for out in families
    }


def papers(data: Path) -> None:
    pairs, results = read_labelled([str(data / "sts2012/train")]), {}
    folds, sets = folds_of(pairs.datasets), [pairs.datasets == name for name in pairs.names]
    for system in ("sri2", "sri-plus"):
        recipe = read_recipe(system)
        lexicon = extractor_for(recipe).lexicon
        for name, families in variants(recipe.features).items():
            features = Extractor(families, lexicon)(pairs.a, pairs.b)[0]
            scores = np.zeros(len(folds))
            for rows, held in ((rows, folds == fold) for rows in sets for fold in range(FOLDS)):
                regressor = fit_regressor(
                    features.take(rows & ~held), pairs.labels[rows & ~held], recipe.regressor
                )
                scores[rows & held] = regressor.predict(features.take(rows & held)).clip(0, 5)
            results.setdefault(name, {})[system] = float(
                np.mean([pearson(scores[rows], pairs.labels[rows]) for rows in sets])
            )
    markdown(
        ["", "sri2", "sri-plus"],
        [[name, found.get("sri2"), found["sri-plus"]] for name, found in results.items()],
    )


def default(data: Path) -> None:
    """Short trainings of en-2, without the domains whose dev pairs are then scored."""
    from tools.distil.english import Workshop
    from tools.distil.english_words import EnglishWords
    from tools.distil.tuning import Settings

    sources, short = Sources(data), Settings(steps=1_000)
    workshop, dev = Workshop(sources, EnglishWords(sources).vocabulary), sources.benchmark("dev")
    wordwise = Workshop(sources, EnglishWords(sources, with_phrases=False).vocabulary)
    wordwise.material, wordwise.lessons = workshop.material, workshop.lessons
    sets, left_out, rows = held_out_sets(sources, "dev"), [*HELD_OUT_PAIRS, *INTENTS], []
    for name, (maker, settings, without) in {
        "everything": (workshop, short, []),
        "without phrases": (wordwise, short, []),
        "without the head": (workshop, replace(short, with_context=False), []),
        "without the Benchmark's train split": (workshop, short, ["benchmark"]),
    }.items():
        score = Model(maker.trained(settings, [*left_out, *without])).score
        on_dev = pearson(score(dev["sentence1"], dev["sentence2"]), dev["label"].to_numpy())
        rows.append([name, on_dev, *areas(score, sets).values()])
    markdown(["", "STSb dev", *sets], rows)


if __name__ == "__main__":
    given = arguments(__doc__)
    for part in given.only or ["papers", "default"]:
        {"papers": papers, "default": default}[part](given.data)
