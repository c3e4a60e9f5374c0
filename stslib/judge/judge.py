"""How likely it is that two texts are the same item. A verdict hangs on its pair alone."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._home import SHIPPED
from stslib._store import Arrays, Folder
from stslib.judge.alignment import Alignment
from stslib.judge.network import log_odds
from stslib.judge.signals import Signals
from stslib.judge.taught import Taught
from stslib.judge.verdict import STRICT, Verdict, Verdicts
from stslib.judge.vetoes import vetoes_in
from stslib.judge.weighed import Weighed
from stslib.judge.words import Dictionary
from stslib.models.documents import HALF_SAID, are_documents
from stslib.models.lexical.model import open_model
from stslib.models.names import shipped_folder
from stslib.models.protocol import Entailing, Request
from stslib.models.scorer import Scorer
from stslib.text.diff import letters_apart
from stslib.text.languages import is_foreign
from stslib.text.literals import other_literals
from stslib.text.pairs import as_texts
from stslib.text.remainders import ONE_TYPO, Remainders, bare, remainders
from stslib.text.wording import spelling

NAME = "judge-2"  # it changes whenever the verdicts do
ALIKE = 3.8  # the score from which a search looks for duplicates
_SLACK = 0.1  # how much less a pair may score, and still be judged
UNLIKE = 2.5  # the score below which no edit need be weighed
_NO_CHANCE = -7.0  # log odds
IN_DOUBT = 1.0, 4.0  # log odds, between which a cross-encoder is asked too
_LIGHTLY_EDITED = 0.92  # of two documents' tokens are lined up, if they are judged as one text
_LEAST_LEFT = 3.0  # the score of what two documents do not share, if one rewrites the other
_RESTATED = (0.02, 0.1, 0.3), (0, STRICT, 0.99)  # from their passages' mean confidence to theirs


@dataclass(frozen=True)
class Judge:
    scorer: Scorer  # the user's
    base: Scorer  # the shipped model that the weights were fitted with, which no training moves
    vocabulary: Dictionary
    weights: dict[str, Arrays]  # of "duplicates", "leaks" and, in English, "entailment"
    taught: Taught | None = None
    entailment: Any = None  # a cross-encoder, if the model has one and no review has taught it

    @classmethod
    def of(cls, scorer: Scorer, is_quick: bool = False) -> "Judge":
        model = scorer.model
        taught = Taught.of(scorer.traits.training)
        asks = isinstance(model, Entailing) and not (taught or is_quick) and model.entailment()
        return cls(scorer, *_shipped(table_for(scorer.languages)), taught, asks or None)

    @classmethod
    def shipped(cls, table: str) -> "Judge":
        """The judge of the shipped model of this name."""
        base, vocabulary, weights = _shipped(table)
        return cls(base, base, vocabulary, weights)

    @property
    def name(self) -> str:
        return f"{NAME} {self.taught.hash}" if self.taught else NAME

    @property
    def lowest_score(self) -> float:
        return self.taught.lowest_score if self.taught else ALIKE

    def verdict(self, a: str, b: str) -> Verdict:
        return self.duplicates(as_texts([a]), as_texts([b]), True).at(STRICT, self.name)[0]

    def duplicates(
        self, a: pa.Array, b: pa.Array, explains: bool = False, least: float = 0
    ) -> Verdicts:
        """No text may be missing. Only if it `explains` do the verdicts have their edits.

        A confidence below `least` is given as 0, which spares the slower vetoes.
        """
        found = Verdicts.unlike(len(a))
        whole = Remainders.whole(*bare(a, b))
        scores, is_alike = self._screened(whole.a, whole.b)
        asked = np.flatnonzero(is_alike | (explains & (scores >= UNLIKE)))
        for rows in (asked[batch] for batch in whole.take(asked).batches()):
            found.put(rows, self._judged(whole.take(rows), scores[rows], explains))
        found.veto(np.flatnonzero(~is_alike & (found.confidences >= 0.5)), "score")
        found.confidences[~is_alike | (found.confidences < least)] = 0
        rows = np.flatnonzero((found.confidences > 0) | (explains & (found.reasons == "words")))
        found.veto(rows[self._are_unreadable(whole.a.take(rows), whole.b.take(rows))], "language")
        for row, words in other_literals(whole.a, whole.b, rows[found.reasons[rows] != "passages"]):
            found.veto(row, "code", words)
        return found

    def aligned(self, left: Remainders, scores: np.ndarray) -> tuple[Alignment, Signals]:
        """`scores` are the base model's, of the whole texts, or NaN."""
        rows = np.flatnonzero(np.isnan(scores) | (left.share > 0))
        scores = scores.copy()
        scores[rows] = self.base.scores(left.a.take(rows), left.b.take(rows))
        edits = Alignment(self.vocabulary, left)
        # Where one text is the other and more, what they have in common is all there is to score.
        return edits, Signals.of(edits, np.where(np.isnan(scores), 5 * left.share, scores))

    def weighed(self, left: Remainders, scores: np.ndarray) -> Weighed:
        """What the fitted model makes of these pairs, before any teaching."""
        edits, signals = self.aligned(left, scores)
        broken = vetoes_in(edits)
        is_open = (edits.sameness < 1) & (edits.in_pair(broken.sum(axis=1)) == 0)
        odds, edit_odds = log_odds(self.weights["duplicates"], signals, is_open)
        # Only a shared prompt has brought such remainders this far.
        odds[(signals.of_pairs[:, 0] < UNLIKE) & (edits.lengths.min(axis=0) > 2)] = _NO_CHANCE
        if self.entailment:
            asked = np.flatnonzero(is_open & (odds > IN_DOUBT[0]) & (odds < IN_DOUBT[1]))
            rows, chances = self.entailment.read(left.a, left.b, asked)
            *weights, bias = self.weights["entailment"]["head"]
            odds[rows] = np.column_stack([odds[rows], chances]) @ weights + bias
        return Weighed(edits, broken, odds, edit_odds)

    def taught_features(self, a: pa.Array, b: pa.Array) -> np.ndarray:
        """However little alike the texts are."""
        left = remainders(*bare(a, b))
        weighed = (self.weighed(left.take(r), np.full(len(r), np.nan)) for r in left.batches())
        return np.vstack([Taught.features(self.scorer, each) for each in weighed])

    def _screened(self, a: pa.Array, b: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """The base model's scores, with NaN for documents; and which pairs are worth aligning."""
        scores = np.full(len(a), np.nan)
        is_long = are_documents(a) | are_documents(b)
        a_short, b_short = a.filter(~is_long), b.filter(~is_long)
        scores[~is_long] = best = self.base.scores(a_short, b_short)
        if self.taught:
            best = np.fmax(best, self.scorer.scores(a_short, b_short))
        is_alike = letters_apart(a, b) <= 2 * ONE_TYPO  # which may cost a short text much
        is_alike[~is_long] |= ~(best < self.lowest_score - _SLACK)
        return scores, is_alike | is_long

    def _judged(self, whole: Remainders, scores: np.ndarray, explains: bool) -> Verdicts:
        found = Verdicts.unlike(len(scores))
        left = remainders(whole.a, whole.b)
        rows = long = np.flatnonzero(are_documents(left.a) | are_documents(left.b))
        if len(long):
            edits = Alignment(self.vocabulary, left.take(long))
            rows = long[(edits.sameness < _LIGHTLY_EDITED) & edits.lengths.all(axis=0)]
            found.put(rows, self._of_rewrites(whole.take(rows), left.take(rows)))
        rows = np.setdiff1d(np.arange(len(scores)), rows)
        found.put(rows, self._of_edits(left.take(rows), scores[rows], explains))
        return found

    def _of_edits(self, left: Remainders, scores: np.ndarray, explains: bool = False) -> Verdicts:
        found = self.weighed(left, scores)
        if self.taught:
            found = found._replace(odds=Taught.features(self.scorer, found) @ self.taught.head)
        return found.verdicts(explains)

    def _of_rewrites(self, whole: Remainders, left: Remainders) -> Verdicts:
        """Documents that differ all over. In a template, no passage restates its counterpart."""
        found = Verdicts.unlike(len(left.a))
        documents = self.base.documents
        assert documents
        if not len(left.a):
            return found
        rows = np.flatnonzero(documents.scores(whole.a, whole.b, HALF_SAID) >= HALF_SAID)
        if len(rows):
            scores, owners, *said = documents.said(left.a.take(rows), left.b.take(rows))
            passages = Remainders.whole(*said)
            sums = np.zeros(len(rows))
            for some in passages.batches():
                each = self._of_edits(passages.take(some), np.full(len(some), np.nan))
                sums += np.bincount(owners[some], each.confidences, len(rows))
            means = sums / np.bincount(owners, minlength=len(rows)).clip(1)
            confidences = np.interp(means, *_RESTATED).round(3)
            found.confidences[rows] = np.where(scores >= _LEAST_LEFT, confidences, 0)
            found.reasons[rows] = "passages"
        return found

    def _are_unreadable(self, a: pa.Array, b: pa.Array) -> np.ndarray:
        """Whether each pair differs in letters of a language that no one has taught the judge."""
        if not (known := self.scorer.languages) or self.taught:
            return np.zeros(len(a), bool)
        found = np.array(pc.not_equal(spelling(a), spelling(b)))
        for side in (a, b):
            found[found] = is_foreign(side.filter(found), known)
        return found


def table_for(languages: list[str]) -> str:
    """The shipped model whose words are read in judging for a model of these languages."""
    return "en-2" if languages == ["en"] else "multi-1"


@cache
def _shipped(table: str) -> tuple[Scorer, Dictionary, dict[str, Arrays]]:
    stored = shipped_folder(table)
    folder = Folder(SHIPPED / "judge", "judge")
    base = Scorer(open_model(stored), stored.manifest["hash"], Request())
    weights = {name.removeprefix(f"{table}-"): folder[name] for name in folder if table in name}
    return base, Dictionary.of(table, folder["senses"]), weights
