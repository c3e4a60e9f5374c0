"""Inputs of single texts."""

import pandas as pd
import pytest

TEXTS = ['Well, "this" is one line.', "Yes, here is another.", "A third one; with more, too."]
LINES = "".join(f"{text}\n" for text in TEXTS)
FRAME = pd.DataFrame({"text": TEXTS})
WIDE = pd.DataFrame({"id": [7, 8, 9], "Frage": TEXTS})


@pytest.mark.parametrize(
    ("name", "content", "column"),
    [
        ("in.txt", LINES, "text"),
        ("in.txt", "\ufeff" + LINES.replace("\n", "\r\n\r\n"), "text"),
        ("in.csv", FRAME.to_csv(index=False), "text"),
        ("in.csv", FRAME.to_csv(index=False, header=False), "text"),
        ("in.csv", f"Question\n{LINES}", "Question"),
        ("in.csv", WIDE.to_csv(index=False, sep=";"), "Frage"),
        ("in.tsv", WIDE.to_csv(index=False, sep="\t", header=False, quoting=3), "column2"),
        ("in.jsonl", WIDE.to_json(orient="records", lines=True), "Frage"),
        ("in.json", FRAME["text"].to_json(orient="records"), "text"),
        ("in.parquet", WIDE.to_parquet, "Frage"),
        ("in.xlsx", lambda path: FRAME.to_excel(path, index=False), "text"),
    ],
)
def test_every_text_comes_back(sts, tmp_path, name, content, column):
    path = tmp_path / name
    content(path) if callable(content) else path.write_text(content)
    assert [row[column] for row in sts("dedupe", path, "--format", "jsonl").rows] == TEXTS


def test_two_columns_of_sentences(sts, tmp_path):
    FRAME.assign(answer=TEXTS[::-1]).to_csv(path := tmp_path / "in.csv", index=False)
    assert "Comparing text, answer." in sts("dedupe", path).err
    assert "--text text" in sts("mine", path).err
    assert len(sts("dedupe", path, "--text", "ANSWER", "--format", "jsonl").rows) == 3


def test_a_line_that_begins_like_a_header_and_our_own_tsv(sts, tmp_path):
    texts = ["Question, please answer me now", '"Yes", I think that it is so', "No, it\nis not"]
    (path := tmp_path / "in.txt").write_text("\n".join(texts[:2]))
    assert [row["text"] for row in sts("dedupe", path, "--format", "jsonl").rows] == texts[:2]
    pd.DataFrame({"text": texts}).to_parquet(path := tmp_path / "in.parquet")
    sts("dedupe", path, "-o", tmp_path / "out.tsv")
    assert [
        r["text"] for r in sts("dedupe", tmp_path / "out.tsv", "--format", "jsonl").rows
    ] == texts
    lines = ['"It began well, he said.', "Then it rained.", 'We all went home."']
    (path := tmp_path / "lines.tsv").write_text("\n".join(lines))
    assert [row["text"] for row in sts("dedupe", path, "--format", "jsonl").rows] == lines


def test_tags_are_not_taken_for_the_texts(sts, tmp_path):
    (path := tmp_path / "in.csv").write_text("id,team\n1,web\n2,shop\n3,web\n")
    assert "--text" in sts("dedupe", path).err
    assert len(sts("dedupe", path, "--text", "team", "--format", "jsonl").rows) == 2


def test_score_points_to_mine(sts, tmp_path):
    (path := tmp_path / "in.txt").write_text("One line here.\nAnother line there.\n")
    assert "sts mine" in sts("score", path).err
