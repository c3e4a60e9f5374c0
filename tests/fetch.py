"""Fetches what the tests need, once, so that they reach no outside host."""

import contextlib
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import stslib
from stslib.engines.spark.delta_jars import add_delta, resolve, spark_home
from stslib.engines.spark.options import Options
from stslib.text import nltk_data
from tests import stand_ins

BI_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
CROSS_ENCODER = "cross-encoder/stsb-distilroberta-base"  # which `accurate-2` uses
_MINI_CLUSTER_NEEDS = (  # and does not declare
    "org.junit.jupiter:junit-jupiter-api:5.10.2",
    "org.bouncycastle:bcpkix-jdk18on:1.78.1",
)


def yarn_jars():
    """Hadoop's mini-cluster, in the release that this Spark was built with."""
    (api,) = spark_home().glob("jars/hadoop-client-api-*.jar")
    release = api.stem.rpartition("-")[2]
    packages = f"org.apache.hadoop:hadoop-client-minicluster:{release}", *_MINI_CLUSTER_NEEDS
    found = [resolve(package, Options([])) for package in packages]
    return [jar for jars in found for jar in jars] if all(found) else []


def compile_kernels():
    """While the linters run. Or else each of pytest's workers would compile them."""
    texts = ["How do I reset my password?", "How do I reset my pasword, please?", "It is cold."]
    stslib.dedupe(texts)
    stslib.decontaminate(texts[1:], texts[:1])
    stslib.join(texts[1:], texts[:1])
    stslib.clean(stslib.mine(texts, min_score=0), "clean")


def download():
    add_delta(Options([]))
    if "slow" in sys.argv:
        yarn_jars()
    else:
        nltk_data.SOURCES = nltk_data.SOURCES[:-1]  # without conda-forge's 500 MB
    with contextlib.suppress(stslib.StsError):  # the tests that need them will say so
        for corpus in ("wordnet", "wordnet_ic", "lin_thesaurus", "stopwords"):
            nltk_data.locate(f"corpora/{corpus}")
        nltk_data.tagger_parameters()
    if stand_ins.are_needed():
        stand_ins.make()


if __name__ == "__main__":
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as beside:
        downloads = beside.submit(download)
        compile_kernels()
        stslib.load("accurate").explain("It is cold.", "It is chilly.")
        for name in (f"st:{BI_ENCODER}", "accurate-2", "accurate-multi") * ("slow" in sys.argv):
            stslib.load(name)
        downloads.result()
