"""Junk that is known by how it recurs."""

import random

import pandas as pd
import pytest

import stslib
from tests.filters.test_sample import NOUNS, THINGS, TOWNS


def rewordings(change, count=12):
    """300 good pairs, of which the first few are changed."""
    draw = random.Random(0)
    rows = []
    for number in range(300):
        who, what, town = map(draw.choice, (NOUNS, THINGS, TOWNS))
        a = f"The {who} from {town} bought a new {what} for {number} pounds."
        b = f"A {who} of {town} paid {number} pounds for a new {what}."
        rows.append(change(a, b) if number < count else (a, b))
    return pd.DataFrame(rows, columns=["sentence1", "sentence2"])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda a, b: (a, b.replace("new", "<unk>")), "placeholder"),
        (lambda a, b: (a.replace("new", "[KIND]"), b.replace("new", "[KIND]")), "placeholder"),
        (lambda a, b: (a.replace("new", "__adj__"), b), "placeholder"),
        (lambda a, b: (a, b.replace("new", "OOV")), "placeholder"),
        (lambda a, b: (a, f"{b} Click here to subscribe."), "stray-line"),
        (lambda a, b: (f"Lesen Sie (auch) \\E*? {a}", b), "stray-line"),
        (lambda a, b: (f"{a} All rights reserved.", f"{b} All rights reserved."), "stray-line"),
    ],
)
def test_what_recurs_is_junk(change, reason):
    removed = stslib.clean(rewordings(change), drop_junk=True).removed
    assert removed["sts_removed"].to_dict() == dict.fromkeys(range(12), reason)


@pytest.mark.parametrize(
    ("change", "count"),
    [
        (lambda a, b: (a, f"{b} Click here to subscribe."), 1),
        (lambda a, b: (a.replace("new", "BBC"), b.replace("new", "BBC")), 12),
        (lambda a, b: (a.replace("new", "NEW"), b.replace("new", "fresh")), 12),
        (lambda a, b: (a.replace("new", "HDF"), b.replace("new", "high density fibre")), 12),
        (lambda a, b: (f"{a} Is that a fair price?", f"{b} Was the price fair?"), 12),
        (lambda a, b: (a.replace("new", "xs[0]"), b.replace("new", "xs[0]")), 12),
        (lambda a, b: (f"Statement one | {a}", f"Statement one | {b}"), 12),
        (lambda a, b: (a, f"{b} Thank you very much."), 12),
        (lambda a, b: (f"Read this and answer. {a}", f"Read this and answer. {b}"), 300),
    ],
)
def test_what_belongs_to_the_text_stays(change, count):
    assert not stslib.clean(rewordings(change, count), drop_junk=True).counts


def test_the_run_and_the_report_name_it(on, tmp_path):
    pairs = rewordings(lambda a, b: (a, b.replace("new", "<unk>")))
    pairs.to_parquet(path := tmp_path / "pairs.parquet")
    ran = on("filter", path, "--preset", "clean", "-o", tmp_path / "kept.tsv", "--min-score", 0)
    assert "Found 1 placeholder: '<unk>'" in ran.err and "placeholder  12" in ran.out
    assert on("report", path, "--json").json["junk"] == {"placeholder": 12 / 300}
