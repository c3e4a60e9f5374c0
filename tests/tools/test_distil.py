"""A tiny student, beside the arrays that are exported from it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import stslib
from stslib.models.lexical.recipe import read_recipe
from stslib.text.arrays import encoded
from stslib.text.pairs import as_texts
from tests.conftest import WORDS, random_pairs

pytestmark = pytest.mark.slow
torch = pytest.importorskip("torch")

from tools.distil import head_training, trained, tuning
from tools.distil.vocabulary import Vocabulary


def test_the_exported_arrays_give_the_trained_students_scores():
    draw, recipe = np.random.default_rng(0), read_recipe("en-2")
    words = sorted({word.lower() for word in WORDS if word.isalpha()})
    vocabulary = Vocabulary(
        dict.fromkeys(words, 50.0),
        5e4,
        draw.normal(size=(len(words), 384)).astype("float32"),
        np.zeros((0, 2), np.int32),
        encoded([]).stored("phrases"),
    )
    a, b = (
        [" ".join(w for w in text.split() if w.isalpha()) or "the" for text in side]
        for side in random_pairs(200)
    )
    labels = [
        5 * len(set(x.split()) & set(y.split())) / len(set(f"{x} {y}".split()))
        for x, y in zip(a, b, strict=True)
    ]
    pairs = pd.DataFrame({"sentence1": a, "sentence2": b, "label": labels}).assign(
        domain="made", is_binary=False, share=1.0
    )
    fixed = trained.features_of(
        trained.untuned_lexicon(recipe, vocabulary), pairs, trained.fixed_families(recipe)
    ).dense
    meanings = torch.nn.functional.normalize(torch.randn(200, 8)).numpy()
    examples = tuning.Curriculum(pairs, fixed, a, np.full(200, "made"), np.arange(200), meanings)
    student = tuning.tune(vocabulary, examples, tuning.Settings(steps=40, pairs=32, sentences=16))

    parts, network = tuning.exported(student, vocabulary, levels=127)
    exported = network.predict(
        trained.features_of(trained._lexicon(recipe, parts), pairs, recipe.features)
    )
    rows = tuning._numbered(vocabulary, [*a, *b])[0].reshape(2, 200, -1).long()
    with torch.no_grad():
        own = student(rows, torch.tensor(fixed))[0].numpy()
        untrained = tuning.untrained(vocabulary, fixed.shape[1])(rows, torch.tensor(fixed))[
            0
        ].numpy()
    np.testing.assert_allclose(exported.clip(0, 5), own.clip(0, 5), atol=0.05)
    assert np.abs(own - labels).mean() < 0.8 * np.abs(untrained - labels).mean()


def test_the_trained_head_gives_the_same_scores_in_numpy():
    inner, (a, b) = stslib.load("accurate")._inner, random_pairs(120)
    labels = [5 * (len(x.split()) > 6 and len(y.split()) > 6) for x, y in zip(a, b, strict=True)]
    pairs = pd.DataFrame({"sentence1": a, "sentence2": b, "label": labels})
    examples = head_training.examples_of(
        pairs.assign(domain="made", is_binary=False, share=1.0), inner.encoder, inner.first
    )
    errors = []
    for steps in (20, 60):
        arrays = head_training.trained_head(examples, head_training.Schedule(steps=steps))
        rows, reading = replace(inner, head=arrays).read(as_texts(a), as_texts(b), np.arange(120))
        errors.append(abs(reading.scores - np.take(labels, rows)).mean())
    unfolded = arrays | {
        "projection": np.linalg.pinv(examples.axes.astype("f")) @ arrays["projection"]
    }
    own = head_training.scores_of(
        {k: torch.tensor(v) for k, v in unfolded.items()}, examples, np.arange(len(rows))
    )
    np.testing.assert_allclose(reading.scores, own.numpy(), atol=0.02)
    assert errors[1] < 0.9 * errors[0]
