"""The flat containers, against Python's own lists and dicts."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from stslib.text.arrays import appended, ragged
from stslib.text.hashing import Numbering, index_of

ROWS = st.lists(st.lists(st.integers(0, 40)))


def listed(rows):
    return [rows.row(number).tolist() for number in range(rows.size)]


@given(ROWS)
def test_ragged_equals_lists(rows):
    flat, order = ragged(rows), np.arange(len(rows))[::-2]
    odd = [[value for value in row if value % 2] for row in rows]
    assert listed(flat.keep(flat.values % 2 == 1)) == odd
    assert flat.count_marked(flat.values % 2 == 1).tolist() == list(map(len, odd))
    assert listed(flat.take(order)) == rows[::-2]
    assert listed(flat.through(-np.arange(41))) == [[-value for value in row] for row in rows]


@given(st.lists(ROWS))
def test_appending_leaves_earlier_results_as_they_were(parts):
    results = [None]
    for part in parts:
        results.append(appended(results[-1], ragged(part)))
    assert list(map(listed, results[1:])) == [sum(parts[: n + 1], []) for n in range(len(parts))]


@given(ROWS)
def test_hash_tables_equal_a_dict(calls):
    number, seen = Numbering(), {}
    for keys in calls:
        new = [keys.index(key) for key in dict.fromkeys(keys) if key not in seen]
        numbers, firsts = number(np.array(keys, np.uint64))
        assert numbers.tolist() == [seen.setdefault(key, len(seen)) for key in keys]
        assert firsts.tolist() == new
    found = index_of(np.array(list(seen), np.uint64)).find(np.arange(41, dtype=np.uint64))
    assert found.tolist() == [seen.get(key, -1) for key in range(41)]
