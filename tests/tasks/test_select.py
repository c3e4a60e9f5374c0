"""`select`."""

import numpy as np
import pandas as pd
import pytest

import stslib
from stslib.search import codebook, selection
from stslib.search.selection import middles_of, shares_of
from tests.outputs import rows_of

TOPICS = {
    "pets": ("The {} dog barks at the cat in the garden.", 40),
    "money": ("How do I transfer {} savings to another bank account?", 12),
    "weather": ("Will it rain or snow on the {} weekend?", 8),
}
WORDS = "big small old young long next last first brown happy lazy usual".split()
ROWS = pd.DataFrame(
    [
        (topic, form.format(f"{WORDS[n % 12]} {WORDS[n // 12]}"))
        for topic, (form, count) in TOPICS.items()
        for n in range(count)
    ],
    columns=["topic", "text"],
)


def test_the_weights_count_every_row_and_its_copies():
    rows = pd.concat([ROWS, ROWS[-1:], ROWS[-1:], pd.DataFrame({"text": [""]})], ignore_index=True)
    picked = stslib.select(rows, "text", rows=12)
    assert len(picked) == 12 and picked.index.is_monotonic_increasing
    assert picked.groupby("topic")["sts_weight"].sum().to_dict() == {
        "pets": 40,
        "money": 12,
        "weather": 10,
    }


def test_the_seed_decides_and_the_order_does_not():
    one, shuffled, other = (
        set(stslib.select(rows, "text", rows=9, seed=seed)["text"])
        for rows, seed in ((ROWS, 0), (ROWS.sample(frac=1, random_state=0), 0), (ROWS, 1))
    )
    assert one == shuffled != other


def test_strata_get_their_shares_across_shards(monkeypatch):
    monkeypatch.setattr(codebook, "_WHOLE", 10)
    monkeypatch.setattr(codebook, "SHARD", 20)
    picked = stslib.select(ROWS, "text", rows=8, stratify="topic").groupby("topic")["sts_weight"]
    assert picked.size().to_dict() == {"pets": 4, "money": 2, "weather": 2}
    assert picked.sum().round(6).to_dict() == {topic: n for topic, (_, n) in TOPICS.items()}


@pytest.mark.parametrize("engine", ["local", pytest.param("spark", marks=pytest.mark.slow)])
def test_the_command(sts, tmp_path, engine, request):
    if engine == "spark":
        request.getfixturevalue("spark")
    ROWS.to_csv(path := tmp_path / "in.csv", index=False)
    command = "select", path, "--engine", engine, "--rows"
    assert sts(*command, 7, "-o", tmp_path / "t", "--json").json["selected"] == 7
    assert {row["text"] for row in rows_of(tmp_path / "t")} == set(
        stslib.select(ROWS, "text", rows=7)["text"]
    )
    assert "only 60 distinct texts" in sts(*command, 70).err
    assert "there are 3 strata" in sts(*command, 2, "--stratify", "topic").err


@pytest.mark.parametrize("seed", range(20))
def test_there_are_just_so_many_middles(monkeypatch, seed):
    monkeypatch.setattr(selection, "_AT_ONCE", 40)
    draw = np.random.default_rng(seed)
    kinds = draw.integers(2**63, size=(draw.choice([1, 5, 300]), 8)).astype(np.uint64)
    codes = kinds[draw.integers(len(kinds), size=200)]
    middles = middles_of(codes, count := int(draw.integers(1, 201)))
    assert len(set(middles)) == count and (middles[middles] == middles).all()
    sizes = draw.integers(1, 50, 6)
    shares = shares_of(count + 6, sizes, least=1)
    assert (
        shares.sum() == min(count + 6, sizes.sum())
        and (shares >= 1).all()
        and (shares <= sizes).all()
    )
