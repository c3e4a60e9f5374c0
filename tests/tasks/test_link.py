"""`link`, and `join` on several fields."""

import datetime
import itertools
import json
import logging

import numpy as np
import pandas as pd
import pytest

import stslib
from benchmarks import records
from stslib.search.entities import _ENOUGH, average_linkage
from stslib.search.join import contenders
from tests.outputs import rows_of
from tests.people import FIELDS, people, with_repeats, with_slips
from tests.stories import BEES


@pytest.fixture(scope="module")
def repeated():
    return with_repeats(600)


def test_rows_of_one_person_share_an_entity(sts, repeated, tmp_path):
    repeated.to_csv(path := tmp_path / "people.csv", index=False)
    ran = sts("link", path, *(f"--on={name}" for name in FIELDS), "--format", "jsonl")
    found = pd.DataFrame(ran.rows)
    assert found.drop(columns="sts_entity").equals(repeated.astype(str))
    assert records.pair_figures(found["sts_entity"], repeated["who"])[2] > 0.98
    assert (
        found["sts_entity"] == found.reset_index().groupby("sts_entity")["index"].transform("min")
    ).all()
    assert "born    date" in ran.err and "zip     code" in ran.err
    in_python = stslib.link(repeated.rename(columns={"who": "id"}))
    assert in_python["sts_entity"].tolist() == found["sts_entity"].tolist()


def test_blanks_copies_and_groups():
    rows = pd.DataFrame(
        [("Ann Lee", "4 Mill Road", "uk"), ("NA", "", "uk"), ("ANN LEE", "4 Mill Road", "uk")]
        + [(None, "N/A", "uk"), ("Ann Lee", "4 Mill Road", "us"), ("Bo Chan", "9 Quay St", "uk")],
        columns=["name", "address", "country"],
    )
    assert stslib.link(rows, group="country")["sts_entity"].tolist() == [0, 1, 0, 3, 4, 5]
    assert stslib.link(rows[:1])["sts_entity"].tolist() == [0]
    assert list(stslib.link(rows[:0], "name")) == [*rows, "sts_entity"]


def test_a_few_rows_are_enough():
    rows = [
        ("Harbour Freight Services Ltd", "12 Dock Road, Hull", "01482 555 101"),
        ("Marlow Dental Practice", "3 High Street, Marlow", "01628 555 202"),
        ("Harbor Freight Services", "12 Dock Rd, Hull", "01482555101"),
        ("Oakridge Timber Company", "88 Mill Lane, Perth", "01738 555 303"),
        ("Pennine Water Board", "1 Reservoir Way, Leeds", "0113 555 0404"),
    ]
    found = stslib.link(pd.DataFrame(rows, columns=["name", "address", "phone"]))
    assert found["sts_entity"].tolist() == [0, 1, 0, 3, 4]


def test_one_link_does_not_chain_two_entities():
    links = [*itertools.combinations(range(3), 2), *itertools.combinations(range(3, 6), 2), (2, 3)]
    one, other = np.array(links).T
    assert average_linkage(one, other, np.array([0.99] * 6 + [0.9]), 0.5).tolist() == [
        0,
        0,
        0,
        3,
        3,
        3,
    ]


@pytest.mark.parametrize("seed", range(8))
def test_average_linkage_against_the_plain_version(seed):
    draw = np.random.default_rng(seed)
    pairs = [pair for pair in itertools.combinations(range(_ENOUGH + 1), 2) if draw.random() < 0.8]
    pairs += [(a + 10, b + 10) for a, b in pairs[::2]]
    chances = dict(zip(pairs, draw.random(len(pairs)) ** 0.5, strict=True))
    clusters = [{n} for n in range(max(map(max, pairs)) + 1)]

    def mean(a, b):
        return np.mean([chances.get((min(x, y), max(x, y)), 0) for x in a for y in b])

    while (
        mean(*(best := max(itertools.combinations(clusters, 2), key=lambda ab: mean(*ab)))) >= 0.5
    ):
        clusters = [each for each in clusters if each not in best] + [best[0] | best[1]]
    roots = average_linkage(*np.array(pairs).T, np.array([*chances.values()]), 0.5)
    assert dict(enumerate(roots)) == {n: min(each) for each in clusters for n in each}


def test_dedupe_points_to_link(sts, repeated, tmp_path):
    repeated[:20].to_csv(path := tmp_path / "people.csv", index=False)
    path.write_text(path.read_text().replace("last", "name"))
    assert "`sts link`" in sts("dedupe", path).err
    assert "`sts link`" not in sts("dedupe", path, "--text", "street").err


@pytest.fixture(scope="module")
def tables():
    everyone = people(400)
    return with_slips(everyone), everyone[:300].rename(columns={"who": "id"})


def answers(found):
    return found["id"].fillna(-1).astype(int).tolist()


def test_a_join_weighs_each_field(tables):
    left, right = tables
    found = stslib.join(left, right)
    assert np.mean(np.array(answers(found)) == np.where(left["who"] < 300, left["who"], -1)) > 0.99
    assert stslib.join(left, right, "last")["id"].eq(left["who"]).sum() < 200


def test_a_field_that_tells_nothing_changes_nothing():
    right = people(200).assign(name=lambda p: p["first"] + " " + p["last"], id=range(200))
    right = right.drop_duplicates("name")
    left = pd.DataFrame({"name": right["name"].str[:-1] + " Ltd"})
    draw = np.random.default_rng(0)
    left["about"], right["about"] = (
        [" ".join(draw.choice(BEES.split(), 60)) for _ in left.index] for _ in range(2)
    )
    alone, both = (answers(stslib.join(left, right, on)) for on in ("name", ["about", "name"]))
    assert np.mean(np.equal(alone, both)) > 0.97 and np.mean(np.equal(alone, right["id"])) > 0.8


def test_numbers_and_dates_of_any_type(sts, tables, tmp_path):
    left, right = tables
    left.to_csv(tmp_path / "left.csv", index=False)
    typed = right.assign(zip=right["zip"].astype(int), born=pd.to_datetime(right["born"]).dt.date)
    typed.rename(columns={"zip": "postcode"}).to_parquet(tmp_path / "right.parquet")
    on = (f"--on={name}" for name in FIELDS)
    command = "join", tmp_path / "left.csv", "--against", tmp_path / "right.parquet", *on
    result = sts(*command, "-o", tmp_path / "t", "--report", tmp_path / "r.html", "--json").json
    kinds = {each["field"]: each["kind"] for each in result["fields"]}
    assert (kinds["zip"], kinds["born"]) == ("code", "date")
    rows = pd.DataFrame(rows_of(tmp_path / "t"))
    assert answers(rows) == answers(stslib.join(left, right))
    assert isinstance(rows["born_right"][0], datetime.date)
    assert (
        "What each field gave" in (page := (tmp_path / "r.html").read_text()) and "born +" in page
    )


def test_typed_fields_come_out_as_they_went_in(sts, tmp_path):
    rows = [
        {"name": "Ann Lee", "age": 31, "fee": 1.5},
        {"name": "Bo Chan", "age": None, "fee": 2.5},
    ]
    (path := tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    linked = sts("link", path, "--format", "jsonl").rows
    assert linked == [row | {"sts_entity": n} for n, row in enumerate(rows)]


def test_codes_match_by_their_characters_alone():
    right = pd.DataFrame({"part": ["AB-007", "AB-008", "K 12"], "id": range(3)})
    assert answers(stslib.join(pd.DataFrame({"part": ["ab7", "AB-009", "k12"]}), right)) == [
        0,
        -1,
        2,
    ]


def test_a_clash_outweighs_the_other_fields():
    right = pd.DataFrame(
        {"name": ["Carl Benson Sr", "Ann Lee"], "town": ["York", "Hull"], "id": [0, 1]}
    )
    left = pd.DataFrame({"name": ["Carl Benson Jr", "Ann Lee"], "town": ["York", "Hull"]})
    assert answers(stslib.join(left, right)) == answers(stslib.join(left, right, "name")) == [-1, 1]


def test_texts_with_a_long_preamble_are_compared_by_the_rest():
    own = people(900).drop_duplicates("last")[:30]
    names = own["first"] + " " + own["last"]
    right = pd.DataFrame({"text": BEES * 3 + "Write to " + names + " today.", "id": range(30)})
    assert answers(stslib.join(BEES * 3 + "Write to " + names + ".", right, right_on="text")) == [
        *range(30)
    ]


def test_a_right_table_in_shards_finds_a_rare_word(monkeypatch, tables):
    monkeypatch.setattr(contenders, "BROADCAST", 0)
    left, right = (side.assign(name=side["first"] + " " + side["last"]) for side in tables)
    in_shards = answers(stslib.join(left, right, "name"))
    monkeypatch.undo()
    assert np.mean(np.equal(in_shards, answers(stslib.join(left, right, "name")))) > 0.95


def test_groups_may_have_two_names(sts, tmp_path):
    (tmp_path / "a.csv").write_text("name, zip\nAnn Lee, 111\nAnn Lee, 222\n")
    (tmp_path / "b.csv").write_text("id,name,postcode\n7,Ann Lee,222\n")
    command = "join", tmp_path / "a.csv", "--against", tmp_path / "b.csv", "--format", "jsonl"
    rows = sts(*command, "--group", "zip=postcode").rows
    assert [(row["zip"], row["id"]) for row in rows] == [("111", None), ("222", "7")]


def test_the_right_table_is_its_own_file(sts, tmp_path):
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as writer:
        pd.DataFrame({"name": ["Bolt Ltd"], "order": [1]}).to_excel(
            writer, sheet_name="Orders", index=False
        )
        pd.DataFrame({"name": ["Bolt Limited"], "id": [9]}).to_excel(
            writer, sheet_name="Firms", index=False
        )
    command = "join", book, "--against", book, "--sheet", "Orders", "--format", "jsonl"
    assert "Name the right one with --against-sheet" in sts(*command).err
    assert sts(*command, "--against-sheet", "Firms").rows[0]["id"] == "9"
    (tmp_path / "none.csv").touch()
    ran = sts("join", book, "--against", tmp_path / "none.csv", "--on", "name")
    assert ran.status == 2 and "none.csv" in ran.err


@pytest.mark.parametrize(
    ("job", "count"), [("dedupe", "removed"), ("decontaminate", "removed"), ("mine", "pairs")]
)
def test_every_command_reads_against_by_its_own_options(sts, tmp_path, job, count):
    text = "Wann öffnet die Bäckerei am Marktplatz am frühen Morgen wieder?"
    (tmp_path / "a.txt").write_text(text, "cp1252")
    (tmp_path / "b.txt").write_text(text, "cp850")
    command = job, tmp_path / "a.txt", "--against", tmp_path / "b.txt", "--encoding", "cp1252"
    ran = sts(*command, "--against-encoding", "cp850", "-o", tmp_path / "out.jsonl", "--json")
    assert ran.json[count] == 1 and "CP850" in ran.err


def test_the_right_column_is_chosen_by_its_values_or_refused():
    right = pd.DataFrame({"label": ["Peru", "Chad"], "area": ["South America", "Central Africa"]})
    assert stslib.join(pd.DataFrame({"land": ["Chad"]}), right, "land")["label"].tolist() == [
        "Chad"
    ]
    with pytest.raises(stslib.StsError, match="cannot tell which column goes with land"):
        stslib.join(pd.DataFrame({"land": ["Mali"]}), right, "land")


def test_right_rows_in_other_case_are_repeats(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("stslib"), "propagate", True)
    right = pd.DataFrame({"name": ["ANN LEE", "Ann Lee"], "town": ["YORK", "York"], "id": [0, 1]})
    assert answers(stslib.join(pd.DataFrame({"name": ["Ann Lee"], "town": ["York"]}), right)) == [0]
    assert "repeat an earlier one's text (1)" in caplog.text


def test_the_public_cases(sts, shared, tmp_path, monkeypatch):
    monkeypatch.chdir(shared / "inputs/tables")
    cases = list(map(json.loads, open("cases.jsonl")))  # noqa: SIM115
    for number, case in enumerate(cases):
        *command, output = case["run"]
        assert sts(*command, path := tmp_path / f"{number}{output}").status == 0, case
        rows = (
            pd.read_csv(path, dtype=str).to_dict("records")
            if output.endswith("csv")
            else map(json.loads, path.read_text().splitlines())
        )
        assert [row[case["column"]] for row in rows] == case["values"], case
    pairs = pd.read_json(shared / "inputs/no-match.jsonl", lines=True)
    assert (
        len(cases) > 10
        and stslib.join(pairs[["left"]], pairs[["right"]], "left", "right", how="inner").empty
    )


@pytest.mark.slow
def test_spark_agrees(sts, spark, repeated, tables, tmp_path):
    frame = spark.createDataFrame(repeated).coalesce(1)
    linked = stslib.link(repeated, FIELDS)["sts_entity"]
    on_spark = stslib.spark.link(frame, FIELDS).toPandas().merge(repeated.assign(local=linked))
    assert records.pair_figures(on_spark["sts_entity"], on_spark["local"])[2] == 1
    repeated.to_parquet(tmp_path / "in.parquet")
    on = (f"--on={name}" for name in FIELDS)
    assert (
        sts("link", tmp_path / "in.parquet", *on, "-o", tmp_path / "t", "--engine", "spark").status
        == 0
    )
    assert [row["sts_entity"] for row in rows_of(tmp_path / "t")] == linked.tolist()
    joined = stslib.spark.join(*map(spark.createDataFrame, tables)).toPandas()
    assert answers(joined) == answers(stslib.join(*tables))


@pytest.mark.slow
def test_the_public_figures(shared):
    least = {"abt_buy": 0.92, "dblp_acm": 0.98, "restaurants": 0.98, "people": 0.998}
    for name, target in least.items():
        assert records.join_figures(*records.tables(shared / "data", name))[2] >= target
    for name, target in {"sites": 0.92, "people": 0.997}.items():
        rows, entities = records.entities(shared / "data", name)
        assert records.pair_figures(stslib.link(rows)["sts_entity"], entities)[2] >= target
