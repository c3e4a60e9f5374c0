"""How likely it is that two texts say the same, however boldly one rewords the other.

A rewording may lose a "not" or spell out a number, so here a veto is only one more signal.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from stslib._home import SHIPPED
from stslib._store import Arrays, Folder
from stslib.judge.alignment import Alignment
from stslib.judge.judge import UNLIKE, Judge, table_for
from stslib.judge.network import log_odds
from stslib.judge.odds import expit
from stslib.judge.signals import Signals
from stslib.judge.vetoes import VETOES, vetoes_in
from stslib.models.documents import are_documents
from stslib.models.protocol import ColumnMaker
from stslib.models.references import BestReference
from stslib.models.scorer import Scorer, in_threads
from stslib.text.languages import is_foreign
from stslib.text.pairs import as_texts, batches
from stslib.text.remainders import Remainders, bare, remainders

NAME = "paraphrases-1"  # it changes whenever the verdicts do
VERDICT = pa.schema({"sts_confidence": pa.float64(), "sts_reason": pa.string()})
_REASONS = pa.array(["copy", "reworded", *VETOES, "words", "score", "passages", "language"])
_SCORE, _PASSAGES, _LANGUAGE = range(len(_REASONS))[-3:]
IN_DOUBT = -3.0, 1.5  # log odds
_LARGER = 4  # times a scorer's batch, since few pairs of it are judged
_LIKELY = 0.5  # the confidence from which the reason is "reworded"


@dataclass(frozen=True)
class ParaphraseJudge:
    judge: Judge  # of a shipped model, so that a verdict hangs on its pair alone
    weights: Arrays
    checks_languages: bool  # for a model that may know more of them than the judge does

    @classmethod
    def of(cls, languages: list[str]) -> "ParaphraseJudge":
        """For the pairs that a model of these languages has scored."""
        return cls(*_shipped(table_for(languages)), not languages)

    def verdicts(self, a: pa.Array, b: pa.Array, scores: np.ndarray | None = None) -> pa.Table:
        """Gives VERDICT. `scores` are the judge's own model's, if those are at hand."""
        scores = self.judge.base.scores(a, b) if scores is None else scores
        confidences = np.zeros(len(a))
        reasons = np.full(len(a), _SCORE)
        rows = np.flatnonzero(scores >= UNLIKE)
        whole = Remainders.whole(a.take(rows), b.take(rows))
        is_long = are_documents(whole.a) | are_documents(whole.b)
        for some in whole.batches():
            if len(short := some[~is_long[some]]):
                found = self._of_sentences(whole.take(short), scores[rows[short]])
                confidences[rows[short]], reasons[rows[short]] = found
        if is_long.any():
            documents = whole.take(np.flatnonzero(is_long))
            confidences[rows[is_long]] = self.judge.duplicates(*documents[:2]).confidences
            reasons[rows[is_long]] = _PASSAGES
        if self.checks_languages:
            known = self.judge.base.languages
            reasons[is_foreign(a, known) | is_foreign(b, known)] = _LANGUAGE
        has_none = np.isnan(scores)
        columns = [
            pa.array(confidences.round(3), mask=has_none | (reasons == _LANGUAGE)),
            _REASONS.take(pa.array(reasons, mask=has_none)),
        ]
        return pa.table(columns, VERDICT)

    def confidences(self, a: pa.Array, b: pa.Array) -> np.ndarray:
        """NaN where it has none, which is under no cut."""
        return np.asarray(self.verdicts(a, b)["sts_confidence"])

    def compile(self) -> None:
        """Compiles its kernels here, before many workers would."""
        self.verdicts(as_texts(["A man sings."]), as_texts(["A boy sings."]))

    def sent(self, broadcast: Callable[[Any, Any], Any]) -> Any:
        self.compile()
        return broadcast(self, (NAME, self.judge.base.hash, self.checks_languages))

    def _of_sentences(self, whole: Remainders, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The confidences, and the places of their reasons."""
        edits, signals, broken = aligned(self.judge, whole, scores)
        is_copy = edits.in_pair(None) == 0
        odds, _ = log_odds(self.weights, signals, doubt=IN_DOUBT)
        confidences = np.where(is_copy, 1, expit(odds))
        vetoes = (edits.in_pair(each) > 0 for each in broken.T)
        cases = [is_copy, confidences >= _LIKELY, *vetoes, np.ones(edits.size, bool)]
        return confidences, np.argmax(cases, axis=0)


def aligned(
    judge: Judge, whole: Remainders, scores: np.ndarray
) -> tuple[Alignment, Signals, np.ndarray]:
    """The signals of duplicates, with the vetoes that each edit breaks. Those come third too."""
    edits, signals = judge.aligned(remainders(*bare(whole.a, whole.b)), scores)
    broken = vetoes_in(edits)
    return edits, signals._replace(of_edits=np.hstack([signals.of_edits, broken])), broken


@dataclass(frozen=True)
class WithVerdict:
    """A scorer's columns, with VERDICT before the last."""

    scorer: Scorer
    judge: ParaphraseJudge

    @classmethod
    def of(cls, scorer: Scorer) -> "WithVerdict":
        return cls(scorer, ParaphraseJudge.of(scorer.languages))

    @property
    def signature(self) -> dict[str, Any]:
        return self.scorer.signature | {"verdict": NAME}

    @property
    def schema(self) -> pa.Schema:
        *scores, error = self.scorer.schema
        return pa.schema([*scores, *VERDICT, error])

    @property
    def languages(self) -> list[str]:
        return self.scorer.languages

    @property
    def trained(self) -> dict[str, Any]:
        return self.scorer.trained

    def columns(self, a: Any, b: Any, threads: int = 1) -> pa.Table:
        return pa.concat_tables(in_threads(self._one_batch, batches(a, b, _LARGER), threads))

    def errors(self, a: pa.Array, b: pa.Array) -> pa.Array:
        return self.scorer.errors(a, b)

    def inspect(self, a: pa.Array, b: pa.Array) -> Counter[str]:
        self.judge.compile()
        return self.scorer.inspect(a, b)

    def for_references(self) -> ColumnMaker:
        return BestReference(self)

    def _one_batch(self, sides: tuple[pa.Array, pa.Array]) -> pa.Table:
        scored = self.scorer.columns(*sides)
        is_base = self.scorer.hash == self.judge.judge.base.hash
        found = self.judge.verdicts(*sides, np.asarray(scored["sts_score"]) if is_base else None)
        *scores, errors = scored.columns
        return pa.table([*scores, *found.columns, errors], self.schema)


@cache
def _shipped(table: str) -> tuple[Judge, Arrays]:
    return Judge.shipped(table), Folder(SHIPPED / "paraphrases", "judge")[table]
