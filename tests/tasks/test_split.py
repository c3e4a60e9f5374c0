"""`split`, the report of `dedupe`, and `mine --one-to-one`."""

import json
import random
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import stslib
import stslib.spark
from stslib.engines.local.engine import LocalEngine
from stslib.pipeline.workspace import Checkpoints
from stslib.search import assignment, clusters, survivors
from tests.outputs import MARKUP
from tests.search.test_search import FRAME, texts

ROWS = pd.DataFrame({"text": texts(400), "kind": ["rare", *["usual"] * 9] * 40})


def test_no_match_crosses_and_every_kind_has_its_share(on, tmp_path):
    for name, rows in {"a": ROWS[:150], "b": ROWS[150:]}.items():
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    shares = "--test", 0.2, "--dev", 0.1, "--stratify", "kind", "--json"
    result = on(
        "split", tmp_path / "a.csv", tmp_path / "b.csv", *shares, "-o", tmp_path / "out.csv"
    ).json
    assert [result[side] for side in ("train", "dev", "test")] == [280, 40, 80]
    found = pd.read_csv(tmp_path / "out.csv")
    assert found.equals(stslib.split(ROWS, test=0.2, dev=0.1, stratify="kind"))
    assert result["clusters"] == found["sts_cluster"].nunique() < 380
    assert found.query("kind == 'rare'")["sts_split"].value_counts()["test"] in (7, 8, 9)
    train, test = (found[found["sts_split"] == side] for side in ("train", "test"))
    assert stslib.dedupe(test, "text", against=train).removed.empty


def test_the_seed_decides_and_the_order_does_not():
    def sides(rows, seed):
        return stslib.split(rows, "text", test=0.3, seed=seed)["sts_split"].sort_index()

    assert sides(ROWS, 1).equals(sides(ROWS[::-1], 1)) and not sides(ROWS, 1).equals(sides(ROWS, 2))


def test_pairs_that_share_a_sentence_stay_together(sts, tmp_path):
    pairs = [
        ("How do I reset my password?", "Where is my parcel?"),
        ("Bread needs time to rise.", "The satellite reached orbit."),
        ("Two dogs are playing in the snow.", "How can I reset my password?"),
        ("", "Two dogs are playing in the snow."),
        ("", "A kid rides a bike."),
    ]
    pd.DataFrame(pairs, columns=["premise", "hypothesis"]).to_csv(
        path := tmp_path / "in.csv", index=False
    )
    rows = sts("split", path, "--test", 0.4, "--format", "jsonl").rows
    assert [(row["sts_cluster"], row["sts_split"]) for row in rows] == [
        *[(0, "train"), (1, "test"), (0, "train"), (0, "train"), (4, "test")]
    ]


def test_a_giant_cluster_and_bad_shares(sts, tmp_path):
    (path := tmp_path / "in.txt").write_text(
        "\n".join(["The same line again."] * 95 + texts(4) + ["Other words here."])
    )
    ran = sts("split", path, "--test", 0.2)
    assert "test has 5.0% of the rows, not 20.0%" in ran.err and "largest has 95.0%" in ran.err
    assert "such as 0.2" in sts("split", path, "--test", 20).err


def test_clusters_in_blocks_against_the_plain_version(monkeypatch, tmp_path):
    monkeypatch.setattr(survivors, "MOST_IN_A_TASK", 20)
    monkeypatch.setattr(survivors, "BLOCK", 32)
    draw, roots = random.Random(0), list(range(200))
    links = [sorted(draw.sample(range(200), 2), reverse=True) for _ in range(130)]
    for a, b in links:
        low, high = sorted((roots[a], roots[b]))
        roots = [low if root == high else root for root in roots]
    with LocalEngine(1) as engine, engine.database() as database:
        loaded = database.load(pa.table(list(zip(*links, strict=True)), ["later", "earlier"])).named
        found = clusters.roots_of(Checkpoints(engine, database, str(tmp_path), None), loaded)
        assert dict(database.rows(f"SELECT * FROM {found}")) == {
            n: roots[n] for link in links for n in link
        }


@pytest.mark.parametrize("seed", range(5))
def test_assigning_against_the_plain_version(seed):
    draw = np.random.default_rng(seed)
    counts, room = draw.poisson(0.6, (80, 4)), draw.integers(0, 12, (2, 4))
    counts, left, expected = counts[counts.any(axis=1)], room.copy(), {}
    for is_choosy in (True, False):
        for cluster, own in enumerate(counts):
            for side in (0, 1):
                is_nearer = ((left[side] - own) ** 2).sum() < (left[side] ** 2).sum()
                if (
                    cluster not in expected
                    and own.sum() <= left[side].sum()
                    and (is_nearer or not is_choosy)
                ):
                    expected[cluster], left[side] = side, left[side] - own
    owners, strata = np.nonzero(counts)
    bounds = np.searchsorted(owners, np.arange(len(counts) + 1))
    sides = assignment.assign(bounds, strata.copy(), counts[owners, strata], room)
    assert sides.tolist() == [expected.get(cluster, 2) for cluster in range(len(counts))]


def test_many_hands_keep_the_shares(monkeypatch):
    monkeypatch.setattr(assignment, "_IN_A_TASK", 100)
    assert abs((stslib.split(ROWS, "text", test=0.25)["sts_split"] == "test").sum() - 100) <= 3


@pytest.mark.slow
def test_the_report_counts_what_each_threshold_would_remove(on, tmp_path):
    close = ["How many top-ups can I use?", "How many top-ups am I allowed to do?"]
    close += ["When will I receive the card?", "When should I expect to receive my card?"]
    close += ["What time does the shop open?", "When does the store open?"]
    rows = [*close, *texts(150), *OURS, *THEIRS, *FRAME["body"], MARKUP, MARKUP]
    pd.DataFrame({"text": rows}).to_parquet(path := tmp_path / "in.parquet")
    result = on(
        "dedupe",
        path,
        "-o",
        tmp_path / "kept.csv",
        "--report",
        page := tmp_path / "r.html",
        "--json",
    ).json
    counts = dict(
        re.findall(
            r'<td dir="auto">(.*?)</td>\s*<td class="number">(\d+)', html := page.read_text()
        )
    )
    assert int(counts["0.9: this run"]) == result["removed"] == len(stslib.dedupe(rows).removed)
    for cut in ("0.5", "0.99"):
        assert int(counts[cut]) == len(stslib.dedupe(rows, min_confidence=float(cut)).removed)
    assert int(counts["0.5"]) > result["removed"] > int(counts["0.99"])
    for name, low, high in (("above", 0.9, 0.95), ("below", 0.85, 0.9)):
        table = html.split(f'id="{name}"')[1].split("</table>")[0]
        assert (scores := re.findall(r'number">(\d\.\d\d)', table)) and all(
            low <= float(s) <= high for s in scores
        )
    assert "How do I reset" in html.split('id="clusters"')[1] and "<script>" not in html


OURS = [
    "The cat sleeps on the sofa.",
    "A cat is sleeping on a sofa.",
    "It will rain tomorrow.",
    "Prices rose sharply.",
]
THEIRS = ["Tomorrow it is going to rain.", "The cat is asleep on the sofa.", "He plays the violin."]


def test_one_to_one_uses_each_line_once(on, tmp_path, default):
    for name, lines in {"ours": OURS, "theirs": THEIRS}.items():
        (tmp_path / f"{name}.txt").write_text("\n".join([*lines, lines[0]]))
    files = tmp_path / "ours.txt", "--against", tmp_path / "theirs.txt"
    assert on("mine", *files, "--one-to-one", "-o", out := tmp_path / "out.jsonl").status == 0
    rows = list(map(json.loads, out.read_text().splitlines()))
    scores = np.array([default.score(text, THEIRS) for text in OURS])
    margins = scores - scores.sum(axis=1, keepdims=True) / 8 - scores.sum(axis=0) / 8
    cat = int(margins[:, 1].argmax())
    assert [(row["sts_row"], row["sts_match_row"]) for row in rows] == [(cat, 1), (2, 0)]
    assert [row["sts_margin"] for row in rows] == pytest.approx(
        [margins[cat, 1], margins[2, 0]], abs=0.1
    )
    assert (
        len(
            stslib.mine(
                OURS, THEIRS, one_to_one=True, min_margin=min(r["sts_margin"] for r in rows) + 0.01
            )
        )
        == 1
    )
    assert "Name the other with --against" in on("mine", files[0], "--one-to-one").err


@pytest.mark.slow
def test_on_data_frames(spark):
    found = stslib.spark.split(spark.createDataFrame(ROWS), test=0.2, stratify="kind").toPandas()
    local = stslib.split(ROWS, "text", test=0.2, stratify="kind")
    assert sorted(zip(found["text"], found["sts_split"], strict=True)) == sorted(
        zip(local["text"], local["sts_split"], strict=True)
    )
    ours, theirs = (
        spark.createDataFrame(pd.DataFrame({"text": lines})) for lines in (OURS, THEIRS)
    )
    pairs = (
        stslib.spark.mine(ours, against=theirs, one_to_one=True).toPandas().sort_values("sentence2")
    )
    expected = stslib.mine(OURS, THEIRS, one_to_one=True).sort_values("sentence2")
    assert pairs["sts_margin"].tolist() == pytest.approx(expected["sts_margin"].tolist())


@pytest.mark.parametrize(
    ("ending", "content"),
    [
        ("jsonl", '{"text": "It rains."}\n{"text": "The bus is late."}\n{"text": "Half a li\n'),
        ("csv", "id,text\n1,It rains.\n2,The bus is late.\n3,Half,a li\n4,Dogs bark.\n"),
    ],
)
def test_a_broken_row_keeps_its_text(sts, tmp_path, ending, content):
    (path := tmp_path / f"in.{ending}").write_text(content)
    assert "a li" in sts("split", path, "--test", 0.3, "--format", ending).out
