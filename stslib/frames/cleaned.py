"""The result of `clean`, which shows in a notebook what each rule removed."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stslib._errors import StsError
from stslib.filters.apply import Filtered
from stslib.frames.showing import Examples, Shown, Summary, bars
from stslib.judge.paraphrases import ParaphraseJudge
from stslib.models.scorer import Scorer
from stslib.reports.plain_text import losses_by_group, rule_effects, sample_text
from stslib.tables.scored import Scored
from stslib.text.pairs import as_texts

_OF_A_RULE, _DOUBTED = 3, 8  # rows that are shown


@dataclass(frozen=True, repr=False)
class Cleaned(Shown):
    """What `clean` kept and removed, in frames of the kind given. It unpacks into those two."""

    kept: Any
    removed: Any  # with sts_removed
    _result: dict[str, Any]
    _by: str | None
    _shown: Examples

    def __iter__(self) -> Iterator[Any]:
        return iter((self.kept, self.removed))

    @property
    def counts(self) -> dict[str, int]:
        """Of the rows that each rule removed."""
        return dict(self._result["removed"])

    @property
    def sample(self) -> dict[str, Any] | None:
        """With `sample`: the cut, its precision and recall, and each rule's part in those."""
        return self._result.get("sample")

    @property
    def by(self) -> pd.DataFrame | None:
        """With `by`: each group's rows, those removed, their share, and a column for each rule."""
        if not self._by:
            return None
        groups = pd.DataFrame(group | group["rules"] for group in self._result["by"])
        return groups.drop(columns="rules", errors="ignore")

    def plot(self, ax: Any = None) -> Any:
        """The rows that each rule removed. Gives the axes."""
        return bars(ax, self.counts, "rows removed")

    def plot_groups(self, ax: Any = None) -> Any:
        """The share of each group's rows that each rule removed."""
        if not self._by:
            raise StsError("this plot is of groups. Name their column with by=.")
        groups = self._result["by"]
        done = np.zeros(len(groups))
        for number, rule in enumerate(self.counts):
            shares = {
                group["value"]: 100 * group["rules"][rule] / group["rows"] for group in groups
            }
            label = f"% of rows removed, by {self._by}"
            hatch = "//" * (number // 10)  # there are only ten colours
            ax = bars(ax, shares, label, left=done.copy(), label=rule, hatch=hatch)
            done += list(shares.values())
        if not self.counts:
            return bars(ax, {group["value"]: 0 for group in groups}, "% of rows removed")
        ax.set(xlim=(0, 100))
        ax.figure.set_figheight(max(ax.figure.get_figheight(), 1 + 0.25 * len(self.counts)))
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        return ax

    def _headline(self) -> str:
        kept, rows = self._result["kept"], self._result["rows"]
        rules = ", ".join(f"{count:,} by {rule}" for rule, count in self.counts.items())
        counts = f"Kept {kept:,} of {rows:,} rows, and removed {rows - kept:,}"
        return f"{counts}: {rules}." if rules else f"{counts}."

    def _summaries(self) -> list[Summary]:
        found = []
        if self.sample:
            found.append(Summary(sample_text(self.sample), *rule_effects(self.sample)))
        if self._by:
            found.append(Summary("", *losses_by_group(self._by, self._result["by"])))
        return found

    def _examples(self) -> Examples:
        return self._shown


def examples_of(scored: Scored, cut: Filtered, scorer: Scorer) -> Examples:
    """A few of the rows that each rule removed. Those that the judge doubted have its reason."""
    a, b = scored.sides_sql
    reasons = list(cut.result["removed"])
    queries = [
        f"(SELECT {number} AS nth, {a} AS a, {b} AS b FROM {cut.removed} WHERE removed = "
        f"'{reason}' ORDER BY {scored.random_key_sql} "
        f"LIMIT {_DOUBTED if reason == 'min-confidence' else _OF_A_RULE})"
        for number, reason in enumerate(reasons)
    ]
    every = f"SELECT DISTINCT * FROM ({' UNION ALL '.join(queries)}) ORDER BY 1, 2, 3"
    found = scored.database.rows(every) if queries else []
    rows = []
    for number, one, other in found:
        note = reasons[number]
        if note == "min-confidence":
            verdict = ParaphraseJudge.of(scorer.languages).verdicts(
                *map(as_texts, ([one], [other]))
            )
            note += f" ({verdict['sts_reason'][0]})"
        rows.append((note, one, other))
    return Examples(("Removed by", "First sentence", "Second sentence"), rows, scorer)
