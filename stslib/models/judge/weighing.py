"""The judge's second question: does what differs between two texts matter?

A doubt is the log odds that it does, less a bar. From 0 up, the texts are different items.
"""

from functools import cached_property

import numpy as np
import scipy.sparse

from stslib._store import Arrays
from stslib.models.judge.difference import Difference
from stslib.models.judge.evidence import RULES, Evidence
from stslib.models.judge.network import odds_of
from stslib.text.arrays import decoded

CERTAIN = 10.0  # the doubt where a rule is broken. Where nothing is left, it is the negative
# The bar is 0 for texts that are nearly the same string. For those that are widely reworded it
# follows their length in tokens, since the odds of many harmless leftovers add up.
_REWORDED_AND_SAME = 0.5, 0.8
_SHORT_AND_LONG, _LONG_BAR = (8, 20), 2.2
_NEARLY_AS_HEAVY = 2.0  # in log odds
_SHOWN = 6  # words of each side


class Weighing:
    def __init__(self, difference: Difference, weights: Arrays, short_bar: float) -> None:
        self._bars = short_bar, _LONG_BAR
        self.difference, self.evidence = difference, Evidence(difference)
        self.odds, self._units = odds_of(weights, self.evidence)

    def doubts(self) -> np.ndarray:
        """That the texts are duplicates."""
        return np.where(self._rules_broken.any(axis=1), CERTAIN, self._by_network)

    def log_odds(self, weighed: np.ndarray) -> np.ndarray:
        """By pair, of these leftovers. Odds add up, so one is enough among any harmless ones."""
        return np.asarray(np.log(self.difference.in_pair(weighed * np.exp(self.odds)) + 1e-30))

    @property
    def are_slips(self) -> np.ndarray:
        """By pair: every leftover is one letter away from the word in its place."""
        return np.asarray(self.difference.in_pair(~self.evidence.is_slip) == 0)

    def features(self) -> tuple[np.ndarray, np.ndarray]:
        """By pair, to fit a user's labels to: the doubt and its grounds; and the words' meaning."""
        found, words = self.difference, self.difference.words
        odds = np.exp(self.odds)
        shares = odds / found.in_pair(odds)[found.pairs]
        shape = found.size, len(odds)
        pooling = scipy.sparse.csr_array((shares, (found.pairs, np.arange(len(odds)))), shape)
        grounds = self.doubts(), self._by_network, self._rules_broken, found.whole_sameness
        vectors = words.vectors[found.forms] * words.scales[found.forms, None]
        return np.column_stack([*grounds, pooling @ self._units]), pooling @ vectors

    def grounds(self, decides: np.ndarray | None = None) -> tuple[str, list[str], list[str]]:
        """Of the only pair: the rule that is broken, or else "words"; and each side's tokens.

        `decides` marks leftovers that decide it besides, whatever the rules say.
        """
        found, broken = self.difference, self.evidence.broken_rules
        if broken.any() and (decides is None or broken[decides].any()):
            rule = int(broken.any(axis=0).argmax())
            name, deciding = RULES[rule], broken[:, rule]
        elif decides is not None and decides.any():
            name, deciding = "words", decides
        else:
            weighed = np.where(decides is None or found.sides == 0, self.odds, -np.inf)
            name, deciding = "words", weighed >= weighed.max(initial=-CERTAIN) - _NEARLY_AS_HEAVY

        def spelt(side: int) -> list[str]:
            forms = found.forms[deciding & (found.sides == side)]
            return list(dict.fromkeys(decoded(found.tokens.forms.spelt.take(forms))))[:_SHOWN]

        return name, spelt(0), spelt(1)

    @cached_property
    def _rules_broken(self) -> np.ndarray:
        counts = map(self.difference.in_pair, self.evidence.broken_rules.T)
        return np.column_stack(list(counts)) > 0

    @cached_property
    def _by_network(self) -> np.ndarray:
        bar = np.interp(self.difference.lengths.mean(axis=0), _SHORT_AND_LONG, self._bars)
        bar *= np.interp(self.difference.whole_sameness, _REWORDED_AND_SAME, (1, 0))
        odds = self.log_odds(np.ones(len(self.odds), bool))
        return np.asarray((odds - bar).clip(-CERTAIN, CERTAIN))
