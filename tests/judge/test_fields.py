"""Kinds of field, their levels of agreement, clashes, and the weights that EM learns."""

import numpy as np
import pytest

from stslib.judge.fields.comparison import (
    BLANK,
    CLASH,
    SAME,
    UNLIKE,
    Agreements,
    Field,
    agreements,
    main_field,
)
from stslib.judge.fields.weights import weights_between, weights_within
from stslib.judge.judge import Judge
from stslib.judge.matcher.clashes import clashes
from stslib.model import scorer_of
from stslib.text.pairs import as_texts


@pytest.fixture(scope="module")
def judge(default):
    return Judge.of(scorer_of(default))


def compared(judge, left, right):
    field = Field.of("field", [as_texts(left), as_texts(right)])
    levels, _ = agreements(judge, [field], [as_texts(left)], [as_texts(right)], len(left))
    return field.kind.value, levels[:, 0].tolist()


@pytest.mark.parametrize(
    ("kind", "left", "right"),
    [
        ("code", ["00123", "04567", "89"], ["123", "4567", "0089"]),
        ("code", ["AB-007", "cd 12", "X9"], ["ab7", "CD-012", "x-9"]),
        ("code", ["310/246-1501", "(818) 762 1221"], ["310-246-1501", "8187621221"]),
        ("code", ["60647.0", "60618.0"], ["60647", "60618"]),
        ("code", ["60647", "60618"], ["６０６４７", "６０６１８"]),
        ("code", ["SW1A 1AA", "M1 1AE"], ["sw1a1aa", "M11AE"]),
        ("number", ["$1,250.00", "12.5", "3"], ["1250", "12,50", "3.00"]),
        ("number", ["1.250,75", "-4"], ["1250.75", "-4.0"]),
        ("date", ["2020-03-04", "1999-12-31 00:00:00"], ["04/03/2020", "31.12.1999"]),
        ("date", ["2020-03-04", "1999-12-31"], ["3/4/20", "12/31/99"]),
        ("date", ["20200304", "19990102"], ["March 4, 2020", "2 Jan 1999"]),
        ("date", ["2020-03-04", "2021-01-02"], ["03/04/2020", "01/02/2021"]),
        ("text", ["Café Zoë", "12 High St."], ["CAFE ZOE", "12 high st"]),
    ],
)
def test_one_value_in_two_spellings(judge, kind, left, right):
    assert compared(judge, left, right) == (kind, [SAME] * len(left))


@pytest.mark.parametrize(
    ("value", "near", "far"),
    [
        ("199.99", "201.50", "19.99"),
        ("2020-01-31", "2020-02-01", "1987-06-15"),
        ("5835111", "5835117", "2354073"),
        ("herington", "herrington", "musolino"),
        (
            "the doctor bought a large sofa",
            "a physician purchased a big couch",
            "ten rolls of wire",
        ),
    ],
)
def test_a_nearer_value_agrees_more(judge, value, near, far):
    _, (same, close, distant, blank) = compared(judge, [value] * 4, [value, near, far, ""])
    assert same == SAME > close > distant >= UNLIKE and blank == BLANK


CLASHING = [
    ("Unit C, 4 Mill Road", "Unit D, 4 Mill Road"),
    ("Carl Benson Jr.", "Carl Benson Senior"),
    ("Tanker 7", "Tanker 9"),
    ("Ibuprofen 200 mg", "Ibuprofen 200 g"),
    ("The door is locked", "The door is not locked"),
    ("tar -x", "tar -X"),
    ("Grade B+", "Grade B"),
]
AGREEING = [
    ("Carl Benson Jr.", "Carl Benson Junior"),
    ("Sony 52 inch television", "Sony television"),
    ("Dock No. 4", "Dock 4"),
    ("Lumix DMC-FZ200", "Lumix DMCFZ200"),
    ("John Q. Smith", "John Smith"),
    ("Gray's Farmhouse", "Gray's Farmhouses"),
]


def test_only_a_contradiction_is_a_clash(judge):
    a, b = (as_texts(side) for side in zip(*CLASHING, *AGREEING, strict=True))
    expected = [True] * len(CLASHING) + [False] * len(AGREEING)
    assert clashes(judge.vocabulary, a, b).tolist() == expected
    assert clashes(judge.vocabulary, b, a).tolist() == expected
    assert compared(judge, *zip(*CLASHING[:2], strict=True))[1] == [CLASH] * 2


def test_the_main_field_names_the_record():
    columns = {
        "zip": [f"{10_000 + n}" for n in range(20)],
        "town": ["York", "Leeds"] * 10,
        "about": [f"{'a long story ' * 20} {'x' * n}" for n in range(20)],
        "name": [f"firm {'y' * n}" for n in range(20)],
    }
    fields = [Field.of(name, [as_texts(cells)]) for name, cells in columns.items()]
    assert [main_field(fields[:count]) for count in (1, 2, 3, 4)] == [0, 0, 2, 3]


def drawn(draw, are_matches, m, u):
    """Agreements in which each field is the same or unlike, with these chances."""
    agrees = draw.random((len(are_matches), len(m))) < np.where(are_matches[:, None], m, u)
    return Agreements(np.where(agrees, SAME, UNLIKE), agrees * -np.log(u))


def test_the_weights_within_a_table_are_those_that_made_it():
    draw, m, u = np.random.default_rng(0), [0.9, 0.7, 0.8, 0.5], [0.01, 0.02, 0.05, 0.5]
    found = drawn(draw, np.arange(200_000) < 4_000, m, u)
    weights = weights_within(found, drawn(draw, np.zeros(50_000, bool), m, u), 200_000)
    expected = np.log([np.divide(m, u), (1 - np.array(m)) / (1 - np.array(u))])
    np.testing.assert_allclose(weights.by_level[:, [SAME, UNLIKE]].T, expected, atol=0.25)
    assert weights.prior == pytest.approx(np.log(4 / 196), abs=0.15)


@pytest.mark.parametrize("right_rows", [5_000, 50])
def test_a_join_learns_which_field_tells_and_whether_right_rows_are_shared(right_rows):
    draw, left = np.random.default_rng(0), np.arange(3_000).repeat(5)
    are_matches = (np.arange(len(left)) % 5 == 0) & (left < 2_000)
    right = np.where(are_matches, left, draw.integers(5_000, size=len(left))) % right_rows
    odds = np.where(are_matches, 3.0, -4.0) + draw.normal(0, 2, len(left))
    weights = weights_between(drawn(draw, are_matches, [0.9, 0.3], [0.05, 0.3]), left, right, odds)
    assert weights.by_level[0, SAME] == pytest.approx(np.log(0.9 / 0.05), abs=0.5)
    assert abs(weights.by_level[1, [UNLIKE, SAME]]).max() < 0.15
    assert (weights.taken < -2) if right_rows > 2_000 else (weights.taken > -0.1)
