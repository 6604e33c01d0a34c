"""Bars of the fastest peer's time over ksc's, on a scale of powers of two."""

import math
from pathlib import Path
from typing import Any

from bench.driver.errors import BenchError, require
from bench.driver.results import TIME, Measurement
from bench.driver.tables import group, lead, ratio_text, threads_text

Bars = dict[str, dict[str, float]]  # Ratios, by series and case.

AHEAD, BEHIND = "#2f6ea5", "#c9772b"
SUFFIXES = [".svg", ".png", ".pdf"]
# An SVG keeps its text as text, and is the same for the same figures.
STYLE: Any = {"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "ksc"}
ROW_INCHES = 0.18


def check_can_draw(path: Path) -> None:
    if path.suffix not in SUFFIXES:
        raise BenchError(f"a chart's name must end in one of {', '.join(SUFFIXES)}")
    require("matplotlib", "a chart")


def leads_of(measurements: list[Measurement]) -> dict[str, Bars]:
    """By suite, with a series for each number of threads."""
    suites: dict[str, Bars] = {}
    for (suite, quantity, threads), rows in group(measurements).items():
        if quantity == TIME and (leads := {case: ratio for case, row in rows.items() if (ratio := lead(row))}):
            suites.setdefault(suite, {})[threads_text(threads)] = leads
    return suites


def cases_of(bars: Bars) -> list[str]:
    return list(dict.fromkeys(case for ratios in bars.values() for case in ratios))


def draw_panel(figure: Any, title: str, bars: Bars) -> None:
    """The series stand side by side, on one scale."""
    cases = cases_of(bars)
    lengths = [0, *(math.log2(ratio) for ratios in bars.values() for ratio in ratios.values())]
    room = 0.07 * (1 + len(bars)) * max(1, max(lengths) - min(lengths))  # For the bars' labels.
    low, high = min(lengths) - room, max(lengths) + room
    powers = range(math.ceil(low), math.floor(high) + 1)
    for axes, (series, ratios) in zip(figure.subplots(1, len(bars), sharey=True, squeeze=False)[0], bars.items()):
        colours = [AHEAD if ratio >= 1 else BEHIND for ratio in ratios.values()]
        drawn = axes.barh(list(map(cases.index, ratios)), list(map(math.log2, ratios.values())), 0.7, color=colours)
        axes.bar_label(drawn, list(map(ratio_text, ratios.values())), padding=2, fontsize=8)
        axes.set_xticks(powers, [f"{2**power}" if power >= 0 else f"1/{2**-power}" for power in powers])
        axes.set_yticks(range(len(cases)), cases)
        axes.set(xlim=(low, high), ylim=(len(cases) - 0.4, -0.6), xlabel="fastest peer's time over ksc's")
        axes.set_title(", ".join(filter(None, [title, series])), loc="left", fontsize=10)
        axes.axvline(0, color="black", linewidth=0.8)
        axes.spines[["left", "top", "right"]].set_visible(False)
        axes.tick_params(left=False)


def draw_bars(panels: dict[str, Bars], path: Path) -> None:
    check_can_draw(path)
    import matplotlib
    from matplotlib.figure import Figure

    inches = [0.8 + ROW_INCHES * len(cases_of(bars)) for bars in panels.values()]
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(7.5, sum(inches)), layout="constrained")
        parts = figure.subfigures(len(panels), squeeze=False, height_ratios=inches)[:, 0]
        for part, (title, bars) in zip(parts, panels.items(), strict=True):
            draw_panel(part, title, bars)
        figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)


def draw(measurements: list[Measurement], path: Path) -> None:
    if not (suites := leads_of(measurements)):
        raise BenchError("there is nothing to chart: no case has times of both ksc and a peer")
    draw_bars(suites, path)
