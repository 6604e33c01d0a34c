"""The GPT's C++ program, from its source to a first step."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench.driver.child import ask_once, output_of
from bench.driver.progress import status
from bench.driver.results import Measurement
from bench.driver.settings import Settings, in_mode

COMPILE = "models/gpt/compile"
MOST_COMPILE_TURNS = 2


def compile_seconds(mode: str, settings: Settings) -> dict[str, float]:
    """Builds the GPT's program afresh, with no compiler cache, and takes its first step."""
    with tempfile.TemporaryDirectory(dir=settings.folder) as name:
        folder = Path(name)
        settings.configure(folder, mode, "-DCMAKE_CXX_COMPILER_LAUNCHER=")
        build = partial(output_of, "cmake", "--build", folder, "--parallel", "1", "--target")
        build("models_worker")  # The harness is no part of the program.
        steps: dict[str, Callable[[], object]] = {
            "ksc": partial(build, "gpt", "adam"),
            "c++": partial(build, "bench_gpt"),
            "first_step": partial(ask_once, "ksc", [folder / "bin/bench_gpt"], "time 0"),
        }
        seconds = {}
        for step, take in steps.items():
            status(step)
            start = time.perf_counter()
            take()
            seconds[step] = time.perf_counter() - start
        return seconds | {"total": sum(seconds.values())}


def measure_compile(mode: str, settings: Settings) -> list[Measurement]:
    turns = [compile_seconds(mode, settings) for _ in range(min(settings.turns, MOST_COMPILE_TURNS))]
    steps = sorted(turns[0], key=lambda step: step != "total")
    return [Measurement(f"{COMPILE}/{step}", 1, in_mode("ksc", mode), [turn[step] for turn in turns]) for step in steps]
