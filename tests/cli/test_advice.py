"""What an error suggests must work."""

import shlex

import pytest

ROWS = "id,head,body,gist\n1,The bus is late,The bus is very late.,A late bus.\n2,It rains a lot,Rain falls all day.,A wet day.\n"
FILES = {
    "three.csv": ROWS,
    "tags.csv": "id,team,colour\n1,web,red\n2,shop,blue\n3,web,red\n",
    "one-text.csv": "id,note,team\n1,The bus is late.,web\n2,It rains all day.,shop\n",
    "nested.jsonl": '{"id": 1, "doc": {"parts": [{"body": "The bus is late."}], "gist": "A late bus.", "head": "Bus is late"}}\n'
    * 2,
}


PAIR_JOBS = ("score", "filter", "report")


@pytest.mark.parametrize(
    ("job", "name", "advice", "texts"),
    [
        *((job, "three.csv", "--a head --b gist", "head and gist") for job in PAIR_JOBS),
        *((job, "one-text.csv", "--a note --b team", "note and team") for job in PAIR_JOBS),
        ("mine", "three.csv", "--text head", "head"),
        ("mine", "tags.csv", "--text team", "team"),
        ("dedupe", "tags.csv", "--text team", "team"),
        ("mine", "nested.jsonl", "--text 'doc.parts[].body'", "doc.parts[].body"),
    ],
)
def test_suggested_columns_are_text_and_the_command_runs(sts, tmp_path, job, name, advice, texts):
    (path := tmp_path / name).write_text(FILES[name])
    refused = sts(job, path)
    assert refused.status == 2 and refused.err.endswith(f"for example: {advice}\n")
    ran = sts(job, path, *shlex.split(advice))
    assert ran.status == 0 and f"; sentences in {texts}\n" in ran.err


@pytest.mark.parametrize(
    ("job", "name", "texts"),
    [
        *((job, "tags.csv", "team and colour") for job in PAIR_JOBS),
        *((job, "nested.jsonl", "doc.gist and doc.head") for job in PAIR_JOBS),
        ("dedupe", "three.csv", "head and body and gist"),
        ("dedupe", "one-text.csv", "note"),
        ("dedupe", "nested.jsonl", "doc.parts[].body and doc.gist and doc.head"),
        ("mine", "one-text.csv", "note"),
    ],
)
def test_no_advice_is_needed_where_the_texts_are_plain(sts, tmp_path, job, name, texts):
    (path := tmp_path / name).write_text(FILES[name])
    ran = sts(job, path)
    assert ran.status == 0 and f"; sentences in {texts}\n" in ran.err


def test_nothing_is_suggested_where_nothing_would_work(sts, tmp_path):
    (tmp_path / "in.csv").write_text("id,count\n1,5\n2,7\n")
    ran = sts("dedupe", tmp_path / "in.csv")
    assert "None of them looks like text" in ran.err and "--text" not in ran.err


@pytest.mark.slow
@pytest.mark.usefixtures("spark")
def test_an_engine_that_was_not_named_is_not_blamed(sts):
    ran = sts("dedupe", "table:absent")
    assert "the catalog has no table:absent" in ran.err and "--engine" not in ran.err
