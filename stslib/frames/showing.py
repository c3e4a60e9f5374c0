"""How a result shows itself in a notebook: its counts, a few rows, and a plot."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from markupsafe import Markup

from stslib._errors import StsError
from stslib.models.scorer import Scorer
from stslib.reports.marking import Marking

_SHOWN, _LONGEST_LABEL = 6, 40  # rows, and characters
_ROW = Markup("<tr>{}</tr>")
_HEADING = Markup('<th style="text-align:left">{}</th>')
_CELL = Markup('<td dir="auto" style="text-align:start">{}</td>')
_PART = Markup("<p>{}</p><table>{}</table>")
_WHOLE = Markup('<div class="tex2jax_ignore mathjax_ignore">{}</div>')


class Examples(NamedTuple):
    headings: tuple[str, str, str]
    rows: list[tuple[str, str, str]]  # a note, and two texts
    scorer: Scorer


class Summary(NamedTuple):
    """A table of figures under a line of text."""

    lead: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


class Shown:
    def _summaries(self) -> list[Summary]:
        return []

    def _headline(self) -> str:
        raise NotImplementedError

    def _examples(self) -> Examples:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._headline()}>"

    def _repr_html_(self) -> str:
        headings, rows, scorer = self._examples()
        marked = Marking.of(scorer.languages)
        cells = [(note, *marked(a or "", b or "")) for note, a, b in rows]
        parts = Summary(self._headline(), headings, cells), *self._summaries()
        return str(_WHOLE.format(Markup().join(map(_as_html, parts))))


def _as_html(part: Summary) -> Markup:
    cells = [map(_HEADING.format, part.headings)] if part.rows else []
    cells += [map(_CELL.format, row) for row in part.rows]
    return _PART.format(part.lead, Markup().join(_ROW.format(Markup().join(row)) for row in cells))


def some_of(rows: pa.Table, order: str = "sts_score") -> pa.Table:
    """A few, from all over the range of this column."""
    places = np.linspace(0, len(rows) - 1, min(len(rows), _SHOWN)).round().astype(int)
    return rows.sort_by(order).take(places)


def axes_for(given: Any, height: float = 3) -> Any:
    if given is not None:
        return given
    try:
        from matplotlib import pyplot
    except ImportError:
        raise StsError("plots need matplotlib. Install it, or stslib[notebooks].") from None
    ax = pyplot.subplots(figsize=(7, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def bars(ax: Any, values: Mapping[str, float], label: str, /, **style: Any) -> Any:
    """The first is at the top. The names may be the user's, so they are not read as formulas."""
    ax = axes_for(ax, 1 + 0.25 * len(values))
    places = range(len(values))
    drawn = ax.barh(places, list(values.values()), **style)
    if not style:  # a small bar cannot be read off the axis
        ax.bar_label(drawn, fmt=lambda size: f"{round(size, 2):,.10g}", padding=3)
    names = [name[:_LONGEST_LABEL] or "(empty)" for name in values]
    ax.set_yticks(places, names, parse_math=False)
    ax.set_xlabel(label, parse_math=False)
    ax.set(ylim=(len(values) - 0.4, -0.6), xlim=(0, None))
    return ax
