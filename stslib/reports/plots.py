"""The report's charts, as SVG data URIs. matplotlib would add half to a small report's time."""

import base64
import math
from collections.abc import Iterable

from stslib.reports.findings import OVERLAP_BINS, SCORE_BINS, Findings

_LEFT, _TOP, _WIDTH, _HEIGHT = 64, 30, 420, 220  # of the area that the data is drawn in
_BIN = _WIDTH / SCORE_BINS


def distribution(findings: Findings) -> str:
    counts = findings.counts
    sizes = (factor * 10**power for power in range(19) for factor in (1, 2, 5))
    step = next(size for size in sizes if 5 * size >= counts.max())
    top = step * math.ceil(counts.max() / step)
    bars = [
        _box(n * _BIN + 1, count / top, _BIN - 2, count / top, 1) for n, count in enumerate(counts)
    ]
    return _chart(bars, "rows", {rows / top: _short(rows) for rows in range(0, top + 1, step)})


def meaning_against_wording(findings: Findings) -> str:
    most = int(findings.grid.max())
    height = 1 / OVERLAP_BINS

    def shade(count: float) -> float:
        return math.log(2 * count) / math.log(2 * max(most, 2))

    marks = [
        _box(across * _BIN, (up + 1) * height, _BIN, height, shade(count))
        for across, column in enumerate(findings.grid)
        for up, count in enumerate(column)
        if count
    ]
    legend = sorted({1, round(most**0.5), most})
    for number, count in enumerate(legend, 1 - len(legend)):
        x = _WIDTH - 60 + 80 * number
        marks += [_box(x, 1.11, 14, 0.06, shade(count)), _text(x + 18, -13, _short(count), "start")]
    marks.append(_text(_WIDTH + 12 - 80 * len(legend), -13, "rows", "end"))
    return _chart(marks, "words in common", {n / 5: f"{20 * n}%" for n in range(6)})


def _chart(marks: Iterable[str], up: str, ticks: dict[float, str]) -> str:
    """`ticks` are by their share of the height."""
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{-_LEFT} {-_TOP} 500 295" '
        'font-family="sans-serif" font-size="13">',
        *marks,
        f'<path d="M0 0V{_HEIGHT}H{_WIDTH}" fill="none" stroke="#536072"/>',
        *(_text(_WIDTH * score / 5, _HEIGHT + 18, str(score)) for score in range(6)),
        *(_text(-6, _HEIGHT * (1 - share) + 4, text, "end") for share, text in ticks.items()),
        _text(_WIDTH / 2, _HEIGHT + 38, "score"),
        f'<g transform="rotate(-90)">{_text(-_HEIGHT / 2, -50, up)}</g></svg>',
    ]
    return "data:image/svg+xml;base64," + base64.b64encode("".join(parts).encode()).decode()


def _box(x: float, top: float, width: float, height: float, shade: float) -> str:
    """`top` and `height` are shares of the height."""
    place = f'x="{x:.1f}" y="{_HEIGHT * (1 - top):.1f}" width="{width:.1f}"'
    return f'<rect {place} height="{_HEIGHT * height:.1f}" fill="#2a78b5" opacity="{shade:.2f}"/>'


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{text}</text>'


def _short(count: int) -> str:
    thousands = min((len(str(count)) - 1) // 3, 3)
    return f"{count / 1000**thousands:.3g}{['', 'k', 'M', 'G'][thousands]}"
