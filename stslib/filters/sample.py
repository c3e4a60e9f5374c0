"""What a cut does to a whole table, as far as some labelled pairs can tell."""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from stslib._errors import StsError
from stslib.filters.apply import failures
from stslib.filters.rules import RULES
from stslib.filters.rules.copies import DEDUPE
from stslib.filters.rules.rule import Context, Settings
from stslib.filters.rules.scores import TOP, UNSCORED
from stslib.filters.rules.where import WHERE, tested
from stslib.judge.paraphrases import ParaphraseJudge
from stslib.models.training.labelled import Labelled
from stslib.models.training.labels import lowest_good
from stslib.pipeline.workspace import Within
from stslib.tables.scored import Scored
from stslib.text.pairs import as_texts
from stslib.text.wording import pair_keys

log = logging.getLogger(__name__)

_Z = 1.96  # standard errors, for a 95% interval
_NOT_BY_THE_PAIR = UNSCORED, WHERE, DEDUPE, TOP


class _InTable(NamedTuple):
    """How the table has each pair of a sample. A pair that it lacks counts as one row."""

    scores: np.ndarray  # NaN for such a pair
    rows: np.ndarray
    meeting: np.ndarray  # those of its rows that meet --where


@dataclass(frozen=True)
class Sample:
    is_good: np.ndarray
    good_from: float
    weights: np.ndarray
    measures: dict[str, np.ndarray]  # by the setting that cuts at it
    passing: dict[str, np.ndarray]  # by reason: the share of a pair's rows that its rule keeps

    @classmethod
    def of(cls, job: Context, pairs: Labelled, good_from: float | None) -> "Sample":
        """Tries each rule on the pairs, by itself."""
        a, b = _sides(job, pairs)
        scores, rows, meeting = _in_table(job, a, b)
        if len(lacked := np.flatnonzero(np.isnan(scores))):
            scores[lacked] = job.scorer().scores(a.take(lacked), b.take(lacked))
        if not (usable := pairs.usable(~np.isnan(scores))).any():
            raise StsError("no pair of the sample has both a score and a label. Check --label.")
        a, b, scores = a.filter(usable), b.filter(usable), scores[usable]
        passing = _passing(job, a, b, scores)
        if WHERE.applies(job.settings):
            passing["where"] = (meeting / rows)[usable]
        if DEDUPE.applies(job.settings):
            passing["duplicate"] = 1 / meeting.clip(1)[usable]
        measures = {"min_score": scores}
        if "min_confidence" in job.settings:
            judge = ParaphraseJudge.of(job.scored.record.languages)
            measures["min_confidence"] = np.nan_to_num(judge.confidences(a, b), nan=1)
        labels = pairs.labels[usable]
        good_from = lowest_good(labels) if good_from is None else good_from
        weights = _spread(pairs.weights, usable)
        return cls(labels >= good_from, good_from, weights, measures, passing)

    def cut_at(self, setting: str, least: float, reason: str = "") -> "Sample":
        is_kept = self.measures[setting] >= least
        return replace(self, passing=self.passing | {reason or _reason(setting): is_kept})

    def cut_for(self, precision: float, movable: list[str]) -> Settings:
        """Of these settings, moves the one that reaches the precision with the most recall."""
        reached = []
        highest = 0.0
        for setting in movable:
            order = np.argsort(-self.measures[setting], kind="stable")
            cuts = self.measures[setting][order]
            kept = (self.weights * self._kept(but=_reason(setting)))[order]
            hits = np.cumsum(kept * self.is_good[order])
            precisions = hits / np.cumsum(kept).clip(1e-9)
            ends = np.flatnonzero(np.diff(cuts, append=-1) < 0)
            highest = max(highest, precisions[ends].max())
            # A cut at a row that other rules remove would claim more than the sample shows.
            ends = ends[(precisions[ends] >= precision - 1e-9) & (hits[ends] > 0)]
            if len(ends):
                first = ends[np.cumsum(kept)[ends] == np.cumsum(kept)[ends[-1]]][0]
                reached.append((hits[first], {setting: float(cuts[first])}))
        if not reached:
            raise StsError(
                f"no cut reaches a precision of {precision:g} on the sample, taking labels from "
                f"{self.good_from:g} as good. The best is {highest:.3f}.\n"
                "Ask for less, or set --good-from."
            )
        return max(reached, key=lambda found: found[0])[1]

    @property
    def figures(self) -> dict[str, Any]:
        """A rule's gain and cost are what precision and recall would change by without it."""
        whole = self._measured()
        rules = {}
        for reason, passes in self.passing.items():
            if (passes < 1).any():
                without = self._measured(but=reason)
                rules[reason] = {
                    "precision_gained": _less(whole["precision"], without["precision"]),
                    "recall_lost": _less(without["recall"], whole["recall"]),
                }
        counts = {"labelled": len(self.weights), "kept": int((self._kept() > 0).sum())}
        return counts | whole | {"rules": rules}

    def _measured(self, but: str = "") -> dict[str, Any]:
        kept = self._kept(but)
        shares = {
            "precision": _share(self.is_good, self.weights * kept),
            "recall": _share(kept, self.weights * self.is_good),
        }
        found = {name: share for name, (share, _) in shares.items()}
        return found | {f"{name}_interval": ends for name, (_, ends) in shares.items()}

    def _kept(self, but: str = "") -> np.ndarray:
        others = [passes for reason, passes in self.passing.items() if reason != but]
        return np.asarray(np.prod([np.ones(len(self.weights)), *others], axis=0))


def _sides(job: Context, pairs: Labelled) -> tuple[pa.Array, pa.Array]:
    """Of several references, the rules see the one that scores best."""
    others = pairs.b
    if any(isinstance(each, list) for each in others):
        best = job.scorer().for_references().columns(pairs.a, others)["sts_best"].to_pylist()
        others = [nth and each[nth - 1] for each, nth in zip(others, best, strict=True)]
    return as_texts(pairs.a), as_texts(others)


def _in_table(job: Context, a: pa.Array, b: pa.Array) -> _InTable:
    """A spreadsheet may have respelt a text, so a pair is known as --dedupe knows it."""
    scored = job.scored
    keys = np.asarray(pair_keys(a.fill_null(""), b.fill_null(""))) // 2
    wanted = scored.database.load(pa.table({"pair": np.unique(keys)})).named
    rows = f"(SELECT *, CAST(NULL AS STRING) AS removed, true AS is_met FROM {scored.view.name})"
    if WHERE.applies(job.settings):
        rows = tested(scored, job.settings["where"], rows)
    sides = ", ".join(scored.sides_sql)
    key = scored.database.call(pair_keys, "bigint", *scored.sides_sql)
    found = scored.database.rows(
        f"SELECT pair, {sides}, max({scored.score_sql}), count(*), "
        f"count(CASE WHEN is_met THEN 1 END) FROM (SELECT *, {key} DIV 2 AS pair FROM {rows} "
        f"WHERE {scored.score_sql} IS NOT NULL) AS own JOIN {wanted} AS wanted USING (pair) "
        "GROUP BY 1, 2, 3 ORDER BY 4"
    )
    scores = dict[Any, float]()
    counts, meeting = Counter[int](), Counter[int]()
    for pair, one, other, score, count, met in found:
        scores[pair] = scores[one, other] = score
        counts[pair] += count
        meeting[pair] += met
    if WHERE.applies(job.settings) and (lacked := sum(key not in counts for key in keys)):
        log.warning("the table lacks %d pairs of the sample, so they pass --where.", lacked)
    texts = zip(a.to_pylist(), b.to_pylist(), strict=True)
    return _InTable(
        np.array([scores.get(t, scores.get(k, np.nan)) for t, k in zip(texts, keys, strict=True)]),
        np.array([counts.get(key, 1) for key in keys]),
        np.array([meeting.get(key, 1) for key in keys]),
    )


def _passing(job: Context, a: pa.Array, b: pa.Array, scores: np.ndarray) -> dict[str, np.ndarray]:
    """By the reasons of the rules that look at one pair alone."""
    numbers = np.arange(len(scores))
    rows = pa.table({"a": a, "b": b, "sts_score": scores, "sts_number": numbers})
    record = replace(job.scored.record, a="a", b="b", more=[])
    database = job.scored.database
    own = job._replace(
        scored=Scored("the sample", record, database, database.load(rows)),
        workspace=lambda: Within(job.workspace(), "sample"),
    )
    rules = (r for r in RULES if r.applies(job.settings) and r not in _NOT_BY_THE_PAIR)
    found = (item for rule in rules for item in failures(own, rule).items())
    return {reason: ~np.isin(numbers, failing) for reason, failing in found}


def _spread(weights: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """A row that was skipped leaves its weight to the others of its band of scores."""
    _, bands, sizes = np.unique(weights, return_inverse=True, return_counts=True)
    left = np.bincount(bands, usable)
    return np.asarray(weights[usable] * sizes[bands[usable]] / left[bands[usable]])


def _share(values: np.ndarray, weights: np.ndarray) -> tuple[float | None, list[float] | None]:
    """The weighted mean, and Wilson's interval at Kish's effective sample size."""
    if not weights.any():
        return None, None
    share = float(np.average(values, weights=weights))
    pull = _Z**2 * (weights**2).sum() / weights.sum() ** 2
    middle = (share + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * share * max(0, 1 - share) + pull**2 / 4) / (1 + pull)
    return share, [max(0.0, float(middle - margin)), min(1.0, float(middle + margin))]


def _less(one: float | None, other: float | None) -> float | None:
    return None if one is None or other is None else one - other


def _reason(setting: str) -> str:
    return setting.replace("_", "-")
