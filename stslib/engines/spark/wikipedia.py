"""Builds ESA vectors, the link graph and word counts from Wikipedia, without gathering articles."""

import logging
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from stslib._errors import StsError
from stslib._store import Arrays
from stslib.lexicon.cosines import WordVectors, word_vectors
from stslib.lexicon.frequency import compile_frequency
from stslib.lexicon.links import compile_links
from stslib.lexicon.table import Entries
from stslib.lexicon.wikitext import Page, count_lemmas, parse_page
from stslib.text.morphology import Morphology
from stslib.text.tagger import Tagger, fetch_tagger

log = logging.getLogger(__name__)

# These bound what reaches the driver, whatever the size of the dump.
MAX_WORDS = 100_000
MAX_CONCEPTS = 100  # in a word's vector
MAX_CANDIDATES = 4  # articles for a word
MAX_LINKS = 10_000_000
_MIN_ARTICLES = 10  # a word in fewer has no meaningful vector
_BATCH_SETTING = "spark.sql.execution.arrow.maxRecordsPerBatch"
_PAGES = "title string, redirect string, text string, links array<string>, anchors array<string>"


class Wikipedia:
    """A pages-articles dump, or Parquet with title, text and links."""

    def __init__(self, spark: SparkSession, location: str, morphology: Arrays) -> None:
        self._spark = spark
        self._morphology = morphology
        self._usual_batch = str(spark.conf.get(_BATCH_SETTING))
        spark.conf.set(_BATCH_SETTING, "500")  # articles are long
        self._pages = _read_pages(spark, location).withColumn("id", F.xxhash64("title"))
        self._pages.persist(StorageLevel.DISK_ONLY)
        kind = F.when(F.col("title").isNull(), "unparsed").when(
            F.col("redirect").isNull(), "articles"
        )
        counts = self._pages.groupBy(kind.otherwise("redirects")).count().collect()
        self.counts = {"articles": 0, "redirects": 0, "unparsed": 0} | dict(map(tuple, counts))
        log.info(
            "Wikipedia: %(articles)d articles, %(redirects)d redirects, "
            "%(unparsed)d pages not parsed",
            self.counts,
        )
        if not self.counts["articles"]:
            raise StsError(f"{location} holds no articles. Give a pages-articles dump, or Parquet.")
        self._articles = self._pages.where("title is not null and redirect is null")

    def __enter__(self) -> "Wikipedia":
        return self

    def __exit__(self, *_: object) -> None:
        self._pages.unpersist()
        self._terms.unpersist()
        self._spark.conf.set(_BATCH_SETTING, self._usual_batch)

    def frequency(self) -> Arrays:
        return compile_frequency(
            self._vocabulary["word"].to_pylist(), self._vocabulary["count"].to_numpy()
        )

    def concept_vectors(self) -> WordVectors:
        """TF-IDF weights, scaled to unit length in each article; a word keeps its heaviest."""
        known = (
            self._vocabulary.to_pandas()
            .query(f"articles >= {_MIN_ARTICLES}")
            .reset_index(drop=True)
        )
        known = known.assign(
            row=known.index, idf=np.log1p(self.counts["articles"] / known["articles"])
        )
        words = self._spark.createDataFrame(
            known[["word", "row", "idf"]], "word string, row long, idf double"
        )
        weight = (1 + F.log("count")) * F.col("idf")
        weighted = self._terms.join(F.broadcast(words), "word").select(
            "row", "id", weight.alias("weight")
        )
        norm = F.sqrt(F.sum(F.col("weight") ** 2).over(Window.partitionBy("id")))
        scaled = weighted.withColumn("weight", (F.col("weight") / norm).cast("float"))
        kept = _collect(_top(scaled, "row", MAX_CONCEPTS, F.desc("weight"), F.asc("id")))
        concepts = np.unique(kept["id"], return_inverse=True)[1]
        return word_vectors(
            list(known["word"]),
            Entries(kept["row"].to_numpy(), concepts, kept["weight"].to_numpy()),
        )

    def links(self) -> Arrays:
        """Past MAX_LINKS, only a sample of articles count as linking, which keeps the ratios."""
        titles = self._titles()
        outgoing = self._articles.select(
            F.col("id").alias("source"), F.inline(F.arrays_zip("links", "anchors"))
        )
        links = outgoing.join(titles, F.col("links") == F.col("title")).select(
            "source", "target", "anchors"
        )
        candidates = _candidates(titles, links).persist()
        edges = (
            links.select("source", "target").join(candidates, "target", "semi").distinct().persist()
        )
        one_in = -(-max(edges.count(), 1) // MAX_LINKS)
        is_sampled = F.pmod("source", F.lit(one_in)) == 0
        total = self._articles.select(F.col("id").alias("source")).where(is_sampled).count()
        names, sampled = _collect(candidates), _collect(edges.where(is_sampled))
        candidates.unpersist()
        edges.unpersist()
        named, targets, sources = (
            c.to_numpy() for c in (names["target"], sampled["target"], sampled["source"])
        )
        return compile_links(names["word"].to_pylist(), named, targets, sources, total)

    def _titles(self) -> DataFrame:
        """Every title with its article, through up to two redirects."""
        titles = reached = self._articles.select("title", F.col("id").alias("target"))
        redirects = self._pages.where("redirect is not null").select("title", "redirect")
        for _ in range(2):
            reached = redirects.join(
                reached.withColumnRenamed("title", "redirect"), "redirect"
            ).select("title", "target")
            titles = titles.union(reached)
        return titles

    @cached_property
    def _terms(self) -> DataFrame:
        arrays = self._spark.sparkContext.broadcast((fetch_tagger(), self._morphology))

        def count(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            tagger = Tagger(arrays.value[0])
            morphology = Morphology(arrays.value[1])
            for batch in batches:
                for start in range(0, len(batch), 200):
                    some = batch.slice(start, 200)
                    places, words, counts = count_lemmas(
                        some["text"].to_pylist(), tagger, morphology
                    )
                    yield pa.record_batch(
                        [some["id"].take(places), words, counts], ["id", "word", "count"]
                    )

        terms = self._articles.select("id", "text").mapInArrow(
            count, "id long, word string, count long"
        )
        return terms.persist(StorageLevel.DISK_ONLY)

    @cached_property
    def _vocabulary(self) -> pa.Table:
        totals = self._terms.groupBy("word").agg(
            F.count("*").alias("articles"), F.sum("count").alias("count")
        )
        commonest = totals.where("count > 2").orderBy(F.desc("articles"), "word").limit(MAX_WORDS)
        return _collect(commonest).sort_by("word")


def _read_pages(spark: SparkSession, location: str) -> DataFrame:
    """A page that cannot be parsed becomes a row of nulls."""
    if ".xml" in location.rpartition("/")[2]:
        # Hadoop splits plain and bzip2 files, multistream or not, at this separator.
        return spark.read.text(location, lineSep="</page>").mapInArrow(_parse_pages, _PAGES)
    table = spark.read.parquet(location)
    if missing := {"title", "text", "links"} - set(table.columns):
        raise StsError(
            f"{location} lacks the column {', '.join(sorted(missing))}. It needs title, "
            "text and links."
        )
    title = F.when(F.col("text").isNotNull(), F.translate("title", "_", " ")).alias("title")
    links = F.transform("links", lambda link: F.translate(link, "_", " ")).alias("links")
    no_anchors = F.array().cast("array<string>").alias("anchors")
    return table.select(
        title, F.lit(None).cast("string").alias("redirect"), "text", links, no_anchors
    )


def _parse_pages(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    texts = pa.list_(pa.string())
    schema = pa.schema(
        zip(Page._fields, (pa.string(), pa.string(), pa.string(), texts, texts), strict=True)
    )
    for batch in batches:
        pages: list[dict[str, Any]] = []
        for xml in batch.column(0).cast(pa.large_binary()).to_pylist():
            try:
                pages += [page._asdict()] if (page := parse_page(xml.decode())) else []
            except ValueError:
                pages.append({})
        yield pa.RecordBatch.from_pylist(pages, schema)


def _candidates(titles: DataFrame, links: DataFrame) -> DataFrame:
    """Single words and their likeliest articles: by title or redirect, then by anchor text."""
    unqualified = F.regexp_replace("title", r" \(.*\)$", "")
    by_title = titles.select(unqualified.alias("name"), "target", F.lit(1e9).alias("votes"))
    by_anchor = links.select(F.col("anchors").alias("name"), "target", F.lit(1.0).alias("votes"))
    named = by_title.union(by_anchor).where(F.col("name").rlike(r"^[\p{L}\d.]+$"))
    votes = named.groupBy(F.lower("name").alias("word"), "target").agg(
        F.sum("votes").alias("votes")
    )
    linked = votes.join(links.groupBy("target").count(), "target")
    best = _top(linked, "word", MAX_CANDIDATES, F.desc("votes"), F.desc("count"), F.asc("target"))
    ranked = best.orderBy(F.desc(F.col("votes") % 1e9), F.desc("count"), "word", "target")
    return ranked.limit(2 * MAX_WORDS).select("word", "target")


def _top(rows: DataFrame, group: str, count: int, *order: Column) -> DataFrame:
    rank = F.row_number().over(Window.partitionBy(group).orderBy(*order))
    return rows.withColumn("rank", rank).where(F.col("rank") <= count).drop("rank")


def _collect(rows: DataFrame) -> pa.Table:
    return pa.Table.from_pandas(rows.toPandas())
