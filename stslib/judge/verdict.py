"""The judge's answers: for many pairs as arrays, and for one pair as people read it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

STRICT = 0.9  # the confidence from which `dedupe` removes a row
REASONS = {
    "copy": "only typos, case, spacing or courtesies differ",
    "reworded": "what differs does not matter",
    "score": "they are not alike enough",
    "words": "words without a counterpart",
    "passages": "the passages that they do not share differ",
    "numbers": "the numbers differ",
    "units": "the units differ",
    "symbols": "the symbols differ",
    "names": "two names or terms differ by a letter",
    "polarity": "one is negated",
    "order": "the order differs",
    "code": "a path, a call or the like is written otherwise",
    "language": "they differ, in a language that this model does not know",
    "statement": "it states what the item asks",
    "template": "the benchmark's template is filled in otherwise",
}
WEIGHED = ("words", "passages")  # any other reason leaves no doubt


class Verdicts(NamedTuple):
    """The judge's verdicts on many pairs, as arrays."""

    confidences: np.ndarray  # that its texts are the same item
    reasons: np.ndarray  # a key of REASONS
    edits: np.ndarray  # the words of A and of B that decided it, if those were asked for

    @classmethod
    def unlike(cls, count: int) -> "Verdicts":
        return cls(np.zeros(count), np.full(count, "score", object), np.full(count, None))

    def put(self, rows: np.ndarray, found: "Verdicts") -> None:
        for own, theirs in zip(self, found, strict=True):
            own[rows] = theirs

    def veto(self, rows: np.ndarray | int, reason: str, words: Any = None) -> None:
        self.confidences[rows] = 0
        self.reasons[rows] = reason
        self.edits[rows] = words

    def at(self, cut: float, judge: str) -> list["Verdict"]:
        verdicts = []
        for confidence, reason, words in zip(*self, strict=True):
            is_same = bool(confidence >= cut)
            reason = "reworded" if is_same and reason in WEIGHED else reason
            verdicts.append(Verdict(is_same, float(confidence), reason, judge, *(words or ())))
        return verdicts


@dataclass(frozen=True)
class Verdict:
    is_duplicate: bool
    confidence: float  # that the texts are the same item
    reason: str  # a key of REASONS
    judge: str
    words_a: list[str] = field(default_factory=list)  # the edits that weigh most
    words_b: list[str] = field(default_factory=list)

    @property
    def why(self) -> str:
        sides = (", ".join(words) or "nothing" for words in (self.words_a, self.words_b))
        deciding = f": {' / '.join(sides)}" if self.words_a or self.words_b else ""
        return REASONS[self.reason] + deciding

    def __str__(self) -> str:
        answer = "duplicates" if self.is_duplicate else "different"
        answer = "unsure" if self.confidence >= 0.5 and not self.is_duplicate else answer
        return f"{answer} ({self.why}), confidence {self.confidence:.2f}"
