import json
from pathlib import Path

from bench.driver.settings import output_of


def native_turn(program: Path, pattern: str, seconds: float) -> dict[str, float]:
    """A turn for each benchmark of a Google Benchmark program that matches, and the seconds of a call by its name."""
    options = [f"--benchmark_filter={pattern}", f"--benchmark_min_time={seconds}", "--benchmark_format=json"]
    report = output_of(program, *options)
    return {run["name"]: run["real_time"] * 1e-9 for run in json.loads(report)["benchmarks"]} if report else {}
