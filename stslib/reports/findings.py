"""What the report knows about a scored table. Its size does not grow with the table's."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from stslib.tables.record import Record

SCORE_BINS = 20
OVERLAP_BINS = 10


class Example(NamedTuple):
    a: str
    b: str
    score: float
    gold: float | None


class Gold(NamedTuple):
    column: str
    pairs: int
    pearson: float
    spearman: float | None
    ranked: int  # the pairs that Spearman is taken over
    worst: list[Example]
    good_from: float  # the lowest label that counts as good
    counts: np.ndarray  # by bin of score: the labelled pairs, and the good ones among them

    def at_cut(self, first_bin: int) -> tuple[float | None, float | None]:
        """The precision and recall of keeping the scores from this bin on."""
        labelled, good = self.counts[first_bin:].sum(axis=0)
        all_good = self.counts[:, 1].sum()
        return good / labelled if labelled else None, good / all_good if all_good else None


class Category(NamedTuple):
    name: str
    rows: int  # of the sample
    examples: list[Example]


class Health(NamedTuple):
    sampled: int
    languages: list[Category]
    junk: list[Category]
    duplicates: int  # of all the scored rows: those that repeat an earlier pair
    commonest: list[tuple[int, Example]]


class Group(NamedTuple):
    name: str
    rows: int
    mean: float
    margin: float | None  # half of the mean's 95% interval
    close: float  # the share that scores 4 or more
    empty: int  # of its rows. They count as 0
    unscored: int  # for other reasons. They are left out


class Difference(NamedTuple):
    """Between two groups' mean scores, over the items that both have."""

    better: str
    worse: str
    items: int
    difference: float
    low: float  # of its 95% interval
    high: float
    p: float


class GroupComparison(NamedTuple):
    column: str
    groups: list[Group]  # the largest, best first
    left_out: int
    paired_on: str | None
    differences: list[Difference]


@dataclass(frozen=True)
class Findings:
    table: str
    record: Record
    counts: np.ndarray  # of all the rows, by bin of score
    mean: float | None
    grid: np.ndarray  # a sample's rows, by score and by wording overlap
    errors: list[tuple[str, int, str]]  # a reason, its rows, and one of them
    samples: list[Example]
    gold: Gold | None
    health: Health
    comparison: GroupComparison | None

    @property
    def scored(self) -> int:
        return int(self.counts.sum())

    @property
    def unscored(self) -> int:
        return sum(count for _, count, _ in self.errors)

    @property
    def edges(self) -> np.ndarray:
        return np.linspace(0, 5, SCORE_BINS + 1)

    @property
    def kept(self) -> np.ndarray:
        """The rows with a score from each bin's lower edge."""
        return np.cumsum(self.counts[::-1])[::-1]

    def to_dict(self) -> dict[str, Any]:
        health, gold, compared = self.health, self.gold, self.comparison
        shares = {
            name: {kind.name: kind.rows / health.sampled for kind in kinds}
            for name, kinds in (("languages", health.languages), ("junk", health.junk))
        }
        measured = ("column", "pairs", "pearson", "spearman")
        return {
            "model": self.record.signature.get("model"),
            "rows": self.scored + self.unscored,
            "scored": self.scored,
            "mean": self.mean,
            "errors": {reason: count for reason, count, _ in self.errors},
            "kept_from": {f"{e:g}": int(n) for e, n in zip(self.edges, self.kept, strict=False)},
            "sampled": health.sampled,
            **shares,
            "duplicates": health.duplicates,
            "labels": gold and {name: getattr(gold, name) for name in measured},
            "groups": compared and [group._asdict() for group in compared.groups],
            "differences": compared and [each._asdict() for each in compared.differences],
        }
