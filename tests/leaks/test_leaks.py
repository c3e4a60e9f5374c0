"""`decontaminate`: what counts as a leak, and the command on both engines."""

import itertools
import json
import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import stslib
import stslib.spark
from stslib.leaks import finder, items, reworded, windows
from stslib.pipeline import schedule
from stslib.text.passages import passages_of
from tests.conftest import EXAMPLE
from tests.outputs import MARKUP, rows_of
from tests.stories import BEES, BRIDGE

PENCILS = "Omar buys 12 boxes of pencils. Each box holds 8 pencils. He gives away 5. How many pencils does he keep?"
CODE = 'def gap(xs, k):\n    """Largest gap."""\n    return max(b - a for a, b in zip(xs, xs[k:]))'
BENCHMARK = [
    {
        "question": "Which planet in the solar system has the strongest winds?",
        "answer": "Neptune has them",
    },
    {"question": PENCILS, "answer": "He keeps 91"},
    {"question": CODE, "answer": "No answer given"},
    {"question": "Which of the following is true?", "answer": "None of the above"},
    {"question": "What is 17 * 23?", "answer": "It is 391"},
    {"question": "When was the temple of Venus in Rome built?", "answer": "In the second century"},
]
QUESTIONS = [row["question"] for row in BENCHMARK]


def inside(text):
    lines = BRIDGE.splitlines()
    return " ".join([*lines[:6], text, *lines[6:]])


@pytest.mark.parametrize(
    ("text", "row", "is_verbatim"),
    [
        (QUESTIONS[0], 0, True),
        ("so tell me which planet in the  SOLAR system\nhas the strongest winds, please", 0, True),
        (f"```python\n{CODE.replace('    ', chr(9))}\n```", 2, True),
        ("Quick: what is 17*23", 4, True),
        (
            "Of all the planets in our solar system, which one has the most powerful winds?",
            0,
            False,
        ),
        (
            "Omar purchases 12 boxes with 8 pencils in each. After giving 5 away, how many pencils has he left?",
            1,
            False,
        ),
    ],
)
def test_leaks(text, row, is_verbatim):
    (found,) = stslib.decontaminate([BEES, inside(text)], QUESTIONS).removed.itertuples()
    assert (found.Index, found.sts_match_row, found.sts_match) == (1, row, QUESTIONS[row])
    assert (found.sts_score == 5) == is_verbatim
    assert (
        text.strip("`python\n")[-12:] in found.sts_passage
        and len(found.sts_passage) < len(text) + 130
    )


@pytest.mark.parametrize(
    "text",
    [
        "Which of the following is true?",
        "Neptune has them.",
        "Which planet in the solar system has the most moons?",
        "Omar buys 14 boxes of pencils. Each box holds 9 pencils. He gives away 5. How many pencils does he keep?",
        "What is 17 * 235?",
        "The temple of Venus in Rome was built on a hill.",
        "\nThe temple of Venus in Rome:\n",
    ],
)
def test_innocent_rows(text):
    assert stslib.decontaminate([inside(text)], pd.DataFrame(BENCHMARK)).removed.empty


def test_a_score_of_ones_own_sets_only_the_first_question():
    rows = [inside(PENCILS.replace("12", "14")), inside(QUESTIONS[0])]
    assert len(stslib.decontaminate(rows, QUESTIONS, min_score=3.5).removed) == 1
    assert (
        len(stslib.decontaminate(rows, QUESTIONS, min_score=3.5, by_score_alone=True).removed) == 2
    )
    assert stslib.decontaminate(rows, QUESTIONS, min_score=5).removed.index.tolist() == [1]


def test_other_questions_of_the_benchmarks_template_stay():
    kinds = itertools.product(
        "symptoms causes risks stages".split(), "gout asthma measles anaemia scurvy rickets".split()
    )
    questions = [f"What are the {what} of {illness}?" for what, illness in kinds]
    rows = [*questions[::5], questions[1]]
    asked = [question for question in questions if question not in rows[:-1]]
    assert stslib.decontaminate(rows, asked).removed.index.tolist() == [5]


def test_short_items_stock_phrases_and_prompts():
    assert stslib.decontaminate(
        ["We play music daily.", "Play music", "This it a category."], ["play music", "is it a cat"]
    ).removed.index.tolist() == [1]
    choices = pd.DataFrame(
        {"question": [QUESTIONS[3]], "choices": [["Whales breathe air", "Sharks are mammals"]]}
    )
    asked = "Which of the following is true? Whales breathe air; sharks are mammals"
    assert stslib.decontaminate([QUESTIONS[3], asked], choices).removed.index.tolist() == [1]
    prompt = "You are taking a very hard exam, so read the question with great care and answer briefly.\n"
    prompted = [prompt + question for question in (*QUESTIONS[:2], *QUESTIONS[3:])]
    found = stslib.decontaminate([prompt + QUESTIONS[3], inside(QUESTIONS[0])], prompted)
    assert found.removed.index.tolist() == [1]


def test_choices_without_a_header_are_no_items(sts, tmp_path):
    rows = [
        [question, "The blue one", "Nobody knows yet", "B"]
        for question in (QUESTIONS[0], QUESTIONS[5])
    ]
    pd.DataFrame(rows).to_csv(path := tmp_path / "test.csv", header=False, index=False)
    assert stslib.decontaminate(
        ["Nobody knows yet.", inside(QUESTIONS[5])], path
    ).removed.index.tolist() == [1]


def test_verbatim_items_in_odd_places(sts, tmp_path):
    russian, formula = "Какая река самая длинная в Европе?", "3x - 7 = 2x - 1"
    rows = [
        {"text": "Hello there, friend.", "more": [{"arguments": json.dumps({"q": russian})}]},
        {"text": "Here is my homework 3x-7=2x-1 and more text follows.", "more": []},
        {"text": "Hello again, friend.", "more": [{russian: "Volga"}]},
    ]
    lines = [*map(json.dumps, rows), json.dumps({"text": russian, "more": "abc def"})[:-5]]
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    pd.DataFrame({"text": ["Hello there."], "raw": [russian.encode()]}).to_parquet(
        tmp_path / "in.parquet"
    )
    (tmp_path / "test.txt").write_text(f"{russian}\n{formula}\n")
    for name, count in (("in.jsonl", 4), ("in.parquet", 1)):
        assert (
            f"of which {count} held"
            in sts("decontaminate", tmp_path / name, "--against", tmp_path / "test.txt").err
        )


def test_a_leak_across_the_slices_of_a_very_long_row(monkeypatch):
    monkeypatch.setattr(reworded, "_SLICE", 700)
    monkeypatch.setattr(reworded, "_OVERLAP", 200)
    text = "Of all the planets in our solar system, which one has the most powerful winds? "
    rows = [f"{BEES[:at]}. {text}{BEES}" for at in (10, 660, 1390)]
    assert len(stslib.decontaminate([*rows, BEES], QUESTIONS).removed) == 3


@pytest.mark.slow
def test_a_translation():
    rows = [
        f"Guten Tag zusammen. {text} Danke!"
        for text in (
            "Welcher Planet im Sonnensystem hat die stärksten Winde?",
            "Wo liegt der Bahnhof?",
        )
    ]
    rows.append("你好。太阳系中哪颗行星的风最强？谢谢。")
    assert stslib.decontaminate(rows, QUESTIONS, model="multi").removed.index.tolist() == [0, 2]


def test_windows_against_the_plain_version():
    """Every window that is near an item is found, with its true cosine."""
    draw, table = random.Random(0), np.random.default_rng(0).normal(size=(60, 256)).astype("f")

    def encode(texts):
        return table[[int(text.split()[0]) for text in texts.to_pylist()]] / 16

    def text(numbers):
        return "".join(f"{n} {'x' * (10 + n % 7)}? " for n in numbers)

    def vector(numbers):
        total = sum(table[n] * len(text([n])) ** 0.5 for n in numbers)
        return total / np.linalg.norm(total)

    wanted = [draw.sample(range(60), draw.randint(1, 7)) for _ in range(40)]
    rows = [
        [*draw.sample(range(60), n % 5), *item, *draw.sample(range(60), n % 3)]
        for n, item in enumerate(wanted)
    ]
    passages = passages_of(pa.array(list(map(text, rows))))
    found = windows.near_windows(
        passages, windows.indexed(pa.array(list(map(text, wanted))), encode), encode, 0.5
    )
    flat = [n for row in rows for n in row]
    best = {(passages.owners[start], item): 0 for start, _, item, _ in zip(*found, strict=True)}
    for start, stop, item, cosine in zip(*found, strict=True):
        cosines = [
            vector(flat[start:end]) @ vector(wanted[item])
            for end in (stop - 1, stop)
            if end > start
        ]
        assert min(abs(cosine - each) for each in cosines) < 1e-4  # it may be one passage longer
        best[passages.owners[start], item] = max(best[passages.owners[start], item], cosine)
    assert [best[n, n] for n in range(40)] == pytest.approx([1] * 40, abs=1e-4)


ROWS = [
    {"id": 0, "text": BEES, "messages": [], "meta": {"note": "fine"}},
    {"id": 1, "text": inside(QUESTIONS[0] + MARKUP), "messages": [], "meta": None},
    {"id": 2, "text": "", "messages": [{"role": "system", "content": CODE}], "meta": None},
    {
        "id": 3,
        "text": "Hello.",
        "messages": [],
        "meta": {"note": PENCILS.replace("buys", "purchases")},
    },
    {"id": 4, "text": json.dumps([{"content": CODE}]), "messages": [], "meta": None},
    {"id": 5, "text": None, "messages": [{"role": "user", "content": QUESTIONS[3]}], "meta": None},
]


@pytest.fixture
def files(tmp_path):
    for name, rows in {"train": ROWS, "test": BENCHMARK}.items():
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path / "train.jsonl", "--against", tmp_path / "test.jsonl"


def test_the_command(on, files, tmp_path):
    (tmp_path / "other.txt").write_text(
        "Why is the sky blue, and not green?\nWhere do bees sleep?\n"
    )
    kept, removed, page = (tmp_path / name for name in ("kept.jsonl", "leaks", "leaks.html"))
    more = "--against", tmp_path / "other.txt", "--removed", removed, "--report", page, "--json"
    result = on("decontaminate", *files, "-o", kept, *more).json
    assert (result["kept"], result["removed"], result["verbatim"]) == (2, 4, 3)
    assert list(result["benchmarks"].values()) == [
        {"items": 5, "leaked": 3, "share": 0.6},
        {"items": 2, "leaked": 0, "share": 0},
    ]
    lines = files[0].read_text().splitlines()
    assert kept.read_text().splitlines() == [lines[0], lines[5]]
    found = [
        (r["id"], r["sts_row"], r["sts_match_row"], r["sts_match_source"]) for r in rows_of(removed)
    ]
    assert found == [(n, n, row, str(files[2])) for n, row in ((1, 0), (2, 2), (3, 1), (4, 2))]
    assert "Omar purchases" in page.read_text() and "<script>" not in page.read_text()


def test_fields_can_be_named_and_broken_rows_are_searched(sts, files):
    assert [
        row["id"]
        for row in sts("decontaminate", *files, "--text", "meta.note", "--format", "jsonl").rows
    ] == [0, 1, 2, 4, 5]
    assert "5 items in answer" in sts("decontaminate", *files, "--item", "answer").err
    with files[0].open("a") as file:
        file.write(json.dumps({"text": QUESTIONS[0]})[:-2] + "\n")
    assert "removed 5" in (ran := sts("decontaminate", *files)).err and "1 invalid JSON" in ran.err


def test_a_table_takes_only_new_files(on, files, tmp_path):
    (folder := tmp_path / "days").mkdir()
    command = "decontaminate", folder, *files[1:], "-o", tmp_path / "kept", "--json"
    for day in (1, 2):
        (folder / f"{day}.jsonl").write_text(files[0].read_text())
        assert on(*command).json["rows"] == 6
    assert on(*command).json["rows"] == 0 and len(rows_of(tmp_path / "kept")) == 4
    files[2].write_text(json.dumps(BENCHMARK[0]))
    assert "--against was" in on(*command).err


def test_chats_in_a_table_go_on_to_the_next_command(sts, files, tmp_path):
    assert sts("decontaminate", *files, "-o", tmp_path / "kept").status == 0
    rows = sts("split", tmp_path / "kept", "--test", 0.5, "--format", "jsonl").rows
    assert [row["messages"] for row in rows] == [ROWS[0]["messages"], ROWS[5]["messages"]]


def test_an_interrupted_run_does_not_search_again(sts, files, tmp_path, monkeypatch):
    (second := tmp_path / "more.jsonl").write_text(
        json.dumps(ROWS[0] | {"id": 9, "text": BRIDGE * 40})
    )
    leaks, seen = finder.Finder.leaks, []

    def failing(self, texts):
        seen.append(len(texts))
        if len(seen) == 2:
            raise OSError("the disk went away")
        return leaks(self, texts)

    monkeypatch.setattr(finder.Finder, "leaks", failing)
    monkeypatch.setattr(schedule, "_SMALLEST_TASK", 1)
    command = (
        "decontaminate",
        files[0],
        second,
        *files[1:],
        "-o",
        tmp_path / "kept.jsonl",
        "--cores",
        1,
    )
    assert sts(*command).status == 1
    assert sts(*command, "--json").json["kept"] == 3
    assert sum(seen) == 7 + seen[1]  # only the task that failed was done twice


def test_each_row_is_written_once(sts, files, tmp_path, monkeypatch):
    written, write = [], pq.ParquetWriter.write_table
    monkeypatch.setattr(
        pq.ParquetWriter,
        "write_table",
        lambda file, rows: written.append(str(rows.to_pylist())) or write(file, rows),
    )
    assert sts("decontaminate", *files, "-o", tmp_path / "kept").status == 0
    assert sum("A honey bee colony" in rows for rows in written) == 1


def test_a_file_that_changes_during_the_search_is_refused(sts, files, tmp_path, monkeypatch):
    leaks = finder.Finder.leaks
    monkeypatch.setattr(
        finder.Finder,
        "leaks",
        lambda *given: files[0].write_text(json.dumps(ROWS[1])) and leaks(*given),
    )
    ran = sts("decontaminate", *files, "-o", tmp_path / "kept.jsonl")
    assert ran.status == 2 and not (tmp_path / "kept.jsonl").exists()


def test_refusals(sts, files, tmp_path, monkeypatch):
    (stock := tmp_path / "stock.txt").write_text(QUESTIONS[3] + "\n")
    assert "has no items" in sts("decontaminate", files[0], "--against", stock).err
    assert "no vectors" in sts("decontaminate", *files, "--model", "polyu").err
    assert "not a web page" in sts("decontaminate", *files, "--report", files[2]).err
    monkeypatch.setattr(items, "MOST_ITEMS", 3)
    assert "limit of 3 items" in sts("decontaminate", *files).err


def test_the_other_commands_point_here(sts, files, tmp_path):
    (pairs := tmp_path / "pairs.tsv").write_text(f"a\tb\n{inside('x')}\t{inside('y')}\n")
    for command in (
        ("dedupe", files[0], "--text", "text", "--against"),
        ("filter", pairs, "--exclude"),
    ):
        assert "sts decontaminate" in sts(*command, files[2]).err
    assert "decontaminate" not in sts("filter", EXAMPLE, "--exclude", files[2]).err


@pytest.mark.slow
def test_on_data_frames(spark):
    frame = spark.createDataFrame(
        [tuple(row.values()) for row in ROWS],
        "id int, text string, messages array<struct<role: string, content: string>>, meta map<string, string>",
    ).selectExpr("*", "interval 1 day AS `a.b`")
    kept, removed, shares = stslib.spark.decontaminate(
        frame, spark.createDataFrame(pd.DataFrame(BENCHMARK))
    )
    assert kept.dtypes == removed.dtypes[:-6] == frame.dtypes
    assert sorted((row.id, row.sts_match_row) for row in removed.collect()) == [
        (1, 0),
        (2, 2),
        (3, 1),
        (4, 2),
    ]
    assert shares == {"against": {"items": 5, "leaked": 3, "share": 0.6}} and kept.count() == 2
