"""`mine` and `dedupe`: on both engines, in Python, and beside a search of all pairs."""

import itertools
import json
import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import stslib
from stslib import StsError
from stslib.engines.local.engine import LocalEngine
from stslib.pipeline.workspace import Checkpoints
from stslib.search import candidates, codebook, survivors
from tests.conftest import WORDS

ROWS = [
    ("1", "web", "How do I reset my password?"),
    ("2", "web", "The parcel weighs 5 kg and will be delivered to the main office on Monday."),
    ("3", "app", "How can I reset my password?"),
    ("4", "web", "How do I reset my password?"),
    ("5", "web", "The parcel weighs 8 kg and will be delivered to the main office on Monday."),
    ("6", "web", ""),
    ("7", "app", "How can I reset my password?"),
    ("8", "web", "The parcel weighs 5 kg and will not be delivered to the main office on Monday."),
    ("9", "app", "Two dogs are playing in the snow."),
]
FRAME = pd.DataFrame(ROWS, columns=["id", "source", "body"])


@pytest.fixture
def tickets(tmp_path):
    FRAME.to_csv(path := tmp_path / "tickets.csv", index=False)
    return path


def ids(rows):
    return "".join(row["id"] for row in rows)


def table(path):
    return stslib.read(path, a="body", b="id").sort_values("id").to_dict("records")


def texts(count, seed=0):
    """Every fifth is an earlier one with one more word."""
    draw, made = random.Random(seed), []
    for n in range(count):
        fresh = " ".join(draw.sample(WORDS[:45], 7))
        made.append(f"{draw.choice(made)} {draw.choice(WORDS[:4])}" if n % 5 == 4 else fresh)
    return made


def test_dedupe_keeps_the_first_and_says_what_each_removed_row_matched(
    on, tickets, tmp_path, default
):
    kept, removed = tmp_path / "kept", tmp_path / "removed.jsonl"
    result = on("dedupe", tickets, "-o", kept, "--removed", removed, "--json").json
    assert (result["kept"], result["removed"], result["copies"]) == (6, 3, 2)
    assert result["errors"] == {"empty sentence": 1}
    assert ids(table(kept)) == "125689"
    rows = list(map(json.loads, removed.read_text().splitlines()))
    assert ids(rows) == "347"
    assert {row["sts_match"] for row in rows} == {ROWS[0][2]}
    assert {row["sts_match_position"] for row in rows} == {table(kept)[0]["sts_position"]}
    (score,) = default.score([ROWS[0][2]], [ROWS[2][2]])
    assert [row["sts_score"] for row in rows] == pytest.approx([score, 5, score])
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "kept",
        "removed.jsonl",
        "tickets.csv",
    ]


def test_groups_several_columns_and_leaks(sts, tickets, tmp_path):
    def kept(*options):
        return ids(sts("dedupe", tickets, "--format", "jsonl", *options).rows)

    assert kept("--group", "source") == kept("--text", "body", "--text", "source") == "1235689"
    assert kept("--min-score", 2) == "125689"
    assert kept("--min-score", 2, "--by-score-alone") == "1269"
    (tmp_path / "lines.txt").write_text("2 dogs are playing in the snow\n")
    (tmp_path / "pairs.tsv").write_text("s1\ts2\nIt rains today.\tHow do I reset my password?\n")
    assert kept("--against", tmp_path / "lines.txt") == "12345678"
    assert kept("--against", tmp_path / "pairs.tsv") == "25689"


@pytest.mark.parametrize(
    "other",
    [
        "{0}\tneg\n{1}\tpos\n",
        "text\tparaphrase\n{0}\t{1}\n",
        "id\tcolumn2\tquestion\n1\t7\t{0}\n2\t8\t{1}\n3\tbroken\n",
    ],
)
def test_the_other_corpus_has_columns_of_its_own(sts, tmp_path, other):
    leaked = ROWS[0][2], ROWS[8][2]
    (tmp_path / "in.tsv").write_text("1\t{}\n2\t{}\n".format(*leaked))
    (tmp_path / "other.tsv").write_text(other.format(*leaked))
    ran = sts(
        "dedupe", tmp_path / "in.tsv", "--against", tmp_path / "other.tsv", "--format", "jsonl"
    )
    assert ran.rows == [] and ("1 wrong number of fields" in ran.err) == ("broken" in other)


def test_leaks_in_python():
    orders = [" to ".join(p) for p in itertools.permutations(["Rome", "Oslo", "Paris", "Bern"])]
    assert stslib.dedupe(orders, against=orders).kept.empty
    pairs = pd.DataFrame({"sentence1": [ROWS[0][2]], "sentence2": [ROWS[8][2]], "n": [1]})
    frame = pd.DataFrame({0: [ROWS[8][2], ROWS[0][2]], "n": [1, None]})
    assert stslib.dedupe(frame, 0, against=pairs, group="n").kept.index.tolist() == [1]


def test_dedupe_in_python():
    result = stslib.dedupe(FRAME)
    assert "".join(result.kept["id"]) == "125689" and result.unscored == 1
    assert result.removed["sts_match_position"].tolist() == [0, 0, 0]
    higher = result.rethreshold(5)
    assert higher.removed[["id", "sts_match_position"]].values.tolist() == [["4", 0], ["7", 2]]
    with pytest.raises(StsError, match="call dedupe again"):
        result.rethreshold(3)
    assert "".join(stslib.dedupe(FRAME, "body", group="source").kept["id"]) == "1235689"
    assert "".join(stslib.dedupe(FRAME, ["body", "source"]).kept["id"]) == "1235689"
    leaks = stslib.dedupe(FRAME, against=["2 dogs are playing in the snow"]).removed
    assert leaks[["id", "sts_match"]].values.tolist() == [["9", "2 dogs are playing in the snow"]]


@pytest.mark.parametrize(
    ("lines", "left"),
    [
        ([], []),
        (["Same old line."] * 3000, ["Same old line."]),
        (["A cat, a hat.", "Rain; wind."], None),
    ],
)
def test_empty_identical_and_distinct(sts, tmp_path, lines, left):
    (path := tmp_path / "in.txt").write_text("".join(f"{line}\n" for line in lines))
    left = lines if left is None else left
    assert sts("dedupe", path, "-o", tmp_path / "out.txt").status == 0
    assert (tmp_path / "out.txt").read_text().splitlines() == left
    assert stslib.dedupe(lines).kept["text"].tolist() == left
    copies = len(lines) - len(left)
    assert len(sts("mine", path, "--format", "jsonl").rows) == len(stslib.mine(lines)) == copies


def test_mine_finds_what_scoring_every_pair_finds(default):
    made = list(dict.fromkeys(texts(150)))
    one, other = np.array(list(itertools.combinations(range(len(made)), 2))).T
    scores = default.score([made[n] for n in one], [made[n] for n in other])
    found = stslib.mine(made, min_score=4.2)
    assert len(found) > 20
    assert sorted(zip(found["sts_position"], found["sts_match_position"], strict=True)) == list(
        zip(one[scores >= 4.2], other[scores >= 4.2], strict=True)
    )
    assert found["sts_score"].tolist() == pytest.approx(
        default.score(found["sentence1"], found["sentence2"])
    )


def test_shards_find_what_one_search_finds(on, sts, tmp_path, monkeypatch):
    (path := tmp_path / "in.txt").write_text("\n".join(made := texts(1200)))
    whole = stslib.mine(made, min_score=4.3)
    monkeypatch.setattr(codebook, "_WHOLE", 100)
    monkeypatch.setattr(codebook, "SHARD", 500)
    result = on(
        "mine", path, "-o", tmp_path / "pairs", "--min-score", 4.3, "--cores", 1, "--json"
    ).json
    mined = stslib.read(tmp_path / "pairs")
    found, wanted = (set(zip(x["sentence1"], x["sentence2"], strict=True)) for x in (mined, whole))
    assert result["pairs"] == len(mined) and len(wanted) > 200
    assert len(found & wanted) >= 0.98 * len(wanted) and len(found - wanted) <= 2
    kept = sts(
        "filter", tmp_path / "pairs", "--min-score", 4.6, "-o", tmp_path / "k.tsv", "--json"
    ).json
    assert kept["kept"] == (mined["sts_score"] >= 4.6).sum()
    assert "written by `sts mine`" in sts("score", tmp_path / "k.tsv", "-o", tmp_path / "pairs").err


def test_mine_between_two_corpora_gives_each_row_its_best(sts, tickets, tmp_path):
    others = [
        "How can I reset my password?",
        "2 dogs are playing in the snow",
        "How do I reset my password?",
    ]
    (path := tmp_path / "other.txt").write_text("\n".join(others))
    rows = sts("mine", tickets, "--against", path, "--top-k", 1, "--format", "jsonl").rows
    expected = [others[n] for n in (2, 0, 2, 0, 1)]
    assert [row["sentence2"] for row in rows] == expected
    assert {row["sts_match_source"] for row in rows} == {str(path)}
    assert stslib.mine(FRAME["body"], others, top_k=1)["sentence2"].tolist() == expected


def crowd():
    words = "please could you help me to reset the password of my account".split()
    return [
        " ".join(word.upper() if n >> place & 1 else word for place, word in enumerate(words))
        + tail
        for tail in ("", " now")
        for n in range(400)
    ]


def test_a_crowd_of_near_duplicates_leaves_one():
    assert stslib.dedupe(crowd()).kept["text"].tolist() == crowd()[:1]


@pytest.mark.parametrize("most", [3, 1000])
@pytest.mark.parametrize("seed", range(8))
def test_removals_are_not_chained(seed, most, tmp_path, monkeypatch):
    """With few matches in a task, it takes several rounds."""
    monkeypatch.setattr(survivors, "MOST_IN_A_TASK", most)
    monkeypatch.setattr(survivors, "BLOCK", 4)
    draw = random.Random(seed)
    links = {tuple(sorted(draw.sample(range(30), 2), reverse=True)) for _ in range(30)}
    links |= {(row + 1, row) for row in range(seed * 3)}
    expected = set()
    for row in range(30):
        removed = {later for later, _ in expected}
        expected |= {(a, b) for a, b in links if a == row and b not in removed}
    with LocalEngine(1) as engine, engine.database() as database:
        matches = database.load(pa.table(list(zip(*links, strict=True)), ["later", "earlier"]))
        work = Checkpoints(engine, database, str(tmp_path), None)
        found = survivors.matches_with_kept_rows(work, matches.named)
        assert set(database.rows(f"SELECT * FROM {found}")) == expected


def test_an_interrupted_search_carries_on(sts, tmp_path, monkeypatch):
    (path := tmp_path / "in.txt").write_text("\n".join(texts(1200)))
    monkeypatch.setattr(codebook, "_WHOLE", 100)
    monkeypatch.setattr(codebook, "SHARD", 500)
    search, calls = candidates._near_in_shard, []

    def failing_once(limits, rows):
        calls.append(rows["shard"][0].as_py())
        if len(calls) == 3:
            raise OSError("the disk is full")
        return search(limits, rows)

    monkeypatch.setattr(candidates, "_near_in_shard", failing_once)
    command = "dedupe", path, "--cores", 1, "-o"
    assert sts(*command, tmp_path / "a.txt").status == 1
    assert "Going on" in sts(*command, tmp_path / "a.txt").err
    assert calls[2] == calls[3] and calls[:3] == sorted(calls[:3], key=int)
    sts(*command, tmp_path / "b.txt")
    assert (tmp_path / "a.txt").read_text() == (tmp_path / "b.txt").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "sri2"], "has no vectors"),
        (["--group", "shop"], "has no column shop"),
        (["--a", "id", "--b", "body"], "--text"),
        (["-o", "kept.txt"], "as txt, which holds one"),
        (["-o", "tickets.csv", "--overwrite"], "what is being read"),
    ],
)
def test_mistakes(sts, tickets, monkeypatch, options, message):
    monkeypatch.chdir(tickets.parent)
    ran = sts("dedupe", tickets, *options)
    assert ran.status == 2 and message in ran.err
    assert list(tickets.parent.iterdir()) == [tickets]
