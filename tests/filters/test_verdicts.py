"""The judge of paraphrases: in `score`, `mine` and the presets."""

import pandas as pd
import pytest

import stslib
from stslib.judge.paraphrases import ParaphraseJudge
from stslib.text.pairs import as_texts
from tests.outputs import rows_of

PAIRS = [
    ("copy", "Where is the station?", "where is the station"),
    ("reworded", "The train to Leeds leaves at nine.", "The Leeds train departs at 9."),
    ("reworded", "The firm sacked its driver on Monday.", "On Monday the driver was sacked by the firm."),
    ("reworded", "How can I get my money back for a ticket?", "How do I get a refund for a ticket?"),
    ("polarity", "The new bridge will be finished before the winter.", "They will not finish the new bridge before winter."),
    ("numbers", "The old mill in the valley was built in 1854.", "They built the valley's old mill in 1861."),
    ("order", "We flew from Leeds to Oslo in the rain.", "In the rain, we took a flight from Oslo to Leeds."),
    ("words", "A woman in a red coat is walking her dog by the river.", "A woman in a green coat walks her dog along the river."),
    ("score", "Two dogs are playing in the snow.", "The council raised parking fees."),
    (None, "A man sings.", ""),
]  # fmt: skip
FRAME = pd.DataFrame(PAIRS, columns=["expected", "sentence1", "sentence2"])
REWORDED = [a for reason, a, _ in PAIRS if reason == "reworded"]


@pytest.fixture
def pairs(tmp_path):
    FRAME.to_parquet(path := tmp_path / "pairs.parquet")
    return path


def test_every_pair_gets_its_verdict(on, pairs, tmp_path):
    assert on("score", pairs, "--verdict", "-o", table := tmp_path / "scored").status == 0
    rows = rows_of(table)
    assert [row["sts_reason"] for row in rows] == [reason for reason, *_ in PAIRS]
    assert [(row["sts_confidence"] or 0) >= 0.5 for row in rows] == [True] * 4 + [False] * 6
    assert [row["sts_confidence"] for row in rows[-2:]] == [0, None]
    assert "--verdict" in on("score", pairs, "-o", table).err


def test_a_verdict_hangs_on_its_pair_alone(sts, pairs):
    by_model = [
        [row["sts_confidence"] for row in sts("score", pairs, *more, "--format", "jsonl").rows]
        for more in (["--verdict"], ["--verdict", "--model", "en-1"])
    ]
    judge = ParaphraseJudge.of(["en"])
    alone = [judge.verdicts(as_texts([a]), as_texts([b]))[0][0].as_py() for _, a, b in PAIRS]
    assert by_model == [pytest.approx(alone, abs=0.001)] * 2


def test_the_best_reference_has_the_verdict(sts):
    row = b'{"sentence1": "Where is it?", "refs": ["It rains.", "where is it"]}'
    ran = sts(
        "score", "-", "--a", "sentence1", "--b", "refs", "--verdict", "--format", "jsonl", stdin=row
    )
    assert [(r["sts_best"], r["sts_reason"]) for r in ran.rows] == [(2, "copy")]


def test_a_language_that_the_judge_lacks_gets_no_confidence():
    a, b = (
        "Lapset leikkivät tänään pihalla.",
        "Lapset leikkivät tänään kotona.",
    )
    found = ParaphraseJudge.of([]).verdicts(as_texts([a]), as_texts([b]))
    assert found.to_pylist() == [{"sts_confidence": None, "sts_reason": "language"}]


@pytest.mark.parametrize("more", [[], ["--verdict"]])
def test_the_preset_keeps_only_the_rewordings(on, pairs, tmp_path, more):
    on("score", pairs, *more, "-o", table := tmp_path / "scored")
    rules = ["--preset", "paraphrases", "--min-score", 2.5, "--overwrite", "--json"]
    kept = tmp_path / "kept.parquet"
    assert on("filter", table, *rules, "-o", kept).json["removed"]["min-confidence"] == 4
    assert stslib.read(kept)["sentence1"].tolist() == REWORDED
    assert on("filter", table, *rules, "--min-confidence", 0, "-o", kept).json["kept"] == 7


def test_a_stored_verdict_is_not_made_again(sts, tmp_path):
    rows = FRAME[1:3].assign(sts_score=4.0, sts_confidence=[0.1, 0.9], sts_reason="words")
    rows.to_csv(path := tmp_path / "scored.csv", index=False)
    assert REWORDED[0] not in (out := sts("filter", path, "--min-confidence", 0.5).out)
    assert REWORDED[1] in out


def test_mined_pairs_have_verdicts(on, tmp_path):
    texts = [text for _, *pair in PAIRS[:2] + PAIRS[6:7] for text in pair]
    pd.DataFrame({"text": texts}).to_parquet(path := tmp_path / "texts.parquet")
    on("mine", path, "--min-score", 2.5, "-o", output := tmp_path / "pairs.parquet")
    for found in (stslib.read(output), stslib.mine(texts, min_score=2.5)):
        assert found["sts_reason"].tolist() == ["copy", "reworded", "order"]
        assert (found["sts_confidence"] >= 0.5).tolist() == [True, True, False]


@pytest.mark.slow
def test_verdicts_on_a_dataframe(spark):
    import stslib.spark

    scored = stslib.spark.score(spark.createDataFrame(PAIRS, list(FRAME)), verdict=True)
    assert [row.sts_reason for row in scored.collect()] == [reason for reason, *_ in PAIRS]
