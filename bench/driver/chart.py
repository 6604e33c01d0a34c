"""Bars of the fastest peer's time over ksc's, in a panel for each suite."""

import math
from pathlib import Path

from bench.driver.errors import BenchError, require
from bench.driver.results import TIME, Measurement
from bench.driver.tables import group, lead, threads_text

COLOURS = ["#174a7c", "#7fb2de", "#c98a2b", "#777777"]
SUFFIXES = [".svg", ".png", ".pdf"]


def check_can_draw(path: Path) -> None:
    if path.suffix not in SUFFIXES:
        raise BenchError(f"a chart's name must end in one of {', '.join(SUFFIXES)}")
    require("matplotlib", "a chart")


def leads_of(measurements: list[Measurement]) -> dict[str, dict[int, dict[str, float]]]:
    """By suite, threads and case."""
    suites: dict[str, dict[int, dict[str, float]]] = {}
    for (suite, quantity, threads), rows in group(measurements).items():
        if quantity == TIME and (leads := {case: ratio for case, row in rows.items() if (ratio := lead(row))}):
            suites.setdefault(suite, {})[threads] = leads
    return suites


def draw(measurements: list[Measurement], path: Path) -> None:
    if not (suites := leads_of(measurements)):
        raise BenchError("there is nothing to chart: no case has times of both ksc and a peer")
    check_can_draw(path)
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ksc"})
    cases = {
        suite: list(dict.fromkeys(case for row in bars.values() for case in row)) for suite, bars in suites.items()
    }
    inches = [0.6 + 0.15 * (1 + len(suites[suite])) * len(names) for suite, names in cases.items()]
    figure = Figure(figsize=(8, 0.8 + sum(inches)), layout="constrained")
    panels = figure.subplots(len(suites), squeeze=False, height_ratios=inches)[:, 0]
    for axes, (suite, bars) in zip(panels, suites.items(), strict=True):
        height = 0.8 / len(bars)
        for k, (threads, leads) in enumerate(bars.items()):
            places = [cases[suite].index(case) + (k + 0.5) * height - 0.4 for case in leads]
            lengths = [math.log2(ratio) for ratio in leads.values()]
            drawn = axes.barh(places, lengths, height, color=COLOURS[k % len(COLOURS)], label=threads_text(threads))
            axes.bar_label(drawn, [f"{ratio:.2f}" for ratio in leads.values()], padding=2, fontsize=8)
        axes.use_sticky_edges = False
        axes.margins(x=0.12, y=0.02)
        low, high = axes.get_xlim()
        powers = range(math.floor(low), math.ceil(high) + 1)
        axes.set_xticks(powers, [f"{2**power}" if power >= 0 else f"1/{2**-power}" for power in powers])
        axes.set_yticks(range(len(cases[suite])), cases[suite])
        axes.invert_yaxis()
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_title(suite, loc="left")
        axes.legend(frameon=False, ncols=len(bars), loc="lower right", bbox_to_anchor=(1, 1), borderpad=0)
    panels[-1].set_xlabel("fastest peer's time over ksc's")
    figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)
