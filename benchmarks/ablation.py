"""Leaves out one feature family at a time. Only training and dev data are used.

--only takes papers (five-fold, on SemEval's training sets) or default (leave one domain out).
"""

from pathlib import Path

import numpy as np

from benchmarks.common import arguments, markdown
from stslib.features.families import Matrix
from stslib.models.labelled import concatenated, read_labelled
from stslib.models.labels import pearson
from stslib.models.lexical.extractor import Extractor, extractor_for
from stslib.models.lexical.fitting import fit_regressor
from stslib.models.lexical.recipe import read_recipe
from stslib.models.lexical.training import FOLDS, folds_of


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
    """The table and the regressor both go without the domain whose gold pairs are scored."""
    from tools.distil.default import RECIPE, Workshop
    from tools.distil.material import Material

    material, results = Material(data), {}
    workshop, gold = Workshop(material), material.gold
    choices = variants(RECIPE.features) | {"with characters": [*RECIPE.features, "characters"]}
    for domain in gold.names:
        held = gold.take(gold.datasets == domain)
        for pairs, tried in (
            (concatenated([gold, material.manufactured]), choices),
            (gold, {"no manufactured pairs": RECIPE.features}),
        ):
            pairs = pairs.take(pairs.datasets != domain)
            for_table = np.random.default_rng(0).random(len(pairs.a)) < 2 / 3
            table, rest = workshop.tuned(pairs.take(for_table)), pairs.take(~for_table)
            for name, families in tried.items():
                features: Matrix = workshop.features(table, rest, families)
                scores = fit_regressor(features, rest.labels, RECIPE.regressor).predict(
                    workshop.features(table, held, families)
                )
                results.setdefault(name, []).append(pearson(scores.clip(0, 5), held.labels))
    markdown(
        ["", *gold.names, "mean"],
        [[name, *found, float(np.mean(found))] for name, found in results.items()],
    )


if __name__ == "__main__":
    given = arguments(__doc__)
    for part in given.only or ["papers", "default"]:
        {"papers": papers, "default": default}[part](given.data)
