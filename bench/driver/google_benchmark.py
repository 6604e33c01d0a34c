import json
from pathlib import Path

from bench.driver.child import output_of
from bench.driver.program import TURN_SECONDS
from bench.driver.race import Turn, turn_of
from bench.driver.settings import Settings


def native_turn(program: Path, pattern: str, seconds: float) -> dict[str, float]:
    """A turn for each benchmark of a Google Benchmark program that matches, and the seconds of a call by its name."""
    options = [f"--benchmark_filter={pattern}", f"--benchmark_min_time={seconds}", "--benchmark_format=json"]
    report = output_of(program, *options)
    return {run["name"]: run["real_time"] * 1e-9 for run in json.loads(report)["benchmarks"]} if report else {}


def plain_turn(case: str, contender: str, target: str, benchmark: str, settings: Settings) -> Turn:
    """Of a plain C++ function, beside that of a `Program`. It is the same in every mode."""
    program = settings.program(target, settings.modes[0])
    return turn_of(
        f"{case}/function", contender, lambda: native_turn(program, f"^{benchmark}$", TURN_SECONDS)[benchmark]
    )
