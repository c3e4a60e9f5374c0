"""`accurate-3`: its encoder, its head, its part in a search, and adapting it."""

import hashlib
import pickle
import random
import sys
from dataclasses import replace
from pathlib import Path

import huggingface_hub
import numpy as np
import pandas as pd
import pytest

import stslib
from stslib.features import substitutes
from stslib.model import scorer_of
from stslib.models.contextual import encoder, head
from stslib.models.contextual.model import padded
from stslib.models.lexical.extractor import Extractor
from tests.conftest import EXAMPLE, random_pairs, run_process
from tests.stories import BRIDGE


@pytest.fixture(scope="module")
def accurate():
    return stslib.load("accurate")


@pytest.fixture(scope="module")
def sides():
    pairs = stslib.read(EXAMPLE)[:-1]
    return list(pairs["sentence1"]), list(pairs["sentence2"])


def test_a_score_depends_on_its_pair_alone(accurate, sides, default, monkeypatch):
    scores = accurate.score(*sides)
    assert accurate.name == "accurate-3" and abs(scores - default.score(*sides)).max() > 0.3
    assert accurate.score(*sides[::-1]) == pytest.approx(scores, abs=1e-4)
    assert [accurate.score([a], [b])[0] for a, b in zip(*sides, strict=True)] == pytest.approx(
        scores, abs=1e-4
    )
    monkeypatch.setattr("stslib.text.pairs._BATCH_PAIRS", 4)
    copy = pickle.loads(pickle.dumps(scorer_of(accurate)))
    assert copy.scores(*sides, threads=3) == pytest.approx(scores, abs=1e-4)


def test_what_the_encoder_does_not_read(accurate, default):
    a = [
        "A man sings.",
        "A man sings.",
        "",
        BRIDGE,
        "🙂 🙂 ok",
        "A [SEP] man sings.",
        "A man sings.",
    ]
    b = [
        "a man sings",
        "The tax on imports rose.",
        "x",
        BRIDGE[50:],
        "🙂 😡 ok",
        "A man sings.",
        "A guy is singing.",
    ]
    found = scorer_of(accurate).columns(a, b)
    assert found["sts_escalated"].to_pylist() == [False, False, None, False, False, True, True]
    np.testing.assert_array_equal(np.array(found["sts_score"], float)[:5], default.score(a, b)[:5])
    assert len(accurate.score([], [])) == 0 and "encoder" in accurate.explain(a[-1], b[-1]).effects


@pytest.mark.slow
def test_the_encoder_agrees_with_sentence_transformers(accurate, sides):
    inner = accurate._inner
    ours = inner.encoder.encode(inner.encoder.tokens(sides[0]), inner.head["projection"]).vectors
    theirs = stslib.load(f"st:{inner.published.name}").encode(sides[0])
    assert (ours * theirs).sum(axis=1).min() > 0.99


def test_the_head_against_the_plain_version(accurate, sides):
    inner, w = accurate._inner, accurate._inner.head
    encoded = inner.encoder.encode(inner.encoder.tokens(sides[0] + sides[1]), w["projection"])
    count, lexical = len(sides[0]), inner.extractor(*sides)[0].dense

    def pooled(own, other):
        keys = [
            codes[:, : head.KEY] / np.linalg.norm(codes[:, : head.KEY], axis=1)[:, None]
            for codes in (own, other)
        ]
        total, before = 0, 0
        for key, meaning in zip(keys[0], own[:, head.KEY :], strict=True):
            shares = np.exp(w["sharpness"] * (cosines := keys[1] @ key))
            shares /= shares.sum()
            place, gap = (
                shares @ np.arange(1, len(other) + 1),
                abs(meaning - shares @ other[:, head.KEY :]),
            )
            signals = [*meaning, *gap, 1 - shares @ cosines, min(abs(place - before - 1), 4) / 4]
            total, before = total + np.maximum(signals @ w["units"] + w["units_bias"], 0), place
        return np.append(np.log1p(total), total / len(own))

    def plainly(n):
        (a, u), (b, v) = ((encoded.tokens.row(k), encoded.vectors[k]) for k in (n, n + count))
        one, other, apart = (
            pooled(a, b),
            pooled(b, a),
            abs(u - v) @ w["apart"] + u * v @ w["together"],
        )
        inputs = np.array([u @ v, *lexical[n], *one + other, *np.minimum(one, other), *apart])
        return (
            np.append(inputs, np.maximum(inputs @ w["hidden"] + w["bias"], 0)) @ w["out"]
            + w["intercept"]
        )

    both = (padded(encoded, np.arange(count) + start) for start in (0, count))
    assert head.forward(np, w, *both, lexical)[0] == pytest.approx(
        list(map(plainly, range(count))), abs=1e-3
    )


def test_substitutes_against_the_plain_version(default):
    draw, words = (
        random.Random(0),
        "Monday mondays Friday red grey gray left right nobody someone dog the".split(),
    )
    a, b = ([" ".join(draw.choices(words, k=draw.randint(1, 4))) for _ in range(300)] for _ in "ab")

    def differ(sets, one, other):
        found = [
            [
                {m for m in s.split() if set(m.split("/")) & set(t.lower().split())}
                for t in (one, other)
            ]
            for s in sets
        ]
        return any(x - y and y - x for x, y in found)

    features = Extractor(["substitutes"], default._inner.lexicon)(
        [f"{t} again" for t in a], [f"{t} again" for t in b]
    )
    kinds = substitutes.THINGS, substitutes.SMALL_WORDS
    assert (features[0].dense > 0).tolist() == [
        [differ(k, *pair) for k in kinds] for pair in zip(a, b, strict=True)
    ]


WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
from stslib.cli.main import main
main()
"""


@pytest.mark.slow
def test_it_is_fetched_and_converted_without_pytorch_and_then_works_offline(accurate, tmp_path):
    command = sys.executable, "-c", WITHOUT_TORCH
    ran = run_process(
        *command, "fetch", "-o", tmp_path / "model", STSLIB_CACHE=str(tmp_path / "cache")
    )
    assert ran.status == 0 and "Fetching" in ran.err
    offline = {
        "HF_HOME": str(tmp_path / "none"),
        "HF_HUB_CACHE": str(tmp_path / "none"),
        "STSLIB_CACHE": str(tmp_path / "other"),
    }
    pair = "A man sings.", "A guy is singing."
    assert (
        "sts fetch MODEL -o"
        in run_process(*command, "compare", *pair, "-m", "accurate", **offline).err
    )
    found = run_process(
        *command, "compare", *pair, "-m", tmp_path / "model", "--json", **offline
    ).json
    assert found["score"] == pytest.approx(accurate.score(*zip(pair))[0], abs=1e-4)


@pytest.fixture
def asked(monkeypatch, tmp_path):
    """The calls of a hub whose every file holds {}, with nothing in its cache."""
    calls = []

    def download(name, file, revision, cache_dir):
        calls.append((revision, Path(cache_dir)))
        Path(cache_dir, file).write_text("{}")
        return f"{cache_dir}/{file}"

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return calls


def test_other_weights_are_refused(accurate, asked):
    published = accurate._inner.published
    with pytest.raises(stslib.StsError, match="not the file that this model was built on"):
        encoder.fetched(replace(published, checksums=dict.fromkeys(published.checksums, "0" * 64)))


FORKING = """
import multiprocessing, psutil, stslib

model = stslib.load("accurate")
def score(_):
    return model.score(["A man sings."], ["A guy is singing."])[0]

own = score(0)
assert psutil.Process().num_threads() < 64, "the tokeniser has started its pool"
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.map_async(score, [0]).get(60) == [own] == [score(0)]
"""


@pytest.mark.slow
def test_a_forked_child_can_score_and_the_tokeniser_starts_no_threads():
    ran = run_process(sys.executable, "-c", FORKING, RAYON_NUM_THREADS="64")
    assert ran.status == 0, ran.err


def test_the_download_names_its_revision_and_leaves_the_hubs_cache_alone(accurate, asked):
    checksums = {"tokenizer.json": hashlib.sha256(b"{}").hexdigest()}
    published = replace(accurate._inner.published, checksums=checksums)
    assert encoder._downloaded(published, "tokenizer.json") == b"{}"
    ((revision, folder),) = asked
    assert revision.startswith("1110a243") and not folder.exists()


def test_a_search_asks_the_encoder_only_about_likely_pairs(accurate, monkeypatch):
    texts = [f"How do I {verb} a disposable virtual card?" for verb in ("create", "use")]
    texts += [
        "How can I create a disposable virtual card?",
        "Bread needs time to rise.",
        "The bus is late.",
    ]
    seen, tokens = set(), encoder.Encoder.tokens
    monkeypatch.setattr(
        encoder.Encoder, "tokens", lambda self, some: seen.update(some) or tokens(self, some)
    )
    removed = stslib.dedupe(texts, model=accurate, min_score=4.6).removed
    read = {text for each in seen for text in ([each] if isinstance(each, str) else each)}
    assert removed.index.tolist() == [2] and {texts[0], texts[2]} <= read <= set(texts[:3])
    assert removed["sts_score"][2] == pytest.approx(
        accurate.score(texts[:1], texts[2:3])[0], abs=1e-4
    )
    leaks = stslib.decontaminate(
        [f"Hello there. {text} Thanks." for text in texts[2:]], texts[:1], model=accurate
    )
    assert leaks.removed.index.tolist() == [0]


def labelled(count, start=0):
    """The same two edits in each pair. Only for one topic does that still count as a match."""
    draw, rows = random.Random(start), []
    for n in range(start, start + count):
        thing = draw.choice(("cat dog horse rabbit" if n % 2 else "car bus truck van").split())
        size = draw.choice(["big large", "small little", "old aged"]).split()
        rows.append(
            (f"Number {n} is a {size[0]} {thing}.", f"Number {n} was a {size[1]} {thing}.", n % 2)
        )
    return pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"])


def test_adapting_learns_what_the_labels_mean(on, accurate, tmp_path):
    labelled(120).to_csv(path := tmp_path / "labelled.csv", index=False)
    result = on("train", path, "--model", "accurate", "-o", tmp_path / "model", "--json").json
    assert (result["model"], result["kept"]) == ("accurate-3-adapted", "refitted")
    adapted, held = stslib.load(tmp_path / "model"), labelled(60, 500)
    before, after = (
        next(iter(stslib.evaluate(m, held)["datasets"].values()))["auc"]
        for m in (accurate, adapted)
    )
    assert after > 0.95 > 0.8 > before
    scores, low, high = adapted.score(
        ["A cat.", "Tax rose.", ""], ["a cat", "The dog ran off.", "x"], intervals=True
    )
    assert (
        scores[0] == 5 and low[1] <= scores[1] < 1 and high[1] > scores[1] and np.isnan(scores[2])
    )


def test_labels_that_say_nothing_change_no_ranking(accurate):
    a, b = random_pairs(150)
    noisy = (accurate.score(a, b) + np.random.default_rng(0).normal(0, 0.7, 150)).clip(0, 5)
    adapted = stslib.train(
        pd.DataFrame({"sentence1": a, "sentence2": b, "label": noisy}), "accurate"
    )
    assert adapted._inner.training["kept"] != "refitted"
