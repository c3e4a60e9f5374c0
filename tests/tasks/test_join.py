"""`join`, and the keys that `mine` carries."""

import logging
import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import stslib
from benchmarks import joins
from stslib.engines.local.engine import LocalEngine
from stslib.frames.containers import Columns
from stslib.search import codebook
from stslib.search.join import contenders
from stslib.search.join.rivals import among_rivals
from stslib.tasks.join import right_names
from tests.outputs import rows_of
from tests.tasks.test_records import write_lines

BIG = 2**60
REGISTER = pd.DataFrame(
    [
        ("Northfield Steel Corporation", "uk"),
        ("International Paper Mills", "uk"),
        ("Marta Kowalczyk", "pl"),
        ("Café Zoë", "fr"),
        ("2019 Harbour Regatta", "uk"),
        ("2020 Harbour Regatta", "uk"),
        ("Southfield Steel Corporation", "uk"),
        ("Lumix DMC-FZ300 camera", "jp"),
        ("Lumix DMC-FZ200 camera", "jp"),
        ("How do I reset my password?", "uk"),
    ],
    columns=["name", "country"],
).assign(id=lambda rows: BIG + rows.index)
ASKED = [
    ("Northfield Steel Corp.", "uk", 0),
    ("Intl Paper Mills", "uk", 1),
    ("Kowalczyk, Marta", "pl", 2),
    ("CAFE ZOE", "be", 3),
    ("Harbour Regatta 2020", "uk", 5),
    ("2021 Harbour Regatta", "uk", None),
    ("Panasonic Lumix DMCFZ200 camera", "jp", 8),
    ("I have forgotten my password. How can I reset it?", "uk", 9),
    ("Bread needs time to rise.", "uk", None),
    ("", "uk", None),
    ("Northfeild Steel Corporation", "uk", 0),
    ("Intl Paper Mills", "uk", 1),
]
ORDERS = pd.DataFrame([row[:2] for row in ASKED], columns=["name", "country"]).reset_index(
    names="id"
)
ANSWERS = [answer for *_, answer in ASKED]
ADDED = ["name_right", "country_right", "id_right", "sts_score", "sts_margin", "sts_confidence"]


def places(keys):
    return [None if pd.isna(key) else int(key) - BIG for key in keys]


@pytest.fixture
def files(tmp_path):
    ORDERS.to_csv(tmp_path / "orders.csv", index=False)
    REGISTER.to_parquet(tmp_path / "register.parquet")
    return tmp_path / "orders.csv", "--against", tmp_path / "register.parquet", "--on", "name"


@pytest.mark.parametrize("route", ["broadcast", "shards"])
def test_each_left_row_comes_once_in_order(monkeypatch, route):
    if route == "shards":
        monkeypatch.setattr(contenders, "BROADCAST", 0)
    found = stslib.join(left := ORDERS.set_axis(list("abcdefghijkl")), REGISTER, "name")
    assert list(found) == [*ORDERS, *ADDED]
    pd.testing.assert_frame_equal(found[list(ORDERS)], left)
    assert places(found["id_right"]) == ANSWERS
    matched = found.dropna(subset="id_right")
    assert found[ADDED].notna().sum().tolist() == [len(matched)] * len(ADDED)
    assert (matched["sts_confidence"] >= 0.5).all() and (matched["sts_margin"] > 0).all()
    scores = stslib.load().score(matched["name"], matched["name_right"])
    np.testing.assert_allclose(matched["sts_score"], scores, atol=1e-4)


@pytest.mark.parametrize("output", ["t", "out.csv", "out.parquet", "out.jsonl"])
def test_outputs(sts, files, tmp_path, output):
    assert sts("join", *files, "-o", tmp_path / output, "--json").json["matched"] == 9
    found = stslib.read(tmp_path / output, text="name")
    found = found.iloc[np.argsort(found["id"].astype(int))].replace("", None)
    assert found["name_right"].tolist() == [
        None if n is None else REGISTER["name"][n] for n in ANSWERS
    ]
    assert "Nothing to do" in sts("join", *files, "-o", tmp_path / output, "--json").err


def test_inner_and_anti_divide_the_rows(sts, files):
    inner, anti = (
        sts("join", *files, "--how", h, "--format", "jsonl").rows for h in ("inner", "anti")
    )
    assert places(row["id_right"] for row in inner) == [n for n in ANSWERS if n is not None]
    assert anti == ORDERS.astype(str).iloc[[5, 8, 9]].to_dict("records")
    assert stslib.join(ORDERS, REGISTER, "name", how="anti").index.tolist() == [5, 8, 9]


def test_top_k_lists_the_rivals_best_first(sts, files):
    found = pd.DataFrame(
        sts("join", *files, "--top-k", 3, "--min-confidence", 0, "--format", "jsonl").rows
    )
    regatta = found[found["id"] == "4"]
    assert regatta["name_right"].tolist()[:2] == ["2020 Harbour Regatta", "2019 Harbour Regatta"]
    assert len(regatta) == 3 and regatta["sts_confidence"].is_monotonic_decreasing
    assert regatta["sts_margin"].iloc[0] == -regatta["sts_margin"].iloc[1] > 0
    assert found["id"].astype(int).is_monotonic_increasing and found["id"].nunique() == len(ORDERS)


def weighed(claims):
    """From and to mappings by a left and a right number: chances; and margins with confidences."""
    rows = [(*pair, 0.0, chance) for pair, chance in claims.items()]
    table = pa.table(list(zip(*rows, strict=True)), schema=contenders.ContenderTable.schema)
    with LocalEngine(1) as engine, engine.database() as database:
        found = database.rows(f"SELECT * FROM {among_rivals(database, database.load(table).named)}")
    return {row[:2]: row[3:5] for row in found}


def test_a_doubtful_match_yields_to_a_surer_one_unless_many_share_its_row():
    found = weighed({(0, 0): 0.95, (1, 0): 0.6, (2, 1): 0.6, (3, 2): 1.0, (4, 2): 0.9})
    assert [confidence >= 0.5 for _, (_, confidence) in sorted(found.items())] == [1, 0, 1, 1, 1]
    assert weighed({(0, 0): 0.95} | {(n, 0): 0.6 for n in range(1, 9)})[1, 0][1] >= 0.5


def test_a_margin_is_the_lead_over_the_best_other_right_row():
    draw = random.Random(0)
    found = weighed({(draw.randrange(40), draw.randrange(9)): draw.random() for _ in range(99)})
    assert len(found) > 50
    for pair, (margin, confidence) in found.items():
        others = [found[each][1] for each in found if each[0] == pair[0] and each != pair]
        assert margin == pytest.approx(confidence - max(others, default=0))


def test_one_to_one_gives_a_right_row_to_its_surest_match():
    left = ["Northfield Steel Corp.", "northfield steel corporation", *["Marta Kowalczyk"] * 2]
    assert places(stslib.join(left, REGISTER, right_on="name", one_to_one=True)["id"]) == [
        None,
        0,
        2,
        None,
    ]


@pytest.mark.parametrize("most", [0, 100])
def test_groups_must_be_equal(monkeypatch, most):
    monkeypatch.setattr(contenders, "BROADCAST", most)
    left, right = (side.assign(year=2020) for side in (ORDERS, REGISTER))
    left.loc[0, "year"], left.loc[2, "country"] = 2021, "PL"
    found = stslib.join(left, right, "name", group=["country", "year"])
    assert places(found["id_right"])[:5] == [None, 1, None, None, 5]


def test_several_columns_count_together():
    right = pd.DataFrame(
        {"who": ["Ann Lee", "Ann Lee", "Bo Chan"], "town": ["York", "Leeds", "Hull"]}
    )
    left = pd.DataFrame({"first": ["Ann", "Bo"], "last": ["Lee", "Chan"], "city": ["Leeds", None]})
    found = stslib.join(left, right, ["first", "last", "city"], ["who", "town"])
    assert found["town"].tolist() == ["Leeds", "Hull"]


def test_copies_in_the_right_table_are_no_rivals(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("stslib"), "propagate", True)
    right = pd.DataFrame(
        {"text": ["ACME TOOLS", "Acme Tools", "Acme Tools", "Bolt"], "n": range(4)}
    )
    assert stslib.join(["Acme Tools", "Acme Tools Ltd"], right)["n"].tolist() == [1, 0]
    assert "repeat an earlier one's text (2)" in caplog.text


@pytest.mark.parametrize("library", ["polars", "datasets", "pyarrow"])
def test_other_kinds_of_frame(library):
    module = pytest.importorskip(library)
    kind = pa.table if module is pa else getattr(module, "Dataset", module).from_pandas
    found = stslib.join(left := kind(ORDERS), kind(REGISTER), "name")
    assert type(found) is type(left)
    assert places(Columns(found)["id_right"]) == ANSWERS
    assert places(stslib.join(ORDERS, kind(REGISTER), "name")["id_right"]) == ANSWERS


def test_empty_tables(sts, files, tmp_path):
    assert list(stslib.join(ORDERS[:0], REGISTER, "name")) == [*ORDERS, *ADDED]
    assert stslib.join(ORDERS, REGISTER[:0], "name")["id_right"].isna().all()
    (tmp_path / "none.csv").write_text("name,code\n")
    ran = sts("join", files[0], "--against", tmp_path / "none.csv", "--on", "name")
    assert "Matched 0 of 12" in ran.err and "empty" in ran.err


def test_nested_values_and_earlier_scores_come_through(sts, tmp_path):
    left = write_lines(tmp_path / "a.jsonl", [{"text": "Bolt Ltd", "sts_score": 1, "tags": [1]}])
    right = write_lines(tmp_path / "b.jsonl", [{"title": "Bolt Limited", "tags": {"a": [2]}}])
    (row,) = sts("join", left, "--against", right, "--on", "text", "--format", "jsonl").rows
    assert (row["sts_previous_score"], row["tags"], row["tags_right"]) == (1, [1], {"a": [2]})


@pytest.mark.parametrize("header", ["account,name", "Konto,Firma"])
def test_a_registers_header_is_no_row(sts, tmp_path, header):
    (path := tmp_path / "b.csv").write_text(
        f"{header}\nA-1,Bolt Limited\nA-2,Acme Tools\nB-7,Ann Lee\n"
    )
    left = write_lines(tmp_path / "a.jsonl", [{"text": "Bolt Ltd"}])
    (row,) = sts("join", left, "--against", path, "--format", "jsonl").rows
    assert [row[name] for name in header.split(",")] == ["A-1", "Bolt Limited"]


def test_taken_names():
    assert right_names(["ID", "a"], ["id", "id_right", "b"]) == ["id_right_right", "id_right", "b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--how", "outer"], "Choose from: left, inner, anti"),
        (["--right-on", "title"], "register.parquet has no column title"),
        (["--group", "town"], "orders.csv has no column town"),
        (["--top-k", 2, "--one-to-one"], "does not go with"),
    ],
)
def test_wrong_calls(sts, files, options, message):
    ran = sts("join", *files, *options)
    assert ran.status == 2 and message in ran.err


def test_the_report_and_the_review(sts, files, tmp_path):
    ORDERS.replace("Bread needs time to rise.", "<b>Bread</b>").to_csv(files[0], index=False)
    page, review = tmp_path / "page.html", tmp_path / "review.jsonl"
    assert (
        sts("join", *files, "-o", tmp_path / "t", "--report", page, "--review", review).status == 0
    )
    above, _, unmatched = page.read_text().partition("Rows without a match")
    assert "9 of 12 rows" in above and "Kowalczyk" in above
    assert "&lt;b&gt;Bread" in unmatched and "Kowalczyk" not in unmatched
    doubts = abs(stslib.read(review)["sts_confidence"] - 0.5)
    assert len(doubts) > 3 and doubts.is_monotonic_increasing


def test_labels_teach_it():
    """Here a reserve team is another thing than its club, and an abbreviation is not."""
    draw = random.Random(0)
    towns = [
        "".join(draw.choices("bdklmnrst", k=3)).title() + draw.choice(["ora", "iven", "ugal"])
        for _ in range(70)
    ]
    right = pd.DataFrame({"club": [f"{town} Athletic" for town in dict.fromkeys(towns)]})
    left = pd.DataFrame(
        [
            (f"{club} {end}", club, label)
            for club in right["club"]
            for end, label in (("Reserves", "no"), ("FC", "yes"))
        ],
        columns=["sentence1", "sentence2", "label"],
    )

    def accuracy(model):
        found = stslib.join(left, right, "sentence1", "club", model=model)[80:]
        return np.mean(found["club"].notna() == (found["label"] == "yes"))

    review = left[:80].assign(sts_confidence=0.5)
    assert accuracy("default") < 0.7 and accuracy(stslib.train(review)) > 0.95


@pytest.mark.parametrize("most", [0, 10_000])
def test_a_table_with_many_cells(monkeypatch, most):
    monkeypatch.setattr(contenders, "BROADCAST", most)
    monkeypatch.setattr(codebook, "_WHOLE", 100)
    monkeypatch.setattr(codebook, "SHARD", 700)
    draw = random.Random(0)
    words = ["".join(draw.choices("abdeiklmnorstu", k=7)) for _ in range(4_000)]
    right = pd.DataFrame(
        {"text": [f"{a} {b} Trading" for a, b in zip(words[::2], words[1::2], strict=True)]}
    )
    found = stslib.join([f"{text} Ltd" for text in right["text"][:300]], right)
    assert np.mean(found["text_right"] == right["text"][:300]) > 0.97


def test_mine_carries_keys(sts, files):
    options = "--text", "name", "--id", "id", "--min-score", 4.5, "--format", "jsonl"
    pairs = sts("mine", *files[:3], *options).rows
    frame = stslib.mine(ORDERS, REGISTER, 4.5, text="name", id="id")
    for rows in (pairs, frame.to_dict("records")):
        assert rows
        for row in rows:
            assert row["sentence1"] == ORDERS["name"][int(row["sts_id"])]
            assert row["sentence2"] == REGISTER["name"][row["sts_match_id"] - BIG]
    assert "has no column key" in sts("mine", *files[:3], "--text", "name", "--id", "key").err


@pytest.mark.slow
@pytest.mark.parametrize(
    "job", [["join", "--top-k", 2], ["join", "--one-to-one"], ["mine", "--id", "id"]]
)
def test_the_engines_agree(sts, spark, files, tmp_path, job):
    def rows(engine):
        command = job[0], *files[:3], "--text", "name", *job[1:], "--engine", engine
        assert sts(*command, "-o", tmp_path / engine).status == 0
        return sorted(map(repr, rows_of(tmp_path / engine)))

    assert rows("spark") == rows("local")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sets", "least"), [(joins.names, (0.8, 0.75)), (joins.questions, (0.8, 0.76))]
)
def test_the_public_figures(shared, sets, least):
    figures = [each.figures(joins.by_join(each)) for each in sets(shared / "data")]
    assert (np.mean(figures, axis=0)[::2] >= least).all()


def test_a_list_of_names_under_a_header(sts, files, tmp_path):
    ORDERS[["name"]][:2].to_csv(path := tmp_path / "names.csv", index=False)
    rows = sts("join", path, *files[1:3], "--format", "jsonl").rows
    assert [row["name"] for row in rows] == [*ORDERS["name"][:2]]


@pytest.mark.parametrize(
    "value", [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-01-31 09:30"), True, 2.0]
)
def test_a_group_is_the_same_as_text_and_with_a_type(sts, files, value):
    ORDERS[:2].assign(lot=value).to_csv(files[0], index=False)
    (typed := REGISTER.assign(lot=value)).to_parquet(files[2])
    rows = sts("join", *files, "--group", "lot", "--format", "jsonl").rows
    assert places(row["id_right"] for row in rows) == [0, 1]
    as_text = pd.read_csv(files[0], dtype=str).assign(name=REGISTER["name"])
    assert len(stslib.dedupe(as_text, "name", against=typed, group="lot").removed) == 2


def test_tables_with_no_group_in_common(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("stslib"), "propagate", True)
    stslib.join(ORDERS.assign(country="GB"), REGISTER, "name", group="country")
    assert "no group is in both tables" in caplog.text
