"""Two runs side by side."""

from bench.driver.errors import BenchError
from bench.driver.results import TIME, Measurement, Run
from bench.driver.tables import figure, markdown

# Turns that agree closely still differ by about this much from those of another process.
LEAST_NOISE = 0.03


def noise_between(current: Measurement, previous: Measurement) -> float:
    return max(current.noise + previous.noise, LEAST_NOISE)


def verdict(current: Measurement, previous: Measurement) -> str:
    """Empty unless the change is beyond the noise."""
    if max(current.best, previous.best) <= min(current.best, previous.best) * (1 + noise_between(current, previous)):
        return ""
    if current.quantity != TIME:
        return "smaller" if current.best < previous.best else "LARGER"
    if min(len(current.samples), len(previous.samples)) < 2:
        return "noise unknown"
    return "faster" if current.best < previous.best else "SLOWER"


def compare(current: Run, previous: Run) -> str:
    earlier = {each.key: each for each in previous.measurements}
    pairs = [(each, earlier[each.key]) for each in current.measurements if each.key in earlier]
    if not pairs:
        raise BenchError("the two runs have no measurement in common")
    rows = [["Case", "Contender", "Threads", "Current", "Previous", "Ratio", "Noise", "Change"]]
    for now, before in pairs:
        case = now.case if now.quantity == TIME else f"{now.case}, {now.quantity}"
        figures = [figure(now), figure(before), f"{now.best / before.best:.2f}", f"{noise_between(now, before):.0%}"]
        rows.append([case, now.contender, str(now.threads), *figures, verdict(now, before)])
    notes = [
        f"{fact}: {value}, previously {previous.machine.get(fact, 'unknown')}"
        for fact, value in current.machine.items()
        if value != previous.machine.get(fact)
    ]
    for name, run in (("current", current), ("previous", previous)):
        if alone := len(run.measurements) - len(pairs):
            notes.append(f"Measurements only in the {name} run: {alone}")
        notes += [f"Failed in the {name} run: {failure}" for failure in run.failures]
    return "\n".join([markdown(rows, left_columns=2), "", *notes]).rstrip()
