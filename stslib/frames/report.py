"""The result of `report`: the whole page, and each of its pictures as a plot of its own."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup

from stslib import _files
from stslib._errors import StsError
from stslib.frames.showing import axes_for, bars
from stslib.reports.findings import OVERLAP_BINS, SCORE_BINS, Category, Findings
from stslib.reports.page import check_page
from stslib.reports.scores_page import render

_FRAME = Markup(
    '<iframe sandbox title="stslib report" style="width:100%;height:46rem;border:0" srcdoc="{}">'
    "</iframe>"
)


@dataclass(frozen=True)
class Report:
    """Each plot takes the axes to draw on, if you have some, and gives them."""

    _findings: Findings

    @property
    def figures(self) -> dict[str, Any]:
        """What `sts report --json` prints."""
        return self._findings.to_dict()

    def save(self, path: str | Path) -> None:
        """Writes the report as one offline page."""
        check_page(os.fspath(path))
        _files.write_bytes(os.fspath(path), render(self._findings).encode())

    def plot(self, ax: Any = None) -> Any:
        """The groups, if there are any, or else the scores."""
        return self.plot_groups(ax) if self._findings.comparison else self.plot_scores(ax)

    def plot_scores(self, ax: Any = None) -> Any:
        """A histogram."""
        ax = axes_for(ax)
        edges = self._findings.edges
        ax.hist(edges[:-1], edges, weights=self._findings.counts, rwidth=0.9)
        ax.set(xlabel="score", ylabel="rows")
        return ax

    def plot_wording(self, ax: Any = None) -> Any:
        """A sample's rows, by score and by words in common. Rewordings lie at the lower right."""
        ax = axes_for(ax)
        grid = self._findings.grid.T
        edges = self._findings.edges, np.linspace(0, 100, OVERLAP_BINS + 1)
        shades = {"cmap": "Blues", "norm": "log", "vmin": 0.5, "vmax": max(grid.max(), 2)}
        ax.figure.colorbar(
            ax.pcolormesh(*edges, np.ma.masked_equal(grid, 0), **shades), label="rows"
        )
        ax.set(xlabel="score", ylabel="% of words in common")
        return ax

    def plot_thresholds(self, ax: Any = None) -> Any:
        """The rows that each lowest score keeps. With labels, its precision and recall too."""
        ax = axes_for(ax)
        found = self._findings
        lines = {"rows kept": found.kept / max(found.scored, 1)}
        if found.gold:
            measures = np.array(list(map(found.gold.at_cut, range(SCORE_BINS))), float)
            lines |= {"precision": measures[:, 0], "recall": measures[:, 1]}
        for name, shares in lines.items():
            ax.plot(found.edges[:-1], 100 * shares, label=name)
        ax.set(xlabel="lowest score", ylabel="%", xlim=(0, 5), ylim=(0, 102))
        ax.legend(frameon=False)
        return ax

    def plot_groups(self, ax: Any = None) -> Any:
        """Each group's mean score, with its interval."""
        if not (compared := self._findings.comparison):
            raise StsError("this plot is of groups. Name their column with by=.")
        means = {group.name: group.mean for group in compared.groups}
        margins = [group.margin or 0 for group in compared.groups]
        return bars(ax, means, f"mean score, by {compared.column}", xerr=margins)

    def plot_languages(self, ax: Any = None) -> Any:
        return self._shares(ax, self._findings.health.languages, "% of rows, by language")

    def plot_junk(self, ax: Any = None) -> Any:
        return self._shares(ax, self._findings.health.junk, "% of rows, by kind of junk")

    def _shares(self, ax: Any, kinds: list[Category], label: str) -> Any:
        sampled = self._findings.health.sampled
        return bars(ax, {k.name: 100 * k.rows / sampled for k in kinds} or {"none": 0}, label)

    def __repr__(self) -> str:
        found = self._findings
        mean = "" if found.mean is None else f", with a mean of {found.mean:.2f}"
        rows = found.scored + found.unscored
        return f"<Report: {found.scored:,} of {rows:,} rows have a score{mean}.>"

    def _repr_html_(self) -> str:
        return str(_FRAME.format(render(self._findings)))
