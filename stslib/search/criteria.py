"""The settings of a search: what counts as a match, and what the matches are for."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from stslib._errors import StsError
from stslib.judge.judge import Judge
from stslib.judge.verdict import STRICT
from stslib.models.scorer import Scorer
from stslib.pipeline.engine import Broadcast
from stslib.pipeline.sql import literal
from stslib.pipeline.workspace import Workspace
from stslib.tables.resuming import BY_SCORE_ALONE

MINED = 4.0  # the lowest score of a mined pair, by default
SCORE_ALONE = 4.3  # and of a duplicate, where there is no judge
LIKELY = 0.5  # the confidence from which a duplicate that stays is counted, or `split` links it
GENEROUS = 0.2  # the confidence of a leak, which is worse to miss than a row is to lose
THOROUGH = 16  # candidates, where all of a row's matches count and not just its first


class Cuts(NamedTuple):
    """The lowest score and confidence of a match, as the user gave them."""

    min_score: float | None = None
    min_confidence: float | None = None
    by_score_alone: bool = False

    def check(self) -> None:
        if (least := self.min_confidence) is None:
            return
        if not (isinstance(least, Real) and 0 < float(least) <= 1):
            raise StsError(
                f"the lowest confidence is {least!r}. Give a share above 0, such as 0.8."
            )
        if self.by_score_alone:
            raise StsError("--by-score-alone has no confidence. Leave it or --min-confidence out.")


@dataclass(frozen=True)
class Criteria:
    """What counts as a match."""

    scorer: Scorer
    min_score: float = 0
    judge: Judge | None = None  # without one, the score alone decides
    min_confidence: float = 1
    given: Cuts = Cuts()  # unless it has `min_score`, a judge takes that only as how far to look

    def __post_init__(self) -> None:
        if not (isinstance(self.min_score, Real) and 0 <= float(self.min_score) <= 5):
            raise StsError(f"the lowest score is {self.min_score!r}. Give a number from 0 to 5.")
        self.scorer.vectors(pa.array([], pa.large_string()))  # refuses a model that has none

    @classmethod
    def of(cls, scorer: Scorer, given: Cuts, usual_confidence: float = STRICT) -> "Criteria":
        """The criteria for rows that are the same item.

        The judge decides, unless it is declined.
        """
        given.check()
        judge = None if given.by_score_alone else Judge.of(scorer)
        usual_score = judge.lowest_score if judge else SCORE_ALONE
        min_score = usual_score if given.min_score is None else given.min_score
        return cls(scorer, min_score, judge, given.min_confidence or usual_confidence, given)

    @property
    def measure(self) -> str:
        """The column of the verdicts that decides."""
        return "confidence" if self.judge else "score"

    @property
    def cut(self) -> float:
        return self.min_confidence if self.judge else self.min_score

    def at(self, cut: float) -> "Criteria":
        return replace(self, min_confidence=cut) if self.judge else replace(self, min_score=cut)

    @property
    def are_same(self) -> str:
        """The SQL condition under which a verdict is a match."""
        return f"{self.measure} >= {literal(self.cut)}"

    @property
    def signature(self) -> dict[str, Any]:
        model = self.scorer.signature["model"]
        return vars(self) | {"model": model, "scorer": None, "judge": self.judge_name}

    @property
    def judge_name(self) -> str:
        return self.judge.name if self.judge else BY_SCORE_ALONE

    @property
    def effort(self) -> float:
        """How much longer a verdict takes than a score by the default model."""
        return 1 if self.scorer.quick is self.scorer else 8

    def broadcast(self, work: Workspace) -> Broadcast:
        return work.broadcast(self, self.signature)


class Goal(NamedTuple):
    """What a search ends in, which decides how widely it looks."""

    end: Literal["survivors", "clusters", "pairs", "best match"]
    candidates: int  # for each text
    keeps_misses: bool = False  # pairs that are alike but not the same get verdicts too

    @classmethod
    def pairs(cls, top_k: int) -> "Goal":
        """Codes rank only roughly, so there are more candidates than pairs are wanted."""
        return cls("pairs", max(2 * top_k, THOROUGH))


SURVIVORS = Goal("survivors", 5)  # a row needs only one match with a kept one
CLUSTERS = Goal("clusters", THOROUGH)
