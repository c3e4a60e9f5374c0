"""Which pairs `mine` gives: each text's best, or each line's one translation.

Some lines are near to everything. So translations go by their margin (Artetxe and Schwenk, 2019):
how far a pair's score is above the mean of both lines' best few.
"""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import pyarrow as pa

from stslib._errors import StsError
from stslib.curate.search.criteria import MINED, Criteria, check_search
from stslib.curate.search.search import Search, best_of
from stslib.models.scorer import Scorer
from stslib.pipeline.engine import literal

MARGIN, TRANSLATION = 0.9, 2.5  # the least margin and score, by default
_NEIGHBOURS = 4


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
            return Criteria(self.scorer, 0, _NEIGHBOURS, searches_crowds=False)
        return Criteria(self.scorer, self._least, self.top_k)

    @property
    def added(self) -> list[pa.Field]:
        names = ["sts_margin"] * self.one_to_one + ["sts_label"] * bool(
            self.scorer.traits.label_range
        )
        return [pa.field(name, pa.float64()) for name in names]

    def pairs(self, search: Search) -> str:
        """The search is by `criteria`. A pair has its score on the model's own scale too."""
        low, high = self.scorer.traits.label_range or (0, 5)
        label = f"{literal(low)} + sts_score * {literal((high - low) / 5)}"
        return f"(SELECT *, {label} AS sts_label FROM {self._pairs(search)})"

    def _pairs(self, search: Search) -> str:
        if not (self.one_to_one and search.others):
            return search.pairs()
        back = replace(
            search.again("back", search.criteria), rows=search.others, others=search.rows
        )
        both = search.work.database.keep(
            f"SELECT later, earlier, max(score) AS score FROM (SELECT * FROM {search.matches} "
            f"UNION ALL SELECT earlier, later, score FROM {back.matches}) GROUP BY later, earlier"
        )
        turned = f"(SELECT earlier AS later, later AS earlier, score FROM {both})"
        ours, theirs = (
            f"(SELECT later AS line, sum(score) / {2 * _NEIGHBOURS} AS usual "
            f"FROM {best_of(side, _NEIGHBOURS)} GROUP BY later)"
            for side in (both, turned)
        )
        margins = (
            "(SELECT later AS one, earlier AS other, score, "
            f"round(score - ours.usual - theirs.usual, 6) AS sts_margin FROM {both} "
            f"JOIN {ours} AS ours ON later = ours.line JOIN {theirs} AS theirs "
            "ON earlier = theirs.line)"
        )
        rank = "row_number() OVER (PARTITION BY {} ORDER BY sts_margin DESC, one, other)"
        ranked = (
            f"(SELECT *, {rank.format('one')} + {rank.format('other')} AS ranks FROM {margins})"
        )
        return search.described(
            f"(SELECT * FROM {ranked} WHERE ranks = 2 AND score >= {literal(self._least)} "
            f"AND sts_margin >= {literal(self.settings['min_margin'])})"
        )

    @property
    def _least(self) -> float:
        usual = TRANSLATION if self.one_to_one else MINED
        return usual if self.min_score is None else self.min_score
