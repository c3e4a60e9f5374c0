"""Every stage's table has the columns that its class declares, in real runs of every job."""

import pyarrow as pa
import pytest

import stslib.cli.join  # noqa: F401 (it brings in the last of the stages)
import stslib.search.stored_index  # noqa: F401
from stslib.engines.local.database import DuckDatabase
from stslib.engines.local.translation import translated
from stslib.pipeline.sql import Relation
from tests.people import with_repeats
from tests.tasks.test_records import ONE, OTHER, TWIN


def kinds_of(relation):
    return {each for kind in relation.__subclasses__() for each in (kind, *kinds_of(kind))}


def family(kind):
    """SQL chooses the width of an integer, and of a text's offsets."""
    if pa.types.is_list(kind):
        return f"list of {family(kind.value_type)}"
    return "integer" if pa.types.is_integer(kind) else str(kind).removeprefix("large_")


@pytest.fixture
def seen(monkeypatch):
    """By class, the columns of each table that was made."""
    found, databases = {}, []
    opened = DuckDatabase.__init__

    def opening(database, *arguments):
        opened(database, *arguments)
        databases.append(database)

    def making(kind, query):
        if databases:
            none = translated(f"SELECT * FROM {query} LIMIT 0")
            schema = databases[-1]._connection.sql(none).to_arrow_reader().schema
            found.setdefault(kind, set()).add(frozenset((f.name, family(f.type)) for f in schema))
        return str.__new__(kind, query)

    monkeypatch.setattr(DuckDatabase, "__init__", opening)
    monkeypatch.setattr(Relation, "__new__", making)
    return found


def test_every_stage_has_its_declared_columns(sts, tmp_path, seen):
    (one := tmp_path / "one.txt").write_text("\n".join([ONE, TWIN, OTHER, ONE]))
    (two := tmp_path / "two.txt").write_text("\n".join([TWIN + " Thanks!", OTHER, "It rains."]))
    with_repeats(30).to_csv(records := tmp_path / "records.csv", index=False)
    for command in (
        ("dedupe", one, "-o", tmp_path / "table"),
        ("dedupe", one, two, "-o", tmp_path / "table"),
        ("dedupe", one, "--against", two),
        ("mine", one),
        ("mine", one, "--against", two, "--one-to-one"),
        ("split", one, "--test", 0.5),
        ("select", one, "--rows", 2),
        ("join", one, "--against", two),
        ("join", records, "--against", records),
        ("link", records),
    ):
        assert sts(*command).status == 0
    assert set(seen) == kinds_of(Relation)
    for kind, schemas in seen.items():
        declared = {(field.name, family(field.type)) for field in kind.schema}
        for schema in schemas:
            assert declared <= schema, kind.__name__
