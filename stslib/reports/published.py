"""The figures that the two papers report on SemEval-2012's test sets."""

from typing import Any

from stslib.model import load
from stslib.models.training.labelled import read_labelled
from stslib.models.training.labels import pearson
from stslib.reports.evaluate import routed_scores
from stslib.reports.measures import totals

SETS = ("MSRpar", "MSRvid", "SMTeuroparl", "OnWN", "SMTnews")
COLUMNS = ("system", "source", "ALL", "ALLnrm", "Mean", *SETS)
PUBLISHED: dict[str, tuple[float, ...]] = {
    "sri1": (0.7513, 0.8017, 0.5997, 0.6084, 0.7458, 0.4688, 0.6315, 0.3994),
    "sri2": (0.7562, 0.8111, 0.5858, 0.6050, 0.7939, 0.4294, 0.5871, 0.3366),
    "sri3": (0.6876, 0.7812, 0.4668, 0.4791, 0.7901, 0.2159, 0.3843, 0.2801),
    "polyu": (0.6528, 0.7642, 0.5492),
    "sri-plus": (),
}


def beside_the_papers(inputs: list[str]) -> list[list[Any]]:
    """Rows under COLUMNS: each shipped system's figures, then its paper's."""
    pairs = read_labelled(inputs)
    rows = []
    for system, published in PUBLISHED.items():
        model = load(system)
        scores = routed_scores(model, pairs)
        sets = {
            name: (scores[pairs.datasets == name], pairs.labels[pairs.datasets == name])
            for name in pairs.names
        }
        each = [pearson(*sets[name]) if name in sets else None for name in SETS]
        rows.append([system, model.hash, *totals(list(sets.values())).values(), *each])
        if published:
            rows.append(
                [system, "paper", *published, *[None] * (len(COLUMNS) - 2 - len(published))]
            )
    return rows
