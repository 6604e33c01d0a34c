"""A run as Markdown tables: one for each suite, quantity and number of threads."""

from collections.abc import Iterable, Iterator

from bench.driver.results import TIME, Measurement

Row = dict[str, Measurement]  # By contender.


def markdown(rows: list[list[str]], left_columns: int = 1) -> str:
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * (width - 1) + ("-" if k < left_columns else ":") for k, width in enumerate(widths)]

    def line(row: list[str]) -> str:
        cells = (text.ljust(widths[k]) if k < left_columns else text.rjust(widths[k]) for k, text in enumerate(row))
        return f"| {' | '.join(cells)} |"

    return "\n".join(map(line, [rows[0], rule, *rows[1:]]))


def digits(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def ratio_text(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio < 10 else f"{ratio:.1f}"


def figure(measurement: Measurement) -> str:
    units = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9} if measurement.quantity == TIME else {"MB": 1e6}
    unit = next((unit for unit, size in units.items() if measurement.best >= size), list(units)[-1])
    return f"{digits(measurement.best / units[unit])} {unit}"


def threads_text(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def is_peer(contender: str) -> bool:
    """The floor computes nothing, so it is no peer."""
    return not contender.startswith("ksc") and contender != "floor"


def fastest_peer(row: Row) -> Measurement | None:
    return min((each for name, each in row.items() if is_peer(name)), key=lambda each: each.best, default=None)


def lead(row: Row) -> float | None:
    """The best peer's figure over ksc's."""
    return peer.best / row["ksc"].best if (peer := fastest_peer(row)) and "ksc" in row else None


def group(measurements: Iterable[Measurement]) -> dict[tuple[str, str, int], dict[str, Row]]:
    """By suite, quantity and threads, and then by the rest of the case's name."""
    groups: dict[tuple[str, str, int], dict[str, Row]] = {}
    for each in measurements:
        suite, _, case = each.case.partition("/")
        groups.setdefault((suite, each.quantity, each.threads), {}).setdefault(case, {})[each.contender] = each
    return groups


def tables(measurements: Iterable[Measurement]) -> Iterator[str]:
    for (suite, quantity, threads), rows in group(measurements).items():
        names = list(dict.fromkeys(name for row in rows.values() for name in row))
        columns = {"Case": list(rows)}
        columns |= {name: [figure(row[name]) if name in row else "" for row in rows.values()] for name in names}
        if any(leads := [lead(row) for row in rows.values()]):
            columns["Best peer over ksc"] = [ratio_text(ratio) if ratio else "" for ratio in leads]
        if any(len(each.samples) > 1 for row in rows.values() for each in row.values()):
            columns["Most noise"] = [f"{max(each.noise for each in row.values()):.0%}" for row in rows.values()]
        table = markdown([list(columns), *map(list, zip(*columns.values(), strict=True))])
        yield f"{suite}: {quantity}, {threads_text(threads)}\n\n{table}"
