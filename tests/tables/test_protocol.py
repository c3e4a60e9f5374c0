"""What a commit tells other readers of the table, and tables that their owners have altered."""

import json
import math

import pyarrow as pa
import pytest
from deltalake import DeltaTable

from stslib.pipeline.statistics import Statistics
from tests.conftest import EXAMPLE, write_pairs
from tests.outputs import rows_of


@pytest.mark.slow
def test_files_are_committed_as_they_are_with_their_statistics(sts, spark, tmp_path):
    write_pairs(tmp_path / "in.tsv", 50)
    sts("score", tmp_path / "in.tsv", "-o", tmp_path / "t", "--engine", "spark")
    (added,) = pa.table(DeltaTable(tmp_path / "t").get_add_actions()).to_pylist()
    scores = [row["sts_score"] for row in rows_of(tmp_path / "t") if row["sts_score"] is not None]
    assert (added["min"]["sts_score"], added["max"]["sts_score"]) == (min(scores), max(scores))
    assert [file.name for file in (tmp_path / "t").glob("*.parquet")] == [added["path"]]
    assert "delta-rs" in next(tmp_path.glob("t/_delta_log/*0.json")).read_text()
    table = spark.read.format("delta").load(str(tmp_path / "t"))
    assert table.where(f"sts_score >= {max(scores)!r}D").count() == scores.count(max(scores))


def test_only_our_own_columns_get_bounds_and_only_those_that_the_log_can_hold():
    statistics = Statistics()
    types = {"sts_score": "float64", "sts_source": "string", "sts_row": "int8", "phone": "int64"}
    for row in ((1.0, "a", 1, 7), (math.nan, "z" * 999, 5, 7), (None, None, 5, 7)):
        statistics.add(pa.table([[value] for value in row], schema=pa.schema(types.items())))
    found = json.loads(json.dumps(statistics.to_dict(), allow_nan=False))
    assert (found["minValues"], found["maxValues"]) == ({"sts_row": 1}, {"sts_row": 5})
    assert found["nullCount"] == {"sts_score": 1, "sts_source": 1, "sts_row": 0, "phone": 0}


def partition_by_score(spark, at):
    spark.sql(f"ALTER TABLE delta.`{at}` UNSET TBLPROPERTIES ('delta.dataSkippingStatsColumns')")
    writer = spark.read.format("delta").load(at).write.format("delta").partitionBy("sts_score")
    writer.save(at, mode="overwrite", overwriteSchema=True)


ALTERATIONS = {
    "such partition columns": partition_by_score,
    "constraints": lambda spark, at: spark.sql(
        f"ALTER TABLE delta.`{at}` ADD CONSTRAINT few CHECK (length(id) < 3)"
    ),
    "column mapping": lambda spark, at: spark.sql(
        f"ALTER TABLE delta.`{at}` SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')"
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("demand", ALTERATIONS)
def test_an_altered_table_is_honoured_or_refused_before_any_work(sts, spark, tmp_path, demand):
    (folder := tmp_path / "in").mkdir()
    command = ["score", folder, "-o", table := tmp_path / "t"]
    write_pairs(folder / "1.tsv", 5)
    sts(*command)
    ALTERATIONS[demand](spark, str(table))
    write_pairs(folder / "2.tsv", 5, start=1000)
    files = set(table.rglob("*"))
    for flags in (["--committer", "deltalake"], ["--engine", "local"]):
        refused = sts(*command, *flags)
        assert refused.status == 2 and f"has {demand}" in refused.err
    assert set(table.rglob("*")) == files
    ran = sts(*command, *["--overwrite"] * (demand == "column mapping"))
    assert (ran.status == 0) == (demand != "constraints"), ran.err
    sources = [row.sts_source for row in spark.read.format("delta").load(str(table)).collect()]
    assert len(sources) == len(rows_of(table)) == (5 if demand == "constraints" else 10) and all(
        sources
    )


def test_a_path_that_delta_would_misread_is_refused_before_any_work(sts, tmp_path):
    ran = sts("score", EXAMPLE, "-o", tmp_path / "my%20table")
    assert ran.status == 2 and not list(tmp_path.iterdir())
