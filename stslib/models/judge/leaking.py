"""The judge's second question for leaks: does a passage lack something of its item?

A passage may say more than the item, unless it is so like it that it is another of its kind: a
sibling from the same template, or a variant that has some of the item's very sentences.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.models.judge.difference import Difference
from stslib.models.judge.template import Template
from stslib.models.judge.weighing import CERTAIN, Weighing
from stslib.models.judge.words import NEGATION, NUMBER
from stslib.text import mood
from stslib.text.patterns import has

# To miss a leak is worse than to lose a row for one, so the bar is high, and rises with the score.
_BAR, _BAR_A_POINT = 1.0, 3.0
_SHORT_AND_LONG = 120, 260  # bytes of an item
_RISE = 0.55
_CODE = r"\n(\t|    )"
_ALL_BUT_ASKED = 4.6  # the score of a statement that is the question without its mark
_FEWEST_FRESH = 3  # content words that a rewording brings, which the template lacks
_ALL_BUT_A_PHRASE, _SIBLING, _VARIANT = 0.75, 0.65, 0.5  # of the item's tokens are lined up
_LEAST_COMMON = 0.1  # of the item's bytes are in sentences that a variant has too
_LONGEST_ADDITION = 4  # tokens at either end. Beyond them lies the rest of the row


def cut_rises(items: pa.Array, passages: pa.Array, template: Template) -> np.ndarray:
    """How far each pair's cut lies from that of leaks, towards that of duplicates.

    More is alike by chance in long texts, templates and statements, and most of all in code.
    """
    rises = np.interp(pc.binary_length(items), _SHORT_AND_LONG, (0, _RISE))
    rises[template.is_filled_in | ~(mood.ask(passages) | mood.end_in_a_gap(passages))] = _RISE
    rises[has(items, _CODE)] = 1
    return rises


def only_states(items: pa.Array, passages: pa.Array, scores: np.ndarray) -> np.ndarray:
    """An article that answers a question is no leak of it."""
    return np.asarray(mood.are_questions(items) & ~mood.ask(passages) & (scores < _ALL_BUT_ASKED))


def leak_doubts(
    weighing: Weighing, above_the_cut: np.ndarray, common: np.ndarray, template: Template
) -> tuple[np.ndarray, np.ndarray]:
    """By pair, the doubt; and by leftover, whether it decides. A is the item, and B its context.

    `common` is the share of each item that is in sentences which B has too.
    """
    found, evidence, pairs = weighing.difference, weighing.evidence, weighing.difference.pairs
    is_lacked, is_inside = found.sides == 0, ~_is_outside(found)
    lined_up = 1 - found.in_pair(is_lacked) / np.maximum(found.lengths[0], 1)
    is_templates = np.isin(found.words.keys[found.forms], template.words)
    is_own = found.is_new & ~is_templates
    fresh = found.in_pair(~is_lacked & is_inside & is_own & evidence.is_content)
    is_sibling = template.is_filled_in & ((lined_up >= _SIBLING) | (fresh < _FEWEST_FRESH))
    is_kin = is_sibling | ((common >= _LEAST_COMMON) & (lined_up >= _VARIANT))

    is_strict = is_kin[pairs] & is_inside
    fills_a_slot = template.is_filled_in[pairs] & is_lacked & is_own
    # Words that the benchmark itself tells apart are no synonyms, however near they are.
    asks_otherwise = is_sibling[pairs] & is_templates & found.is_new & evidence.is_content
    lacks_its_question = found.in_pair(asks_otherwise & is_lacked)[pairs] > 0
    # The item's very words, but for one phrase that means something else.
    starts_a_gap = is_lacked & (found.places == found.gaps[:, 0])
    is_one_edit = (found.in_pair(starts_a_gap) == 1) & (lined_up >= _ALL_BUT_A_PHRASE)
    is_one_edit &= found.in_pair(is_lacked & evidence.lacks_a_counterpart) > 1
    is_replaced = is_lacked & is_one_edit[pairs] & (found.gaps[:, 2] < found.gaps[:, 3])
    is_negation = (found.words.kinds[found.forms] == NEGATION) & evidence.is_another_sign
    says_more = found.in_pair(~is_lacked & is_inside & evidence.is_content & ~is_negation) > 0
    only_negates = is_negation & is_inside & ((lined_up >= _ALL_BUT_A_PHRASE) & ~says_more)[pairs]
    decides = np.any(
        [
            only_negates,
            is_lacked & evidence.breaks_a_firm_rule,
            (lined_up >= _VARIANT)[pairs] & evidence.is_a_replaced_sign,
            (is_strict | fills_a_slot | is_replaced) & evidence.lacks_a_counterpart,
            fills_a_slot & (found.words.kinds[found.forms] == NUMBER),
            is_strict & (evidence.is_another_sign | evidence.is_displaced),
            asks_otherwise & ~is_lacked & (is_inside | lacks_its_question),
        ],
        axis=0,
    )
    bar = _BAR + _BAR_A_POINT * above_the_cut * ~is_kin
    odds = weighing.log_odds((is_lacked & found.is_new) | is_strict)
    doubts = (odds - bar).clip(-CERTAIN, CERTAIN)
    return np.where(found.in_pair(decides) > 0, CERTAIN, doubts), decides


def _is_outside(found: Difference) -> np.ndarray:
    """By leftover: it is in a long run at an end of B, beyond what may answer the item's end."""
    start, stop, their_start, their_stop = found.gaps.T
    offsets, answering = found.sentences.offsets, their_stop - their_start
    is_before = (start == offsets[found.rows]) & (stop - found.places > answering)
    is_after = (stop == offsets[found.rows + 1]) & (found.places - start >= answering)
    is_long = stop - start > answering + _LONGEST_ADDITION
    return np.asarray((found.sides == 1) & is_long & (is_before | is_after))
