"""Whatever types a frame's columns have, every function gives them back as they came."""

import datetime
import decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stslib

TEXTS = [
    "How do I reset my password?",
    "The river has burst its banks.",
    "Bread needs time to rise.",
]
VALUES = {
    pa.int64(): st.integers(2**62, 2**63 - 1),
    pa.uint8(): st.integers(0, 255),
    pa.bool_(): st.booleans(),
    pa.float32(): st.floats(-9, 9, width=32),
    pa.string(): st.sampled_from(["a", "NA", ""]),
    pa.date32(): st.dates(datetime.date(1990, 1, 1), datetime.date(2030, 1, 1)),
    pa.timestamp("us", "UTC"): st.datetimes(
        datetime.datetime(1990, 1, 1), datetime.datetime(2030, 1, 1)
    ),
    pa.duration("us"): st.timedeltas(datetime.timedelta(0), datetime.timedelta(9)),
    pa.decimal128(20, 2): st.decimals(-9, 9, places=2).map(decimal.Decimal),
    pa.binary(): st.binary(max_size=3),
    pa.list_(pa.int64()): st.lists(st.integers(2**62, 2**63 - 1), max_size=2),
    pa.struct({"n": pa.int64()}): st.fixed_dictionaries({"n": st.integers(0, 9)}),
    pa.dictionary(pa.int32(), pa.string()): st.sampled_from(["x", "y"]),
}
NULLABLE = {
    pa.int64(): pd.Int64Dtype(),
    pa.uint8(): pd.UInt8Dtype(),
    pa.bool_(): pd.BooleanDtype(),
    pa.float32(): pd.Float32Dtype(),
    pa.string(): pd.StringDtype(),
}
KINDS = {
    "arrow": lambda rows: rows,
    "polars": pl.from_arrow,
    "pandas": lambda rows: rows.to_pandas(types_mapper=NULLABLE.get, integer_object_nulls=True),
    "pandas on arrow": lambda rows: rows.to_pandas(types_mapper=pd.ArrowDtype),
}


@st.composite
def tables(draw):
    """Three texts beside a column of each type, each of which has a null."""
    columns = {
        "text": pa.array(TEXTS),
        "other": pa.array(TEXTS),
        "id": pa.array([2**62 + 1, None, 5]),
    }
    for number, (kind, values) in enumerate(VALUES.items()):
        cells = draw(st.permutations([None, draw(values), draw(values)]))
        columns[f"c{number}"] = pa.array(cells, kind)
    return pa.table(columns)


def selected(frame, names):
    return frame.select(names) if hasattr(frame, "select") else frame[names]


def check_same(found, frame, names=None):
    assert type(found) is type(frame)
    own = frame.column_names if isinstance(frame, pa.Table) else list(frame.columns)
    found = selected(found, names or own)
    if isinstance(frame, pd.DataFrame):
        pd.testing.assert_frame_equal(found.set_axis(own, axis=1), frame)
    elif isinstance(frame, pa.Table):
        assert found.rename_columns(own).equals(frame)
    else:
        assert found.rename(dict(zip(found.columns, own, strict=True))).equals(frame)


@pytest.mark.parametrize(
    "kind", [pytest.param(k, marks=[pytest.mark.slow] * (k != "pandas")) for k in KINDS]
)
@settings(max_examples=2)
@given(rows=tables())
def test_every_function_gives_the_columns_back(kind, rows):
    frame = KINDS[kind](rows)
    check_same(stslib.dedupe(frame).kept, frame)
    check_same(stslib.dedupe(frame, "text", against=frame).removed, frame)
    check_same(stslib.decontaminate(frame, TEXTS).removed, frame)
    check_same(stslib.split(frame, "text", test=0.4), frame)
    check_same(stslib.select(frame, "text", rows=3), frame)
    check_same(stslib.link(frame), frame)
    check_same(stslib.clean(frame, a="text", b="other", min_score=1).kept, frame)
    check_same(joined := stslib.join(frame, frame), frame)
    check_same(joined, frame, [f"{name}_right" for name in rows.column_names])
    check_same(stslib.join(joined, frame, "text"), frame)
    check_same(stslib.mine(frame, frame, text="text", id="id"), selected(frame, ["id"]), ["sts_id"])


def test_a_named_index_is_a_column_to_join():
    register = pd.DataFrame(
        {"staff": [12, 40]}, pd.Index(["Bolt Limited", "Acme Tools"], name="firm")
    )
    orders = pd.DataFrame({"firm": ["Acme Tools Ltd"]}, pd.Index([7], name="order"))
    found = stslib.join(orders, register)
    assert found.index.equals(orders.index) and found.index.name == "order"
    assert found[["firm_right", "staff"]].to_numpy().tolist() == [["Acme Tools", 40]]
    assert stslib.join(register, orders)["order"].tolist() == [pd.NA, 7]
