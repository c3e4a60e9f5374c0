"""Each word measure on WordSim-353 and SimLex-999, before any threshold, and its table's size."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.common import arguments, markdown
from stslib._home import SHIPPED
from stslib.engines.spark.session import session
from stslib.engines.spark.wikipedia import Wikipedia
from stslib.features.semantic_vectors import _best_by_links, _best_by_path
from stslib.lexicon.learned import LearnedTable
from stslib.lexicon.lexicon import lexicon_folder
from stslib.lexicon.links import Links
from stslib.lexicon.measures import MEASURES, Measure
from stslib.lexicon.pagerank import pagerank_vectors, relation_graph
from stslib.lexicon.table import in_process
from stslib.lexicon.taxonomy import Ancestors, build_taxonomy
from stslib.lexicon.thesaurus import thesaurus_vectors
from stslib.lexicon.wordnet import read_wordnet
from stslib.reports.measures import spearman
from stslib.text.arrays import decoded, ragged

Source = tuple[list[str], Callable[[int, int], float]]  # its words, and their similarity by row


def sources(data: Path, wanted: set[str]) -> dict[str, Source]:
    lexicon, wordnet = lexicon_folder(), read_wordnet()
    senses, taxonomy = wordnet.word_senses(), build_taxonomy(wordnet)
    found = {
        name: (wordnet.words, Measure(name, senses, taxonomy, "mean").similarity)
        for name in MEASURES
    }
    rows = np.flatnonzero([word in wanted for word in wordnet.words])
    walks = pagerank_vectors(
        [wordnet.words[row] for row in rows], senses.take(rows), relation_graph(wordnet), in_process
    )
    with (
        session("words") as spark,
        Wikipedia(spark, str(data / "wikipedia/schools-2007"), lexicon["wordnet"]) as pages,
    ):
        concepts = pages.concept_vectors()
    for name, vectors in (("ppr", walks), ("thesaurus", thesaurus_vectors()), ("esa", concepts)):
        found[name] = vectors.words, vectors.similarity
    above = Ancestors(lexicon["ancestors"])
    links = Links(lexicon["links"])
    learned = LearnedTable(lexicon["learned"])
    one_pair = ragged([[0], [1]]), np.zeros(2, bool)
    unit = learned.vectors * learned.scales[:, None]
    return found | {
        "ancestors": (
            wordnet.words,
            lambda *rows: _best_by_path(
                *one_pair, np.int32(rows), above.lists, above.distances, above.synset_count
            )[0],
        ),
        "links": (
            decoded(links.words),
            lambda *rows: _best_by_links(
                *one_pair, np.int32(rows), links.candidates, links.in_links, links.total
            )[0],
        ),
        "learned": (decoded(learned.vocabulary.words), lambda one, other: unit[one] @ unit[other]),
    }


if __name__ == "__main__":
    data = arguments(__doc__).data
    sets = [
        [
            line.lower().split("\t")
            for line in (data / "wordsim" / name).read_text().splitlines()
            if line[0] != "#"
        ]
        for name in ("wordsim353.tsv", "simlex999.txt")
    ]
    table = []
    for name, (words, similarity) in sources(
        data, {word for lines in sets for line in lines for word in line}
    ).items():
        rows, cells = {word: row for row, word in enumerate(words)}, []
        for lines in sets:
            found = np.array(
                [
                    (similarity(rows[a], rows[b]), float(gold))
                    for a, b, gold in lines
                    if a in rows and b in rows
                ]
            )
            found = found[~np.isnan(found[:, 0])]
            cells += [f"{len(found) / len(lines):.0%}", f"{spearman(*found.T):.2f}"]
        entries = lexicon_folder()[name].get("values")
        size = (SHIPPED / "lexicon" / f"{name}.npz").stat().st_size
        table.append(
            [
                name,
                *cells,
                None if entries is None else f"{len(entries):,}",
                f"{size / 1e3:,.0f}",
            ]
        )
    markdown(
        [
            "",
            "WordSim coverage",
            "Spearman",
            "SimLex coverage",
            "Spearman",
            "entries",
            "kB",
        ],
        table,
    )
