"""The last stage of `mine`: each text's best pairs, or each line's one translation.

Some lines are near to everything. So translations go by their margin (Artetxe and Schwenk, 2019):
how far a pair's score is above the mean of both lines' best few.
"""

from collections.abc import Iterable

import pyarrow as pa

from stslib.models.scorer import Scorer
from stslib.pipeline.engine import Database
from stslib.pipeline.sql import DOUBLE, LONG, Relation, literal, ranked, union
from stslib.pipeline.workspace import Within
from stslib.search.candidates import PAIR_KEYS, CandidateTable
from stslib.search.criteria import Criteria
from stslib.search.judging import RowJudge
from stslib.search.matches import best_of
from stslib.search.search import FIVE, SearchResult
from stslib.search.verdicts import verdicts_on

IDS = "sts_id", "sts_match_id"
_NEIGHBOURS = 4
_RESCORING_WEIGHT = 0.6  # of a slower model's score in a margin
_NEUTRAL_SCORE = 4.25  # which moves no margin


class PairTable(Relation):
    """Pairs of rows, by their numbers."""

    schema = pa.schema({"one": LONG, "other": LONG, "score": DOUBLE})


class MarginTable(PairTable):
    schema = PairTable.schema.append(pa.field("sts_margin", DOUBLE))


def best_pairs(found: SearchResult, count: int) -> PairTable:
    matches = found.matches()
    copies = found.texts.copies
    if found.search.others:  # every copy of a text gets that text's matches
        return PairTable(
            f"(SELECT later AS one, earlier AS other, score FROM {best_of(matches, count)} "
            f"UNION ALL SELECT number, earlier, score FROM {copies} "
            f"JOIN {best_of(matches, count)} ON original = later)"
        )
    # A copy is paired with the first, which stands for it in every other pair.
    either = union([matches, _reversed(matches)], "later, earlier, score")
    return PairTable(
        "(SELECT DISTINCT least(later, earlier) AS one, greatest(later, earlier) AS other, score "
        f"FROM {best_of(either, count)} UNION ALL SELECT original, number, {FIVE} FROM {copies})"
    )


def mutual_pairs(found: SearchResult, scorer: Scorer, min_margin: float) -> MarginTable:
    """The pairs that have the best margin of both their lines.

    If `scorer` is not the search's own model, it scores the likely pairs again.
    """
    search = found.search
    back = search.again("back", rows=search.others, others=search.rows).run()
    either = union([found.matches(), _reversed(back.matches())], "later, earlier, score")
    both = found.database.keep(
        "matches both ways",
        f"SELECT later, earlier, max(score) AS score FROM {either} GROUP BY later, earlier",
    )
    ours, theirs = (
        f"(SELECT later AS line, sum(score) / {2 * _NEIGHBOURS} AS usual "
        f"FROM {best_of(side, _NEIGHBOURS)} GROUP BY later)"
        for side in (both, _reversed(both))
    )
    pairs = (
        f"(SELECT later, earlier, score, score - ours.usual - theirs.usual AS margin "
        f"FROM {both} JOIN {ours} AS ours ON later = ours.line JOIN {theirs} AS theirs "
        "ON earlier = theirs.line)"
    )
    if scorer is not search.criteria.scorer and found.codebook:
        pairs = _rescored(found, scorer, pairs, min_margin)
    margins = (
        "(SELECT later AS one, earlier AS other, score, round(margin, 6) AS sts_margin "
        f"FROM {pairs})"
    )
    order = "sts_margin DESC, one, other"
    ranks = ranked(ranked(margins, "one", order), "other", order, "its_nth")
    return MarginTable(
        f"(SELECT one, other, score, sts_margin FROM {ranks} "
        f"WHERE nth + its_nth = 2 AND sts_margin >= {literal(min_margin)})"
    )


def with_ids(database: Database, pairs: str, keys: Iterable[str], width: int = 1) -> str:
    """Adds IDS, from a table for each side that has a row's number in c0 and its key in c1.

    Each row of the other side may have been searched as `width` texts.
    """
    for table, side, name in zip(keys, ("one", f"other DIV {width}"), IDS, strict=False):
        known = database.keep("pairs to be given keys", f"SELECT * FROM {pairs}")
        pairs = f"(SELECT known.*, c1 AS {name} FROM {table} JOIN {known} AS known ON c0 = {side})"
    return pairs


def _reversed(matches: str) -> str:
    return f"(SELECT earlier AS later, later AS earlier, score FROM {matches})"


def _rescored(found: SearchResult, scorer: Scorer, pairs: str, min_margin: float) -> str:
    """A slower model scores the pairs that it could lift over the cut, and moves their margins."""
    search = found.search
    least = min_margin - _RESCORING_WEIGHT * (5 - _NEUTRAL_SCORE)
    likely = found.database.keep(
        "likely translations", f"SELECT * FROM {pairs} WHERE margin >= {literal(least)}"
    )
    closer = verdicts_on(
        Within(search.work, "closer"),
        RowJudge(Criteria(scorer), search.goal),
        found.codebook,
        CandidateTable(f"(SELECT {PAIR_KEYS} FROM {likely})"),
        (search.rows, search.earlier),
        found.texts.size,
    )
    return (
        f"(SELECT later, earlier, closer.score, margin + {literal(_RESCORING_WEIGHT)} * "
        f"(closer.score - {literal(_NEUTRAL_SCORE)}) AS margin FROM {closer} AS closer "
        f"JOIN {likely} AS likely USING (later, earlier))"
    )
