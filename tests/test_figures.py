"""Pins the shipped models' figures on the public test sets."""

import csv
import json

import numpy as np
import pytest

import stslib
from benchmarks.reported import UNSEEN_DOMAINS, pair_key, reported_sets
from stslib.model import scorer_of
from stslib.reports.evaluate import evaluate_pairs
from stslib.reports.published import PUBLISHED
from tests.conftest import needs_nltk_data
from tools.distil.held_out import held_out_sets, translated_benchmark
from tools.distil.sources import Sources, sentence_key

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


@needs_nltk_data
def test_the_papers_systems(shared, sts, tmp_path):
    summary = tmp_path / "summary.json"
    ran = sts("evaluate", shared / "data/sts2012/test", "--papers", "--json", "--summary", summary)
    assert ran.json == json.loads(summary.read_text())["rows"]
    rows = [row for row in ran.json if row["source"] != "paper"]
    assert [row["system"] for row in rows] == list(ALL_AND_MEAN)
    for row in rows:
        assert (row["ALL"], row["Mean"]) == pytest.approx(ALL_AND_MEAN[row["system"]], abs=0.001)
        least_all, _, least_mean, *_ = PUBLISHED[row["system"]] or (0.825, None, 0.68)
        assert row["ALL"] >= least_all and row["Mean"] >= least_mean
    assert stslib.load("sri3")._inner.training["gater"]["accuracy"] >= 0.9


@pytest.mark.parametrize(
    ("name", "expected"),
    [("en-1", [0.8333, 0.7599, 0.4976, 0.6158]), ("en-2", [0.8421, 0.7568, 0.5200, 0.5954])],
)
def test_permanent_names_keep_their_figures(sets, name, expected):
    model = stslib.load(name)
    found = [evaluate_pairs(model, sets[each])["all"] for each in ("STSb", *UNSEEN_DOMAINS)]
    assert found == pytest.approx(expected, abs=0.001)


@pytest.mark.slow
def test_multi_keeps_its_figures(shared):
    model, sets = stslib.load("multi-1"), translated_benchmark(Sources(shared / "data"), "test")
    expected = {"de": 0.7861, "pl": 0.7751, "zh": 0.8002, "en-ja": 0.7532, "en-ru": 0.7569}
    found = {name: stslib.evaluate(model, sets[name])["all"] for name in expected}
    assert found == pytest.approx(expected, abs=0.001)


def test_intervals_cover_most_labels(sets, default):
    pairs = sets["STSb"]
    scored = scorer_of(default, intervals=True).columns(pairs.a, pairs.b).to_pandas()
    assert (
        0.85
        <= np.mean((scored["sts_low"] <= pairs.labels) & (pairs.labels <= scored["sts_high"]))
        <= 0.96
    )


@pytest.mark.slow
def test_adapted_to_mrpc(shared, sets):
    adapted = stslib.train(stslib.read(shared / "data/mrpc/msr-para-train.tsv"))
    (found,) = evaluate_pairs(adapted, sets["MRPC"])["datasets"].values()
    assert found["accuracy"] >= 0.78 and found["f1"] >= 0.84


@pytest.mark.parametrize(("name", "least"), [("ordering", 19), ("contrasts", 20)])
def test_lines_in_order(shared, default, name, least):
    with (shared / f"inputs/{name}.tsv").open() as file:
        _, anchors, closer, farther = zip(*list(csv.reader(file, delimiter="\t"))[1:], strict=True)
    assert (default.score(anchors, closer) > default.score(anchors, farther)).sum() >= least


@pytest.mark.slow
def test_no_test_sentence_is_learned_from(shared, sets):
    """Every other pair is made from these, and checked again by `is_free`."""
    sources = Sources(shared / "data")
    tested = [
        text for name in ("STSb", *UNSEEN_DOMAINS) for pair in sets[name].pairs for text in pair
    ]
    for pairs in held_out_sets(sources, "test").values():
        tested += [*pairs["sentence1"], *pairs["sentence2"]]
    fed = [text for texts in sources.sentences.values() for text in texts]
    fed += [
        text
        for pairs in sources.pairs.values()
        for text in (*pairs["sentence1"], *pairs["sentence2"])
    ]
    assert len(fed) > 500_000
    assert not set(map(sentence_key, tested)) & set(map(sentence_key, fed))
    gold = set(map(pair_key, sources.gold["sentence1"], sources.gold["sentence2"]))
    assert not gold & {pair_key(*pair) for pairs in sets.values() for pair in pairs.pairs}
