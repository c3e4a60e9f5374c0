"""What an error suggests must work."""

import re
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


@pytest.mark.parametrize("job", ["score", "filter", "report", "dedupe", "mine"])
@pytest.mark.parametrize("name", FILES)
def test_suggested_columns_are_text_and_the_command_runs(sts, tmp_path, job, name):
    (path := tmp_path / name).write_text(FILES[name])
    if (first := sts(job, path)).status:
        (advice,) = re.findall(r"for example: (.*)", first.err)
        assert "id" not in shlex.split(advice)
        assert sts(job, path, *shlex.split(advice)).status == 0
    else:
        assert name != "three.csv" or job == "dedupe"  # which compares all of them


def test_nothing_is_suggested_where_nothing_would_work(sts, tmp_path):
    (tmp_path / "in.csv").write_text("id,count\n1,5\n2,7\n")
    ran = sts("dedupe", tmp_path / "in.csv")
    assert "None of them looks like text" in ran.err and "--text" not in ran.err


@pytest.mark.usefixtures("spark")
def test_an_engine_that_was_not_named_is_not_blamed(sts):
    ran = sts("dedupe", "table:absent")
    assert "the catalog has no table:absent" in ran.err and "--engine" not in ran.err
