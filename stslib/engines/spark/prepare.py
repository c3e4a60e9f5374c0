"""The job that builds a lexicon."""

import logging
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from pyspark import cloudpickle
from pyspark.sql import SparkSession

from stslib._store import Arrays
from stslib.engines.spark.wikipedia import Wikipedia
from stslib.lexicon.antonyms import compile_antonyms
from stslib.lexicon.cosines import WordVectors
from stslib.lexicon.measures import MEASURES, Measure
from stslib.lexicon.pagerank import pagerank_vectors, relation_graph
from stslib.lexicon.table import MapRanges, compile_table
from stslib.lexicon.taxonomy import build_taxonomy, compile_ancestors
from stslib.lexicon.thesaurus import thesaurus_vectors
from stslib.lexicon.wordnet import compile_morphology, read_wordnet
from stslib.text.arrays import decoded, restored

log = logging.getLogger(__name__)


def map_ranges_on(spark: SparkSession) -> MapRanges:
    """Broadcasts the work, with the arrays that it closes over, and runs it on ranges."""
    context = spark.sparkContext

    def map_ranges(work: Callable[[int, int], Any], count: int) -> list[Any]:
        shared = context.broadcast(cloudpickle.dumps(work))
        bounds = np.linspace(0, count, 4 * context.defaultParallelism + 1).astype(int).tolist()
        ranges = context.parallelize(list(pairwise(bounds)), len(bounds) - 1)
        results = ranges.map(lambda span: cloudpickle.loads(shared.value)(*span)).collect()
        shared.destroy()
        return results

    return map_ranges


def build_lexicon(
    spark: SparkSession, wikipedia: str | None, threshold: float, pooling: str
) -> tuple[dict[str, Arrays], dict[str, Any]]:
    """The lexicon's parts, and what they were built from."""
    map_ranges = map_ranges_on(spark)
    wordnet = read_wordnet()
    senses = wordnet.word_senses()
    taxonomy = build_taxonomy(wordnet)
    parts = {
        "wordnet": compile_morphology(wordnet),
        "ancestors": compile_ancestors(senses, taxonomy),
    }
    parts["antonyms"] = compile_antonyms(wordnet, decoded(restored(parts["wordnet"], "words")))
    built_from: dict[str, Any] = {"wordnet": "3.0", "threshold": threshold, "pooling": pooling}

    def add_table(name: str, words: list[str], source: Measure | WordVectors) -> None:
        parts[name] = compile_table(words, source.entries(threshold, map_ranges))
        log.info(
            "%s: %s entries for %s words",
            name,
            f"{len(parts[name]['values']):,}",
            f"{len(words):,}",
        )

    for name in MEASURES:
        add_table(name, wordnet.words, Measure(name, senses, taxonomy, pooling))
    add_table(
        "ppr",
        wordnet.words,
        pagerank_vectors(wordnet.words, senses, relation_graph(wordnet), map_ranges),
    )
    thesaurus = thesaurus_vectors()
    add_table("thesaurus", thesaurus.words, thesaurus)
    if wikipedia:
        with Wikipedia(spark, wikipedia, parts["wordnet"]) as pages:
            built_from["wikipedia"] = pages.counts
            concepts = pages.concept_vectors()
            add_table("esa", concepts.words, concepts)
            parts |= {"links": pages.links(), "frequency": pages.frequency()}
    return parts, built_from
