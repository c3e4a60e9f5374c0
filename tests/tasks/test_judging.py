"""The judge in `dedupe` and `split`: survivors, labels, reports, and learning from a review."""

import itertools

import pandas as pd
import pytest

import stslib
from tests.leaks.test_leaks import PENCILS
from tests.outputs import MARKUP
from tests.stories import BEES, BRIDGE
from tests.tasks.test_records import read_lines, write_lines

ASKED = "How do I close my savings account?"
LISTING = "Write a script that lists all the {} under a path."
POSTS = [
    {"id": 0, "text": ASKED, "votes": "9", "topic": "close"},
    {"id": 1, "text": f"Hello there! {ASKED} Thanks.", "votes": "", "topic": "close"},
    {"id": 2, "text": ASKED.replace("do", "can"), "votes": "1,200", "topic": "open"},
    {"id": 3, "text": ASKED.replace("close", "open"), "votes": "3", "topic": "open"},
    {"id": 4, "text": ASKED, "votes": "2", "topic": "close"},
]


@pytest.fixture
def posts(tmp_path):
    return "dedupe", write_lines(tmp_path / "posts.jsonl", POSTS), "--text", "text"


def kept(run, *command):
    return [row["id"] for row in run(*command, "--format", "jsonl").rows]


def test_a_higher_score_still_asks_what_differs():
    rows = [LISTING.format(what) for what in ("files", "directories")]
    assert len(stslib.dedupe(rows, min_score=4.0).kept) == 2
    assert len(stslib.dedupe(rows, min_score=4.0, by_score_alone=True).kept) == 1


def test_chats_about_one_passage_stay():
    questions = "Who promised a ferry?", "How long will it take?", "Why do farmers object?"
    chats = [
        [{"role": "user", "content": BRIDGE + question}]
        for question in (*questions, "who promised a ferry")
    ]
    assert stslib.dedupe(pd.DataFrame({"messages": chats})).removed.index.tolist() == [3]


def test_a_popular_question_is_no_boilerplate():
    around = itertools.product(
        ("", "Hi. ", "Hello. ", "Good morning. "), ("", " Thanks.", " Thank you.", " Cheers.")
    )
    rows = [*(f"{before}{ASKED}{after}" for before, after in around), *BEES.splitlines()]
    assert stslib.dedupe(rows).removed.index.tolist() == list(range(1, 16))
    assert set(stslib.split(rows, test=0.3)["sts_cluster"][:16]) == {0}


@pytest.mark.parametrize(
    ("keep", "survivors"),
    [("first", [0, 3]), ("longest", [1, 3]), ("max:votes", [2, 3]), ("min:VOTES", [3, 4])],
)
def test_the_survivor(on, posts, tmp_path, keep, survivors):
    on(*posts, "--keep", keep, "-o", tmp_path / "k.jsonl", "--removed", tmp_path / "r.jsonl")
    assert [row["id"] for row in read_lines(tmp_path / "k.jsonl")] == survivors
    assert {row["sts_match_row"] for row in read_lines(tmp_path / "r.jsonl")} == set(survivors) - {
        3
    }
    assert stslib.dedupe(pd.DataFrame(POSTS), "text", keep=keep).kept["id"].tolist() == survivors


def test_rows_with_other_labels_stay_and_are_listed(on, posts, tmp_path):
    options = (
        "--label",
        "topic",
        "--conflicts",
        tmp_path / "c.jsonl",
        "--report",
        tmp_path / "r.html",
    )
    ran = on(*posts, *options, "-o", tmp_path / "k.jsonl", "--json")
    assert [row["id"] for row in read_lines(tmp_path / "k.jsonl")] == [0, 2, 3]
    (row,) = read_lines(tmp_path / "c.jsonl")
    assert (row["sts_row"], row["label1"], row["label2"], ran.json["conflicts"]) == (
        2,
        "open",
        "close",
        1,
    )
    assert "How can I close" in ran.err and "How can I close" in (tmp_path / "r.html").read_text()
    assert stslib.dedupe(pd.DataFrame(POSTS), "text", label="topic").conflicts[
        "sts_row"
    ].tolist() == [2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--keep", "best"], "first, longest, max:COL"),
        (["--keep", "max:topic"], "holds 'close'"),
        (["--keep", "max:likes"], "no column likes"),
        (["--conflicts", "c.csv"], "--label"),
        (["--review", "posts.jsonl"], "what is being read"),
    ],
)
def test_mistakes(sts, posts, monkeypatch, options, message):
    monkeypatch.chdir(posts[1].parent)
    ran = sts(*posts, *options)
    assert ran.status == 2 and message in ran.err


def test_reports_show_near_misses(sts, tmp_path):
    texts = [LISTING.format("files"), LISTING.format("directories"), PENCILS.replace("12", "14")]
    rows = write_lines(tmp_path / "in.jsonl", [{"text": f"{text} {MARKUP}"} for text in texts])
    items = write_lines(tmp_path / "test.jsonl", [{"question": PENCILS}])
    commands = {"directories / files": ["dedupe"], "12 / 14": ["decontaminate", "--against", items]}
    for why, command in commands.items():
        assert "removed 0" in sts(*command, rows, "--report", tmp_path / "r.html").err
        page = (tmp_path / "r.html").read_text()
        assert why in page and "<script>" not in page


@pytest.mark.parametrize(
    "ascending",
    [
        ["-1e300", "-3", "-2.5", "0", "1e-300", "0.5", "7"],
        [str(n) for n in (-(2**62) - 1, -(2**62), 2**62, 2**62 + 1)],
    ],
)
def test_survivors_are_ranked_exactly(ascending):
    for low, high in itertools.pairwise(ascending):
        for keep, values in (("max:n", ["", low, high]), ("min:n", ["", high, low])):
            rows = pd.DataFrame({"text": ASKED, "n": values})
            assert stslib.dedupe(rows, "text", keep=keep).kept.index.tolist() == [2]


def test_columns_of_one_name_all_count():
    rows = pd.DataFrame([[PENCILS, BEES], [ASKED, BEES]], columns=["text", "text"])
    pd.testing.assert_frame_equal(stslib.dedupe(rows).kept, rows)
    assert stslib.decontaminate(rows, [ASKED]).removed.index.tolist() == [1]
    joined = stslib.join([ASKED], rows, right_on="text")
    assert joined[["text_right", "text_2"]].to_numpy().tolist() == [[ASKED, BEES]]


def test_losses_by_a_column_that_has_a_number_for_its_name():
    rows = pd.DataFrame([["a", ASKED], ["b", ASKED]])
    assert stslib.dedupe(rows, 1, by=0).by["value"].tolist() == ["b", "a"]
    with pytest.raises(stslib.StsError, match="expected one column"):
        stslib.dedupe(rows, 1, by=[0, 1])
