"""One pair's verdict, for people to read."""

from dataclasses import dataclass, field

_REASONS = {
    "copy": "only typos, case, spacing or courtesies differ",
    "reworded": "what differs does not matter",
    "score": "they are not alike enough",
    "numbers": "the numbers differ",
    "symbols": "the symbols differ",
    "polarity": "one is negated",
    "order": "the order differs",
    "words": "words without a counterpart",
    "code": "a path, a call or the like is written otherwise",
    "language": "they differ, in a language that this model does not know",
    "statement": "it states what the item asks",
    "passages": "the passages that they do not share differ",
}


@dataclass(frozen=True)
class Verdict:
    is_duplicate: bool
    reason: str  # a key of _REASONS
    judge: str
    words_a: list[str] = field(default_factory=list)  # those that decided it
    words_b: list[str] = field(default_factory=list)

    @property
    def why(self) -> str:
        sides = (", ".join(words) or "nothing" for words in (self.words_a, self.words_b))
        deciding = f": {' / '.join(sides)}" if self.words_a or self.words_b else ""
        return _REASONS[self.reason] + deciding

    def __str__(self) -> str:
        return f"{'duplicates' if self.is_duplicate else 'different'} ({self.why})"
