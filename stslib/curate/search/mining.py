"""Which pairs `mine` gives: each text's best, or each line's one translation.

Some lines are near to everything. So translations go by their margin (Artetxe and Schwenk, 2019):
how far a pair's score is above the mean of both lines' best few.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import pyarrow as pa

from stslib._errors import StsError
from stslib.curate.search.criteria import MINED, Criteria, check_search
from stslib.curate.search.search import FIVE, Found
from stslib.curate.search.verdicts import best_of, verdicts_on
from stslib.models.scorer import Scorer
from stslib.pipeline.engine import Database, literal
from stslib.pipeline.workspace import Within

IDS = "sts_id", "sts_match_id"
MARGIN, TRANSLATION = 0.9, 2.5  # the least margin and score, by default
_SAY, _NEUTRAL = 0.6, 4.25  # of a dear model's score in a margin, and the score that moves none
_NEIGHBOURS, _SEARCHED = 4, 16  # a neighbour that is missed makes a margin seem wider


@dataclass(frozen=True)
class Mining:
    scorer: Scorer
    min_score: float | None
    top_k: int
    has_others: bool
    one_to_one: bool = False
    min_margin: float | None = None

    ORDER = "one, sts_score DESC, other"

    def __post_init__(self) -> None:
        check_search(self.scorer, self._least)
        if self.one_to_one and not self.has_others:
            raise StsError("--one-to-one pairs two corpora. Name the other with --against.")
        if self.min_margin is not None and not self.one_to_one:
            raise StsError("only --one-to-one has margins. Add it, or leave out --min-margin.")
        if not isinstance(self.min_margin, Real | None):
            raise StsError(f"the lowest margin is {self.min_margin!r}. Give a number.")

    @property
    def settings(self) -> dict[str, Any]:
        margin = MARGIN if self.min_margin is None else self.min_margin
        own = {"min_margin": margin} if self.one_to_one else {"top_k": self.top_k}
        return {"min_score": self._least, **own}

    @property
    def criteria(self) -> Criteria:
        if self.one_to_one:
            return Criteria(self._screen, 0, _SEARCHED)
        return Criteria(self.scorer, self._least, self.top_k)

    @property
    def added(self) -> list[pa.Field]:
        has = {"sts_margin": self.one_to_one, "sts_label": self.scorer.traits.label_range}
        return [pa.field(name, pa.float64()) for name in has if has[name]]

    def pairs(self, found: Found) -> str:
        """From a search by `criteria`. A pair has its score on the model's own scale too."""
        low, high = self.scorer.traits.label_range or (0, 5)
        label = f"{literal(low)} + sts_score * {literal((high - low) / 5)}"
        links = self._by_margin(found) if self.one_to_one else _best_links(found, self.top_k)
        return f"(SELECT *, {label} AS sts_label FROM {found.described(links)})"

    def _by_margin(self, found: Found) -> str:
        search = found.search
        assert search.others
        back = replace(
            search.again("back", search.criteria), rows=search.others, others=search.rows
        )
        both = search.work.database.keep(
            "matches both ways",
            "SELECT later, earlier, max(score) AS score "
            f"FROM (SELECT later, earlier, score FROM {found.matches()} UNION ALL "
            f"SELECT earlier, later, score FROM {back.run().matches()}) GROUP BY later, earlier",
        )
        turned = f"(SELECT earlier AS later, later AS earlier, score FROM {both})"
        ours, theirs = (
            f"(SELECT later AS line, sum(score) / {2 * _NEIGHBOURS} AS usual "
            f"FROM {best_of(side, _NEIGHBOURS)} GROUP BY later)"
            for side in (both, turned)
        )
        pairs = (
            f"(SELECT later, earlier, score, score - ours.usual - theirs.usual AS margin "
            f"FROM {both} JOIN {ours} AS ours ON later = ours.line JOIN {theirs} AS theirs "
            "ON earlier = theirs.line)"
        )
        margins = (
            "(SELECT later AS one, earlier AS other, score, round(margin, 6) AS sts_margin "
            f"FROM {self._looked_at_closer(found, pairs)})"
        )
        rank = "row_number() OVER (PARTITION BY {} ORDER BY sts_margin DESC, one, other)"
        ranked = (
            f"(SELECT *, {rank.format('one')} + {rank.format('other')} AS ranks FROM {margins})"
        )
        return (
            f"(SELECT * FROM {ranked} WHERE ranks = 2 AND score >= {literal(self._least)} "
            f"AND sts_margin >= {literal(self.settings['min_margin'])})"
        )

    @property
    def _screen(self) -> Scorer:
        """It gives the margins. A dear model of many languages is spared the lines' neighbours."""
        return self.scorer if self.scorer.languages == ["en"] else self.scorer.quick

    def _looked_at_closer(self, found: Found, pairs: str) -> str:
        """The dear model scores the pairs that it could lift over the cut, and moves margins."""
        search, least = found.search, self.settings["min_margin"] - _SAY * (5 - _NEUTRAL)
        if self._screen is self.scorer or not (found.survey and search.others):
            return pairs
        likely = search.work.database.keep(
            "likely translations", f"SELECT * FROM {pairs} WHERE margin >= {literal(least)}"
        )
        work, criteria = Within(search.work, "closer"), Criteria(self.scorer, 0, 1)
        sides = search.rows, search.others
        closer = verdicts_on(work, criteria, found.survey, likely, sides, found.texts.extent)
        return (
            f"(SELECT later, earlier, closer.score, margin + {literal(_SAY)} * "
            f"(closer.score - {literal(_NEUTRAL)}) AS margin FROM {closer} AS closer "
            f"JOIN {likely} AS likely USING (later, earlier))"
        )

    @property
    def _least(self) -> float:
        usual = TRANSLATION if self.one_to_one else MINED
        return usual if self.min_score is None else self.min_score


def with_ids(database: Database, pairs: str, keys: Iterable[str]) -> str:
    """From a table for each side, if there are any, with a row's number in c0 and its key in c1."""
    for table, side, name in zip(keys, ("one", "other"), IDS, strict=False):
        known = database.keep("pairs to be given keys", f"SELECT * FROM {pairs}")
        pairs = f"(SELECT known.*, c1 AS {name} FROM {table} JOIN {known} AS known ON c0 = {side})"
    return pairs


def _best_links(found: Found, count: int) -> str:
    matches, copies = found.matches(), found.texts.copies
    if found.search.others:  # every copy of a text gets that text's matches
        return (
            f"(SELECT later AS one, earlier AS other, score FROM {best_of(matches, count)} "
            f"UNION ALL SELECT number, earlier, score FROM {copies} "
            f"JOIN {best_of(matches, count)} ON original = later)"
        )
    # A copy is paired with the first, which stands for it in every other pair.
    either = (
        f"(SELECT later, earlier, score FROM {matches} "
        f"UNION ALL SELECT earlier, later, score FROM {matches})"
    )
    return (
        "(SELECT DISTINCT least(later, earlier) AS one, greatest(later, earlier) AS other, score "
        f"FROM {best_of(either, count)} UNION ALL SELECT original, number, {FIVE} FROM {copies})"
    )
