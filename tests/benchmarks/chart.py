"""Draws each row's speed, as a multiple of its baseline's, beside its target."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator


class Bar(NamedTuple):
    name: str
    speed: float
    target: float


def draw(bars: Sequence[Bar], file: Path) -> None:
    figure = Figure(figsize=(9, 1.2 + 0.35 * len(bars)), layout="constrained")
    axes = figure.subplots()
    places = range(len(bars))
    for label, color, met in (("met", "#4477aa", True), ("missed", "#ee7733", False)):
        if chosen := {i: bar for i, bar in enumerate(bars) if (bar.speed >= bar.target) is met}:
            lengths = [bar.speed - 1 for bar in chosen.values()]
            axes.barh(list(chosen), lengths, left=1, color=color, label=label)
    axes.plot([bar.target for bar in bars], places, "k|", markersize=18, mew=2, label="target")
    axes.set_xscale("log")
    ticks = [0.5, 1, 2, 5, 10, 20]
    axes.set_xticks(ticks, [f"{tick}x" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel("Speed as a multiple of the baseline's")
    axes.set_yticks(places, [bar.name for bar in bars])
    axes.secondary_yaxis("right").set_yticks(places, [f"{bar.speed:.2f}x" for bar in bars])
    axes.invert_yaxis()
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "graphsink"}):
        figure.savefig(file, metadata={"Date": None, "Creator": None})
