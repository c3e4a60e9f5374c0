"""Every model and peer on the same unseen test pairs; intervals; the cascade; adapting.

--only takes scorers' names, and `uses` for all that follows the tables of scorers.
"""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import stslib
from benchmarks.common import arguments, load, markdown, save
from benchmarks.peers import SCORERS, Score
from benchmarks.reported import COMMON, UNSEEN_DOMAINS, reported_sets
from stslib.model import scorer_of
from stslib.models.training.labelled import Labelled
from stslib.models.training.labels import pearson
from stslib.reports.evaluate import evaluate_pairs
from stslib.reports.measures import spearman
from stslib.tasks.train import Trainer
from tools.distil.held_out import held_out_sets
from tools.distil.sources import Sources

TRAINED_ON_SEMEVAL = ("sri2", "polyu", "sri-plus")
TOO_SLOW_FOR_ALL = ("cross-encoder",)
# These are there to be timed.
UNMEASURED = ("NLTK reference", "MiniLM int8", "multilingual MiniLM", "cross-encoder as st:")
LINES = ("contrasts", "ordering")
DEV_LINES = Path(__file__).parent.parent / "tools/distil/contrasts.tsv"
_LABELS_TO_ADAPT, _SPLITS = 300, 5


def correlations(name: str, score: Score, sets: dict[str, Labelled]) -> dict[str, float | None]:
    stsb, common = sets["STSb"], set(sets[COMMON].pairs)
    scores, is_common = score(stsb.a, stsb.b), np.array([pair in common for pair in stsb.pairs])
    found = {COMMON: pearson(scores[is_common], stsb.labels[is_common])}
    if name in TRAINED_ON_SEMEVAL:
        return found
    found |= {"STSb": pearson(scores, stsb.labels), "STSb Spearman": spearman(scores, stsb.labels)}
    for other in (*UNSEEN_DOMAINS, *(() if name in TOO_SLOW_FOR_ALL else ["MRPC"])):
        found[other] = pearson(score(sets[other].a, sets[other].b), sets[other].labels)
    return found | {"unseen mean": float(np.mean([found[n] for n in UNSEEN_DOMAINS]))}


def areas(score: Score, sets: dict[str, pd.DataFrame]) -> dict[str, float]:
    return {
        name: roc_auc_score(
            pairs["label"], score(list(pairs["sentence1"]), list(pairs["sentence2"]))
        )
        for name, pairs in sets.items()
    }


def lines_in_order(score: Score, path: Path) -> int:
    with path.open() as file:
        _, *columns = zip(*list(csv.reader(file, delimiter="\t"))[1:], strict=True)
    anchors, closer, farther = map(list, columns)
    return int((score(anchors, closer) > score(anchors, farther)).sum())


def coverage(model: stslib.Model, pairs: Labelled) -> tuple[float, float]:
    _, low, high = model.score(pairs.a, pairs.b, intervals=True)
    return float(np.mean((low <= pairs.labels) & (pairs.labels <= high))), float(
        np.mean(high - low)
    )


def worst_change(trainer: Trainer, model: stslib.Model, pairs: Labelled) -> float:
    """In Pearson on the other pairs, after adapting to a few hundred."""
    changes = []
    for seed in range(_SPLITS):
        order = np.random.default_rng(seed).permutation(len(pairs.a))
        rest, adapted = (
            pairs.take(order[_LABELS_TO_ADAPT:]),
            trainer.train(pairs.take(order[:_LABELS_TO_ADAPT])),
        )
        before, after = (
            pearson(each.score(rest.a, rest.b), rest.labels) for each in (model, adapted)
        )
        changes.append(after - before)
    return min(changes)


def uses(data: Path, sets: dict[str, Labelled]) -> None:
    model, trainer = stslib.load(), Trainer("default")
    rows = [
        [name, *coverage(model, sets[name]), worst_change(trainer, model, sets[name])]
        for name in ("STSb", *UNSEEN_DOMAINS)
    ]
    markdown(["", "coverage", "mean width", "worst change from adapting"], rows)
    sent = scorer_of(stslib.load("accurate")).columns(sets["STSb"].a, sets["STSb"].b)[
        "sts_escalated"
    ]
    print(f"accurate sends {np.mean(sent):.1%} of the STSb pairs to the encoder")
    adapted = stslib.train(stslib.read(data / "mrpc/msr-para-train.tsv"))
    (found,) = evaluate_pairs(adapted, sets["MRPC"])["datasets"].values()
    print(f"adapted to MRPC: accuracy {found['accuracy']:.4f}, F1 {found['f1']:.4f}")


if __name__ == "__main__":
    given = arguments(__doc__)
    sets, held_out = reported_sets(given.data), held_out_sets(Sources(given.data), "test")
    for name in (
        name for name in SCORERS if name in (given.only or SCORERS) and name not in UNMEASURED
    ):
        score = SCORERS[name][0]()
        found = correlations(name, score, sets)
        if name not in TRAINED_ON_SEMEVAL:
            found |= {
                n: lines_in_order(score, given.data.parent / f"inputs/{n}.tsv") for n in LINES
            }
            found["dev lines"] = lines_in_order(score, DEV_LINES)
            found |= {} if name in TOO_SLOW_FOR_ALL else areas(score, held_out)
        save("accuracy", {name: found})
    sizes = {name: len(pairs.a) for name, pairs in sets.items()} | {
        n: len(p) for n, p in held_out.items()
    }
    for columns in (
        ["STSb", "STSb Spearman", COMMON, *UNSEEN_DOMAINS, "unseen mean", "MRPC"],
        [*held_out, *LINES, "dev lines"],
    ):
        results = {"pairs": sizes} | load("accuracy")
        markdown(
            ["", *columns], [[name, *map(found.get, columns)] for name, found in results.items()]
        )
    if "uses" in (given.only or ["uses"]):
        uses(given.data, sets)
