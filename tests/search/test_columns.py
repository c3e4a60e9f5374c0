"""Which of a row's columns must match, when no text is named."""

import datetime

import pandas as pd
import pytest

import stslib
from tests.outputs import rows_of
from tests.tasks.test_records import read_lines, write_lines

RENT = "Standing order for the rent of the flat"
MONTHS = [
    {"id": n, "date": date, "author": "Ann", "source": f"export {n}", "text": RENT}
    for n, date in enumerate(["2024-01-01", "2024-02-01", "2024-02-01", "2024-03-01"])
]


@pytest.mark.parametrize(
    ("name", "values", "is_content"),
    [
        ("date_of_birth", ["1961-04-02", "1989-11-23", "1990-01-01"], True),
        ("when", [datetime.date(2024, month, 1) for month in (1, 2, 3)], True),
        ("model", ["Fiesta", "Focus", "Puma"], True),
        ("author", ["Ann", "Omar", "Chen"], True),
        ("floor", [1, 2, 3], True),
        ("energy_source", ["wind", "coal", "gas"], True),
        ("meta", [{"year": year} for year in (2001, 2002, 2003)], True),
        ("meta", [{"url": f"https://example.org/{n}"} for n in range(3)], False),
        ("Patient ID", ["P1", "P7", "P3"], False),
        ("source", ["web", "books", "news"], False),
    ],
)
def test_only_keys_and_provenance_are_ignored(name, values, is_content):
    rows = pd.DataFrame({"text": RENT, name: values})
    assert len(stslib.dedupe(rows).kept) == (3 if is_content else 1)
    assert len(stslib.dedupe(rows, ignore=name).kept) == 1


def test_the_source_of_a_target_is_content():
    rows = pd.DataFrame({"text": RENT, "source": ["Leeds", "York"], "target": "Hull"})
    assert len(stslib.dedupe(rows).kept) == 2


def test_the_run_names_the_column_that_kept_rows(on, tmp_path):
    command = "dedupe", write_lines(tmp_path / "in.jsonl", MONTHS), "--json", "-o"
    ran = on(*command, tmp_path / "k.jsonl")
    assert [row["id"] for row in read_lines(tmp_path / "k.jsonl")] == [0, 1, 3]
    assert ran.json["kept_apart"] == {"rows": 2, "columns": ["date"]}
    advice = ran.err.partition("does not matter, add ")[2].splitlines()[0].split()
    again = on(*command, tmp_path / "l.jsonl", *advice).json
    assert again["kept"] == 1 and "kept_apart" not in again


def test_a_table_goes_on_ignoring_a_column(sts, tmp_path):
    (days := tmp_path / "days").mkdir()
    write_lines(days / "1.jsonl", MONTHS[:2])
    command = "dedupe", days, "-o", tmp_path / "t", "--removed", tmp_path / "gone"
    sts(*command, "--ignore", "date")
    write_lines(days / "2.jsonl", MONTHS[2:])
    assert "--ignore was ['date']" in sts(*command).err
    sts(*command, "--ignore", "date")
    assert sts("forget", tmp_path / "t", "--where", "id = 0").status == 0
    assert [row["id"] for row in rows_of(tmp_path / "t")] == [1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": "day"}, "no column day"),
        ({"ignore": "text"}, "leaves no text"),
        ({"ignore": "date", "text": "text"}, "Leave out --ignore"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(stslib.StsError, match=message):
        stslib.dedupe(pd.DataFrame(MONTHS), **options)
