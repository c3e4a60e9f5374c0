"""The public awkward inputs for commands other than `score`, on both engines."""

import json

import pytest

import stslib


@pytest.fixture
def run(on, shared, tmp_path):
    def command(job, name, *options, output="out.jsonl"):
        ran = on(job, shared / "inputs/records" / name, *options, "-o", tmp_path / output)
        assert ran.status == 0, ran.err
        return tmp_path / output

    command.text = lambda name: (shared / "inputs/records" / name).read_text()
    return command


@pytest.mark.parametrize(
    ("name", "kept", "options"),
    [
        ("nested-columns.jsonl", [0, 1, 3], ["--ignore", "meta"]),
        ("chat-messages.jsonl", [0, 1, 3], []),
        ("no-header.tsv", [0, 1, 3], ["--ignore", "column1"]),
        ("shared-prompt.jsonl", None, []),
        ("templated.txt", range(10), []),
        ("repeated-number.txt", [0, 1], []),
    ],
)
def test_dedupe(run, name, kept, options):
    lines = run.text(name).splitlines()
    expected = lines[:2] + lines[3:] if kept is None else [lines[n] for n in kept]
    assert run("dedupe", name, *options, output=name).read_text().splitlines() == expected


def test_turns(run):
    records = json.loads(run.text("chat-turns.json"))
    assert (
        json.loads(run("dedupe", "chat-turns.json", output="k.json").read_text())
        == records[:2] + records[3:]
    )


@pytest.mark.parametrize(
    ("name", "said"),
    [("questions-in-articles.json", "paragraphs[].qas[].question"), ("subtitles.srt", "subtitle")],
)
def test_refusals(on, shared, name, said):
    ran = on("dedupe", shared / "inputs/records" / name)
    assert ran.status == 2 and said in ran.err


@pytest.mark.parametrize(
    ("name", "rows"), [("translation-struct.jsonl", 3), ("messages.po", 3), ("line-break.tmx", 2)]
)
def test_score(run, name, rows):
    scored = stslib.read(run("score", name, "--model", "multi", output="t"))
    assert len(scored) == rows and scored["sts_score"].min() > 3.5
    assert "Save the file before you close the window." in scored.iloc[0].tolist()


def rows_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_filter(run, shared, tmp_path):
    assert (
        len(rows_in(run("filter", "thousands.csv", "--where", "views > 500", output="1.jsonl")))
        == 3
    )
    listed = shared / "inputs/records/ids-and-questions.csv"
    assert len(rows_in(run("filter", "thousands.csv", "--exclude", listed, output="2.jsonl"))) == 3
    (kept,) = rows_in(run("filter", "addresses.tsv", "--drop-junk", output="3.jsonl"))
    assert kept["sentence1"] == "The shop opens at nine."


def test_translations(run, tmp_path):
    preset = "--preset", "translations", "--languages", "en,de"
    run(
        "filter",
        "short-translations.tsv",
        *preset,
        "--removed",
        tmp_path / "r.jsonl",
        output="1.jsonl",
    )
    assert "truncated" not in {row["sts_removed"] for row in rows_in(tmp_path / "r.jsonl")}
    assert [
        row["right"] for row in rows_in(run("filter", "changed-translations.tsv", *preset))
    ] == ["1"] * 3


def test_an_empty_output_does_not_help_its_system(on, shared, tmp_path):
    ran = on(
        "report",
        shared / "inputs/records/empty-output.tsv",
        "--by",
        "system",
        "-o",
        tmp_path / "r.html",
        "--json",
    )
    assert [(group["name"], group["empty"]) for group in ran.json["groups"]] == [("A", 0), ("B", 1)]
