"""One pair, explained: which words aligned, which did not, and what moved the score."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from html import escape
from itertools import groupby, starmap
from typing import Any

from stslib.judge.verdict import Verdict
from stslib.models.protocol import AlignedWords

_SMALLEST_EFFECT = 0.02
# Chinese and Japanese have no edges. To ignore case in so wide a range would take `re` long.
_IN_A_WORD = r"(?-i:[^\W\u2e80-\u9fff]|[\u0900-\u0963])"


@dataclass(frozen=True)
class Explanation:
    """Prints as text, and displays as HTML in a notebook.

    An effect is how far the score would fall if that feature family had its training mean.
    """

    a: str
    b: str
    score: float
    low: float | None  # None if the model has no intervals
    high: float | None
    aligned: list[tuple[str, str, float]]
    unaligned_a: list[str]
    unaligned_b: list[str]
    effects: dict[str, float]
    model: str
    verdict: Verdict
    passages: list[tuple[str, str, float]] | None = None  # those that align, of long texts

    def to_dict(self) -> dict[str, Any]:
        return {k: v for k, v in asdict(self).items() if k != "passages" or v is not None}

    @property
    def _interval(self) -> str:
        return "" if self.low is None else f" (90% interval {self.low:.2f} to {self.high:.2f})"

    def __str__(self) -> str:
        lines = {
            "score": f"{self.score:.2f} of 5{self._interval}",
            "verdict": str(self.verdict),
            "aligned": ", ".join(
                a if a.lower() == b.lower() else f"{a} ~ {b} ({s:.2f})" for a, b, s in self.aligned
            ),
            "only in A": ", ".join(self.unaligned_a),
            "only in B": ", ".join(self.unaligned_b),
            "moved by": ", ".join(f"{name} {effect:+.2f}" for name, effect in self.effects.items()),
            "model": self.model,
        }
        if self.passages is not None:
            listed = (
                f"\n\n{s:.2f}  A  {_line(a)}\n      B  {_line(b)}" for a, b, s in self.passages
            )
            lines = {name: lines[name] for name in ("score", "verdict", "model")}
            lines["passages"] = f"{len(self.passages):,} of A align{''.join(listed)}"
        return "\n".join(f"{name:<10} {text or '-'}" for name, text in lines.items())

    def _repr_html_(self) -> str:
        body = self._words_html() if self.passages is None else self._passages_html()
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="line-height:1.8">'
            f"<b>{self.score:.2f}</b> of 5{self._interval}: {escape(str(self.verdict))}{body}</div>"
        )

    def _passages_html(self) -> str:
        cell = '<td style="text-align:left">{}</td>'
        rows = (
            "".join(cell.format(escape(text)) for text in (f"{score:.2f}", a, b))
            for a, b, score in self.passages or ()
        )
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"

    def _words_html(self) -> str:
        a, b = marked_up(
            self.a, self.b, AlignedWords(self.aligned, self.unaligned_a, self.unaligned_b)
        )
        bars = "".join(
            f'<div><span style="display:inline-block;width:9em">{escape(name)}</span>'
            f'<span style="display:inline-block;height:.8em;width:{5 * abs(effect):.2f}em;'
            f'background:{"#2a78b5" if effect > 0 else "#d9730d"}"></span> {effect:+.2f}</div>'
            for name, effect in self.effects.items()
        )
        return f"<div>{a}</div><div>{b}</div><small>{bars}</small>"


def _line(text: str) -> str:
    return " ".join(text.split())


def marked_up(a: str, b: str, words: AlignedWords) -> tuple[str, str]:
    """Both sentences as escaped HTML: reworded words in blue, and unaligned ones in orange."""

    def mark(text: str, side: int, unaligned: list[str]) -> str:
        notes = {word.lower(): ("#d9730d44", "not aligned") for word in unaligned}
        own = [str(pair[side]).lower() for pair in words.aligned]
        same = {pair[0].lower() for pair in words.aligned if pair[0].lower() == pair[1].lower()}
        for word, pair in zip(own, words.aligned, strict=True):
            if word not in same:
                notes[word] = ("#2a78b544", f"{pair[1 - side]} ({pair[2]:.2f})")
        listed = sorted(notes, key=lambda word: (_edge_before(word), -len(word)))
        html = list[str]()
        done = 0
        for found in re.finditer(_pattern(listed, [*own, *notes]), text, re.IGNORECASE):
            colour, note = notes[listed[(found.lastindex or 1) - 1]]
            tag = f'<span style="background:{colour}" title="{escape(note)}">'
            html += [escape(text[done : found.start()]), tag, escape(found[0]), "</span>"]
            done = found.end()
        return "".join([*html, escape(text[done:])])

    return mark(a, 0, words.only_a), mark(b, 1, words.only_b)


def _pattern(words: list[str], all_words: list[str]) -> str:
    """A group for each word. Neighbours share their edges, which are slow to compile."""
    pieces = [re.escape(word[1:]) for word in all_words if _is_piece(word)]
    end = f"(?:{'|'.join([f'(?!{_IN_A_WORD})', *(f'(?={piece})' for piece in pieces)])})"

    def some(edge: str, alike: Iterable[str]) -> str:
        groups = "|".join(f"({re.escape(word[_is_piece(word) :])})" for word in alike)
        return f"{edge}(?:{groups}){end if edge else ''}"

    return "|".join(starmap(some, groupby(words, _edge_before))) or "(?!)"


def _edge_before(word: str) -> str:
    """A piece with a hyphen before it goes on with a word."""
    if _is_piece(word):
        return f"(?<={_IN_A_WORD})"
    return f"(?<!{_IN_A_WORD})" if re.match(_IN_A_WORD, word) else ""


def _is_piece(word: str) -> bool:
    return len(word) > 1 and word.startswith("-")


def largest_effects(effects: dict[str, float]) -> dict[str, float]:
    ranked = sorted(effects.items(), key=lambda effect: -abs(effect[1]))
    return {name: round(effect, 3) for name, effect in ranked if abs(effect) >= _SMALLEST_EFFECT}
