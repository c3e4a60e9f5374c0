"""These need the neural extra, and the cross-encoder."""

import sys

import pytest

import stslib
from stslib.model import scorer_of
from tests.conftest import EXAMPLE, ROOT, run_process
from tests.outputs import rows_of


@pytest.mark.slow
def test_accurate_runs_on_executors_without_the_network(tmp_path):
    model, pairs = stslib.load("accurate-2"), stslib.read(EXAMPLE)
    offline = tmp_path / "python"
    offline.write_text(
        f'#!/bin/sh\nHF_HUB_OFFLINE=1 HF_HOME={tmp_path} exec {sys.executable} "$@"\n'
    )
    offline.chmod(0o755)
    command = [
        ROOT / "spark-submit.sh",
        "score",
        EXAMPLE,
        "-o",
        tmp_path / "t",
        "--model",
        "accurate-2",
        "--committer",
        "deltalake",
    ]
    assert run_process(*command, PYSPARK_PYTHON=str(offline)).status == 0
    rows, sides = rows_of(tmp_path / "t")[:-1], (pairs["sentence1"][:-1], pairs["sentence2"][:-1])
    assert [row["sts_score"] for row in rows] == pytest.approx(
        model.score(*reversed(sides)), abs=1e-4
    )
    changed = [
        abs(row["sts_score"] - score) > 1e-4
        for row, score in zip(rows, stslib.load().score(*sides), strict=True)
    ]
    assert [row["sts_escalated"] for row in rows] == changed
    assert 0 < sum(changed) < len(rows)


@pytest.mark.slow
def test_accurate_with_a_threshold_sends_only_the_pairs_that_span_it(sts):
    plain = sts("score", EXAMPLE, "--intervals", "--format", "jsonl").rows[:-1]
    steered = sts(
        "score", EXAMPLE, "--model", "accurate-2", "--threshold", 3, "--format", "jsonl"
    ).rows[:-1]
    assert [row["sts_escalated"] for row in steered] == [
        row["sts_low"] <= 3 <= row["sts_high"] for row in plain
    ]


@pytest.mark.slow
def test_threads_share_one_cross_encoder(monkeypatch):
    pairs = stslib.read(EXAMPLE)[:-1]
    sides = pairs["sentence1"], pairs["sentence2"]
    monkeypatch.setattr("stslib.text.pairs._BATCH_PAIRS", 4)
    scorer = scorer_of(stslib.load("accurate-2"))
    together = scorer.scores(*sides, threads=4)
    assert together == pytest.approx(scorer.scores(*reversed(sides)), abs=1e-4)
    assert (abs(together - stslib.load().score(*sides)) > 0.01).any()
