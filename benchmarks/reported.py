"""The test pairs that figures are reported on: those that no model or teacher has seen."""

from pathlib import Path

import numpy as np

from stslib.models.training.labelled import Labelled, read_labelled
from tools.distil.sources import sentence_key

UNSEEN_DOMAINS = ("OnWN", "SMTeuroparl", "SMTnews")
COMMON = "STSb, less SemEval train"


def pair_key(a: str, b: str) -> frozenset[str]:
    """The same for a pair and its mirror image, however they are spelt."""
    return frozenset((sentence_key(a), sentence_key(b)))


def reported_sets(data: Path) -> dict[str, Labelled]:
    def read(name: str) -> Labelled:
        return read_labelled([str(data / name)])

    def without(pairs: Labelled, *names: str) -> Labelled:
        seen = {pair_key(*pair) for name in names for pair in read(name).pairs}
        return pairs.take(np.array([pair_key(*pair) not in seen for pair in pairs.pairs]))

    learned_from = "stsb/stsb-en-train.csv", "stsb/stsb-en-dev.csv", "mrpc/msr-para-train.tsv"
    stsb = without(read("stsb/stsb-en-test.csv"), *learned_from[:2])
    semeval = without(read("sts2012/test"), *learned_from)
    return {
        "STSb": stsb,
        COMMON: without(stsb, "sts2012/train"),
        **{name: semeval.take(semeval.datasets == name) for name in semeval.names},
        "MRPC": without(read("mrpc/msr-para-test.tsv"), *learned_from),
    }
