"""How likely it is that a passage holds a benchmark's item. It may say more, but not less."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.judge.alignment import Alignment
from stslib.judge.judge import Judge
from stslib.judge.network import log_odds
from stslib.judge.signals import Signals
from stslib.judge.verdict import Verdicts
from stslib.judge.vetoes import VETOES, vetoes_in
from stslib.judge.weighed import Weighed
from stslib.judge.words import WORD
from stslib.text import mood
from stslib.text.courtesies import without_courtesies
from stslib.text.literals import is_respelt, other_literals
from stslib.text.patterns import has
from stslib.text.remainders import Remainders, without_common_passages

LOWEST = 3.0  # the score from which a passage is judged
_ALL_BUT_A_PHRASE = 0.75  # of an item's tokens are lined up, if what a passage adds counts too
_LONGEST_ADDITION = 4  # tokens at either end. Beyond them lies the rest of the row


def leaks(
    judge: Judge, items: pa.Array, passages: pa.Array, contexts: pa.Array, explains: bool = False
) -> Verdicts:
    """A context is its passage and what lies around it, which may show that it is no leak."""
    found = Verdicts.unlike(len(items))
    is_shipped = judge.scorer.quick is not judge.scorer  # or else training may have moved its scale
    scores = (judge.scorer if is_shipped else judge.base).scores_from(items, passages, LOWEST)
    asked = np.flatnonzero(~np.isnan(scores))
    for rows in (asked[some] for some in Remainders.whole(items, contexts).take(asked).batches()):
        given = (each.take(rows) for each in (items, passages, contexts, scores))
        edits, signals = aligned(judge, *given)
        is_close = _lined_up(edits) >= _ALL_BUT_A_PHRASE
        broken = _vetoes(edits, is_close[edits.pairs])
        own = Weighed(edits, broken, *log_odds(judge.weights["leaks"], signals)).verdicts(explains)
        for row, sides in other_literals(*edits.remainders[:2], np.flatnonzero(own.confidences)):
            if is_respelt(*sides) or (is_close[row] and len(sides[0]) == len(sides[1]) == 1):
                own.veto(row, "code", sides)
        own.veto(np.flatnonzero((edits.lengths[0] <= 2) & (edits.lengths[1] > 2)), "words")
        found.put(rows, own)
    found.veto(asked[mood.only_answer(items.take(asked), passages.take(asked))], "statement")
    return found


def aligned(
    judge: Judge, items: pa.Array, passages: pa.Array, contexts: pa.Array, scores: np.ndarray
) -> tuple[Alignment, Signals]:
    """The signals of duplicates, and those that tell an item from a passage."""
    items, contexts = without_courtesies(items), without_courtesies(contexts)
    edits = Alignment(judge.vocabulary, Remainders.whole(items, contexts))
    signals = Signals.of(edits, scores)
    shares = (_lined_up(edits), verbatim_share(items, contexts))
    moods = (
        mood.are_questions(items),
        mood.ask(items),
        mood.ask(passages),
        mood.end_in_a_gap(passages),
    )
    sizes = (np.log1p(pc.binary_length(texts)).clip(0, 7) for texts in (items, passages))
    of_pairs = *moods, *sizes, has(items, r"\n(\t|    )"), *shares
    return edits, signals._replace(
        of_pairs=np.column_stack([signals.of_pairs, *of_pairs]).astype(np.float32),
        of_edits=np.column_stack([signals.of_edits, edits.sides == 1, is_outside(edits)]),
    )


def verbatim_share(items: pa.Array, contexts: pa.Array) -> np.ndarray:
    """The share of each item's bytes that are in sentences which its context has too."""
    own, _, common = without_common_passages(items, contexts).sizes
    return np.asarray(common / (own + common + 1))


def is_outside(edits: Alignment) -> np.ndarray:
    """Whether each edit is in a long run at an end of B, beyond what may answer the item's end."""
    start, stop, their_start, their_stop = edits.gaps.T
    offsets = edits.sentences.offsets
    answering = their_stop - their_start
    is_before = (start == offsets[edits.rows]) & (stop - edits.places > answering)
    is_after = (stop == offsets[edits.rows + 1]) & (edits.places - start >= answering)
    is_long = stop - start > answering + _LONGEST_ADDITION
    return np.asarray((edits.sides == 1) & is_long & (is_before | is_after))


def _vetoes(edits: Alignment, is_close: np.ndarray) -> np.ndarray:
    """A rewording may drop or spell out a number or symbol. An addition counts if it is all."""
    broken = vetoes_in(edits)
    is_added = (edits.sides == 1) & ~is_outside(edits)
    by_name = dict(zip(VETOES, broken.T, strict=True))
    by_name["symbols"] &= (edits.kinds != WORD) | (edits.words.letters.lengths[edits.forms] == 1)
    says_more = edits.in_pair(is_added & ~broken.any(axis=1) & (edits.kinds == WORD))[edits.pairs]
    for marked in (by_name["numbers"], by_name["symbols"]):
        marked &= (edits.opposite(marked & (is_added | (edits.sides == 0))) > 0) | (says_more == 0)
    by_name["polarity"] &= is_close | (says_more < 2)
    by_name["order"] &= is_close | (says_more < 2)
    counts = (edits.sides == 0) | (is_added & is_close & (says_more == 0))
    return np.asarray(broken & counts[:, None])


def _lined_up(edits: Alignment) -> np.ndarray:
    return np.asarray(1 - edits.in_pair(edits.sides == 0) / np.maximum(edits.lengths[0], 1))
