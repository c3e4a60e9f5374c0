"""The report's charts, as SVG data URIs."""

import base64
import io
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter, PercentFormatter

from stslib.evaluation.findings import OVERLAP_BINS, Findings

_BLUE = "#2a78b5"


def distribution(findings: Findings) -> str:
    axes = _axes("score", "rows")
    edges = findings.edges
    axes.bar(
        edges[:-1],
        findings.grid.sum(axis=1),
        np.diff(edges),
        align="edge",
        color=_BLUE,
        edgecolor="white",
    )
    axes.yaxis.set(major_locator=MaxNLocator(6, integer=True), major_formatter=EngFormatter(sep=""))
    return _uri(axes)


def meaning_against_wording(findings: Findings) -> str:
    axes = _axes("score", "words in common")
    shading = LogNorm(0.5, max(2, findings.grid.max()))
    cells = axes.pcolormesh(
        findings.edges,
        np.linspace(0, 1, OVERLAP_BINS + 1),
        findings.grid.T,
        norm=shading,
        cmap="Blues",
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    scale = axes.figure.colorbar(cells, label="rows", format=EngFormatter(sep=""))
    scale.ax.yaxis.set_minor_formatter(NullFormatter())
    return _uri(axes)


def _axes(across: str, up: str) -> Any:
    axes = Figure(figsize=(5.2, 3.1), layout="constrained").subplots()
    axes.set(xlabel=across, ylabel=up, xlim=(0, 5))
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _uri(axes: Any) -> str:
    image = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "stslib"}):
        axes.figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
