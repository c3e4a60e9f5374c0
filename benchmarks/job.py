"""SCORER INPUT TABLE: the scoring job with the default, MiniLM, or a constant in its UDF."""

import sys
from collections import Counter
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

import stslib
from stslib.models.scorer import Scorer
from stslib.spark._corpus_job import CorpusJob
from stslib.spark._session import session


@cache
def peer(name: str) -> Any:
    from benchmarks.peers import SCORERS

    return (lambda a, _: np.zeros(len(a))) if name == "constant" else SCORERS[name][0]()


class StandIn:
    schema = pa.schema([("sts_score", pa.float64()), ("sts_error", pa.string())])

    def __init__(self, name: str) -> None:
        self.signature = {"model": name}

    def score(self, a: Any, b: Any, threads: int = 1) -> pa.Table:
        scores = peer(self.signature["model"])(a.tolist(), b.tolist()).astype(float)
        return pa.table([scores, pa.nulls(len(a), pa.string())], schema=self.schema)

    def inspect(self, a: Any, b: Any) -> Counter[str]:
        return Counter()


if __name__ == "__main__":
    from benchmarks import job  # so that workers can import the class by name

    name, path, table = sys.argv[1:]
    adder = Scorer(stslib.load()) if name == "default" else job.StandIn(name)
    with session("benchmark", delta=True) as spark:
        CorpusJob(lambda: spark, adder).run([path], table)
