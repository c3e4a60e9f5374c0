"""Long texts in `score`, `compare`, `dedupe` and `mine`."""

import json

import numpy as np
import pandas as pd
import pytest

import stslib
from stslib.model import scorer_of
from stslib.models.documents import MAX_BYTES, TOO_LONG
from stslib.search import cells
from stslib.search.texts import CorpusSize
from tests.stories import BEES, BRIDGE, BRIDGE_AGAIN

QUOTING = BEES + BRIDGE[:380]


def test_texts_past_the_limit_for_sentences_get_a_score(default):
    a, b = (
        [BRIDGE * 9] * 4 + ["A bridge."],
        [BRIDGE * 9, BRIDGE_AGAIN, BEES * 9, QUOTING, BEES * 400],
    )
    same, rewritten, other, quoting, tiny = scores = default.score(a, b)
    assert same == 5 > rewritten > 4.3 and other == tiny == 0 < quoting < 2.5
    assert len((BEES * 400).split()) > 100_000
    assert default.score(b, a) == pytest.approx(scores, abs=1e-4)
    assert default.score(a[1:2], b[1:2]) == pytest.approx([rewritten], abs=1e-4)
    assert np.isnan(default.score(a[:1], b[:1], intervals=True)[1:]).all()


def test_texts_within_it_keep_their_scores(default):
    sides = (stslib.text.pairs.as_texts([text]) for text in (BRIDGE, QUOTING))
    before = default._inner.predict(*sides, scorer_of(default).request).scores
    assert default.score([BRIDGE], [QUOTING]) == before


def test_what_is_still_refused(default):
    long, scorer = BRIDGE * 9, scorer_of(default)
    a, b = [long, long, "x " * MAX_BYTES, " " * 60_000], [None, " ", "x", "x"]
    errors = ["missing sentence", "empty sentence", TOO_LONG, "empty sentence"]
    assert (
        scorer.columns(a, b)["sts_error"].to_pylist() == scorer.errors(a, b).to_pylist() == errors
    )
    assert np.isnan(stslib.load("polyu").score([long], [long])).all()  # it has no vectors


def test_compare_shows_the_passages(sts, tmp_path, default):
    (a := tmp_path / "a.txt").write_text(BRIDGE * 9)
    (b := tmp_path / "b.txt").write_text(QUOTING.replace("The old", "The <b>old"), "utf-16")
    passages = sts("compare", "--files", a, b, "--json").json["passages"]
    assert {own for own, _, _ in passages} == set(BRIDGE.splitlines()[:3])
    assert "      B  The <b>old stone bridge" in sts("compare", "--files", a, b).out
    assert "&lt;b&gt;old" in default.explain(BRIDGE, b.read_text("utf-16"))._repr_html_()
    assert "not a file" in sts("compare", "--files", a, tmp_path).err
    assert "passages" not in sts("compare", "A dog.", "A cat.", "--json").json


def test_dedupe_removes_a_rewrite_but_not_a_quotation(on, tmp_path):
    texts = [BRIDGE, QUOTING, BRIDGE_AGAIN, BRIDGE + "Thanks."]
    pd.DataFrame({"id": range(4), "text": texts}).to_parquet(path := tmp_path / "in.parquet")
    assert on("dedupe", path, "-o", tmp_path / "kept.jsonl").status == 0
    kept = map(json.loads, (tmp_path / "kept.jsonl").read_text().splitlines())
    assert [row["id"] for row in kept] == [0, 1]


def test_a_long_shared_header_is_no_match():
    bodies = [*BRIDGE.splitlines()[:5], BRIDGE.splitlines()[4].replace("that ", "")]
    assert stslib.dedupe([BEES + body for body in bodies]).removed.index.tolist() == [5]


def test_reports_that_differ_in_their_numbers_stay():
    def report(start):
        lines = (f"{line[:-1]}, in {start + n} cases." for n, line in enumerate(BEES.splitlines()))
        return "\n".join(lines)

    assert stslib.dedupe(
        [report(100), report(200), report(100) + " Thanks."]
    ).removed.index.tolist() == [2]


def test_tasks_are_sized_by_bytes_too(monkeypatch):
    assert CorpusSize(5_000, 5_000 * 200_000).fitting(cells._BYTES_IN_A_TASK) < 100
    monkeypatch.setattr(cells, "_BYTES_IN_A_TASK", 3_000)
    others = [line * 15 for line in BEES.splitlines()]
    pairs = stslib.mine([BRIDGE, *others, BRIDGE_AGAIN])
    assert pairs[["sts_position", "sts_match_position"]].to_numpy().tolist() == [[0, 16]]
