"""`stslib.spark.dedupe` and `mine` beside the local engine, and what they cost a cluster.

--only takes agreement or driver.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import stslib
from benchmarks.common import RESULTS, arguments, markdown, measured
from benchmarks.search import corpus, planted_pairs

# Writes its results, and then the heap that the JVM holds while they are still in use.
_ON_SPARK = """
import os, sys, stslib.spark
from stslib.engines.spark.session import session
job, source, folder = sys.argv[1:]
os.environ["PYSPARK_SUBMIT_ARGS"] = (
    f"--master local-cluster[2,1,2048] --executor-memory 2g --conf spark.eventLog.enabled=true "
    f"--conf spark.eventLog.dir={folder} --conf spark.eventLog.compress=false"
)
with session(job) as spark:
    found = getattr(stslib.spark, job)(spark.read.parquet(source), order_by="id")
    (found.removed if job == "dedupe" else found).write.parquet(f"{folder}/found")
    spark._jvm.System.gc()
    heap = spark._jvm.Runtime.getRuntime()
    open(f"{folder}/heap", "w").write(str((heap.totalMemory() - heap.freeMemory()) / 1e6))
"""


def on_spark(job: str, texts: list[str]) -> tuple[pd.DataFrame, dict[str, float]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        pd.DataFrame({"id": range(len(texts)), "text": texts}).to_parquet(
            folder / "in", row_group_size=50_000
        )
        took = measured(
            [sys.executable, "-c", _ON_SPARK, job, folder / "in", folder], stderr=subprocess.DEVNULL
        )
        lines = (line for log in folder.glob("eventlog*/events*") for line in log.open())
        tasks = [json.loads(line)["Task Metrics"] for line in lines if '"Task Metrics"' in line]
        took["shuffle"] = (
            sum(t["Shuffle Write Metrics"]["Shuffle Bytes Written"] for t in tasks) / 1e6
        )
        took["tasks"] = sum(t["Executor Run Time"] for t in tasks) / 1e3
        return pd.read_parquet(folder / "found"), took | {
            "heap": float((folder / "heap").read_text())
        }


def agreement(texts: list[str]) -> None:
    places = ["sts_position", "sts_match_position"]
    both = {
        "dedupe": (
            set(stslib.dedupe(texts).removed.index),
            set(on_spark("dedupe", texts)[0]["id"]),
        ),
        "mine": [
            set(map(tuple, x[places].values))
            for x in (stslib.mine(texts), on_spark("mine", texts)[0])
        ],
    }
    rows = [
        [job, len(here), len(there), len(here & there) / len(here | there)]
        for job, (here, there) in both.items()
    ]
    markdown([f"{len(texts):,} texts", "local", "Spark", "both, of either"], rows)


def driver(texts: list[str]) -> None:
    """Half of the rows are near copies, so the matches grow with the rows."""
    rows = []
    for count in (len(texts) // 20, len(texts) // 2):
        doubled = [*texts[:count], *(f"{text.lower()} " for text in texts[:count])]
        random.Random(0).shuffle(doubled)
        removed, took = on_spark("dedupe", doubled)
        figures = (
            took[name] for name in ("driver", "heap", "worker", "shuffle", "tasks", "seconds")
        )
        rows.append([len(doubled), len(removed), *map(round, figures)])
    header = [
        "driver's Python, MB",
        "its JVM's heap, MB",
        "a worker, MB",
        "shuffle, MB",
        "tasks, s",
        "s",
    ]
    markdown(["rows", "removed", *header], rows)


if __name__ == "__main__":
    given = arguments(__doc__, rows=1_000_000)
    RESULTS.mkdir(parents=True, exist_ok=True)
    lines = corpus(given.data, planted_pairs(given.data), given.rows).read_text().splitlines()
    for part in given.only or ["agreement", "driver"]:
        agreement(lines[: given.rows // 10]) if part == "agreement" else driver(lines[: given.rows])
