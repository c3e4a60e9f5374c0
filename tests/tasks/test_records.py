"""A kept row is the row that was read, and its text is found wherever it lies."""

import datetime
import decimal
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import stslib

ONE, OTHER, TWIN = (
    "How do I reset my password?",
    "Two dogs play in the snow.",
    "How can I reset my password?",
)
TEXTS = [ONE, OTHER, TWIN]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_json_lines_pass_through_even_late_misfits(on, tmp_path):
    lines = [f'{{"text":"{ONE}",  "price": 10, "meta": {{"tags": ["a"]}}}}'] * 16_000
    late = [f'{{"price": 10.50, "text": "{OTHER}", "new": null}}', "{cut sho"]
    (tmp_path / "in.jsonl").write_text(
        "\n".join([*lines, *late, f'{{"text": "{TWIN}", "price": [1]}}'])
    )
    ran = on(
        "dedupe",
        tmp_path / "in.jsonl",
        "--text=text",
        "-o",
        tmp_path / "k.jsonl",
        "--removed",
        tmp_path / "r.jsonl",
    )
    assert (tmp_path / "k.jsonl").read_text().splitlines() == [lines[0], *late], ran.err
    first, *_, last = read_lines(tmp_path / "r.jsonl")
    assert (first["meta"], last["price"], "meta" in last, last["sts_match"]) == (
        {"tags": ["a"]},
        [1],
        False,
        ONE,
    )


@pytest.mark.parametrize("output", ["k.json", "k.jsonl"])
def test_json_arrays_and_lines_turn_into_each_other(sts, tmp_path, output):
    records = [{"text": text, "meta": {"id": [n, 0.5]}} for n, text in enumerate(TEXTS)]
    (tmp_path / "in.json").write_text(json.dumps({"rows": records}, indent=1))
    for source in (tmp_path / "in.json", write_lines(tmp_path / "in.jsonl", records)):
        sts("dedupe", source, "-o", (path := tmp_path / output), "--overwrite")
        assert (
            read_lines(path) if output == "k.jsonl" else json.loads(path.read_text())
        ) == records[:2]


def test_parquet_keeps_every_type(on, tmp_path):
    narrowest = pa.decimal128 if pa.__version__.startswith("21.") else pa.decimal64
    columns = {
        "text": pa.array(TEXTS, pa.large_string()),
        "took": pa.array([1, 2, 3], pa.duration("ms")),
        "at": pa.array([1, 2, 3], pa.time64("us")),
        "id": pa.array([2**64 - 1, 1, 2], pa.uint64()),
        "when": pa.array([1, 2, 3], pa.timestamp("ns")),
        "kind": pa.array(["a", "b", "a"]).dictionary_encode(),
        "price": pa.array([decimal.Decimal("1.50")] * 3, narrowest(5, 2)),
    }
    pq.write_table(rows := pa.table(columns, metadata={"made": "here"}), tmp_path / "in.parquet")
    on(
        "dedupe",
        tmp_path / "in.parquet",
        "-o",
        tmp_path / "k.parquet",
        "--removed",
        tmp_path / "r.parquet",
        "--text",
        "text",
    )
    assert (
        pq.read_table(tmp_path / "k.parquet").equals(rows[:2])
        and pq.read_schema(tmp_path / "k.parquet").metadata[b"made"]
    )
    assert pq.read_schema(tmp_path / "r.parquet").types[: len(columns)] == rows.schema.types
    on(
        "filter",
        tmp_path / "in.parquet",
        "--a",
        "text",
        "--b",
        "text",
        "-o",
        tmp_path / "f.parquet",
    )
    assert pq.read_table(tmp_path / "f.parquet").select(list(columns)).equals(rows)
    assert (
        on(
            "score", tmp_path / "in.parquet", "--a", "text", "--b", "text", "-o", tmp_path / "t"
        ).status
        == 0
    )


@pytest.mark.parametrize(
    ("name", "encoding", "lines"),
    [
        ("in.tsv", "utf-8", ["1\teng\t{}\n"] * 3),
        ("in.txt", "utf-8", ["1\teng\t{}\n"] * 3),
        (
            "in.csv",
            "utf-8-sig",
            ['Our tickets;\r\n;\r\nid;text\r\n007;"{}"\r\n', "8;{}\r\n", "9;{}\r\n"],
        ),
        ("in.csv", "cp1252", ["text,café\n{},déjà\n", "{},très\n", "{},déjà\n"]),
        ("in.tsv", "utf-16", ["text\tid\r\n{}\t1\r\n", "{}\t2\r\n", "{}\t3\r\n"]),
    ],
)
def test_a_delimited_file_keeps_its_bytes(sts, tmp_path, name, encoding, lines):
    lines = [line.format(text) for line, text in zip(lines, TEXTS, strict=True)]
    (tmp_path / name).write_bytes("".join(lines).encode(encoding))
    ran = sts("dedupe", tmp_path / name, "-o", tmp_path / f"kept-{name}")
    assert (tmp_path / f"kept-{name}").read_bytes() == "".join(lines[:2]).encode(encoding), ran.err


def test_only_the_row_with_a_formula_is_written_anew(sts, tmp_path):
    (tmp_path / "in.csv").write_text(f'text;note\n"{ONE}";fine\n"{OTHER}";"=1;2"\n')
    assert (
        sts("dedupe", tmp_path / "in.csv", "-o", tmp_path / "k.csv", "--json").json["guarded"] == 1
    )
    assert (tmp_path / "k.csv").read_text() == f'text;note\n"{ONE}";fine\n{OTHER};"\'=1;2"\n'


def test_a_workbook_keeps_its_cells(sts, tmp_path):
    rest = [7, 1.5, "007", True, datetime.datetime(2020, 2, 29), "<r>no XML</r>", "_x0041_"]
    with xlsxwriter.Workbook(tmp_path / "in.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["text", *"abcdefgh"])
        for number, text in enumerate(TEXTS, 1):
            sheet.write_row(number, 0, [text, *rest[:5], None, rest[6]])
            sheet.write_rich_string(number, 6, "<", book.add_format({"bold": True}), rest[5][1:])
            sheet.write_array_formula(number, 8, number, 8, "{=B1}", None, "a")
    assert (
        sts("dedupe", tmp_path / "in.xlsx", "--text", "text", "-o", tmp_path / "k.xlsx").status == 0
    )
    _, *rows = openpyxl.load_workbook(tmp_path / "k.xlsx").active.values
    assert [row[:7] for row in rows] == [(text, *rest[:6]) for text in TEXTS[:2]]
    for name in ("in.xlsx", "k.xlsx"):
        assert stslib.read(tmp_path / name, text="text").iloc[0, 6:9].tolist() == [*rest[5:], "a"]


def test_filter_keeps_nested_values_from_files_and_tables(on, tmp_path):
    records = [
        {"s1": ONE, "s2": TWIN, "meta": meta, "n": 1} for meta in ({"k": [1]}, "[1]", None, 7)
    ]
    source = write_lines(tmp_path / "in.jsonl", records)
    on("score", source, "-o", tmp_path / "t")
    for given in (source, tmp_path / "t"):
        on("filter", given, "-o", tmp_path / "k.jsonl", "--overwrite")
        assert [
            {key: row[key] for key in records[0]} for row in read_lines(tmp_path / "k.jsonl")
        ] == records


def chat(question, answer, style):
    turns = [("system", "Be brief. " * 30), ("user", question), ("assistant", answer)]
    if style == "conversations":
        names = {"user": "human", "assistant": "gpt"}
        return {style: [{"from": names.get(role, role), "value": text} for role, text in turns]}
    parts = (
        (lambda text: [{"type": "text", "text": text}, {"type": "image"}])
        if style == "parts"
        else str
    )
    return {
        "source": "the same few words",
        "messages": [{"role": r, "content": parts(t)} for r, t in turns],
    }


@pytest.mark.parametrize("style", ["messages", "conversations", "parts"])
def test_chats(sts, tmp_path, style):
    said = [
        (ONE, "Press the link."),
        (OTHER, "How nice."),
        (TWIN, "Press the link."),
        (TWIN, "Ask the bank for a new card by post."),
    ]
    records = [chat(*each, style) for each in said]
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "in.parquet")
    for source in (write_lines(tmp_path / "in.jsonl", records), tmp_path / "in.parquet"):
        assert len(sts("dedupe", source, "--format", "jsonl").rows) == 3
        assert len(sts("dedupe", source, "--format", "jsonl", "--role", "user").rows) == 2
    assert "Choose from: assistant, system, user" in sts("dedupe", source, "--role", "robot").err
    assert stslib.dedupe(table := pa.Table.from_pylist(records), role="user").kept == table[:2]


@pytest.mark.parametrize(
    "path", ["meta.asked[0].text", "meta.asked.0.text", "meta.asked[].text", "META.asked.text"]
)
def test_paths(sts, tmp_path, path):
    records = [
        {"title": "A short title", "meta": {"asked": [{"text": text * 3}], "answer": OTHER}}
        for text in TEXTS
    ]
    source = write_lines(tmp_path / "in.jsonl", records)
    assert sts("dedupe", source, "--text", path, "--format", "jsonl").rows == records[:2]
    scores = [
        row["sts_score"]
        for row in sts("score", source, "--a", "meta.answer", "--b", path, "--format", "jsonl").rows
    ]
    assert scores[0] < 2 and scores[1] > 4
    refused = sts("mine", source)
    assert (
        refused.status == 2
        and "meta.answer" in refused.err
        and "--text 'meta.asked[].text'" in refused.err
    )


def test_a_folder_of_documents(on, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name, text in zip(
        ("a.md", "b.txt", "c.txt", "README.md"), [*TEXTS, "About these."], strict=True
    ):
        (folder / name).write_text(f"{text}\n\nThanks.\n")
    on("dedupe", folder, "-o", tmp_path / "k.jsonl")
    assert [row["path"] for row in read_lines(tmp_path / "k.jsonl")] == [
        str(folder / "a.md"),
        str(folder / "b.txt"),
    ]


def test_a_data_set_on_disk_and_frames_of_other_kinds(sts, tmp_path):
    datasets, polars = pytest.importorskip("datasets"), pytest.importorskip("polars")
    rows = {"id": [1, 2, 3], "text": TEXTS}
    datasets.Dataset.from_dict(rows).save_to_disk(tmp_path / "in")
    assert [row["id"] for row in sts("dedupe", tmp_path / "in", "--format", "jsonl").rows] == [1, 2]
    for frame in (datasets.Dataset.from_dict(rows), polars.DataFrame(rows)):
        result, pairs = stslib.dedupe(frame), stslib.mine(frame)
        assert {type(each) for each in (result.kept, result.removed, pairs)} == {type(frame)}
        assert [
            list(x) for x in (result.kept["id"], result.removed["sts_match"], pairs["sentence2"])
        ] == [[1, 2], [ONE], [TWIN]]
        assert stslib.load().score(frame["text"], frame["text"]).tolist() == [5] * 3
    labelled = polars.DataFrame({"s1": [ONE] * 3, "s2": TEXTS, "label": [5, 0, 4]})
    assert stslib.evaluate("default", labelled)["all"] > 0.9


@pytest.mark.parametrize(
    "output", ["t", "k.txt", "k.csv", "k.jsonl", "k.json", "k.parquet", "k.xlsx"]
)
def test_read_opens_what_dedupe_wrote(sts, tmp_path, output):
    (tmp_path / "in.txt").write_text("\n".join(TEXTS))
    sts("dedupe", tmp_path / "in.txt", "-o", tmp_path / output)
    assert stslib.read(tmp_path / output)["text"].tolist() == TEXTS[:2]


def test_filter_and_report_take_scored_files_and_stream(on, sts, tmp_path):
    (tmp_path / "in.csv").write_text(
        f"s1,s2,system\n{ONE},{TWIN},x\n{ONE},{OTHER},x\n{ONE},{ONE},y\n{ONE},,y\n"
    )
    scored = sts("score", tmp_path / "in.csv")
    (tmp_path / "scored.tsv").write_text(scored.out)
    assert "Their mean is 3." in scored.err
    assert (
        on(
            "filter", tmp_path / "scored.tsv", "--max-score", 4.99, "--min-score", 4
        ).out.splitlines()
        == scored.out.splitlines()[:2]
    )
    for name in ("in.csv", "scored.tsv"):
        found = on(
            "report", tmp_path / name, "-o", tmp_path / "r.html", "--by", "system", "--json"
        ).json
        assert [
            (g["name"], g["rows"], g["empty"]) for g in found["groups"] if g["name"] == "y"
        ] == [("y", 2, 1)]
        assert (found["scored"], found["groups"][-1]["mean"] <= 2.5) == (3, True)
    assert sts("report", tmp_path / "in.csv").out.startswith("<!DOCTYPE html>")
    assert not list(tmp_path.glob(".*"))
