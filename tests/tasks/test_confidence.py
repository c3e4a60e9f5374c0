"""The judge's confidence in each job: its cuts, what it reports, and what the search must find."""

import random

import pandas as pd
import pytest

import stslib
from stslib.judge.judge import Judge
from stslib.judge.verdict import STRICT
from stslib.model import scorer_of
from stslib.models import documents
from stslib.text.pairs import as_texts
from tests.search.test_templates import PROMPT, QUESTIONS
from tests.tasks.test_records import read_lines, write_lines
from tools.distil.judge.labels import written_pairs

ASKED = "How do I change the delivery address on my account?"
TYPO = ASKED.replace("delivery", "delviery")


@pytest.fixture(scope="module")
def pairs(default):
    """With the judge's confidence in each."""
    found = written_pairs()[::6].reset_index(drop=True)
    sides = as_texts(found["sentence1"]), as_texts(found["sentence2"])
    return found.assign(confidence=Judge.of(scorer_of(default)).duplicates(*sides).confidences)


def rows_of(pairs):
    both = pd.concat([pairs["sentence1"], pairs["sentence2"]])
    return pd.DataFrame({"text": both.to_numpy(), "pair": both.index})


def test_dedupe_removes_what_compare_calls_duplicates(pairs, default):
    removed = stslib.dedupe(rows_of(pairs), "text", group="pair").removed.set_index("pair")
    sure = pairs[pairs["confidence"] >= STRICT]
    assert len(sure) > 30 and removed.index.tolist() == sure.index.tolist()
    assert removed["sts_confidence"].tolist() == pytest.approx(
        sure["confidence"].tolist(), abs=2e-3
    )
    scores = default.score(removed["text"], removed["sts_match"])
    assert removed["sts_score"].tolist() == pytest.approx(scores, abs=1e-3)


def test_likely_duplicates_are_counted_and_listed(on, pairs, tmp_path):
    likely = pairs[pairs["confidence"].between(0.51, STRICT - 0.01)]
    some = pd.concat([likely, pairs[pairs["confidence"].between(0.05, 0.45)]])
    rows = write_lines(tmp_path / "in.jsonl", rows_of(some).to_dict("records"))
    command = "dedupe", rows, "--text", "text", "--group", "pair", "--json", "-o"
    ran = on(*command, tmp_path / "k.jsonl", "--review", tmp_path / "review.jsonl")
    assert (ran.json["removed"], ran.json["likely"]) == (0, len(likely))
    assert f"{len(likely)} rows more would go" in ran.err
    listed = read_lines(tmp_path / "review.jsonl")[: len(likely)]
    assert {row["sentence2"] for row in listed} == set(likely["sentence2"])
    assert all(row["sts_verdict"].startswith("unsure") for row in listed)
    assert on(*command, tmp_path / "l.jsonl", "--min-confidence", 0.5).json["removed"] == len(
        likely
    )


def test_split_links_what_dedupe_only_suspects(pairs):
    a, b = pairs[pairs["confidence"].between(0.55, 0.75)].iloc[0][["sentence1", "sentence2"]]
    result = stslib.dedupe([a, b], min_confidence=0.25)
    assert (len(result.removed), len(result.rethreshold(min_confidence=0.8).removed)) == (1, 0)
    assert stslib.split([a, b], test=0.5)["sts_cluster"].tolist() == [0, 0]
    assert stslib.split([a, b], test=0.5, min_confidence=0.8)["sts_cluster"].tolist() == [0, 1]


def test_a_typo_has_its_true_score(default):
    (row,) = stslib.dedupe([ASKED, TYPO]).removed.itertuples()
    assert row.sts_confidence == 1
    assert row.sts_score == pytest.approx(default.score([ASKED], [TYPO])[0]) and row.sts_score < 4.9
    assert stslib.dedupe([ASKED, TYPO], min_score=4.9).removed.empty


def test_leaks_have_a_confidence():
    rows = [ASKED, "What is the way to update my account's delivery address?"]
    exact, reworded = stslib.decontaminate(rows, [ASKED]).removed["sts_confidence"]
    assert exact == 1 > reworded
    assert stslib.decontaminate(rows, [ASKED], min_confidence=1).removed.index.tolist() == [0]


@pytest.mark.parametrize(
    "options",
    [
        {"min_confidence": 0},
        {"min_confidence": 90},
        {"min_confidence": 0.9, "by_score_alone": True},
    ],
)
def test_a_confidence_that_makes_no_sense(options):
    with pytest.raises(stslib.StsError, match="confidence"):
        stslib.dedupe([ASKED], **options)


@pytest.mark.parametrize(("count", "labels"), [(100, "ab"), (2_000, "a")])
def test_copies_in_any_letter_case_all_go(count, labels):
    draw = random.Random(0)
    texts = ["".join(draw.choice([c, c.upper()]) for c in ASKED) for _ in range(count)]
    rows = pd.DataFrame({"text": texts, "label": draw.choices(labels, k=count)})
    assert sorted(stslib.dedupe(rows, "text", label="label").kept["label"]) == list(labels)


def test_very_long_texts_are_compared_by_a_sample(monkeypatch, default):
    lines = [f"Worker {n} has {{0}} the nightly report for the branch." for n in range(400)]
    a, b = ("\n".join(lines).format(word) for word in ("opened", "deleted"))
    monkeypatch.setattr(documents, "_MOST_PASSAGES", 100)
    assert len(default.explain(a, a.lower()).passages) == 25
    assert stslib.dedupe([a, b, a.upper()]).removed.index.tolist() == [2]


def test_what_fills_a_template_must_match():
    draw, fruits = random.Random(0), "apples pears plums limes figs dates kiwis melons".split()
    asked = "Put these in order of weight: {}, {} and {}. Which of them comes {}?"
    fillings = {(*draw.sample(fruits, 3), draw.choice(["first", "last"])) for _ in range(120)}
    items, others = (sorted(fillings)[half::2] for half in (0, 1))
    reworded = "If you sort {}, {} and {} by how heavy they are, then which one comes {}?"
    rows = [reworded.format(*items[0]), *(asked.format(*each) for each in others)]
    found = stslib.decontaminate(rows, [asked.format(*each) for each in items])
    assert found.removed.index.tolist() == [0]


def test_a_rewording_around_the_same_fillings_is_a_leak():
    draw = random.Random(0)
    fillings = [
        (draw.choice(["Ada", "Ben", "Cy"]), *draw.sample(range(2, 99), 2)) for _ in range(60)
    ]
    asked = "{} earns ${} an hour at a mill and works {} hours a week. What is the weekly pay?"
    reworded = "Working {2} hours weekly in a mill, {0} gets ${1} an hour. What is the weekly pay?"
    rows = [reworded.format(*fillings[0]), reworded.format("Ada", 100, 101)]
    found = stslib.decontaminate(rows, [asked.format(*each) for each in fillings])
    assert found.removed.index.tolist() == [0]


def test_a_long_prompt_makes_no_two_questions_alike():
    rows = [PROMPT + question for question in QUESTIONS[:3]]
    assert stslib.split(rows, test=0.3)["sts_cluster"].nunique() == 3
