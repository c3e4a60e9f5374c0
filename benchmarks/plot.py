"""Draws accuracy against cost, from the last results of `accuracy` and `speed`."""

import statistics

from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from benchmarks.common import load
from benchmarks.reported import COMMON
from stslib.models.names import ALIASES, PERMANENT

# Where a label goes, in points from its dot, if not to the upper right.
OFFSETS = {
    "multi": (6, -8),
    "TF-IDF": (-38, 2),
    "accurate": (-48, -3),
    "cross-encoder": (-48, 8),
    "sri2": (6, -9),
}

if __name__ == "__main__":
    accuracy, speed = load("accuracy"), load("speed")
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for kind, colour, is_ours in (("stslib", "#2a78b5", True), ("peers", "#777777", False)):
        names = [
            name
            for name in speed
            if accuracy.get(name) and (name in (*ALIASES, *PERMANENT)) == is_ours
        ]
        points = [
            (statistics.median(speed[name]["short"]), accuracy[name][COMMON]) for name in names
        ]
        axes.scatter(*zip(*points, strict=True), color=colour, label=kind, zorder=2)
        for name, point in zip(names, points, strict=True):
            axes.annotate(
                name, point, OFFSETS.get(name, (6, 3)), textcoords="offset points", color=colour
            )
    axes.set(
        xscale="log",
        xlabel="microseconds a pair (ten words, one core)",
        ylabel="Pearson, STS Benchmark test",
    )
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.margins(0.1)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig("docs/accuracy-against-cost.png", dpi=110)
