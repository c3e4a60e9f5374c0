"""Training sets and benchmarks in the shapes that they are published in."""

import datetime
import json
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import stslib
import stslib.spark
from stslib.corpus.sources.locations import is_data
from stslib.leaks import verbatim
from tests.outputs import rows_of
from tests.stories import BEES
from tests.tasks.test_records import ONE, OTHER, TWIN, read_lines, write_lines

ANSWER = "Press the link under the box, and follow the steps."
TASK = '''def widest_gap(numbers):
    """Given a sorted list of whole numbers, find the largest difference between two neighbours.
    >>> widest_gap([1, 4, 6])
    3
    """
'''
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:" + "4d7a" * 16 + "\nsize 12345\n"


def chat(said=ONE, **more):
    return [{"role": "user", "content": said}, {"role": "assistant", "content": "Done.", **more}]


def call(city):
    return [{"function": {"name": "weather", "arguments": json.dumps({"city": city})}}]


# The first row of each, then one that is its duplicate, and one that differs in its content.
CONTENT = {
    "answers": [
        {"id": "a1", "prompt": ONE, "chosen": ANSWER, "rejected": "No idea, sorry."},
        {"id": "b7", "prompt": TWIN, "chosen": ANSWER, "rejected": "No idea, sorry."},
        {"id": "c3", "prompt": ONE, "chosen": ANSWER, "rejected": "Buy a new laptop."},
    ],
    "instructions": [
        {"instruction": ONE, "input": "", "output": ANSWER, "source": "web"},
        {"instruction": TWIN, "input": "", "output": ANSWER, "source": "app"},
        {"instruction": ONE, "input": "I use an old phone.", "output": ANSWER, "source": "web"},
    ],
    "calls": [
        {"messages": chat(said, tool_calls=call(city))}
        for said, city in ((ONE, "Oslo"), (TWIN, "Oslo"), (ONE, "Rome"))
    ],
    "letters": [
        {"instruction": said, "input": "", "output": letter}
        for said, letter in ((ONE, "A"), (TWIN, "A"), (ONE, "B"))
    ],
    "sizes": [
        {"item_id": f"A{n}", "title": said, "size": size, "url": f"https://example.org/{n}"}
        for n, (said, size) in enumerate(((ONE, 41), (TWIN, 41), (ONE, 42)))
    ],
    "moods": [
        {"instruction": said, "input": "", "output": face}
        for said, face in ((ONE, "😀"), (TWIN, "😀"), (ONE, "😡"))
    ],
    "calls in parts": [
        {"messages": chat(said, content=[{"type": "tool_use", "id": key, "input": {"id": order}}])}
        for said, key, order in ((ONE, "t1", 17), (TWIN, "t2", 17), (ONE, "t1", 99))
    ],
    "images in parts": [
        {"messages": chat([{"type": "text", "text": said}, {"source": {"data": image}}])}
        for said, image in ((ONE, "iVBOR"), (TWIN, "iVBOR"), (ONE, "R0lGO"))
    ],
    "images": [
        {"text": ONE, "image": "1.png", "source": "web"},
        {"text": TWIN, "image": "1.png", "source": "app"},
        {"text": ONE, "image": "2.png", "source": "web"},
    ],
    "labels": [
        {"text": t, "label": k, "row_number": n}
        for t, k, n in ((ONE, 1, 6), (TWIN, 1, 7), (ONE, 0, 6))
    ],
}


@pytest.mark.parametrize("rows", CONTENT.values(), ids=CONTENT)
def test_all_of_a_rows_content_must_match(sts, tmp_path, rows):
    ran = sts("dedupe", write_lines(tmp_path / "in.jsonl", rows), "--format", "jsonl")
    assert ran.rows == rows[::2] and "Comparing " in ran.err
    for given in (rows, pd.DataFrame(rows)):
        assert stslib.dedupe(given).removed.index.tolist() == [1]


@pytest.mark.slow
def test_all_of_a_rows_content_must_match_on_spark(spark, tmp_path):
    rows = [
        row | {"id": f"{n}-{k}"} for k in ("calls", "images") for n, row in enumerate(CONTENT[k])
    ]
    frame = spark.read.json(str(write_lines(tmp_path / "in.jsonl", rows)))
    removed = stslib.spark.dedupe(frame, order_by="id").removed
    assert sorted(row.id for row in removed.collect()) == ["1-calls", "1-images"]


@pytest.mark.parametrize("name", ["answers", "instructions"])
@pytest.mark.parametrize("command", [["split", "--test", 0.3], ["mine"], ["score"], ["filter"]])
def test_the_usual_fields_need_no_option(sts, tmp_path, name, command):
    assert sts(
        *command, write_lines(tmp_path / "in.jsonl", CONTENT[name]), "--format", "jsonl"
    ).rows


def test_the_run_names_what_it_ignores(sts, tmp_path):
    ran = sts("dedupe", write_lines(tmp_path / "in.jsonl", CONTENT["sizes"]))
    assert "the very same: size. Ignoring item_id, url." in ran.err


def test_answers_that_are_chats_are_a_pair(sts, tmp_path):
    rows = [{"prompt": ONE, "chosen": chat(), "rejected": chat(content=OTHER)}]
    (row,) = sts("score", write_lines(tmp_path / "in.jsonl", rows), "--format", "jsonl").rows
    assert row["sts_score"] == pytest.approx(stslib.load().score(["Done."], [OTHER])[0], abs=1e-3)


@pytest.mark.parametrize("said", [[ONE], ["word " * 250_000, ONE]], ids=["alone", "long"])
@pytest.mark.parametrize("keys", [["messages"], ["chosen", "rejected"]])
def test_a_first_chat_is_one_row(sts, tmp_path, said, keys):
    rows = [dict.fromkeys(keys, chat(each)) for each in said]
    assert sts("dedupe", write_lines(tmp_path / "in.jsonl", rows), "--format", "jsonl").rows == rows


def test_chats_that_pandas_saved_as_csv(sts, tmp_path):
    path, chats = tmp_path / "in.csv", [chat(), chat(OTHER), chat()]
    pd.DataFrame({"messages": chats}).to_csv(path, index=False)
    rows = sts("dedupe", path, "--format", "jsonl").rows
    assert rows == [{"messages": str(each)} for each in chats[:2]]
    pd.DataFrame({"id": range(3), "talk": chats}).to_csv(path, index=False)
    assert "--text talk" in sts("dedupe", path).err
    assert len(sts("dedupe", path, "--text", "talk", "--format", "jsonl").rows) == 2


def test_a_shuffled_data_set_with_images():
    datasets = pytest.importorskip("datasets")
    rows = [{"text": ONE, "image": {"bytes": bytes([n // 2]), "path": None}} for n in range(12)]
    assert len(stslib.dedupe(datasets.Dataset.from_list(rows).shuffle(seed=1)).kept) == 6


def test_empty_matches_empty(sts, tmp_path):
    rows = CONTENT["instructions"]
    path = write_lines(tmp_path / "in.jsonl", [*rows, rows[0] | {"input": None}, *rows])
    named = "--text", "instruction", "--text", "input"
    assert sts("dedupe", path, *named, "--format", "jsonl").rows == rows[::2]


def test_only_what_cannot_be_data_is_skipped_and_it_is_named(sts, tmp_path):
    data = "notice-2024.jsonl license-questions.jsonl citation-qa.jsonl readme.jsonl _more.jsonl".split()
    (folder := tmp_path / "in").mkdir()
    for name, line in zip(data, BEES.splitlines(), strict=False):
        write_lines(folder / name, [{"text": line}])
    for name in ("README.md", "LICENSE", "_SUCCESS"):
        (folder / name).write_text("About these files.")
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        for path in folder.iterdir():
            archive.write(path, path.name)
    for given in (folder, f"{folder}/*", tmp_path / "in.zip"):
        ran = sts("dedupe", given, "--format", "jsonl")
        assert len(ran.rows) == len(data) and "LICENSE, " in ran.err and "README.md." in ran.err
    assert all(map(is_data, ["notice-2024.txt", "license.csv", "NOTICES.txt", "citations/1.txt"]))
    assert not any(
        map(
            is_data,
            [
                "00-readme.txt",
                "LICENSE-2.0.txt",
                "COPYING.LESSER",
                "CITATION.cff",
                "dataset_infos.json",
                "_temporary/0.csv",
                "._a.csv",
                "~$a.xlsx",
            ],
        )
    )


@pytest.mark.parametrize("name", ["test.jsonl", "test.parquet", "test.txt"])
def test_a_git_lfs_pointer_is_refused(sts, tmp_path, name):
    (pointer := tmp_path / name).write_text(POINTER)
    rows = write_lines(tmp_path / "in.jsonl", [{"text": ONE}])
    alone = [[job, pointer] for job in "score dedupe mine filter report evaluate".split()]
    for command in (
        *alone,
        *([job, rows, "--against", pointer] for job in ("dedupe", "decontaminate")),
    ):
        ran = sts(*command)
        assert ran.status == 2 and "Git LFS" in ran.err
    with pytest.raises(stslib.StsError, match="Git LFS"):
        stslib.decontaminate([ONE], pointer)


@pytest.mark.parametrize("depth", [101, 900, 100_000])
def test_a_row_that_is_nested_too_deep_stays_with_a_reason(sts, tmp_path, depth):
    def nested(text):
        return (
            f'{{"text": "Hello there.", "more": {"[" * (depth - 1)}"{text}"{"]" * (depth - 1)}}}\n'
        )

    (path := tmp_path / "in.jsonl").write_text(
        json.dumps({"text": OTHER, "more": []}) + "\n" + nested("fine") + nested(ONE)
    )
    (items := tmp_path / "test.txt").write_text(ONE)
    for command, count in (
        (["dedupe"], 3),
        (["decontaminate", "--against", items], 2),
        (["split", "--test", 0.3], 3),
    ):
        ran = sts(*command, path, "--format", "jsonl")
        assert len(ran.out.splitlines()) == count and "2 nested over 100 levels deep" in ran.err


def test_such_a_row_in_python():
    cells = [ONE, "fine"]
    for _ in range(2_000):
        cells = [{"inner": cell} for cell in cells]
    frame = pd.DataFrame({"text": [OTHER, OTHER], "more": cells})
    assert stslib.dedupe(frame).removed.empty
    assert stslib.decontaminate(frame, [ONE]).removed.index.tolist() == [0]


def leaked(tmp_path, benchmark, texts, **options):
    path = write_lines(tmp_path / "test.jsonl", benchmark)
    rows = pd.DataFrame({"id": [f"i{280 + n}" for n in range(len(texts))], "text": texts})
    by_file, by_frame = (
        stslib.decontaminate(rows, given, **options) for given in (path, pd.DataFrame(benchmark))
    )
    assert by_file.kept.equals(by_frame.kept)
    return by_file.removed.index.tolist()


@pytest.mark.parametrize("item", [None, "turns"])
def test_each_turn_is_an_item(tmp_path, item):
    turns = [
        "Write a limerick about a very tall giraffe.",
        "Now say it again as a haiku about summer.",
    ]
    benchmark = [
        {"question_id": 1, "turns": turns, "reference": ["280", "It has three short lines."]}
    ]
    assert leaked(tmp_path, benchmark, [OTHER, *turns, "280"], item=item) == [1, 2]


def test_questions_inside_lists_of_records(tmp_path):
    passage, asked = (
        " ".join(BEES.split()[:40]),
        [{"id": "q1", "question": ONE}, {"question": OTHER}],
    )
    benchmark = [{"title": "Bees", "paragraphs": [{"context": passage, "qas": asked}]}]
    assert leaked(tmp_path, benchmark, [OTHER, ANSWER, passage]) == [0, 2]


@pytest.mark.parametrize(
    "aside", [{"activity_label": "Playing the guitar"}, {"code": "def same(x):\n    return x"}]
)
def test_a_topic_or_a_short_solution_is_no_item(tmp_path, aside):
    (text,) = aside.values()
    assert leaked(tmp_path, [aside | {"body": ONE}], [f"Here is one more.\n{text}", ONE]) == [1]


def test_a_code_task_leaks_without_its_signature(tmp_path):
    solution = "    return max(b - a for a, b in zip(numbers, numbers[1:]))\n"
    benchmark = [{"task_id": "T/0", "prompt": TASK, "canonical_solution": solution}]
    described = "Task: Given a sorted list of whole numbers, find the largest difference between two neighbours."
    assert leaked(tmp_path, benchmark, [described, "def longest_wait(numbers):\n" + solution]) == [
        0
    ]


def test_choices_without_a_header_are_read_once(sts, tmp_path):
    questions = [ONE, "Which planet is the largest?", "What do bees make, besides honey?"]
    choices = [
        "The big red one over there",
        "Nobody has found that out",
        "It depends on the weather",
        "All of them at once",
    ]
    pd.DataFrame([[q, *choices, "B"] for q in questions]).to_csv(
        tmp_path / "test.csv", header=False, index=False
    )
    rows = write_lines(tmp_path / "in.jsonl", [{"text": text} for text in (questions[1], *choices)])
    result = sts(
        "decontaminate",
        rows,
        "--against",
        tmp_path / "test.csv",
        "-o",
        tmp_path / "k.jsonl",
        "--json",
    ).json
    assert [(each["leaked"], each["items"]) for each in result["benchmarks"].values()] == [(1, 3)]
    assert result["removed"] == 1


def test_puzzles_of_common_words_and_colour_codes(tmp_path):
    puzzles = ["not not ( true or false ) and not true is", "false or not ( not true and true ) is"]
    coloured = "How do I \x1b[1;31mreset\x1b[0m my password?"
    benchmark = [{"input": text, "target": "False"} for text in (*puzzles, ONE)]
    assert leaked(
        tmp_path, benchmark, [puzzles[0], "not ( true and not false ) or false is", coloured]
    ) == [0, 2]


@pytest.mark.parametrize("form", ["\x1b[32m{}\x1b[0m", "**{}**"])
def test_colours_and_bold_type_hide_nothing_on_either_side(tmp_path, form):
    question = "Which planet in the solar system has the strongest winds?"
    in_part = question.replace("strongest", form.format("strongest"))
    for item in (form.format(question), in_part):
        assert leaked(tmp_path, [{"question": item}], [OTHER, f"Tell me: {question}"]) == [1]
    assert leaked(tmp_path, [{"question": question}], [OTHER, in_part]) == [1]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("id,answer\nq1,B\nq2,C\nq3,A\n", [], "no questions"),
        ("", [], "no items"),
        (f"question,note\n{ONE},\n", ["--item", "question", "--item", "note"], "no items in note"),
    ],
)
def test_a_benchmark_that_could_show_no_leak_is_refused(sts, tmp_path, content, options, message):
    (tmp_path / "test.csv").write_text(content)
    (tmp_path / "other.txt").write_text(OTHER)
    both = (
        "--against",
        tmp_path / "test.csv",
        *(() if options else ("--against", tmp_path / "other.txt")),
    )
    ran = sts("decontaminate", write_lines(tmp_path / "in.jsonl", [{"text": ONE}]), *both, *options)
    assert ran.status == 2 and message in ran.err


def test_a_row_is_spelt_once_however_many_items_it_holds(monkeypatch):
    spelt, spelling = [], verbatim.spelling
    monkeypatch.setattr(
        verbatim, "spelling", lambda texts: spelt.append(texts.nbytes) or spelling(texts)
    )
    items = [f"name colour {n}" for n in range(300)]
    row = " and then ".join(items * 3)
    assert stslib.decontaminate([row], items).benchmarks["against"]["leaked"] == 300
    assert sum(spelt) < 10 * len(row)


@pytest.mark.slow
def test_groups_are_spelt_alike_on_both_engines(sts, spark, tmp_path):
    (folder := tmp_path / "in").mkdir()
    when = pa.array([datetime.datetime(2024, 1, 2, 3, 4, 5, 600_000)], pa.timestamp("us", "UTC"))
    for group in ("when", "size"):
        for day, (engine, text) in enumerate((("local", ONE), ("spark", TWIN))):
            pq.write_table(
                pa.table({"text": [text], "when": when, "size": [1e21]}),
                folder / f"{group}{day}.parquet",
            )
            options = "--text", "text", "--group", group, "--engine", engine
            assert sts("dedupe", f"{folder}/{group}*", *options, "-o", tmp_path / group).status == 0
        assert len(rows_of(tmp_path / group)) == 1


def test_split_and_mine_keep_the_columns_that_they_should(sts, tmp_path):
    rows = write_lines(
        tmp_path / "in.jsonl", [{"text": t, "sts_score": 1.5} for t in (ONE, TWIN, OTHER)]
    )
    assert {
        row["sts_score"] for row in sts("split", rows, "--test", 0.3, "--format", "jsonl").rows
    } == {1.5}
    stslib.train(stslib.read("examples/pairs.tsv"), label_range=(0, 10)).save(tmp_path / "model")
    sts(
        "mine",
        rows,
        "--model",
        tmp_path / "model",
        "--min-score",
        1.5,
        "-o",
        tmp_path / "pairs.jsonl",
    )
    (pair,) = read_lines(tmp_path / "pairs.jsonl")
    assert pair["sts_label"] == pytest.approx(2 * pair["sts_score"])
