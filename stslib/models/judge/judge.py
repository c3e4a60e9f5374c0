"""The judge that `dedupe`, `split` and `decontaminate` share. A verdict hangs on its pair alone."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._home import SHIPPED
from stslib._store import Arrays, Folder, content_hash
from stslib.lexicon.lexicon import CONTEXT, word_tables
from stslib.models.documents import HALF_SAID, Documents, are_documents
from stslib.models.judge.diff import Remainders, letters_apart, without_common_passages
from stslib.models.judge.difference import Difference
from stslib.models.judge.leaking import cut_rises, leak_doubts, only_states
from stslib.models.judge.literals import have_other_literals, other_literals
from stslib.models.judge.template import Template
from stslib.models.judge.verdict import Verdict
from stslib.models.judge.weighing import CERTAIN, Weighing
from stslib.models.judge.words import Vocabulary
from stslib.models.lexical.recipe import read_recipe
from stslib.models.protocol import Cuts
from stslib.models.scorer import Scorer
from stslib.text.courtesies import without_courtesies
from stslib.text.languages import is_foreign
from stslib.text.pairs import as_texts
from stslib.text.wording import spelling

NAME = "judge-1"  # it changes whenever the verdicts do
BY_SCORE_ALONE = "score alone"
COPY = -2 * CERTAIN  # the doubt where only typos, case, spacing or courtesies differ
_WHOLE_SLACK = 0.2  # how much less a pair may score than what is left of it
_ONE_TYPO, _TWO_TYPOS = 2, 4  # letters that only one text of a pair has
_FEW = 4  # leftovers. So few may be typos, which can cost a short text much of its score
_LIGHTLY_EDITED = 0.92  # of long remainders' tokens are lined up, if they are weighed as one text
_REMAINDER_SLACK = 1.3  # how far the score of two documents' long remainders may be below the cut
_MOST_CHANGED = 0.9  # of the reworded passages in two documents may differ, as a rewrite's do


class Verdicts(NamedTuple):
    """By pair. Both are NaN unless the texts are alike."""

    scores: np.ndarray  # of what is left without the passages that both have
    doubts: np.ndarray  # below 0 for the same item

    @property
    def are_same(self) -> np.ndarray:
        return self.doubts < 0


@dataclass(frozen=True)
class Judge:
    scorer: Scorer
    vocabulary: Vocabulary
    weights: Arrays

    @classmethod
    def of(cls, scorer: Scorer) -> "Judge":
        return cls(scorer, *_shipped(table_for(scorer)))

    @property
    def cuts(self) -> Cuts:
        return self.scorer.traits.cuts

    @property
    def name(self) -> str:
        """With a hash of what a user's labels have taught it, if anything."""
        return f"{NAME} {content_hash(self.cuts, {})[:8]}" if self.cuts.head else NAME

    def duplicates(self, a: pa.Array, b: pa.Array, min_score: float | None = None) -> Verdicts:
        """Without `min_score`, the model's own cut holds. No text may be missing."""
        found = np.full((2, len(a)), np.nan)
        a, b = _without_courtesies(a, b)
        scores, may_be_alike = self._screened(a, b, min_score)
        likely = np.flatnonzero(may_be_alike)
        for batch in Remainders.whole(a.take(likely), b.take(likely)).batches():
            rows = likely[batch]
            sides = a.take(rows), b.take(rows)
            left = _without_common(*sides)
            is_long = self._are_long(left)
            if len(some := np.flatnonzero(~is_long)):
                short = left.take(some), scores[rows[some]]
                found[:, rows[some]] = self._of_sentences(*short, min_score)
            if len(some := np.flatnonzero(is_long)):
                long = sides[0].take(some), sides[1].take(some), left.take(some)
                found[:, rows[some]] = self._of_documents(*long, min_score)
        copies = np.flatnonzero(found[1] == COPY)
        found[1, copies[have_other_literals(a.take(copies), b.take(copies))]] = CERTAIN
        same = np.flatnonzero(found[1] < 0)
        found[1, same[self._are_unreadable(a.take(same), b.take(same))]] = CERTAIN
        return Verdicts(*found)

    def leaks(
        self,
        items: pa.Array,
        passages: pa.Array,
        contexts: pa.Array,
        template: Template,
        min_score: float | None = None,
    ) -> Verdicts:
        """Whether each passage holds its item. The context around it may show otherwise."""
        least = self.cuts.leak if min_score is None else min_score
        scores = self.scorer.scores_from(items, passages, least)
        if min_score is None:
            rise = cut_rises(items, passages, template)
            scores[scores < least + rise * (self.cuts.duplicate - least)] = np.nan
        rows, doubts = np.flatnonzero(~np.isnan(scores)), np.full(len(items), np.nan)
        alike = Remainders.whole(items.take(rows), contexts.take(rows))
        for some in (rows[batch] for batch in alike.batches()):
            pairs = items.take(some), contexts.take(some), template.take(some), scores[some]
            doubts[some] = self._leak_doubts(*pairs)[1]
        doubts[rows[only_states(items.take(rows), passages.take(rows), scores[rows])]] = CERTAIN
        return Verdicts(scores, doubts)

    def verdict(self, a: str, b: str, min_score: float | None = None) -> Verdict:
        """Whether two texts are duplicates, and why."""
        sides = as_texts([a]), as_texts([b])
        (doubt,), left = self.duplicates(*sides, min_score).doubts, remainders(*sides)
        if not self._is_weighed_whole(left)[0]:
            reason = "reworded" if doubt < 0 else "score" if np.isnan(doubt) else "passages"
            return Verdict(bool(doubt < 0), reason, self.name)
        weighing = self.weighing(left)
        if doubt < 0:
            return Verdict(True, "copy" if doubt == COPY else "reworded", self.name)
        if doubt == CERTAIN and weighing.doubts()[0] < 0:
            if self._are_unreadable(*sides)[0]:
                return Verdict(False, "language", self.name)
            if any(code := other_literals(a, b)):
                return Verdict(False, "code", self.name, *code)
        if np.isnan(doubt) and (weighing.doubts()[0] < 0 or weighing.difference.sameness[0] < 0.5):
            return Verdict(False, "score", self.name)
        reason, *words = weighing.grounds()
        return Verdict(False, reason, self.name, *words)

    def near_miss(self, item: str, context: str, template: Template, score: float) -> Verdict:
        """Why a passage that is like its item is no leak of it."""
        pair = as_texts([item]), as_texts([context]), template, np.array([score])
        weighing, (doubt,), decides = self._leak_doubts(*pair)
        if doubt < 0 or only_states(*pair[:2], pair[-1])[0]:
            return Verdict(False, "statement", self.name)
        reason, *words = weighing.grounds(decides)
        return Verdict(False, reason, self.name, *words)

    def taught_doubts(self, a: pa.Array, b: pa.Array, scores: np.ndarray) -> np.ndarray:
        """The second question alone, however little alike the texts are."""
        left, doubts = remainders(a, b), np.zeros(len(a))
        for rows in left.batches():
            doubts[rows] = self._as_taught(self.weighing(left.take(rows)), scores[rows])
        return doubts

    def weighing(self, left: Remainders) -> Weighing:
        return Weighing(Difference(self.vocabulary, left), self.weights, self.cuts.short_bar)

    def _leak_doubts(
        self, items: pa.Array, contexts: pa.Array, template: Template, scores: np.ndarray
    ) -> tuple[Weighing, np.ndarray, np.ndarray]:
        items, contexts = without_courtesies(items), without_courtesies(contexts)
        own, _, common = without_common_passages(items, contexts).sizes
        weighing = self.weighing(Remainders.whole(items, contexts))
        above_the_cut = (scores - self.cuts.leak).clip(0)
        return weighing, *leak_doubts(
            weighing, above_the_cut, common / (own + common + 1), template
        )

    def _screened(
        self, a: pa.Array, b: pa.Array, min_score: float | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The quick scores, and which pairs may be alike. Most of a search's candidates are not.

        Documents have no such score, and a typo may cost a text much of its own.
        """
        least = self.cuts.duplicate if min_score is None else min_score
        scores, rows = (
            np.full(len(a), np.nan),
            np.flatnonzero(~are_documents(a) & ~are_documents(b)),
        )
        scores[rows] = self.scorer.quick.scores(a.take(rows), b.take(rows))
        is_low = scores < least - self.scorer.screen_slack - _WHOLE_SLACK
        return scores, ~is_low | (letters_apart(a, b) <= _TWO_TYPOS)

    def _are_unreadable(self, a: pa.Array, b: pa.Array) -> np.ndarray:
        """By pair: some letters differ, in a language that the model was not taught."""
        if not (known := self.scorer.languages) or self.cuts.head:  # or a user has taught it
            return np.zeros(len(a), bool)
        found = np.array(pc.not_equal(spelling(a), spelling(b)))
        for side in (a, b):
            found[found] = is_foreign(side.filter(found), known)
        return found

    def _are_long(self, left: Remainders) -> np.ndarray:
        return (are_documents(left.a) | are_documents(left.b)) & bool(self.scorer.documents)

    def _is_weighed_whole(self, left: Remainders) -> np.ndarray:
        """Long remainders that differ all over are weighed a passage at a time instead."""
        difference = Difference(self.vocabulary, left)
        is_one_sided = difference.lengths.min(axis=0, initial=1) == 0
        is_lightly_edited = difference.sameness >= _LIGHTLY_EDITED
        return np.asarray(~self._are_long(left) | is_lightly_edited | is_one_sided)

    def _of_sentences(
        self, left: Remainders, scores: np.ndarray, min_score: float | None
    ) -> np.ndarray:
        """`scores` are those of the whole texts, where they are known."""
        scorer, least = self.scorer, self.cuts.duplicate if min_score is None else min_score
        difference = Difference(self.vocabulary, left)
        leftovers = difference.in_pair(np.ones(len(difference.forms)))
        doubts, cut = (
            np.full(len(scores), np.nan),
            np.flatnonzero(np.isnan(scores) | (left.share > 0)),
        )
        scores[cut] = scorer.quick.scores(left.a.take(cut), left.b.take(cut))
        # Where one text is the other and more, what they have in common is all there is to score.
        scores = np.where(leftovers == 0, 5, np.where(np.isnan(scores), 5 * left.share, scores))
        is_close = scores >= least - scorer.screen_slack
        is_even = difference.lengths[0] == difference.lengths[1]
        rows = np.flatnonzero(is_close | (is_even & (leftovers <= _FEW)))
        weighing = self.weighing(left.take(rows))
        doubts[rows] = self._as_taught(weighing, scores[rows])
        if scorer.quick is not scorer:  # the dear model is spared the pairs that are decided
            asked = np.flatnonzero(is_close & (doubts < 0) & (leftovers > 0))
            closer = scorer.scores(left.a.take(asked), left.b.take(asked))
            scores[asked] = np.where(np.isnan(closer), scores[asked], closer)
        doubts[rows[weighing.are_slips & (doubts[rows] < 0)]] = COPY
        is_alike = (scores >= least) | ((doubts == COPY) & (least <= self.cuts.duplicate))
        return np.where(is_alike, [scores, doubts], np.nan)

    def _as_taught(self, weighing: Weighing, scores: np.ndarray) -> np.ndarray:
        """The doubts. A user's labels have the last word, except on copies."""
        if not self.cuts.head:
            return weighing.doubts()
        *weights, bias = self.cuts.head
        taught = np.column_stack([scores, *weighing.features()]) @ weights + bias
        return np.where(weighing.difference.sameness == 1, -CERTAIN, taught.clip(-CERTAIN, CERTAIN))

    def _of_documents(
        self, a: pa.Array, b: pa.Array, left: Remainders, min_score: float | None
    ) -> np.ndarray:
        """They score by the share of their passages that the other says."""
        documents, least = self.scorer.documents, HALF_SAID if min_score is None else min_score
        assert documents
        scores, doubts = documents.scores(a, b, least), np.full(len(a), np.nan)
        rows = np.flatnonzero(scores >= least)
        is_whole = self._is_weighed_whole(left.take(rows))
        whole, rewritten = rows[is_whole], rows[~is_whole]
        doubts[whole] = self.weighing(left.take(whole)).doubts()
        if len(rewritten):
            doubts[rewritten] = self._of_rewrites(documents, left.take(rewritten), least)
        return np.where(scores >= least, [scores, doubts], np.nan)

    def _of_rewrites(self, documents: Documents, left: Remainders, least: float) -> np.ndarray:
        """What is left must be alike too, and not a template with other values in every passage."""
        scores, owners, *said = documents.said(left.a, left.b)
        passages, differs = Remainders.whole(*said), np.zeros(len(owners))
        for rows in passages.batches():
            differs[rows] = self.weighing(passages.take(rows)).doubts() >= 0
        changed, every = (np.bincount(owners, each, len(scores)) for each in (differs, None))
        is_unlike = least - _REMAINDER_SLACK - scores
        return np.asarray(np.maximum(is_unlike, 5 * (changed / every.clip(1) - _MOST_CHANGED)))


def table_for(scorer: Scorer) -> str:
    """The shipped model whose words are read in judging for this one."""
    return "en-2" if scorer.languages == ["en"] else "multi-1"


def remainders(a: pa.Array, b: pa.Array) -> Remainders:
    """What is left to judge, without greetings, thanks, and the passages that both texts have."""
    return _without_common(*_without_courtesies(a, b))


def _without_common(a: pa.Array, b: pa.Array) -> Remainders:
    a, b, common = without_common_passages(a, b)
    has_lost = pc.not_equal(common, "")
    if has_lost.true_count:  # a greeting may have stood behind a prompt
        bare = _without_courtesies(a.filter(has_lost), b.filter(has_lost), even_all=True)
        a, b = (
            pc.replace_with_mask(a, has_lost, bare[0]),
            pc.replace_with_mask(b, has_lost, bare[1]),
        )
    return Remainders(a, b, common)


def _without_courtesies(a: pa.Array, b: pa.Array, even_all: bool = False) -> list[pa.Array]:
    """A pair keeps them if only then it is a typo apart, since that may be in a courtesy."""
    both = pa.concat_arrays([a, b])
    bare = without_courtesies(both, even_all)
    rows = np.flatnonzero(np.asarray(pc.not_equal(both, bare)).reshape(2, -1).any(axis=0))
    before, after = (letters_apart(s.take(rows), s.take(rows + len(a))) for s in (both, bare))
    if len(kept := rows[(before <= _ONE_TYPO) & (after > _ONE_TYPO)]):
        bare = pc.if_else(np.tile(np.isin(np.arange(len(a)), kept), 2), both, bare)
    return [bare[: len(a)], bare[len(a) :]]


@cache
def _shipped(table: str) -> tuple[Vocabulary, Arrays]:
    """From the name of the model whose word table it reads."""
    folder = Folder(SHIPPED / "judge", "judge")
    return vocabulary_of(table, folder["senses"]), folder[table]


def vocabulary_of(table: str, senses: Arrays) -> Vocabulary:
    lexicon = word_tables(("learned", CONTEXT), owner=table)
    return Vocabulary(lexicon, senses, read_recipe(table).languages)
