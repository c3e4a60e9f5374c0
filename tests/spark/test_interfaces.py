import numpy as np
import pytest
from pyspark.ml import Pipeline, PipelineModel
from pyspark.sql import functions as F

import stslib
import stslib.spark
from stslib.spark import SimilarityEstimator
from tests.conftest import EXAMPLE


@pytest.fixture(scope="module")
def pairs():
    return stslib.read(EXAMPLE)[["sentence1", "sentence2", "label"]]


@pytest.fixture(scope="module")
def frame(spark, pairs):
    return spark.createDataFrame(pairs).toDF("left.text", "right", "gold")


def assert_scores(scored, model, pairs):
    np.testing.assert_allclose(
        scored.toPandas()["sts_score"],
        model.score(pairs["sentence1"], pairs["sentence2"]),
        atol=1e-4,
    )


def test_score_and_sql(spark, frame, pairs, default):
    settings = spark.sql("set").collect()
    scored = stslib.spark.score(
        stslib.spark.score(frame, "left.text", "right", "polyu"),
        "left.text",
        "right",
        intervals=True,
    )
    assert scored.columns[3:] == [
        "sts_previous_score",
        "sts_previous_error",
        "sts_score",
        "sts_low",
        "sts_high",
        "sts_error",
    ]
    assert_scores(scored, default, pairs)
    stslib.spark.register(spark)
    assert tuple(spark.sql("select sts('A cat.', 'a cat'), sts('A cat.', null)").first()) == (
        5,
        None,
    )
    assert spark.sql("set").collect() == settings


def test_streaming(spark, frame, pairs, default, tmp_path):
    frame.toDF("a", "b", "gold").coalesce(1).write.parquet(str(tmp_path / "in"))
    stream = spark.readStream.schema("a string, b string").parquet(str(tmp_path / "in"))
    writer = stslib.spark.score(stream, "a", "b").writeStream.format("memory").queryName("streamed")
    writer.trigger(availableNow=True).start().awaitTermination()
    assert_scores(spark.table("streamed"), default, pairs)


def test_a_pipeline_fits_saves_and_loads(frame, pairs, tmp_path):
    Pipeline(
        stages=[SimilarityEstimator(system="sri2", aCol="left.text", bCol="right", labelCol="gold")]
    ).save(str(tmp_path / "unfitted"))
    Pipeline.load(str(tmp_path / "unfitted")).fit(frame).save(str(tmp_path / "fitted"))
    assert_scores(
        PipelineModel.load(str(tmp_path / "fitted")).transform(frame),
        stslib.train(pairs, "sri2"),
        pairs,
    )


@pytest.mark.slow
def test_training_on_spark_reaches_the_shipped_model(spark, sts, shared, tmp_path):
    trained = sts(
        "train",
        shared / "data/sts2012/train",
        "--engine",
        "spark",
        "--system",
        "sri2",
        "-o",
        tmp_path / "m",
    )
    assert "Five-fold cross-validation" in trained.out
    result = sts("evaluate", shared / "data/sts2012/test", "--model", tmp_path / "m", "--json").json
    assert result["all"] == pytest.approx(0.8086, abs=0.002)
    assert [found["regressor"] for found in result["datasets"].values()] == [
        "MSRpar",
        "MSRvid",
        "SMTeuroparl",
        "pooled",
        "pooled",
    ]


def test_adapting_from_the_command_line(on, sts, tmp_path):
    assert (
        on("train", EXAMPLE, "--label-range", 0, 10, "-o", tmp_path / "m", "--json").json["kept"]
        != "unchanged"
    )
    rows = sts("score", EXAMPLE, "--model", tmp_path / "m", "--format", "jsonl").rows
    assert rows[0]["sts_label"] == pytest.approx(float(rows[0]["label"]), abs=1)


def test_columns_and_several_references(spark):
    frame = spark.createDataFrame([("A cat.", "A dog.", "a cat")], "a string, b string, c string")
    for b in (["b", F.col("c")], F.array("b", "c")):
        row = stslib.spark.score(frame, F.upper("a"), b).first()
        assert (row.sts_score, row.sts_best) == (5, 2)
    stslib.spark.register(spark)
    assert spark.sql("select sts('A cat.', array('A dog.', 'a cat'))").first()[0] == 5
    for a, b in ((F.col("nothing"), "b"), (F.array("a"), "b"), ("a", F.struct("b"))):
        with pytest.raises(stslib.StsError):
            stslib.spark.score(frame, a, b)


def test_a_corpus_with_the_callers_session(spark, tmp_path):
    table = tmp_path / "my [first] table"
    assert stslib.spark.score_corpus(spark, EXAMPLE, table, committer="delta-spark")["rows"] == 32
    assert "Apache-Spark" in next(table.glob("_delta_log/*0.json")).read_text()
    assert len(stslib.read(table)) == 32
