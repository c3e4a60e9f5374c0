import logging

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVR

import stslib
from stslib import StsError
from stslib.features.families import Matrix
from stslib.model import scorer_of
from stslib.models.lexical import fitting, training
from stslib.models.lexical.predictor import Predictor
from stslib.models.lexical.recipe import Fitting, read_recipe
from stslib.models.training import validation
from tests.conftest import ROOT, random_pairs


def random_matrix(rows, seed, density):
    sparse = scipy.sparse.random(rows, 300, density, "csr", np.float32, random_state=seed)
    return Matrix(np.random.default_rng(seed).random((rows, 5), np.float32), sparse)


@pytest.fixture(scope="module")
def pairs(default):
    a, b = random_pairs(400, seed=5)
    return pd.DataFrame({"sentence1": a, "sentence2": b, "score": default.score(a, b)})


def test_stored_arrays_predict_as_scikit_learn_does():
    """The test rows also have columns that training never saw."""
    train, test = random_matrix(150, 0, 0.005), random_matrix(700, 1, 0.01)
    targets = 4 * train.dense[:, 0] + np.asarray(train.sparse.sum(axis=1)).ravel()
    expected = SVR(gamma=1).fit(train.to_array(), targets).predict(test.to_array())
    np.testing.assert_allclose(
        fitting.fit_regressor(train, targets, Fitting()).predict(test), expected, atol=1e-3
    )
    for count in (2, 3):
        classes = (train.dense[:, 0] * count).astype(int)
        gater = Predictor("gate", None, None, gater=fitting.fit_gater(train, classes))
        expected = LogisticRegression(C=100, max_iter=1000).fit(
            train.to_array().astype(float), classes
        )
        np.testing.assert_allclose(
            gater.gate(test), expected.predict_proba(test.to_array()), atol=0.02
        )


def test_the_blend_recovers_its_weights():
    features = np.random.default_rng(0).random((300, 6), np.float32)
    weights = 5 * np.array([0.2, 0.1, 0, 0, 0.7, 0])
    found = fitting.fit_regressor(Matrix(features), features @ weights, Fitting(kind="blend"))
    np.testing.assert_allclose(found.linear, weights)


def test_a_large_training_set_gets_the_stated_alternative(pairs, monkeypatch, caplog):
    monkeypatch.setattr(training, "LARGEST_EXACT", 100)
    monkeypatch.setattr(training, "CENTRES_WHEN_LARGE", 64)
    monkeypatch.setattr(logging.getLogger("stslib"), "propagate", True)
    with caplog.at_level(logging.INFO, "stslib"):
        model = stslib.train(pairs, "sri1")
    assert "too many for an exact SVR" in caplog.text
    assert len(model._inner.predictor.general.dual) == 64
    assert stslib.evaluate(model, pairs)["all"] > 0.7


def test_adapting_keeps_the_simplest_candidate_that_helps(pairs, default):
    noise = np.random.default_rng(0).normal(0, 0.2, len(pairs))
    is_long = (
        pairs["sentence1"].str.split().str.len() + pairs["sentence2"].str.split().str.len() > 15
    )
    for kept, labels in {
        "unchanged": (pairs["score"] + noise).clip(0, 5),
        "recalibrated": (pairs["score"] / 2 + 2 + noise).clip(0, 5),
        "refitted": pairs["score"] / 2 + 2.5 * is_long,
    }.items():
        assert stslib.train(pairs.assign(score=labels))._inner.training["kept"] == kept


def test_a_narrow_sample_leaves_the_rest_of_the_scale_alone(default):
    a, b = random_pairs(8000, seed=6)
    scores = default.score(a, b)
    close = pd.DataFrame({"sentence1": a, "sentence2": b})[scores > 3][:300]
    labels = np.random.default_rng(0).normal(4.5, 0.2, len(close)).clip(0, 5)
    adapted = stslib.train(close.assign(score=labels))
    assert (
        adapted.score(close["sentence1"], close["sentence2"]).mean()
        > scores[scores > 3].mean() + 0.3
    )
    unrelated = ["Bread needs time to rise."], ["The satellite reached orbit."]
    assert adapted.score(*unrelated)[0] < default.score(*unrelated)[0] + 0.3


@pytest.mark.parametrize("end", [0, 5])
def test_a_narrow_sample_does_not_tie_pairs_at_an_end_of_the_scale(end):
    from_end = np.random.default_rng(0).uniform(0.1, 2.5, 300)
    scores, labels = abs(end - from_end), abs(end - from_end / 5)
    moved = np.polyval(validation.best_line(scores, labels), scores).clip(0, 5)
    assert abs(moved - labels).mean() < abs(scores - labels).mean()
    assert np.mean(moved == end) < 0.06


def test_labels_that_only_a_shared_sentence_explains_teach_nothing(default):
    anchors, others = random_pairs(400, seed=7)
    shared, quirks = np.arange(400) % 20, np.random.default_rng(0).uniform(-2, 2, 20)
    pairs = pd.DataFrame({"sentence1": np.array(anchors)[shared], "sentence2": others})
    labels = (default.score(pairs["sentence1"], others) + 1 + quirks[shared]).clip(0, 5)
    assert stslib.train(pairs.assign(score=labels))._inner.training["kept"] != "refitted"


def test_a_large_sample_tunes_the_words_weights(tmp_path):
    """Only the first six words matter to these labels."""
    words = "apple river piano tiger cloud brick lemon wagon pearl torch globe fence".split()
    draw = np.random.default_rng(0)
    sides = [[draw.choice(words, 5, replace=False).tolist() for _ in range(2500)] for _ in "ab"]
    labels = [min(5, 1.5 * len({*a} & {*b} & {*words[:6]})) for a, b in zip(*sides, strict=True)]
    a, b = ([" ".join(each) for each in side] for side in sides)
    stslib.train(pd.DataFrame({"s1": a, "s2": b, "score": labels})).save(tmp_path)
    adapted = stslib.load(tmp_path)
    assert adapted._inner.training["kept"] == "reweighted"
    text = "apple river lemon wagon"
    assert adapted.score([text], ["apple river torch globe"]) > 1 + adapted.score(
        [text], ["piano tiger lemon wagon"]
    )


def test_labels_come_back_on_their_own_scale(pairs, tmp_path):
    graded = pairs.assign(score=10 + 18 * pairs["score"])
    with pytest.raises(StsError, match="--label-range"):
        stslib.train(graded)
    stslib.train(graded, label_range=(10, 100)).save(tmp_path)
    scored = scorer_of(stslib.load(tmp_path)).columns(pairs["sentence1"], pairs["sentence2"])
    np.testing.assert_allclose(scored["sts_label"], graded["score"], atol=0.5)

    binary = pairs.assign(score=np.where(pairs["score"] > 2, "yes", "no"))
    assert stslib.evaluate(stslib.train(binary), binary)["datasets"]["pairs"]["accuracy"] > 0.9


def test_any_two_labels_are_binary(pairs):
    binary = pairs.assign(score=np.where(pairs["score"] > 2, 2, 1))
    model = stslib.train(pa.table(binary))
    assert model._inner.training["label_range"] == [1, 2]
    assert stslib.evaluate(model, pa.table(binary))["datasets"]["pairs"]["accuracy"] > 0.9
    with pytest.raises(StsError, match="lowest and the highest label"):
        stslib.train(binary, label_range=5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda pairs: pairs.head(3), "at least 10"),
        (lambda pairs: pairs.assign(score=2), "nothing to learn"),
        (lambda pairs: pairs.assign(score="good"), "not a number"),
        (lambda pairs: pairs.drop(columns="score"), "--label"),
    ],
)
def test_unusable_labels(pairs, change, message):
    with pytest.raises(StsError, match=message):
        stslib.train(change(pairs))


def test_the_example_recipe_trains(pairs):
    model = stslib.train(pairs, ROOT / "conf/recipe.toml")
    assert "numbers_clashing" in model.features(["1"], ["2"])
    assert model._inner.training["all"] > 0.7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('extends = "sri2"\nadd_features = ["numbrs"]', "Did you mean numbers"),
        ('extends = "sri2"\n[regressor]\ngama = 2', "Did you mean gamma"),
        ('extends = "sri2"\n[regressor]\nc = "big"', "wrong type"),
        ('extends = "mine.toml"', "extends itself"),
        ("features = [", "not valid TOML"),
    ],
)
def test_a_mistake_in_a_recipe_is_an_error(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(StsError, match=message):
        read_recipe(tmp_path / "mine.toml")


def test_a_recalibrated_model_claims_no_gain_in_accuracy(sts, tmp_path, default):
    """Every yes and most noes score over 2.5, so only a higher cut tells them apart."""
    a, b = random_pairs(4000, seed=3, longest=5)
    scores = default.score(a, b)
    rows = [(x, y, int(s > 4)) for x, y, s in zip(a, b, scores, strict=True) if s > 2.2][:200]
    pd.DataFrame(rows, columns=["s1", "s2", "label"]).to_csv(tmp_path / "in.csv", index=False)
    found = sts("train", tmp_path / "in.csv", "-o", tmp_path / "m", "--json").json["candidates"]
    assert found["unchanged"]["accuracy"] == found["recalibrated"]["accuracy"] == 1
    assert found["unchanged"]["cut"] == pytest.approx(4, abs=0.1)
