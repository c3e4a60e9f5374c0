"""The stages of `link`: records that are the same, by their fields, and then the entities.

Clusters merge by average linkage: only if their records match on the whole. So one weak link cannot
chain two entities together.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import scipy.sparse

from stslib.judge.fields.comparison import Agreements, Field, agreements
from stslib.judge.fields.weights import weights_within
from stslib.judge.judge import Judge
from stslib.judge.odds import logit
from stslib.pipeline.engine import Broadcast
from stslib.pipeline.sql import DOUBLE, LONG, literal
from stslib.pipeline.workspace import Transform, Workspace
from stslib.search.agreements import (
    AgreementTable,
    OddsTable,
    packed,
    sampled_agreements,
    unpacked,
    weighed,
)
from stslib.search.clusters import ClusterTable, roots_of
from stslib.search.keys import combined
from stslib.search.records import (
    Records,
    identity_of,
    pairs_in_a_task,
    record_candidates,
    records_in,
    sample_share,
)
from stslib.search.search import Search
from stslib.search.verdicts import with_texts
from stslib.text.pairs import as_texts

_LEARNED_FROM = 10_000  # rows
_RANDOM_PAIRS = 50_000
_HOPELESS = -5.0  # log odds
_ENOUGH = 4  # matches of each record of a cluster in a far larger one show that it belongs there
_LINKS_IN_A_TASK = 1_000_000
_LINKS = pa.schema({"later": LONG, "earlier": LONG, "chance": DOUBLE, "task": LONG})


class Linked(NamedTuple):
    records: Records
    entities: ClusterTable  # of the distinct records that are linked with others
    weights: list[dict[str, Any]]  # each field's name and kind, and its weight at each level


def linked(search: Search, names: Sequence[str], cut: float) -> Linked:
    """Links the search's rows, whose fields have these names."""
    work, database = search.work, search.work.database
    search.progress.begin("collapsing copies")
    (records,) = records_in(database, [search.rows])
    texts = records.texts
    if texts.size.texts < 2:
        return Linked(
            records, ClusterTable(database.load(ClusterTable.schema.empty_table()).named), []
        )
    fields = [Field.of(name, [records.values(n)]) for n, name in enumerate(names)]
    judge = Judge.of(search.criteria.scorer, is_quick=True)

    search.progress.begin(f"searching {texts.size.texts:,} distinct records")
    pairs = record_candidates(search, fields, [records])
    search.progress.begin("comparing fields")
    query, given = with_texts(database, pairs, (texts.rows, texts.rows))
    sent = work.broadcast((judge, fields), (search.criteria.signature, identity_of(fields)))
    transform = Transform("agreements", partial(_compared, sent), given, AgreementTable.schema)
    compared = AgreementTable(work.map(transform, query, pairs_in_a_task(records)))

    share = sample_share(texts, _LEARNED_FROM)
    sample = unpacked(sampled_agreements(database, compared, texts, share), len(fields))
    all_pairs = share * texts.size.texts * (texts.size.texts - 1) / 2
    weights = weights_within(sample, _random_agreements(judge, fields, records), all_pairs)

    search.progress.begin("clustering")
    odds = weighed(work, compared, weights, min(_HOPELESS, logit(cut)))
    described = [
        {"field": each.name, "kind": each.kind.value, "weights": weights.described(n)}
        for n, each in enumerate(fields)
    ]
    return Linked(records, _entities(work, odds, cut), described)


def average_linkage(
    one: np.ndarray, other: np.ndarray, chances: np.ndarray, cut: float
) -> np.ndarray:
    """Gives each record the first of its cluster. The links are between records from 0 on.

    Each round merges the clusters that are each other's best. A pair that has no link counts as no
    match, but a large cluster's pairs cannot all be candidates, so _ENOUGH of them stand for all.
    """
    size = max(one.max(), other.max()) + 1
    roots = np.arange(size)
    links = scipy.sparse.coo_matrix(
        (chances + 1j, (np.maximum(one, other), np.minimum(one, other))), (size, size)
    )
    while True:
        links.sum_duplicates()  # the real part sums the chances, and the other counts the links
        a, b = links.row, links.col
        sizes = np.bincount(roots, minlength=size)
        enough = np.maximum(links.data.imag, _ENOUGH * np.minimum(sizes[a], sizes[b]))
        means = links.data.real / np.minimum(sizes[a] * sizes[b], enough)
        passing = np.flatnonzero(means >= cut)
        if not len(passing):
            return roots
        # Ties go by a hash, or a chain of equal links would take a round for each.
        ties = combined(a[passing].astype(np.uint64), b[passing].astype(np.uint64))
        ranked = passing[
            np.lexsort((combined(ties, ties) >> np.uint64(32), -means[passing].round(3)))
        ]
        best = np.full(size, len(ranked))
        for side in (a, b):
            np.minimum.at(best, side[ranked], np.arange(len(ranked)))
        merged = ranked[
            (best[a[ranked]] == np.arange(len(ranked))) & (best[a[ranked]] == best[b[ranked]])
        ]
        into = np.arange(size)
        into[a[merged]] = b[merged]
        roots, a, b = into[roots], into[a], into[b]
        ends = np.maximum(a, b)[a != b], np.minimum(a, b)[a != b]
        links = scipy.sparse.coo_matrix((links.data[a != b], ends), (size, size))


def _entities(work: Workspace, pairs: OddsTable, cut: float) -> ClusterTable:
    """Chains of matches bound the entities, so each task gets whole chains."""
    database = work.database
    links = f"(SELECT later, earlier, 1 / (1 + exp(-greatest(odds, -50))) AS chance FROM {pairs})"
    chains = roots_of(
        work,
        matches := database.keep(
            "matches", f"SELECT * FROM {links} WHERE chance >= {literal(cut)}"
        ),
    )
    tasks = 1 + database.count(matches) // _LINKS_IN_A_TASK
    half = database.keep(
        "links in chains",
        f"SELECT later, earlier, chance, root FROM {links} AS links "
        f"JOIN {chains} AS chains ON later = number",
    )
    within = (
        f"SELECT later, earlier, chance, half.root % {tasks} AS task FROM {half} AS half "
        f"JOIN {chains} AS chains ON earlier = number AND half.root = chains.root"
    )
    return ClusterTable(
        work.map(
            Transform("entities", partial(_clustered, cut), _LINKS, ClusterTable.schema),
            within,
            "task",
        )
    )


def _clustered(cut: float, links: pa.Table) -> pa.Table:
    numbers, places = np.unique(np.concatenate(links.columns[:2]), return_inverse=True)
    one, other = np.split(places, 2)
    roots = average_linkage(one, other, np.asarray(links["chance"]), cut)
    return pa.table([numbers, numbers[roots]], schema=ClusterTable.schema)


def _compared(sent: Broadcast, pairs: pa.Table) -> pa.Table:
    judge, fields = sent.open()
    a, b = ([as_texts(pairs[f"{side}_text{n}"]) for n in range(len(fields))] for side in "ab")
    none = np.zeros(len(pairs))
    return packed(pairs, agreements(judge, fields, a, b, len(pairs)), none, none)


def _random_agreements(judge: Judge, fields: Sequence[Field], records: Records) -> Agreements:
    size = len(records.sample)
    one, other = np.random.default_rng(0).integers(size, size=(2, min(_RANDOM_PAIRS, size * size)))
    a, b = (
        [records.values(n).take(side[one != other]) for n in range(len(fields))]
        for side in (one, other)
    )
    return agreements(judge, fields, a, b, len(a[0]))
