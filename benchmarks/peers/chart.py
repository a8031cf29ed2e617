"""The chart of a comparison: a bar for each library's geometric mean, and a dot for each case."""

from pathlib import Path
from statistics import geometric_mean
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from results import FASTEST_PEER, REAXIS, Result, fractions_by_library

COLOURS = {REAXIS: "#5b9bd5", FASTEST_PEER: "#a8a8a8"}
PEER_COLOUR = "#d4d4d4"
AXIS_END = 1.3


def draw_suite(axes: Any, name: str, results: list[Result]) -> None:
    fractions = fractions_by_library(results)
    libraries = sorted(fractions, key=lambda library: geometric_mean(fractions[library]))
    labels = []
    for row, library in enumerate(libraries):
        values = fractions[library]
        mean = geometric_mean(values)
        axes.barh(row, mean, height=0.7, color=COLOURS.get(library, PEER_COLOUR))
        spread = [row + 0.5 * (index / len(values) - 0.5) for index in range(len(values))]
        shown = [min(value, AXIS_END) for value in values]
        axes.scatter(shown, spread, s=5, color="#333333", linewidths=0, clip_on=False, zorder=3)
        weight = "bold" if library == REAXIS else "normal"
        axes.text(AXIS_END + 0.03, row, f"{mean:.2f}", va="center", fontweight=weight)
        partly = f" ({len(values)} cases)" if len(values) < len(results) else ""
        labels.append("Best peer per case" if library == FASTEST_PEER else library + partly)
    axes.set_yticks(range(len(libraries)), labels)
    axes.tick_params(axis="y", length=0)
    axes.axvline(1, color="#333333", linewidth=0.8, linestyle="--")
    axes.set_xlim(0, AXIS_END)
    axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1 = copy"])
    axes.set_title(f"{name}, {len(results)} cases", loc="left")
    axes.spines[["top", "right", "left"]].set_visible(False)


def draw(suites: dict[str, list[Result]], conditions: str, path: Path) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "text.parse_math": False})
    figure = Figure(figsize=(8, 0.5 + 3.6 * len(suites)), layout="constrained")
    for index, (name, results) in enumerate(suites.items()):
        draw_suite(figure.add_subplot(len(suites), 1, index + 1), name, results)
    figure.supxlabel(
        f"Speed as a fraction of a copy's. Bars are geometric means, dots are cases.\n{conditions}",
        fontsize="medium",
    )
    figure.savefig(path)
