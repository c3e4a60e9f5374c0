"""Spark with executors in processes of their own."""

import contextlib
import os
import sys
import venv

import numpy as np
import pytest

import stslib
from stslib._home import cache_folder
from stslib.engines.spark.delta_jars import spark_home
from stslib.engines.spark.options import Options, split_at_job
from tests.conftest import EXAMPLE, ROOT, run_process, write_pairs
from tests.outputs import rows_of
from tests.servers import free_port, is_listening, started, wait_for

SUBMIT = ROOT / "spark-submit.sh"


def scoring(folder):
    return ["score", folder / "in.tsv", "-o", folder / "t"]


def assert_scored_by(model, table, count):
    rows = rows_of(table)
    expected = stslib.load(model).score(
        [row["sentence1"] for row in rows], [row["sentence2"] for row in rows]
    )
    assert len(rows) == count
    np.testing.assert_allclose(
        np.array([row["sts_score"] for row in rows], float), expected, atol=1e-4
    )


def test_the_users_options_are_kept(tmp_path):
    (tmp_path / "own.conf").write_text(
        "spark.driver.memory 9g\nspark.sql.extensions = my.Extension\n"
    )
    given, job = split_at_job(
        [
            "--master=yarn",
            "--jars",
            "a.jar",
            "-v",
            "--properties-file",
            str(tmp_path / "own.conf"),
            "score",
            "-o",
            "t",
        ]
    )
    options = Options(given)
    options.add_defaults(verbose=False)
    options.extend("spark.jars", "delta.jar")
    options.extend("spark.sql.extensions", "Delta")
    assert job == ["score", "-o", "t"]
    assert {
        "spark.master=yarn",
        "spark.jars=a.jar,delta.jar",
        "spark.sql.extensions=my.Extension,Delta",
        "-v",
    } <= set(options.arguments())
    assert (options.get("spark.driver.memory"), options.get("spark.driver.host")) == ("9g", "")


def test_a_continued_line_and_a_remote_server(tmp_path):
    (tmp_path / "own.conf").write_text("spark.jars a.jar,\\\n    b.jar\n")
    options = Options(
        ["--properties-file", str(tmp_path / "own.conf"), "--remote", "sc://localhost"]
    )
    options.add_defaults(verbose=False)
    options.extend("spark.jars", "delta.jar")
    assert (options.get("spark.jars"), options.get("spark.master")) == ("a.jar,b.jar,delta.jar", "")


@pytest.mark.slow
def test_executors_need_no_nltk_data_and_the_driver_no_jars(tmp_path):
    """The executors' Python has an empty home, and the only place to get JARs from is empty too."""
    cache, python = cache_folder(), tmp_path / "python"
    for folder in ("driver", "executor"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "kernels").symlink_to(cache / "kernels")
    stslib.load("sri2")
    (tmp_path / "driver/tagger").symlink_to(cache / "tagger")
    python.write_text(
        f'#!/bin/sh\nHOME={tmp_path} NLTK_DATA= STSLIB_CACHE={tmp_path}/executor exec {sys.executable} "$@"\n'
    )
    python.chmod(0o755)
    (tmp_path / "ivy.xml").write_text(
        '<ivysettings><settings defaultResolver="none"/><resolvers><chain name="none"/></resolvers></ivysettings>'
    )
    write_pairs(tmp_path / "in.tsv", 20_000)
    options = [
        "--master",
        "local-cluster[2,1,1024]",
        "--conf",
        f"spark.jars.ivySettings={tmp_path}/ivy.xml",
    ]
    command = [SUBMIT, *options, *scoring(tmp_path), "--model", "sri2", "--json"]
    ran = run_process(*command, PYSPARK_PYTHON=str(python), STSLIB_CACHE=str(tmp_path / "driver"))
    assert ran.json["scored"] == 20_000
    assert "Fetching" not in ran.err
    assert_scored_by("sri2", tmp_path / "t", 20_000)
    assert os.listdir(tmp_path / "executor") == ["kernels"]


@pytest.mark.slow
def test_a_standalone_cluster_whose_python_lacks_the_package(tmp_path):
    venv.create(tmp_path / "bare")
    assert run_process(tmp_path / "bare/bin/python", "-I", "-c", "import numba").status == 1
    launch, port = spark_home() / "bin/spark-class", free_port()
    master = f"spark://127.0.0.1:{port}"
    settings = {"SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false", "PYTHONPATH": ""}
    with contextlib.ExitStack() as stack:
        common = ["--host", "127.0.0.1", "--webui-port", 0]
        stack.enter_context(
            started(
                launch, "org.apache.spark.deploy.master.Master", *common, "--port", port, **settings
            )
        )
        wait_for(lambda: is_listening(port))
        for name in "ab":
            worker = [
                "org.apache.spark.deploy.worker.Worker",
                *common,
                "--cores",
                1,
                "--work-dir",
                tmp_path / name,
                master,
            ]
            stack.enter_context(started(launch, *worker, **settings))
        options = [
            "--master",
            master,
            "--pack-environment",
            "--conf",
            f"spark.pyspark.python={tmp_path}/bare/bin/python",
        ]
        options += ["--conf", "spark.ui.enabled=false", "--conf", "spark.driver.host=127.0.0.1"]
        job = ["score", EXAMPLE, "-o", tmp_path / "t", "--committer", "deltalake"]
        ran = run_process(SUBMIT, *options, *job, SPARK_LOCAL_IP="127.0.0.1", **settings)
    assert ran.status == 0, ran.err
    (packed,) = (tmp_path / "a").glob("*/*/stslib-environment")
    driver = run_process(
        tmp_path / "bare/bin/python", "-m", "stslib", "--help", cwd=tmp_path, PYTHONPATH=str(packed)
    )
    assert "Example: sts score" in driver.out, driver.err
    assert all(os.listdir(tmp_path / name) for name in "ab")
    assert_scored_by("default", tmp_path / "t", 32)


OVER_CONNECT = """
import sys, stslib.spark
from pyspark.sql import SparkSession
spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
frame = spark.createDataFrame([("A man sings.", "A guy is singing.")], "a string, b string")
stslib.spark.register(spark)
print(stslib.spark.score(frame, "a", "b").first().sts_score, spark.sql("select sts('Hi', 'hi')").first()[0])
texts = spark.createDataFrame(list(enumerate(["How do I reset it?", "It rains.", "How can I reset it?"])), "id int, text string")
assert [row.id for row in stslib.spark.dedupe(texts, order_by="id").removed.collect()] == [2]
assert stslib.spark.mine(texts).count() == 1
assert len({row.sts_cluster for row in stslib.spark.split(texts, test=0.4).collect()}) == 2
assert [row.id for row in stslib.spark.decontaminate(texts, ["It rains."]).removed.collect()] == [1]
assert stslib.spark.clean(stslib.spark.score(frame, "a", "b"), "clean", a="a", b="b", min_score=3).kept.count() == 1
assert len(frame.select(stslib.spark.similarity("a", "b"), stslib.spark.encode("a")).first()[1]) == 256
stslib.spark.score_corpus(spark, sys.argv[2], sys.argv[3])
"""


@pytest.mark.slow
def test_spark_connect(tmp_path, default):
    if not list(spark_home().glob("jars/spark-connect_*")):
        pytest.skip("this pyspark has no Connect server")
    port = free_port()
    settings = [
        f"spark.connect.grpc.binding.port={port}",
        "spark.connect.grpc.binding.address=127.0.0.1",
        "spark.ui.enabled=false",
    ]
    server = [
        spark_home() / "bin/spark-submit",
        "--master",
        "local[1]",
        *(f"--conf={setting}" for setting in settings),
    ]
    server += [
        "--class",
        "org.apache.spark.sql.connect.service.SparkConnectServer",
        "spark-internal",
    ]
    with started(*server, cwd=tmp_path, PYSPARK_PYTHON=sys.executable):
        wait_for(lambda: is_listening(port))
        ran = run_process(
            sys.executable, "-c", OVER_CONNECT, f"sc://127.0.0.1:{port}", EXAMPLE, tmp_path / "t"
        )
        remote = [SUBMIT, "--remote", f"sc://127.0.0.1:{port}", "filter", tmp_path / "t"]
        kept = run_process(*remote, "--min-words", 1, "-o", tmp_path / "k.tsv", "--json")
    assert ran.status == 0, ran.err
    assert kept.json["kept"] == 31
    assert list(map(float, ran.out.split())) == pytest.approx(
        [default.score(["A man sings."], ["A guy is singing."])[0], 5]
    ), ran.err
    assert_scored_by("default", tmp_path / "t", 32)
