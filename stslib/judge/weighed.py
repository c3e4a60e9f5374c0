"""Puts the vetoes and the model together, into a confidence, a reason and the deciding edits."""

from typing import NamedTuple

import numpy as np

from stslib.judge.alignment import Alignment
from stslib.judge.odds import expit
from stslib.judge.verdict import Verdicts
from stslib.judge.vetoes import VETOES
from stslib.text.arrays import decoded

_NEARLY_AS_HEAVY = 2.0  # in log odds
_SHOWN = 6  # words of each side


class Weighed(NamedTuple):
    edits: Alignment
    broken: np.ndarray  # by edit, and by veto
    odds: np.ndarray  # by pair: the log odds that it is the same item
    edit_odds: np.ndarray  # by edit: the log odds that it matters

    def verdicts(self, explains: bool) -> Verdicts:
        edits = self.edits
        cases = [edits.in_pair(None) == 0, *(edits.in_pair(each) > 0 for each in self.broken.T)]
        reasons = np.select(cases, ["copy", *VETOES], "words").astype(object)
        confidences = np.select(cases, [1] + [0] * len(VETOES), expit(self.odds))
        found = Verdicts(confidences.round(3), reasons, np.full(edits.size, None))
        if explains:
            veto = np.argmax(cases, axis=0)[edits.pairs] - 1
            breaks = self.broken[np.arange(len(veto)), veto]
            weights = np.where(veto < 0, self.edit_odds, np.where(breaks, 0, -np.inf))
            np.maximum.at(heaviest := np.full(edits.size, -np.inf), edits.pairs, weights)
            shown = np.flatnonzero(weights >= heaviest[edits.pairs] - _NEARLY_AS_HEAVY)
            words = decoded(edits.tokens.forms.spelt.take(edits.forms[shown]))
            for pair, side, word in zip(edits.pairs[shown], edits.sides[shown], words, strict=True):
                found.edits[pair] = found.edits[pair] or ([], [])
                if word not in (listed := found.edits[pair][side]) and len(listed) < _SHOWN:
                    listed.append(word)
        return found
