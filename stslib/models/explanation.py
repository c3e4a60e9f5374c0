"""One pair, explained: which words aligned, which did not, and what moved the score."""

import re
from dataclasses import asdict, dataclass
from html import escape
from typing import Any

from stslib.models.protocol import AlignedWords

_SMALLEST_EFFECT = 0.02


@dataclass(frozen=True)
class Explanation:
    """Prints as text, and displays as HTML in a notebook.

    An effect is how far the score would fall if that feature family had its training mean.
    """

    a: str
    b: str
    score: float
    low: float
    high: float
    aligned: list[tuple[str, str, float]]
    unaligned_a: list[str]
    unaligned_b: list[str]
    effects: dict[str, float]
    model: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        lines = {
            "score": f"{self.score:.2f} of 5 (90% interval {self.low:.2f} to {self.high:.2f})",
            "aligned": ", ".join(
                a if a.lower() == b.lower() else f"{a} ~ {b} ({s:.2f})" for a, b, s in self.aligned
            ),
            "only in A": ", ".join(self.unaligned_a),
            "only in B": ", ".join(self.unaligned_b),
            "moved by": ", ".join(f"{name} {effect:+.2f}" for name, effect in self.effects.items()),
            "model": self.model,
        }
        return "\n".join(f"{name:<10} {text or '-'}" for name, text in lines.items())

    def _repr_html_(self) -> str:
        a, b = marked_up(
            self.a, self.b, AlignedWords(self.aligned, self.unaligned_a, self.unaligned_b)
        )
        bars = "".join(
            f'<div><span style="display:inline-block;width:9em">{escape(name)}</span>'
            f'<span style="display:inline-block;height:.8em;width:{5 * abs(effect):.2f}em;'
            f'background:{"#2a78b5" if effect > 0 else "#d9730d"}"></span> {effect:+.2f}</div>'
            for name, effect in self.effects.items()
        )
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="line-height:1.8">'
            f"<b>{self.score:.2f}</b> of 5 (90% interval {self.low:.2f} to {self.high:.2f})"
            f"<div>{a}</div><div>{b}</div><small>{bars}</small></div>"
        )


def marked_up(a: str, b: str, words: AlignedWords) -> tuple[str, str]:
    """Both sentences as escaped HTML: reworded words in blue, and unaligned ones in orange."""

    def mark(text: str, side: int, unaligned: list[str]) -> str:
        notes = dict.fromkeys(unaligned, ("#d9730d44", "not aligned"))
        same = {pair[side] for pair in words.aligned if pair[0].lower() == pair[1].lower()}
        for pair in words.aligned:
            if pair[side] not in same:
                notes[str(pair[side])] = ("#2a78b544", f"{pair[1 - side]} ({pair[2]:.2f})")
        marked = "|".join(map(re.escape, sorted(notes, key=len, reverse=True))) or "(?!)"
        pieces = re.split(rf"((?<!\w)(?:{marked})(?!\w))", text)
        return "".join(
            f'<span style="background:{notes[piece][0]}" '
            f'title="{escape(notes[piece][1])}">{escape(piece)}</span>'
            if place % 2
            else escape(piece)
            for place, piece in enumerate(pieces)
        )

    return mark(a, 0, words.only_a), mark(b, 1, words.only_b)


def largest_effects(effects: dict[str, float]) -> dict[str, float]:
    ranked = sorted(effects.items(), key=lambda effect: -abs(effect[1]))
    return {name: round(effect, 3) for name, effect in ranked if abs(effect) >= _SMALLEST_EFFECT}
