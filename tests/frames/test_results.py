"""Results in a notebook: how they show themselves, `clean`, `report`, and the groups' figures."""

import matplotlib
import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pytest
from scipy import stats

import stslib
from stslib.engines.local.engine import LocalEngine
from stslib.reports.groups import compared
from tests.conftest import EXAMPLE
from tests.leaks.test_leaks import QUESTIONS, inside
from tests.tasks.test_records import ONE, OTHER, TWIN

matplotlib.use("agg")
ROWS = pd.DataFrame(
    {"text": [ONE, TWIN, OTHER, ONE, *["<i>A bus</i>"] * 2], "intent": [*"aabab", "$_^$"]}
)


def widths(ax):
    ax.figure.canvas.draw()
    return {
        name.get_text(): round(bar.get_width(), 1)
        for name, bar in zip(ax.get_yticklabels(), ax.patches, strict=True)
    }


def test_duplicates_show_their_counts_rows_and_groups():
    found = stslib.dedupe(ROWS, "text", by="intent")
    assert "Kept 3 of 6 rows, and removed 3. Each intent lost from 0% to 100%." in repr(found)
    html = found._repr_html_()
    assert html.count("<tr>") == 4 and "&lt;i&gt;" in html and "<i>" not in html and "<span" in html
    assert found.by.to_numpy().tolist() == [["$_^$", 1, 1, 1], ["a", 3, 2, 2 / 3], ["b", 2, 0, 0]]
    assert widths(found.plot()) == {"$_^$": 100, "a": 66.7, "b": 0}
    assert sum(bar.get_height() for bar in stslib.dedupe(ROWS, "text").plot().patches) == 3


def test_the_command_shows_what_each_group_lost(sts, tmp_path):
    ROWS.to_csv(path := tmp_path / "in.csv", index=False)
    options = (
        "--text",
        "text",
        "--by",
        "Intent",
        "--keep",
        "longest",
        "--report",
        tmp_path / "p.html",
    )
    ran = sts("dedupe", path, *options, "-o", tmp_path / "t", "--json")
    assert ran.json["by"][1] == {"value": "a", "rows": 3, "removed": 2, "share": 2 / 3}
    assert "66.7%" in ran.err and "66.7%" in (tmp_path / "p.html").read_text()
    assert not any(b"$_^$" in file.read_bytes() for file in (tmp_path / "t").glob("_*/*.json"))


def test_leaks_show_themselves():
    found = stslib.decontaminate([inside(QUESTIONS[0]), OTHER], {"quiz": QUESTIONS[:2]})
    assert "Kept 1 of 2 rows, and removed 1. quiz: 1 of 2 items leaked." in found._repr_html_()
    assert widths(found.plot()) == {"quiz": 50}


def test_results_without_a_removed_row():
    pairs = pd.DataFrame({"sentence1": [ONE], "sentence2": [TWIN]})
    for found in (
        stslib.dedupe([ONE]),
        stslib.clean(pairs, min_score=1),
        stslib.decontaminate([ONE], QUESTIONS),
    ):
        assert "removed 0" in found._repr_html_() and found.plot().get_xlabel()


@pytest.mark.parametrize("kind", ["unscored", "scored", "polars"])
def test_clean_has_the_commands_rules(sts, tmp_path, kind):
    sts("score", EXAMPLE, "-o", tmp_path / "t")
    frame = stslib.read(EXAMPLE if kind == "unscored" else tmp_path / "t")
    (tmp_path / "test.txt").write_text(frame["sentence1"][0])
    rules = "--preset", "clean", "--where", "label > 3", "--exclude", tmp_path / "test.txt"
    ran = sts("filter", tmp_path / "t", *rules, "-o", tmp_path / "kept.csv", "--json")
    exclude = tmp_path / "test.txt" if kind == "scored" else frame["sentence1"][:1]
    frame = polars.from_pandas(frame) if kind == "polars" else frame
    found = stslib.clean(frame, "clean", where="label > 3", exclude=exclude)
    assert type(found.kept) is type(frame) and found.counts == ran.json["removed"]
    assert list(found.kept["sentence1"]) == list(stslib.read(tmp_path / "kept.csv")["sentence1"])
    assert (
        widths(found.plot())
        == found.counts
        == pd.Series(list(found.removed["sts_removed"])).value_counts().to_dict()
    )
    assert "min-score" in found._repr_html_()


def systems(items, gain, seed=0):
    draw = np.random.default_rng(seed)
    scores = draw.uniform(1, 4, (items, 1)) + draw.normal([0, gain], 0.3, (items, 2))
    names = {"id": np.arange(items).repeat(2), "system": ["old", "<new>"] * items}
    return pd.DataFrame(names | {"sentence1": ONE, "sentence2": TWIN, "sts_score": scores.ravel()})


@pytest.mark.parametrize("engine", ["local", pytest.param("spark", marks=pytest.mark.slow)])
def test_a_paired_test_finds_what_the_intervals_hide(sts, tmp_path, engine, request):
    if engine == "spark":
        request.getfixturevalue("spark")
    (rows := systems(200, 0.11)[:-1]).to_parquet(path := tmp_path / "in.parquet")
    page = stslib.report(rows, by="system", paired_on="id")
    (better, worse), (found,) = page.figures["groups"], page.figures["differences"]
    assert better["mean"] - better["margin"] < worse["mean"] + worse["margin"]
    both = rows.pivot(index="id", columns="system", values="sts_score").dropna()
    expected = stats.ttest_rel(both["<new>"], both["old"])
    assert (found["better"], found["items"]) == ("<new>", 199)
    assert found["p"] == pytest.approx(expected.pvalue, abs=0.015) and found["p"] < 0.05
    assert (found["low"], found["high"]) == pytest.approx(expected.confidence_interval(), abs=0.01)
    ran = sts("report", path, "--by", "system", "--paired-on", "id", "--json", "--engine", engine)
    assert ran.json["differences"] == [pytest.approx(found)]
    page.save(tmp_path / "page.html")
    assert "paired on id" in (tmp_path / "page.html").read_text()
    assert "<new>" not in page._repr_html_() and list(widths(page.plot())) == ["<new>", "old"]


def test_false_alarms_are_near_one_in_twenty():
    names = {"id": "item", "system": "name", "sts_score": "score"}
    with LocalEngine(1) as engine, engine.database() as database:
        alarms = 0
        for seed in range(120):
            rows = systems(40, 0, seed).rename(columns=names).astype({"item": str}).assign(error="")
            alarms += (
                compared(database, database.load(pa.table(rows)).named, "", "id").differences[0].p
                < 0.05
            )
    assert 2 <= alarms <= 12


def test_a_few_items_rule_out_nothing():
    (found,) = stslib.report(systems(2, 1), by="system", paired_on="id").figures["differences"]
    assert found["low"] < 0 < found["high"] and found["p"] >= 0.5


def test_what_cannot_be_paired():
    with pytest.raises(stslib.StsError, match="Name their column with --by"):
        stslib.report(systems(5, 0), paired_on="id")
    with pytest.raises(stslib.StsError, match="nothing can be paired"):
        stslib.report(systems(5, 0).assign(id=range(10)), by="system", paired_on="id")
