"""`accurate-multi`. Its encoder is a download of 480 MB, so most of these are slow tests."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import stslib
from stslib.engines.local.engine import LocalEngine
from stslib.pipeline.parts import write_part
from stslib.tables.record import Record
from stslib.tables.table import Table
from tests.conftest import EXAMPLE, ROOT
from tests.outputs import rows_of
from tools.distil.held_out import translated_benchmark
from tools.distil.sources import Sources

# A sentence, its translation, and that with a fault.
LINES = [
    (
        "The shop does not open on Sundays.",
        "Der Laden öffnet sonntags nicht.",
        "Der Laden öffnet sonntags.",
    ),
    (
        "We stayed at home because it was raining.",
        "Nos quedamos en casa porque llovía.",
        "Nos quedamos en casa.",
    ),
    ("The train leaves in 20 minutes.", "电车20分钟后出发。", "电车45分钟后出发。"),
    ("Anna bought a new bicycle.", "Анна купила новый велосипед.", "Ольга купила новый велосипед."),
    (
        "I have two dogs and a cat.",
        "私は犬を二匹と猫を一匹飼っています。",
        "私は犬を二匹飼っています。",
    ),
]
ENGLISH, TRUE, FAULTY = map(list, zip(*LINES, strict=True))
GERMAN = "Das Museum ist montags geschlossen, aber der Garten und der kleine Laden bleiben offen."
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def model():
    return stslib.load("accurate-multi")


def test_accurate_names_it(sts):
    assert (
        "accurate-multi" in sts("score", ROOT / "examples/translations.tsv", "-m", "accurate").err
    )


@pytest.mark.slow
def test_its_cut_for_translations_rises_with_length(sts, tmp_path):
    """The table's record names the model, which is not needed again."""
    long = "The museum is closed on Mondays, but the garden and the little shop stay open all week."
    sides = [long, "Good morning."], [GERMAN, "Guten Morgen."]
    rows = pa.table({"sentence1": sides[0], "sentence2": sides[1], "sts_score": [3.7, 3.3]})
    for name, kept in (("multi-1", sides[0]), ("accurate-multi-1", sides[0][1:])):
        table = Table(str(tmp_path / name), LocalEngine(1))
        record = Record({"model": f"{name} 0"}, ["en", "de"], a="sentence1", b="sentence2")
        with table.claimed(rows.schema):
            part = write_part(rows.to_batches(), rows.schema, table.prefix)
            table.commit([part], rows.schema, record, {}, False, None)
        command = "filter", table.location, "--preset", "translations", "--languages", "en,de"
        assert {row["sentence1"] for row in sts(*command, "--format", "jsonl").rows} == set(kept)
        assert len(sts(*command, "--min-score", 3, "--format", "jsonl").rows) == 2


@slow
def test_it_sees_what_has_no_counterpart(model):
    true, faulty = model.score(ENGLISH, TRUE), model.score(ENGLISH, FAULTY)
    assert (true > 4).all() and (faulty < true - 0.5).all()
    np.testing.assert_allclose(model.score(TRUE[::-1], ENGLISH[::-1])[::-1], true, atol=1e-3)
    assert model.name == "accurate-multi-1" and model.score(["ᚠᚢᚦ 𓀀"], ["ᚠᚢᚦ 𓀀"])[0] == 5


@slow
def test_the_searches_and_their_judge(model):
    found = stslib.mine(ENGLISH, FAULTY + TRUE, one_to_one=True, min_margin=0.5, model=model)
    assert list(found["sentence2"]) == TRUE
    np.testing.assert_allclose(found["sts_score"], model.score(ENGLISH, TRUE), atol=1e-3)
    rows = [TRUE[0], FAULTY[0], "Sonntags öffnet der Laden nicht!", TRUE[0].lower()]
    assert {0, 1} <= set(stslib.dedupe(rows, model=model).kept.index) <= {0, 1, 2}
    question = "Which planet in the solar system has the strongest winds?"
    rows = ["Welcher Planet im Sonnensystem hat die stärksten Winde?", TRUE[0]]
    assert stslib.decontaminate(rows, [question], model=model).kept["text"].tolist() == TRUE[:1]
    assert stslib.join(ENGLISH, TRUE, model=model)["text_right"].tolist() == TRUE


@slow
def test_fetching_training_and_spark(sts, spark, model, tmp_path):
    assert sts("fetch", "accurate-multi", "-o", tmp_path / "model").status == 0
    pairs = pd.DataFrame({"sentence1": ENGLISH * 2, "sentence2": TRUE + FAULTY})
    pairs.to_csv(tmp_path / "in.csv", index=False)
    options = "-m", tmp_path / "model", "--engine", "spark", "-o", tmp_path / "t"
    assert sts("score", tmp_path / "in.csv", *options).status == 0
    scores = {row["sentence2"]: row["sts_score"] for row in rows_of(tmp_path / "t")}
    assert [scores[text] for text in TRUE] == pytest.approx(model.score(ENGLISH, TRUE), abs=1e-3)
    stslib.train(stslib.read(EXAMPLE), "accurate-multi").save(tmp_path / "adapted")
    adapted = stslib.load(tmp_path / "adapted")
    assert adapted.name == "accurate-multi-1-adapted"
    assert (adapted.score(ENGLISH, TRUE) > adapted.score(ENGLISH, FAULTY)).all()


@slow
def test_it_keeps_its_figures(shared, model):
    sets = translated_benchmark(Sources(shared / "data"), "test")
    expected = {"de": 0.8287, "en-ja": 0.8077}
    found = {name: stslib.evaluate(model, sets[name])["all"] for name in expected}
    assert found == pytest.approx(expected, abs=0.003)
