"""What a released commit stored must open, whole, in this one."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from pyspark.ml import PipelineModel

import stslib
from stslib.engines.local.engine import LocalEngine
from stslib.judge.judge import NAME
from stslib.tables.table import Table
from tests.conftest import EXAMPLE, ROOT, run_process, write_pairs
from tests.fetch import BI_ENCODER
from tests.judge.test_teaching import SHOP, products
from tests.outputs import rows_of, triples
from tests.search.test_columns import MONTHS
from tests.tables.test_appending import DAYS
from tests.tasks.test_records import write_lines

STORE_AT_AD49173 = """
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


STORE_AT_4EC740D = """
import contextlib, json, sys, stslib
from stslib.cli.main import main

assert stslib.__file__.startswith(sys.argv[1])
pairs, expected = stslib.read(sys.argv[2]), {}
models = {name: stslib.train(pairs, name, label_range=(0, 10)) for name in ("en-2", "multi-1")}
for name, model in (models | {"accurate": stslib.load("accurate")}).items():
    model.save(name)
    expected[name] = model.hash, model.score(pairs.sentence1, pairs.sentence2).tolist()
json.dump(expected, open("expected.json", "w"))
for command in sys.argv[3:]:
    with contextlib.suppress(SystemExit):
        main(arguments=command.split())
"""
TABLES = {
    "english": f"score {EXAMPLE}",
    "translations": f"score {ROOT}/examples/translations.tsv -m multi",
    "transformer": f"score {EXAMPLE} -m st:{BI_ENCODER}",
    "mined": f"mine {EXAMPLE} --text sentence1 --min-score 3",
    "unique": f"dedupe {EXAMPLE} --text sentence1",
}


STORE_AT_CCE2DDD = """
import contextlib, json, sys, stslib
from stslib.cli.main import main

assert stslib.__file__.startswith(sys.argv[1])
pairs, model = stslib.read(sys.argv[2]), stslib.load("accurate")
model.save("accurate-3")
scores = model.score(pairs.sentence1, pairs.sentence2).tolist()
json.dump([model.hash, scores], open("expected.json", "w"))
for command in sys.argv[3:]:
    with contextlib.suppress(SystemExit):
        main(arguments=command.split())
"""
GROWING = {
    "plain": "dedupe days",
    "grouped": "dedupe days --text text --group day",
    "scored": "dedupe days --min-score 4.5",
    "clean": "decontaminate days --against test.txt",
}
FOLLOWING = {
    "followed": "dedupe tickets --text text --removed followed-gone",
    "rescored": "score tickets --a text --b other",
}


STORE_AT_7F8DE39 = """
import contextlib, json, sys, stslib
from stslib.cli.main import main

assert stslib.__file__.startswith(sys.argv[1])
pairs, review, expected = stslib.read(sys.argv[2]), stslib.dedupe(json.load(open("shop.json"))).review(), {}
review["label"] = review.sentence1.str.split().str[3:] == review.sentence2.str.split().str[3:]
for name, model in {"taught": stslib.train(review), "multi": stslib.load("accurate-multi")}.items():
    model.save(name)
    expected[name] = model.hash, model.score(pairs.sentence1, pairs.sentence2).tolist()
json.dump(expected, open("expected.json", "w"))
for command in sys.argv[3:]:
    with contextlib.suppress(SystemExit):
        main(arguments=command.split())
"""
JUDGED = {
    "dated": "dedupe months",
    "undated": "dedupe months",
    "leakless": "decontaminate months --against test.txt",
}


def check_same_scores_and_hash(folder, name):
    model, pairs = stslib.load(folder / name), stslib.read(EXAMPLE)
    its_hash, scores = json.loads((folder / "expected.json").read_text())[name]
    np.testing.assert_allclose(model.score(pairs.sentence1, pairs.sentence2), scores, atol=1e-3)
    del model.hash
    assert model.hash == its_hash


def run_release(release, folder, script, *arguments):
    archive = ["git", "archive", "-o", folder / "code.tar", release, "stslib", "conf"]
    if subprocess.run(archive, cwd=ROOT, capture_output=True).returncode:
        pytest.skip(f"this copy has no git history, and so no {release}")
    shutil.unpack_archive(folder / "code.tar", folder, filter="data")
    command = sys.executable, "-c", script, folder, EXAMPLE, *arguments
    return run_process(*command, cwd=folder, PYTHONPATH=str(folder))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The first release's own code, and what it wrote: a model, a pipeline, and half a table."""
    write_pairs((folder := tmp_path_factory.mktemp("released")) / "in.tsv", 3000)
    ran = run_release("ad49173", folder, STORE_AT_AD49173)
    assert ran.status == 7, ran.err
    return folder


@pytest.fixture(scope="module")
def stored_later(tmp_path_factory):
    commands = (f"{command} -o {name}" for name, command in TABLES.items())
    folder = tmp_path_factory.mktemp("released")
    ran = run_release("4ec740d", folder, STORE_AT_4EC740D, *commands)
    assert ran.status == 0, ran.err
    return folder


@pytest.fixture(scope="module")
def stored_last(tmp_path_factory):
    """Tables that have had one day's rows, and to which the next day's have come."""
    (days := (folder := tmp_path_factory.mktemp("released")) / "days").mkdir()
    write_lines(days / "1.jsonl", [{"day": 1, "text": text} for text in DAYS[0]])
    (folder / "test.txt").write_text(DAYS[0][1])
    tickets = pa.table({"id": range(len(DAYS[0])), "text": DAYS[0], "other": DAYS[0][::-1]})
    write_deltalake(folder / "tickets", tickets)
    commands = [f"{command} -o {name} --removed {name}-gone" for name, command in GROWING.items()]
    commands += [f"{command} -o {name}" for name, command in FOLLOWING.items()]
    ran = run_release("cce2ddd", folder, STORE_AT_CCE2DDD, *commands)
    assert ran.status == 0, ran.err
    DeltaTable(folder / "tickets").delete("id = 0")
    write_lines(days / "2.jsonl", [{"day": 1, "text": text} for text in DAYS[1]])
    return folder


@pytest.fixture(scope="module")
def stored_by_judge_1(tmp_path_factory):
    """Models, and tables that have had two months' rows and to which two more have come."""
    (months := (folder := tmp_path_factory.mktemp("released")) / "months").mkdir()
    write_lines(months / "1.jsonl", MONTHS[:2])
    (folder / "test.txt").write_text(MONTHS[0]["text"])
    (folder / "shop.json").write_text(json.dumps(SHOP))
    commands = (f"{command} -o {name} --removed {name}-gone" for name, command in JUDGED.items())
    ran = run_release("7f8de39", folder, STORE_AT_7F8DE39, *commands)
    assert ran.status == 0, ran.err
    write_lines(months / "2.jsonl", [MONTHS[0] | {"id": 2}, MONTHS[3]])
    return folder


@pytest.fixture(scope="module")
def expected(stored):
    return json.loads((stored / "expected.json").read_text())


@pytest.mark.slow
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


@pytest.mark.slow
def test_the_released_default_is_en_1(expected, en_1):
    pairs = stslib.read(EXAMPLE)
    assert (en_1.name, en_1.hash) == ("en-1", "28ff9ff0c2329831")
    scores = en_1.score(pairs["sentence1"], pairs["sentence2"])
    np.testing.assert_allclose(scores, expected["default"], atol=1e-4)


def test_the_features_of_en_1_keep_their_released_columns(sts, tmp_path, en_1):
    signature = sts("features", EXAMPLE, "--system", "en-1", "-o", tmp_path / "t", "--json").json[
        "model"
    ]
    assert signature.startswith("the features of en-1 08496e9ce3fc0108")
    assert {f"sts_{name}" for name in en_1.features(["a"], ["b"])} < set(rows_of(tmp_path / "t")[0])


@pytest.mark.slow
def test_a_pipeline(stored, expected, spark):
    frame = spark.createDataFrame(stslib.read(EXAMPLE)[["sentence1", "sentence2"]])
    scored = PipelineModel.load(str(stored / "pipeline")).transform(frame).toPandas()
    np.testing.assert_allclose(scored["sts_score"], expected["model"], atol=1e-4)


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize("name", ["en-2", "multi-1", "accurate"])
def test_the_later_kinds_of_model(stored_later, name):
    check_same_scores_and_hash(stored_later, name)


@pytest.mark.slow
@pytest.mark.parametrize("name", TABLES)
def test_the_later_tables(stored_later, sts, name):
    table = stored_later / name
    assert len(stslib.read(table)) == len(rows_of(table)) > 0
    if TABLES[name].startswith("score"):
        assert "Nothing to do" in sts(*TABLES[name].split(), "-o", table).err
    if name == "unique":
        assert "an earlier stslib wrote it" in sts(*TABLES[name].split(), "-o", table).err
    else:
        kept = sts("filter", table, "--min-score", 3, "--format", "jsonl").rows
        assert len(kept) == sum((row["sts_score"] or 0) >= 3 for row in rows_of(table))


@pytest.mark.slow
def test_a_record_without_languages_gets_its_models(stored_later, sts):
    preset = "--preset", "translations", "--languages", "en,de"
    assert "knows only English" in sts("filter", stored_later / "english", *preset).err
    assert sts("filter", stored_later / "translations", *preset, "--format", "jsonl").rows


@pytest.mark.slow
def test_the_folder_of_accurate_3(stored_last):
    model, pairs = stslib.load(stored_last / "accurate-3"), stslib.read(EXAMPLE)
    its_hash, scores = json.loads((stored_last / "expected.json").read_text())
    np.testing.assert_allclose(model.score(pairs.sentence1, pairs.sentence2), scores, atol=1e-3)
    del model.hash
    assert model.hash == its_hash == stslib.load("accurate-3").hash


@pytest.mark.slow
@pytest.mark.parametrize("name", GROWING)
def test_a_table_that_the_guards_began_carries_on(stored_last, sts, monkeypatch, name):
    monkeypatch.chdir(stored_last)
    command = *GROWING[name].split(), "-o", name, "--removed", f"{name}-gone", "--json"
    ran = sts(*command)
    counts = (
        ran.json["rows"],
        len(rows_of(stored_last / name)),
        len(rows_of(stored_last / f"{name}-gone")),
    )
    assert counts == ((4, 5, 2) if name == "clean" else (4, 4, 3))
    assert f"carries on with {NAME}" in ran.err and "--overwrite" in ran.err
    assert ("Making the index" in ran.err) == (name != "clean")
    assert Table(name, LocalEngine(1)).record.judges[1:] == [NAME]
    assert "carries on" not in sts(*command).err


@pytest.mark.slow
@pytest.mark.parametrize("name", FOLLOWING)
def test_a_table_that_came_from_a_table_follows_it(stored_last, sts, monkeypatch, name):
    monkeypatch.chdir(stored_last)
    command = *FOLLOWING[name].split(), "--id", "id", "-o", name
    assert sts(*command, "--json").json["changes"] == {"added": 0, "changed": 0, "removed": 1}
    assert sorted(row["id"] for row in rows_of(stored_last / name)) == [1, 2]
    assert "Nothing to do" in sts(*command).err


@pytest.mark.slow
@pytest.mark.parametrize("name", ["taught", "multi"])
def test_a_taught_model_and_accurate_multi(stored_by_judge_1, name):
    check_same_scores_and_hash(stored_by_judge_1, name)


@pytest.mark.slow
def test_a_model_that_judge_1_taught_follows_its_labels(stored_by_judge_1):
    kept = stslib.dedupe(SHOP, model=stored_by_judge_1 / "taught").kept["text"]
    assert len(products(kept)) == 32 and len(kept) <= 70


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options", "kept"),
    [("dated", [], [0, 3]), ("undated", ["--ignore", "date"], [0]), ("leakless", [], [])],
)
def test_a_table_that_judge_1_began_carries_on(
    stored_by_judge_1, sts, monkeypatch, name, options, kept
):
    monkeypatch.chdir(stored_by_judge_1)
    ran = sts(*JUDGED[name].split(), *options, "-o", name, "--removed", f"{name}-gone")
    assert f"judged by judge-1, and carries on with {NAME}" in ran.err
    assert sorted(row["id"] for row in rows_of(stored_by_judge_1 / name)) == kept
    gone = {row["id"]: row["sts_confidence"] for row in rows_of(stored_by_judge_1 / f"{name}-gone")}
    assert gone == {n: None if n < 2 else 1 for n in range(4) if n not in kept}
