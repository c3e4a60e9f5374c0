"""Every job on texts gives the same rows on the command line, in Python and on Spark."""

import pandas as pd
import pytest

import stslib
import stslib.spark
from tests.leaks.test_leaks import QUESTIONS, inside
from tests.tasks.test_join import ORDERS, REGISTER
from tests.tasks.test_published import ANSWER, chat
from tests.tasks.test_records import ONE, OTHER, TWIN, write_lines

SAID = [ONE, OTHER, TWIN, ONE, "", f"Hi! {OTHER}", inside(QUESTIONS[0]), TWIN]
ROWS = [
    {"id": n, "text": text, "label": int(n == 3), "messages": chat(ANSWER if n else ANSWER.upper())}
    for n, text in enumerate(SAID)
]
JOBS = [
    ("dedupe", {}),
    pytest.param(
        "dedupe", {"text": "text", "label": "label", "keep": "longest"}, marks=pytest.mark.slow
    ),
    pytest.param("dedupe", {"text": "text", "against": [TWIN]}, marks=pytest.mark.slow),
    ("decontaminate", {"against": QUESTIONS}),
    pytest.param("split", {"text": "text", "test": 0.3}, marks=pytest.mark.slow),
    pytest.param("mine", {"text": "text", "id": "id"}, marks=pytest.mark.slow),
    pytest.param("select", {"text": "text", "rows": 3}, marks=pytest.mark.slow),
]
COMPARED = {
    "split": ["id", "sts_split"],
    "mine": ["sentence1", "sentence2", "sts_id", "sts_match_id"],
    "select": ["id", "sts_weight"],
}


@pytest.mark.parametrize(("job", "options"), JOBS)
def test_the_three_agree(sts, spark, tmp_path, job, options):
    def rows(result):
        frame = getattr(result, "kept", result)
        frame = frame.toPandas() if hasattr(frame, "toPandas") else frame
        return sorted(frame[COMPARED.get(job, ["id"])].to_numpy().tolist())

    path, for_command, for_spark = (
        write_lines(tmp_path / "in.jsonl", ROWS),
        dict(options),
        dict(options),
    )
    if "against" in options:
        other = write_lines(
            tmp_path / "other.jsonl", [{"text": text} for text in options["against"]]
        )
        for_command["against"], for_spark["against"] = other, spark.read.json(str(other))
    flags = [word for name, value in for_command.items() for word in (f"--{name}", value)]
    by_command = rows(pd.DataFrame(sts(job, path, *flags, "--format", "jsonl").rows))
    assert 0 < len(by_command) < len(ROWS) + (job == "split")
    assert rows(getattr(stslib, job)(pd.DataFrame(ROWS), **options)) == by_command
    assert rows(getattr(stslib.spark, job)(spark.read.json(str(path)), **for_spark)) == by_command


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"top_k": 2, "group": "country"},
        {"how": "anti"},
        {"how": "inner"},
    ],
)
def test_the_three_joins_agree(sts, spark, tmp_path, options):
    def rows(frame):
        frame = frame.toPandas() if hasattr(frame, "toPandas") else frame
        names = [name for name in ("id", "id_right", "sts_confidence") if name in frame]
        return frame[names].astype(float).fillna(-1).round(2).to_numpy().tolist()

    left, right = (
        write_lines(tmp_path / f"{n}.jsonl", frame.to_dict("records"))
        for n, frame in enumerate((ORDERS, REGISTER))
    )
    flags = [
        word for name, value in options.items() for word in (f"--{name}".replace("_", "-"), value)
    ]
    ran = sts("join", left, "--against", right, "--on", "name", *flags, "--format", "jsonl")
    assert (by_command := rows(pd.DataFrame(ran.rows)))
    assert rows(stslib.join(ORDERS, REGISTER, "name", **options)) == by_command
    sides = (spark.read.json(str(path)) for path in (left, right))
    assert rows(stslib.spark.join(*sides, "name", **options)) == by_command


def test_mine_on_spark_refuses_to_give_null_keys(spark):
    ours, theirs = (spark.createDataFrame([(1, ONE)], [key, "text"]) for key in ("id", "key"))
    with pytest.raises(stslib.StsError, match="against has no id"):
        stslib.spark.mine(ours, "text", against=theirs, order_by="id")


@pytest.mark.slow
def test_losses_by_group_on_spark(spark):
    frame = pd.DataFrame(ROWS)[["text", "label"]]
    found = stslib.spark.dedupe(spark.createDataFrame(frame), "text", by="label").by.toPandas()
    pd.testing.assert_frame_equal(found, stslib.dedupe(frame, "text", by="label").by)


def test_spark_does_not_guess_among_columns_of_one_name(spark):
    with pytest.raises(stslib.StsError, match="two columns of one name"):
        stslib.spark.dedupe(spark.createDataFrame([(ONE, OTHER)], ["body", "body"]))
