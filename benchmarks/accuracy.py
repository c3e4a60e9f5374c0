"""Every model and peer on the same unseen test pairs; intervals; the cascade; adapting to MRPC."""

import time

import numpy as np

import stslib
from benchmarks.common import arguments, markdown, save
from benchmarks.peers import SCORERS
from benchmarks.reported import COMMON, UNSEEN_DOMAINS, reported_sets
from stslib.evaluation.evaluate import evaluate_pairs
from stslib.evaluation.measures import spearman
from stslib.models.labelled import Labelled
from stslib.models.labels import pearson
from stslib.models.model import scorer_of

TRAINED_ON_SEMEVAL = ("sri2", "polyu", "sri-plus", "NLTK reference")
ONLY_ON_STSB = ("accurate", "cross-encoder", "MiniLM int8")


def correlations(name: str, sets: dict[str, Labelled]) -> dict[str, float | None]:
    if name == "NLTK reference":
        return {}  # it computes sri2's features, but no score
    score = SCORERS[name][0]()
    stsb, common = sets["STSb"], set(sets[COMMON].pairs)
    scores, is_common = score(stsb.a, stsb.b), np.array([pair in common for pair in stsb.pairs])
    found = {COMMON: pearson(scores[is_common], stsb.labels[is_common])}
    if name in TRAINED_ON_SEMEVAL:
        return found
    found |= {"STSb": pearson(scores, stsb.labels), "STSb Spearman": spearman(scores, stsb.labels)}
    if name in ONLY_ON_STSB:
        return found
    found |= {
        n: pearson(score(p.a, p.b), p.labels) for n, p in sets.items() if not n.startswith("STSb")
    }
    return found | {"unseen mean": float(np.mean([found[n] for n in UNSEEN_DOMAINS]))}


def coverage(model: stslib.Model, pairs: Labelled) -> tuple[float, float]:
    scored = scorer_of(model, intervals=True).columns(pairs.a, pairs.b)
    low, high = np.array(scored["sts_low"]), np.array(scored["sts_high"])
    return float(np.mean((low <= pairs.labels) & (pairs.labels <= high))), float(
        np.mean(high - low)
    )


def escalated_share(pairs: Labelled) -> float:
    scored = scorer_of(stslib.load("accurate")).columns(pairs.a, pairs.b)
    return float(np.mean(scored["sts_escalated"]))


if __name__ == "__main__":
    given = arguments(__doc__)
    sets = reported_sets(given.data)
    results = {name: correlations(name, sets) for name in given.only or SCORERS}
    save("accuracy", results)
    columns = ["STSb", "STSb Spearman", *list(sets)[1:], "unseen mean"]
    sizes = ["pairs", *(len(sets[name].a) if name in sets else "" for name in columns)]
    markdown(
        ["", *columns],
        [sizes, *([name, *map(found.get, columns)] for name, found in results.items() if found)],
    )
    markdown(
        ["", "coverage", "mean width"],
        [[name, *coverage(stslib.load(), sets[name])] for name in ("STSb", *UNSEEN_DOMAINS)],
    )
    print(
        f"accurate sends {escalated_share(sets['STSb']):.1%} of the STSb pairs to the cross-encoder"
    )
    started = time.perf_counter()
    adapted = stslib.train(stslib.read(given.data / "mrpc/msr-para-train.tsv"))
    seconds = time.perf_counter() - started
    (found,) = evaluate_pairs(adapted, sets["MRPC"])["datasets"].values()
    print(
        f"adapted to MRPC in {seconds:.0f} s: accuracy {found['accuracy']:.4f}, "
        f"F1 {found['f1']:.4f}"
    )
