"""The contenders of a join on several fields, or on one that holds no text.

The main field gives a pair its odds, as in a join on that field alone. Each other field adds its
evidence, so one that tells nothing changes nothing.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.judge.fields.comparison import BLANK, SAME, Field, agreements, main_field
from stslib.judge.fields.values import Kind
from stslib.judge.fields.weights import VETO, Weights, weights_between
from stslib.judge.matcher.contest import NONE, Contest
from stslib.judge.matcher.likeness import plainly
from stslib.judge.matcher.matcher import NO_MATCH, Matcher
from stslib.judge.matcher.rarities import Rarities
from stslib.pipeline.engine import Broadcast, Database
from stslib.pipeline.sql import LONG, among, literal
from stslib.pipeline.workspace import Transform
from stslib.search.agreements import (
    AgreementTable,
    OddsTable,
    packed,
    sampled_agreements,
    unpacked,
    weighed,
)
from stslib.search.candidates import PAIR_KEYS
from stslib.search.join.contenders import ContenderTable
from stslib.search.keys import combined
from stslib.search.records import (
    Records,
    collected,
    identity_of,
    pairs_in_a_task,
    record_candidates,
    sample_share,
)
from stslib.search.search import Search
from stslib.search.verdicts import with_texts
from stslib.text.hashing import index_of
from stslib.text.pairs import as_texts

_FIRMEST = 6.0  # log odds that the main field gives at most, for or against
_UNKNOWN = -3.0  # and if it is blank
_WEIGHED = 6  # of a left row's candidates, by the main field. The others are taken to be unlike
_FEWEST_CANDIDATES = 8  # columns, of which a Contest takes some for the crowd
_LEARNED_FROM = 10_000  # left rows
_HOPELESS = -12.0  # log odds


class FieldEvidence(NamedTuple):
    """What a join has learned of its fields."""

    fields: list[Field]
    main: int
    weights: Weights  # of the others
    pairs: AgreementTable

    @property
    def others(self) -> list[Field]:
        return _without(self.fields, self.main)

    def described(self) -> list[dict[str, Any]]:
        """Each field's name and kind, and but for the main one, its weight at each level."""
        main = self.fields[self.main]
        others = (
            {"field": each.name, "kind": each.kind.value, "weights": self.weights.described(n)}
            for n, each in enumerate(self.others)
        )
        return [{"field": main.name, "kind": main.kind.value, "weights": None}, *others]

    def of(self, database: Database, pairs: str) -> dict[tuple[int, int], dict[str, float]]:
        """What each field gave to a few pairs, by their numbers."""
        rows = collected(
            database, f"SELECT * FROM {among(self.pairs, pairs, PAIR_KEYS)}", AgreementTable.schema
        )
        evidence = np.column_stack(
            [rows["odds"], self.weights.evidence(unpacked(rows, len(self.others)))]
        )
        names = [each.name for each in (self.fields[self.main], *self.others)]
        numbers = zip(rows["later"].to_pylist(), rows["earlier"].to_pylist(), strict=True)
        return {
            pair: dict(zip(names, own, strict=True))
            for pair, own in zip(numbers, evidence, strict=True)
        }


def contenders_by_fields(
    search: Search, fields: list[Field], left: Records, right: Records, keeps_all: bool
) -> tuple[ContenderTable, FieldEvidence]:
    """Unless it `keeps_all`, hopeless pairs are left out."""
    work, database = search.work, search.work.database
    main = main_field(fields)
    matcher = Matcher.of(search.criteria.scorer)
    rarities = Rarities.of(
        matcher.judge.vocabulary, plainly(left.values(main)), plainly(right.values(main))
    )
    pairs = record_candidates(search, fields, [left, right])

    search.progress.begin("comparing fields")
    query, given = with_texts(database, pairs, (left.texts.rows, right.texts.rows))
    tasks = 1 + database.count(pairs) // pairs_in_a_task(left)
    sent = work.broadcast(
        (matcher, rarities, fields), (search.criteria.signature, identity_of(fields))
    )
    given = given.append(pa.field("task", LONG))
    transform = Transform("agreements", partial(_compared, sent), given, AgreementTable.schema)
    compared = AgreementTable(
        work.map(transform, f"SELECT *, later % {tasks} AS task FROM ({query}) AS pairs", "task")
    )

    sample = sampled_agreements(
        database, compared, left.texts, sample_share(left.texts, _LEARNED_FROM)
    )
    later, earlier = (
        np.unique(sample[side], return_inverse=True)[1] for side in ("later", "earlier")
    )
    weights = weights_between(
        unpacked(sample, len(fields) - 1), later, earlier, np.asarray(sample["odds"])
    )
    odds = weighed(work, compared, weights, -np.inf if keeps_all else _HOPELESS)
    return _with_chances(database, odds, weights.taken), FieldEvidence(
        fields, main, weights, compared
    )


def _with_chances(database: Database, pairs: OddsTable, taken: float) -> ContenderTable:
    """A left row's contenders share its chances. One whose right row is `taken` loses some."""

    def with_chance(rows: str, odds: str) -> str:
        raised = f"exp(least({odds}, 50))"
        chance = f"{raised} / (1 + sum({raised}) OVER (PARTITION BY later))"
        return f"(SELECT later, earlier, sts_score, odds, {chance} AS chance FROM {rows})"

    claims = "OVER (PARTITION BY earlier ORDER BY round(chance, 2) DESC, odds DESC, later)"
    surer = f"CASE WHEN row_number() {claims} = 1 THEN 0 ELSE first_value(chance) {claims} END"
    rivals = f"(SELECT *, {surer} AS surer FROM {with_chance(pairs, 'odds')})"
    found = with_chance(rivals, f"odds + {literal(taken)} * surer")
    query = f"SELECT later, earlier, sts_score, round(chance, 4) AS chance FROM {found}"
    return ContenderTable(database.keep("kept contenders", query))


def _compared(sent: Broadcast, pairs: pa.Table) -> pa.Table:
    matcher, rarities, fields = sent.open()
    pairs = pairs.sort_by([("later", "ascending"), ("earlier", "ascending")])
    a, b = ([as_texts(pairs[f"{side}_text{n}"]) for n in range(len(fields))] for side in "ab")
    main = main_field(fields)
    if fields[main].kind is Kind.TEXT:
        odds, scores = _by_the_matcher(
            matcher, rarities, np.asarray(pairs["later"]), a[main], b[main]
        )
    else:
        levels, _ = fields[main].agreement(matcher.judge, a[main], b[main])
        odds = np.select([levels == SAME, levels == BLANK], [_FIRMEST, _UNKNOWN], -_FIRMEST)
        scores = 5.0 * (levels == SAME)
    others, a, b = (_without(each, main) for each in (fields, a, b))
    found = agreements(matcher.judge, others, a, b, len(pairs))
    return packed(pairs, found, odds, np.nan_to_num(scores))


def _by_the_matcher(
    matcher: Matcher, rarities: Rarities, later: np.ndarray, a: pa.Array, b: pa.Array
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's log odds and score. A left row's pairs come together."""
    _, firsts, rows = np.unique(later, return_index=True, return_inverse=True)
    theirs = b.dictionary_encode()
    left, right = matcher.side(a.take(firsts)), matcher.side(theirs.dictionary)
    places = np.asarray(theirs.indices, np.int64)
    ranks = np.arange(len(rows)) - firsts[rows]
    is_blank = np.asarray(pc.or_(pc.equal(a, ""), pc.equal(b, "")))
    candidates = np.full((len(firsts), max(ranks.max() + 1, _FEWEST_CANDIDATES)), NONE)
    candidates[rows, ranks] = np.where(is_blank, NONE, places)

    odds, scores = np.full(len(a), -_FIRMEST), np.zeros(len(a))
    contest = Contest.of(left, right, candidates, rarities.trigrams, _WEIGHED)
    is_weighed = np.zeros(len(a), bool)
    if len(contest.rows):
        own, scored = matcher.odds(left, right, contest, rarities)
        own = np.where(np.isfinite(own), own.clip(-_FIRMEST, _FIRMEST) - NO_MATCH, -_FIRMEST - VETO)
        # Of right texts that are spelt alike, the contest has one. It stands for them all.
        contenders = index_of(combined(contest.rows.astype(np.uint64), right.keys[contest.places]))
        found = contenders.find(combined(rows.astype(np.uint64), right.keys[places]))
        is_weighed = found >= 0
        odds[is_weighed], scores[is_weighed] = own[found[is_weighed]], scored[found[is_weighed]]
    scores[~is_weighed] = matcher.scorer.quick.scores(a.filter(~is_weighed), b.filter(~is_weighed))
    return np.where(is_blank, _UNKNOWN, odds), scores


def _without(items: Sequence[Any], place: int) -> list[Any]:
    return [*items[:place], *items[place + 1 :]]
