"""Pins the shipped models' figures on the public test sets."""

import csv

import numpy as np
import pytest

import stslib
from benchmarks.overlap import pair_key, sentence_key
from benchmarks.reported import UNSEEN_DOMAINS, reported_sets
from stslib.evaluation.evaluate import evaluate_pairs
from stslib.evaluation.published import PUBLISHED
from stslib.models.model import scorer_of
from tools.distil import manufacture, teachers
from tools.distil.material import Material

ALL_AND_MEAN = {
    "sri1": (0.8055, 0.6618),
    "sri2": (0.8086, 0.6584),
    "sri3": (0.7661, 0.5714),
    "polyu": (0.7004, 0.6430),
    "sri-plus": (0.8468, 0.7215),
}


@pytest.fixture(scope="module")
def sets(shared):
    return reported_sets(shared / "data")


def test_the_papers_systems(shared, sts):
    rows = [
        row
        for row in sts("evaluate", shared / "data/sts2012/test", "--papers", "--json").json
        if row["source"] != "paper"
    ]
    assert [row["system"] for row in rows] == list(ALL_AND_MEAN)
    for row in rows:
        assert (row["ALL"], row["Mean"]) == pytest.approx(ALL_AND_MEAN[row["system"]], abs=0.001)
        least_all, _, least_mean, *_ = PUBLISHED[row["system"]] or (0.825, None, 0.68)
        assert row["ALL"] >= least_all and row["Mean"] >= least_mean
    assert stslib.load("sri3")._inner.training["gater"]["accuracy"] >= 0.9


def test_default(sets, default):
    found = {name: evaluate_pairs(default, sets[name])["all"] for name in ("STSb", *UNSEEN_DOMAINS)}
    assert found == pytest.approx(
        {"STSb": 0.8333, "OnWN": 0.7599, "SMTeuroparl": 0.4976, "SMTnews": 0.6158}, abs=0.001
    )


def test_intervals_cover_nine_in_ten(sets, default):
    pairs = sets["STSb"]
    scored = scorer_of(default, intervals=True).columns(pairs.a, pairs.b).to_pandas()
    assert (
        0.87
        <= np.mean((scored["sts_low"] <= pairs.labels) & (pairs.labels <= scored["sts_high"]))
        <= 0.93
    )


def test_adapted_to_mrpc(shared, sets):
    adapted = stslib.train(stslib.read(shared / "data/mrpc/msr-para-train.tsv"))
    (found,) = evaluate_pairs(adapted, sets["MRPC"])["datasets"].values()
    assert found["accuracy"] >= 0.78 and found["f1"] >= 0.84


def test_ordering(shared, default):
    with (shared / "inputs/ordering.tsv").open() as file:
        _, anchors, closer, farther = zip(*list(csv.reader(file, delimiter="\t"))[1:], strict=True)
    assert (default.score(anchors, closer) > default.score(anchors, farther)).sum() >= 19


def test_no_reported_pair_was_trained_on(shared, sets, monkeypatch):
    """The teachers only choose neighbours and give labels, so chance stands in for them."""
    draw = np.random.default_rng(0)
    monkeypatch.setattr(
        teachers, "embed", lambda _, texts: draw.random((len(texts), 2), np.float32)
    )
    monkeypatch.setattr(teachers, "label", lambda pairs: draw.random(len(pairs)))
    perturbed = manufacture.perturbed
    monkeypatch.setattr(
        manufacture,
        "perturbed",
        lambda pairs, count, seed: perturbed(pairs[:150], count // 50, seed),
    )
    material = Material(shared / "data")
    made = material.manufactured.pairs + material.contrasts.pairs
    assert len(made) > 30_000

    tests = [
        pair
        for name in ("stsb/stsb-en-test.csv", "sts2012/test", "mrpc/msr-para-test.tsv")
        for pair in material.read(name).pairs
    ]
    fed = [text for texts in [*made, *material.sentences.values()] for text in texts]
    assert not {sentence_key(text) for pair in tests for text in pair} & set(map(sentence_key, fed))
    trained = {
        pair_key(*pair)
        for pair in material.gold.pairs + made + material.read("stsb/stsb-en-train.csv").pairs
    }
    assert not {pair_key(*pair) for pairs in sets.values() for pair in pairs.pairs} & trained
