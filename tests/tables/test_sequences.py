"""Seeded nights in which Spark changes an input and its outputs, and `forget` erases rows.

STSLIB_SEQUENCES=0:200 runs other seeds than the usual few.
"""

import json
import os
import random

import pytest

from stslib.engines.local.engine import LocalEngine
from tests.nights import TEXTS, all_rows, traces
from tests.tables.test_following import JOBS, family

pytestmark = pytest.mark.slow

SEEDS = range(*map(int, os.environ.get("STSLIB_SEQUENCES", "0:4").split(":")))
PARTITIONS = ["état", "_city", "a.b", "city"]
VALUES = ["Zürich", "a+b %20", "São/Paulo=1", "Oslo", None]
SETTINGS = ["enableDeletionVectors", "enableChangeDataFeed"]
NIGHTS = 2


class Story:
    def __init__(self, seed, spark, sts, flags, folder):
        self.draw, self.spark, self.folder = random.Random(seed), spark, folder
        self.kind = ["table", "files", "table", "documents"][seed % 4]
        self.job = self.draw.choice(list(JOBS)[self.kind == "documents" :])
        self.column, self.next, self.told = self.draw.choice(PARTITIONS), 0, []
        self.sts = lambda *arguments: sts(*arguments, *flags)
        self.outputs = ["out"] if self.job == "score" else ["out", "gone"]

    def sql(self, statement, table):
        self.told.append(statement.format(table))
        self.spark.sql(statement.format(f"delta.`{self.folder}/{table}`"))

    def version(self, table):
        return max(int(path.stem) for path in self.folder.glob(f"{table}/_delta_log/*.json"))

    def new_rows(self):
        ids, self.next = range(self.next, self.next + 5), self.next + 5
        choice = self.draw.choice
        return [
            {
                "id": n,
                "text": choice(TEXTS[:16]),
                "other": f"Ticket qz{n}zq",
                self.column: choice(VALUES),
            }
            for n in ids
        ]

    def run(self):
        options = JOBS[self.job][0] + (("--id", "id") if self.kind == "table" else ())
        options += ("--partition-by", self.column) if self.kind != "documents" else ()
        ran = self.sts(self.job, "in", "-o", "out", *options)
        assert ran.status == 0, (self.told, ran.err)

    def rows(self, order="id"):
        return [all_rows(table, order) for table in self.outputs]

    def disturb_an_output(self):
        table, draw = self.draw.choice(self.outputs), self.draw
        statements = [
            "OPTIMIZE {}",
            f"ALTER TABLE {{}} SET TBLPROPERTIES ('delta.{draw.choice(SETTINGS)}' = true)",
        ]
        if self.kind == "table":
            statements += [f"RESTORE {{}} TO VERSION AS OF {draw.randint(0, self.version(table))}"]
        self.sql(draw.choice(statements), table)


def follow_a_table(story, default):
    draw, schema = story.draw, f"id long, text string, other string, `{story.column}` string"

    def append(**settings):
        rows = story.spark.createDataFrame([tuple(r.values()) for r in story.new_rows()], schema)
        writer = rows.coalesce(1).write.options(**settings)
        writer.save(str(story.folder / "in"), "delta", "append", [story.column])

    append(**{f"delta.{setting}": draw.random() < 0.5 for setting in SETTINGS})
    story.run()
    for _ in range(NIGHTS):
        story.disturb_an_output()
        if draw.random() < 0.5:
            append()
        some = f"id % 3 = {draw.randrange(3)} AND id > 0"
        changes = [
            *[f"DELETE FROM {{}} WHERE {some}"] * 2,
            f"UPDATE {{}} SET text = '{draw.choice(TEXTS[:16])}' WHERE {some}",
            f"UPDATE {{}} SET `{story.column}` = 'Köln' WHERE {some}",
            f"RESTORE {{}} TO VERSION AS OF {draw.randint(0, story.version('in'))}",
            "OPTIMIZE {}",
        ]
        story.sql(draw.choice(changes), "in")
        story.run()
        JOBS[story.job][1](story.folder, default)


def forget_rows_of_files(story, _):
    (story.folder / "in").mkdir()
    is_text = story.kind == "documents"
    key, there, forgotten = "path" if is_text else "id", {}, []
    for night in range(NIGHTS):
        rows = story.new_rows()
        if is_text:
            for row in rows:
                (story.folder / f"in/qz{row['id']}zq.md").write_text(row["text"])
        else:
            (story.folder / f"in/{night}.jsonl").write_text("\n".join(map(json.dumps, rows)))
        there |= {f"{story.folder}/in/qz{r['id']}zq.md" if is_text else r["id"]: r for r in rows}
        story.run()
        story.disturb_an_output()
        forgotten += [there.pop(each) for each in story.draw.sample(sorted(there), 2)]
        names = (
            f"'{story.folder}/in/qz{r['id']}zq.md'" if is_text else str(r["id"]) for r in forgotten
        )
        condition = f"{key} IN ({', '.join(names)})"
        if story.draw.random() < 0.4:
            story.sql(f"DELETE FROM {{}} WHERE {condition}", story.draw.choice(story.outputs))
        ran = story.sts("forget", "out", "--where", condition, "--vacuum")
        assert ran.status == 0, (story.told, ran.err)
        kept, *removed = story.rows(key)
        assert sorted(row[key] for rows in (kept, *removed) for row in rows) == sorted(there)
        if story.job == "dedupe":
            assert sorted(family(r["text"]) for r in kept) == sorted(
                {family(r["text"]) for r in there.values()}
            )
        for table in story.outputs:
            found = [traces(story.folder / table, f"qz{row['id']}zq") for row in forgotten]
            # The record names its input files.
            assert not [path for paths in found for path in paths if path.parent.name != "_stslib"]


@pytest.mark.parametrize("setup", ["local", "spark", "spark-commits"])
@pytest.mark.parametrize("seed", SEEDS)
def test_nights(sts, spark, tmp_path, monkeypatch, default, seed, setup):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "test.txt").write_text(TEXTS[0])
    flags = ("--engine", "local")
    if setup == "spark":
        flags = "--engine", "spark", "--committer", "delta-spark"
    elif setup == "spark-commits":  # every commit is delta-spark's, in a quarter of the time
        monkeypatch.setattr(LocalEngine, "delta_spark", lambda *_, **__: spark)
    story = Story(seed, spark, sts, flags, tmp_path)
    (follow_a_table if story.kind == "table" else forget_rows_of_files)(story, default)
    for table, rows in zip(story.outputs, story.rows("sts_source"), strict=True):
        assert spark.read.format("delta").load(str(tmp_path / table)).count() == len(rows)
