"""What a released commit stored must open, whole, in this one."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from pyspark.ml import PipelineModel

import stslib
from tests.conftest import EXAMPLE, ROOT, run_process, write_pairs
from tests.tables import rows_of, triples

RELEASE = "ad49173"
STORE = """
import json, sys, stslib
from pyspark.ml import PipelineModel
from stslib.cli.main import main
from stslib.spark import SimilarityModel
from stslib.spark._committers import Commit
from stslib.spark._session import session

assert stslib.__file__.startswith(sys.argv[1])
pairs = stslib.read(sys.argv[2])
model = stslib.train(pairs, label_range=(0, 10))
model.save("model")
scores = {"model": model, "default": stslib.load()}
scores = {name: each.score(pairs.sentence1, pairs.sentence2).tolist() for name, each in scores.items()}
json.dump({"hash": model.hash, **scores}, open("expected.json", "w"))

snapshot = Commit.snapshot
Commit.snapshot = lambda commit: snapshot(commit) if commit.follows is None else sys.exit(7)
with session("release"):
    PipelineModel([SimilarityModel(model)]).save("pipeline")
    main(arguments="score in.tsv -o t --committer deltalake --step-mb 0.1".split())
"""


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The release's own code, and what it wrote: a model, a pipeline, and half a table."""
    folder = tmp_path_factory.mktemp("released")
    archive = ["git", "archive", "-o", folder / "code.tar", RELEASE, "stslib", "conf"]
    if subprocess.run(archive, cwd=ROOT, capture_output=True).returncode:
        pytest.skip(f"this copy has no git history, and so no {RELEASE}")
    shutil.unpack_archive(folder / "code.tar", folder, filter="data")
    write_pairs(folder / "in.tsv", 3000)
    ran = run_process(
        sys.executable,
        "-c",
        STORE,
        folder,
        EXAMPLE,
        cwd=folder,
        PYTHONPATH=str(folder),
        NUMBA_BOUNDSCHECK="0",
    )
    assert ran.status == 7, ran.err
    return folder


@pytest.fixture(scope="module")
def expected(stored):
    return json.loads((stored / "expected.json").read_text())


def test_a_model_and_a_lexicon(stored, expected):
    model, pairs = stslib.load(stored / "model"), stslib.read(EXAMPLE)
    np.testing.assert_allclose(
        model.score(pairs["sentence1"], pairs["sentence2"]), expected["model"], atol=1e-4
    )
    del model.hash
    assert model.hash == expected["hash"]
    assert (
        stslib.train(pairs, "polyu", lexicon=stored / "stslib/data/lexicon").hash
        == stslib.train(pairs, "polyu").hash
    )


def test_the_released_default_is_en_1(expected, en_1):
    pairs = stslib.read(EXAMPLE)
    assert (en_1.name, en_1.hash) == ("en-1", "28ff9ff0c2329831")
    scores = en_1.score(pairs["sentence1"], pairs["sentence2"])
    np.testing.assert_allclose(scores, expected["default"], atol=1e-4)


def test_features_keep_their_released_columns(sts, tmp_path, en_1):
    signature = sts("features", EXAMPLE, "-o", tmp_path / "t", "--json").json["model"]
    assert signature.startswith("the features of default ")
    assert {f"sts_{name}" for name in en_1.features(["a"], ["b"])} < set(rows_of(tmp_path / "t")[0])


def test_a_pipeline(stored, expected, spark):
    frame = spark.createDataFrame(stslib.read(EXAMPLE)[["sentence1", "sentence2"]])
    scored = PipelineModel.load(str(stored / "pipeline")).transform(frame).toPandas()
    np.testing.assert_allclose(scored["sts_score"], expected["model"], atol=1e-4)


def test_a_table_resumes(stored, sts, tmp_path):
    begun, command = len(rows_of(stored / "t")), ["score", stored / "in.tsv", "-o", stored / "t"]
    assert "the model was default 28ff9ff0c2329831" in sts(*command, "--model", "en-2").err
    resumed = sts(*command, "--json")
    assert resumed.json["rows"] == 3000 - begun > 0
    assert "Going on with en-1" in resumed.err
    assert "Nothing to do" in sts(*command, "--model", "default").err
    assert triples(stored / "t") == write_pairs(tmp_path / "again.tsv", 3000)
    assert (
        sts("filter", stored / "t", "--top", 0.1, "-o", tmp_path / "k", "--json").json["kept"]
        == 300
    )
