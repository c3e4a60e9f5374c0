"""Templated rows: what keeps them apart, crowds, and text that many rows share."""

import random
from collections import Counter

import pytest

import stslib
from stslib.features import clashes
from stslib.search import codebook
from stslib.text.arrays import ragged

NOTICE = "{} has been packed at our northern depot and will be delivered to the main office by the end of the week."
PROMPT = (
    "You are a patient tutor for young children. Answer in plain words, keep each answer short, "
    "and say so if you are not sure. Never make things up.\n"
)
QUESTIONS = [
    "Why is the sky blue?",
    "Where do bees sleep?",
    "How far away is the moon?",
    "Where do the bees sleep?",
]


@pytest.mark.parametrize(
    ("one", "other", "model"),
    [
        ("The box of 5 lamps", "The box of 6 lamps", "default"),
        ("The set of 2 boxes of 2 lamps", "The set of 2 boxes of 3 lamps", "default"),
        ("Order 48120100001", "Order 48120100002", "default"),
        ("Order XK7Q2", "Order XK7Q9", "default"),
        ("The box, which is heavy,", "The box, which is not heavy,", "default"),
        ("Your order for Peru", "Your order for Chile", "default"),
        ("Your order for Africa", "Your order for South Africa", "default"),
        ("Your order for Tropical storm", "Your order for Tropical cyclone", "default"),
        ("Your order for Alice", "The order you made for Mary", "default"),
        ("Granite", "Basalt", "default"),
        (
            "Das Paket, das schwer ist und das wir gestern in unserem Lager gepackt haben,",
            "Das Paket, das nicht schwer ist und das wir gestern in unserem Lager gepackt haben,",
            "multi",
        ),
    ],
)
def test_the_judge_keeps_apart_what_the_score_alone_would_merge(one, other, model):
    rows = [NOTICE.format(one), NOTICE.format(other)]
    assert len(stslib.dedupe(rows, min_score=3.0, by_score_alone=True, model=model).kept) == 1
    assert len(stslib.dedupe(rows, min_score=3.0, model=model).kept) == 2


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The box of 5 lamps", "The box of five lamps"),
        ("Your order for Peru", "Your order for peru"),
        ("Your order for Peru", "The order of yours for Peru"),
        ("The parcel", "The package"),
    ],
)
def test_the_judge_lets_a_rewording_through(one, other):
    assert len(stslib.dedupe([NOTICE.format(one), NOTICE.format(other)]).kept) == 1


def test_numbers_are_paired_off_as_in_multisets():
    draw = random.Random(0)
    rows = [draw.choices([1.0, 2.0, 3.5, -1.0, 0.0], k=draw.randint(0, 4)) for _ in range(600)]
    bags = [Counter(row) for row in rows]
    assert clashes._paired_off(ragged(rows, float)).T.tolist() == [
        [(a & b).total(), (a - b).total(), (b - a).total()]
        for a, b in zip(bags[:300], bags[300:], strict=True)
    ]


@pytest.mark.parametrize("whole", [10_000, 100])
def test_a_crowd_of_other_numbers_does_not_hide_a_twin(monkeypatch, whole):
    monkeypatch.setattr(codebook, "_WHOLE", whole)
    numbers = random.Random(0).sample(range(100_000, 999_999), 300)
    first = [f"Your order {n} has been shipped and will arrive soon." for n in numbers]
    again = [f"Your order {n} has shipped and should arrive shortly." for n in numbers]
    assert stslib.dedupe(first + again).kept["text"].tolist() == first
    assert stslib.dedupe(again, against=first).kept.empty
    pairs = stslib.mine(first + again, top_k=1)
    assert set(zip(first, again, strict=True)) <= set(
        zip(pairs["sentence1"], pairs["sentence2"], strict=True)
    )


@pytest.mark.parametrize("template", [PROMPT + "{}", "{}\n" + PROMPT])
def test_rows_are_judged_without_their_shared_prompt(sts, tmp_path, template, default):
    rows = [template.format(question) for question in QUESTIONS]
    assert default.score(rows[:1], rows[1:2])[0] > 3.5
    assert stslib.dedupe(rows, min_score=3.5).kept["text"].tolist() == rows[:3]
    assert stslib.dedupe(rows, against=QUESTIONS[:1]).kept["text"].tolist() == rows[1:]
    (pair,) = stslib.mine(rows).itertuples()
    assert pair.sts_score == pytest.approx(default.score(rows[1:2], rows[3:])[0])
    stslib.dedupe(rows, min_score=5).kept.to_parquet(tmp_path / "in.parquet")
    assert (
        "Set aside 3 sentences that many rows share" in sts("dedupe", tmp_path / "in.parquet").err
    )


def test_different_prompts_keep_rows_apart():
    other = "Translate the question below into French, and then list each of its nouns with their genders.\n"
    rows = [prompt + question for prompt in (PROMPT, other) for question in QUESTIONS[:3]]
    assert len(stslib.dedupe(rows).kept) == 6


def test_exact_copies_go_however_long_they_are():
    long = "word " * 400_001
    result = stslib.dedupe([long, "Short and plain.", long, long + "more"])
    assert (result.removed.index.tolist(), result.unscored) == ([2], 2)
    assert stslib.dedupe([long, "Short and plain."], against=[long]).kept.index.tolist() == [1]
