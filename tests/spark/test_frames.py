"""`mine`, `dedupe`, `clean`, `similarity` and `encode` on DataFrames."""

import atexit

import numpy as np
import pytest
from pyspark.sql import functions as F

import stslib
import stslib.spark
from stslib.search import codebook, dense_clusters, survivors
from tests.filters.test_clean import CLEAN
from tests.search.test_search import ROWS, crowd, texts

ODD = (
    "interval 1 day AS wait",
    "map('k', 1.5F) AS `a.b c`",
    "timestamp_ntz '2020-01-01' AS at",
    "NULL AS nothing",
)


@pytest.mark.slow
def test_dedupe_keeps_every_type_and_leaves_the_session_alone(spark):
    def state():
        return [
            spark.sql(asked).collect() for asked in ("set", "show user functions", "show views")
        ]

    frame = spark.createDataFrame(ROWS[::-1], "id string, source string, body string").selectExpr(
        "*", *ODD
    )
    before = state()
    kept, removed = stslib.spark.dedupe(frame, "body", order_by="id")
    assert state() == before and kept.dtypes == removed.dtypes[:-4] == frame.dtypes
    assert sorted(kept.collect()) == sorted(frame.where("id not in (3, 4, 7)").collect())
    assert {(row.sts_match, row.sts_match_position) for row in removed.collect()} == {
        (ROWS[0][2], "1")
    }
    others = spark.createDataFrame([("2 dogs are playing in the snow",)], "line string")
    assert stslib.spark.dedupe(frame, F.lower("body"), against=others).removed.first().id == "9"
    with pytest.raises(stslib.StsError, match="has no text"):
        stslib.spark.dedupe(frame, "text")


@pytest.mark.slow
def test_shards_and_blocks_agree_with_the_local_engine(spark, monkeypatch):
    made = texts(900)
    for module, name, value in (
        (codebook, "_WHOLE", 100),
        (codebook, "SHARD", 400),
        (survivors, "MOST_IN_A_TASK", 50),
    ):
        monkeypatch.setattr(module, name, value)
    frame = spark.createDataFrame(list(enumerate(made)), "id int, text string").repartition(3)
    removed = {row.id for row in stslib.spark.dedupe(frame, order_by="id").removed.collect()}
    expected = set(stslib.dedupe(made).removed.index)
    assert len(expected) > 100 and len(removed ^ expected) <= 0.02 * len(expected)
    found = {
        (row.sts_position, row.sts_match_position)
        for row in stslib.spark.mine(frame, order_by="id").collect()
    }
    wanted = set(
        map(tuple, stslib.mine(made)[["sts_position", "sts_match_position"]].values.tolist())
    )
    assert len(wanted) > 100 and len(found ^ wanted) <= 0.02 * len(wanted)


@pytest.mark.slow
@pytest.mark.parametrize("few", [0, 100_000])
def test_a_crowd_leaves_one_whether_or_not_its_rounds_share_a_task(spark, monkeypatch, few):
    monkeypatch.setattr(dense_clusters, "_FEW_TEXTS", few)
    frame = spark.createDataFrame(list(enumerate(crowd())), "id int, text string")
    assert [row.id for row in stslib.spark.dedupe(frame, order_by="id").kept.collect()] == [0]


@pytest.mark.slow
def test_clean_has_the_commands_rules(spark):
    rows = [(n, a, b) for n, (_, a, b) in enumerate(CLEAN)]
    scored = stslib.spark.score(
        spark.createDataFrame(rows, "id int, left string, right string"), "left", "right"
    )
    scored = scored.selectExpr("*", *ODD)
    listed = spark.createDataFrame([("the train to leeds leaves at nine",)], "text string")
    kept, removed = stslib.spark.clean(
        scored, "clean", a="left", b="right", min_score=2.5, exclude=listed, where="id < 9"
    )
    assert kept.dtypes == scored.dtypes and [row.id for row in kept.collect()] == [1]
    assert [row.sts_removed for row in removed.orderBy("id").collect()] == [
        "exclude",
        *(r for r, *_ in CLEAN if r),
    ]
    with pytest.raises(stslib.StsError, match="no rule min_scor"):
        stslib.spark.clean(scored, min_scor=3)


@pytest.mark.slow
def test_column_functions(spark, default):
    frame = spark.createDataFrame(
        [("A man sings.", "A guy is singing."), (None, "Hi")], "a string, b string"
    )
    first, second = frame.select(
        stslib.spark.similarity("a", F.col("b")), stslib.spark.encode("a")
    ).collect()
    assert first.sts_score == pytest.approx(
        default.score(["A man sings."], ["A guy is singing."])[0]
    )
    np.testing.assert_allclose(first.sts_vector, default.encode("A man sings."), atol=1e-6)
    assert tuple(second) == (None, None)


@pytest.mark.slow
def test_a_checkpoint_directory_is_honoured_and_left_without_the_corpus(
    spark, tmp_path, monkeypatch
):
    """Spark cannot unset the directory, so the session is only made to name one."""
    monkeypatch.setattr(type(spark.sparkContext), "getCheckpointDir", lambda _: str(tmp_path))
    at_exit = []
    monkeypatch.setattr(atexit, "register", lambda *call: at_exit.append(call))
    kept, _ = stslib.spark.dedupe(
        spark.createDataFrame(ROWS, "id string, source string, body string"), "body"
    )
    (result,) = tmp_path.iterdir()
    assert kept.count() == 6 and result.name in kept.inputFiles()[0]
    for function, *arguments in at_exit:
        function(*arguments)
    assert not list(tmp_path.iterdir())
