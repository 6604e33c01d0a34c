"""Cases of one kind with ksc's standing against the fastest peer: as a table, a chart's bars and a summary's row."""

import statistics
from dataclasses import dataclass, field

from bench.driver.chart import Bars
from bench.driver.results import TIME, Measurement
from bench.driver.tables import Row, digits, fastest_peer, is_peer, lead, markdown, ratio_text

NAMES = {
    "torch.eager": "eager PyTorch",
    "torch.F": "PyTorch's kernel",
    "jax": "`jax.jit`",
    "numba": "Numba",
    "by_hand": "C++ by hand",
    "libm": "C++ with libm",
}
ABSENT = "-"
SUMMARY_HEADINGS = ["Work", "Peers", "Geometric mean", "Worst ratio"]


def name_of(contender: str) -> str:
    return NAMES.get(contender, f"`{contender}`")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def joined(texts: list[str]) -> str:
    return "" if set(texts) == {ABSENT} else " / ".join(texts)


def figures(measurements: list[Measurement | None], unit: float) -> str:
    """A figure that all the series share is written once."""
    if all(each is measurements[0] for each in measurements):
        measurements = measurements[:1]
    return joined([digits(each.best / unit) if each else ABSENT for each in measurements])


@dataclass(frozen=True)
class Standings:
    work: str
    series: list[str]  # Such as the value and the gradient.
    cases: dict[str, list[Row]]  # By label, with a row for each series.
    unit: float = 1e-3
    columns: list[str] | None = None  # The contenders shown beside ksc. The default is every peer.
    unranked: frozenset[tuple[str, str]] = frozenset()  # The labels and series whose peers do other work.
    more: dict[str, dict[str, str]] = field(default_factory=dict)  # Cells, by heading and label.

    @property
    def measurements(self) -> list[Measurement]:
        return [each for rows in self.cases.values() for row in rows for each in row.values()]

    @property
    def peers(self) -> list[str]:
        return sorted({each.contender for each in self.measurements if is_peer(each.contender)})

    def ranked(self, label: str) -> list[Row]:
        return [{} if (label, name) in self.unranked else row for name, row in zip(self.series, self.cases[label])]

    def bars(self) -> Bars:
        return {
            name: {label.replace("`", ""): ratio for label in self.cases if (ratio := lead(self.ranked(label)[k]))}
            for k, name in enumerate(self.series)
        }

    def cells(self, label: str) -> dict[str, str]:
        rows, best = self.cases[label], "Fastest" if self.measurements[0].quantity == TIME else "Least"
        cells = {"Case": label, "ksc": figures([row.get("ksc") for row in rows], self.unit)}
        cells |= {heading: column.get(label, "") for heading, column in self.more.items() if any(column.values())}
        for name in self.peers if self.columns is None else self.columns:
            cells[capitalised(name_of(name))] = figures([row.get(name) for row in rows], self.unit)
        fastest = list(map(fastest_peer, self.ranked(label)))
        ratios = joined([ratio_text(ratio) if (ratio := lead(row)) else ABSENT for row in self.ranked(label)])
        if len(self.peers) == 1:
            return cells | {f"{name_of(self.peers[0])} over ksc": ratios and f"**{ratios}**"}
        cells[f"{best} peer"] = " / ".join(dict.fromkeys(name_of(each.contender) for each in fastest if each))
        if self.columns is not None:
            cells["Its time"] = figures(fastest, self.unit)
        return cells | {"Over ksc": ratios and f"**{ratios}**"}

    def table(self) -> str:
        rows = list(map(self.cells, self.cases))
        return markdown([list(rows[0]), *(list(row.values()) for row in rows)])

    def summary(self) -> list[str] | None:
        """Under SUMMARY_HEADINGS."""
        bars = self.bars()
        if not any(bars.values()):
            return None
        means = [ratio_text(statistics.geometric_mean(each.values())) if each else ABSENT for each in bars.values()]
        worst, label, series = min((ratio, label, name) for name, each in bars.items() for label, ratio in each.items())
        is_split = len(self.series) > 1
        return [
            self.work + f": {' / '.join(self.series)}" * is_split,
            capitalised(", ".join(map(name_of, self.peers))),
            f"**{joined(means)}**",
            f"{ratio_text(worst)} ({label}{f', {series}' * is_split})",
        ]
