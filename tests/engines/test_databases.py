"""How the databases hand rows to tasks and to functions."""

import os
from functools import partial

import numpy as np
import pyarrow as pa
import pytest

from stslib._errors import Stopped, StsError
from stslib.engines.local import database as local
from stslib.engines.local.engine import LocalEngine
from stslib.engines.local.one_task import in_one_task
from stslib.engines.spark.database import SparkDatabase
from stslib.pipeline.parts import read_spans
from stslib.pipeline.workspace import Checkpoints


@pytest.fixture(params=["local", pytest.param("spark", marks=pytest.mark.slow)])
def database(request):
    is_local = request.param == "local"
    opened = (
        LocalEngine(2).database() if is_local else SparkDatabase(request.getfixturevalue("spark"))
    )
    with opened as database:
        yield database


def test_each_value_gets_all_of_its_rows_and_no_others(database, tmp_path, monkeypatch):
    monkeypatch.setattr(local, "_SORTED_BYTES", 1)  # so that there are several files
    keys = np.random.default_rng(0).integers(-2, 9, 60_000)
    rows = pa.table({"number": np.arange(len(keys)), "shard": keys})
    query = f"SELECT * FROM {database.load(rows).named}"
    groups = database.write_by(query, rows.schema, f"{tmp_path}/", "shard")
    found = sorted(sorted(read_spans(spans, rows.schema)["number"].to_pylist()) for spans in groups)
    assert found == sorted(np.flatnonzero(keys == key).tolist() for key in range(-2, 9))
    assert database.write_by(f"{query} WHERE false", rows.schema, f"{tmp_path}/", "shard") == []


def test_tables_of_different_shapes_reach_one_task(database, tmp_path):
    names = pa.table({"number": [1, 2, 3], "name": ["one", None, "three"]})
    sizes = pa.table({"size": [0.5, 2.5], "number": [2, 3], "code": [b"x", b"y"]})
    result = pa.schema({"name": pa.string(), "size": pa.float64()})

    def joined(work, one, other):
        return f"(SELECT name, size FROM {one} AS one JOIN {other} AS other USING (number))"

    with LocalEngine(1) as engine:
        work = Checkpoints(engine, database, str(tmp_path), None)
        tables = [(database.load(rows).named, rows.schema) for rows in (names, sizes)]
        found = in_one_task(work, "joined", joined, tables, result)
        assert database.rows(f"SELECT * FROM {found} ORDER BY size") == [
            (None, 0.5),
            ("three", 2.5),
        ]


def process_ids(texts):
    return pa.repeat(os.getpid(), len(texts))


@pytest.mark.parametrize("seconds, is_moved", [(0, True), (60, False)])
def test_a_costly_function_moves_to_the_workers(monkeypatch, seconds, is_moved):
    monkeypatch.setattr(local, "_COSTLY_SECONDS", seconds)
    with LocalEngine(2) as engine, engine.database() as database:
        rows = database.load(pa.table({"text": np.arange(60_000).astype(str)})).named
        call = database.call(process_ids, "bigint", "text")
        counts = dict(database.rows(f"SELECT {call}, count(*) FROM {rows} GROUP BY 1"))
    assert sum(counts.values()) == 60_000 and (set(counts) != {os.getpid()}) == is_moved


def dying(driver, texts):
    if os.getpid() != driver:
        os._exit(1)
    return texts


def refusing(driver, texts):
    raise StsError("these texts will not do")


@pytest.mark.parametrize("function, kind", [(dying, Stopped), (refusing, StsError)])
@pytest.mark.parametrize("statement", ["keep", "rows"])
def test_a_function_that_fails_is_not_taken_for_bad_sql(monkeypatch, function, kind, statement):
    monkeypatch.setattr(local, "_COSTLY_SECONDS", 0)
    with LocalEngine(2) as engine, engine.database() as database:
        rows = database.load(pa.table({"text": np.arange(60_000).astype(str)})).named
        call = database.call(partial(function, os.getpid()), "string", "text")
        run = partial(database.keep, "called") if statement == "keep" else database.rows
        with pytest.raises(kind, match=r"^(a worker was killed|these texts will not do$)"):
            run(f"SELECT {call} FROM {rows}")
