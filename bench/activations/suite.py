"""ksc's activations beside C++ loops, PyTorch and JAX, and the time that ksc takes over them."""

import math
import os
import tempfile
import time
from functools import partial
from pathlib import Path

from bench.activations.peers import SIZES, TURN_SECONDS, Case, peer_turns
from bench.driver.google_benchmark import native_turn
from bench.driver.race import race
from bench.driver.results import Measurement
from bench.driver.settings import ROOT, Settings, in_mode, output_of

ACTIVATIONS = ["relu3", "gelu", "tanh_gelu", "silu", "mish"]
DIRECTIONS = ["inference", "forward", "backward"]
SMALLEST_THREADED_SIZE = 65025
GENERATED = ["ksc", "ksc_with_rule"]
BASELINES = ["floor", "by_hand", "libm"]
COMPILE = "activations/compile"

MAIN = """
(def main Integer ()
  (let (x (build 100 (lam (i : Integer) (sub (div (to_float i) 25.0) 2.0))))
    (print (sum (vrelu3 x)) (sum ([rev vrelu3] x x)) (sum (vgelu x)) (sum ([rev vgelu] x x)))))
"""


def cases(threads: int) -> list[str]:
    """Those that main.cpp registers."""
    sizes = [size for size in SIZES if threads == 1 or (threads == 2 and size >= SMALLEST_THREADED_SIZE)]
    names = [f"activations/{name}/{way}/{size}" for size in sizes for name in ACTIVATIONS for way in DIRECTIONS]
    return names + [COMPILE] * (threads == 1)


def prepare(cases: list[str], settings: Settings) -> None:
    settings.build("bench_activations" for case in cases if case != COMPILE)


def time_native(case: Case, mode: str, settings: Settings) -> dict[tuple[str, str], float]:
    """The C++ contenders check their own results. The baselines are the same in every mode."""
    names = "|".join(filter(settings.wants, GENERATED + BASELINES * (mode == settings.modes[0])))
    pattern = f"^({case.activation}|any)/{case.direction}/({names})(:[0-9]+)?/{case.size}/{settings.threads}/"
    program = settings.program("bench_activations", mode)
    times: dict[tuple[str, str], float] = {}
    for benchmark, seconds in native_turn(program, pattern, TURN_SECONDS).items() if names else []:
        name = benchmark.split("/")[2].partition(":")[0]  # The faster of floor:8 and floor:16 is the floor.
        key = case.name, in_mode(name, mode) if name in GENERATED else name
        times[key] = min(seconds, times.get(key, math.inf))
    return times


def measure_compiler(settings: Settings) -> list[Measurement]:
    source = ROOT / "examples/activations.ks"
    exports = [f"--export={form.format(name)}" for name in ACTIVATIONS for form in ("v{}", "[fwd v{}]", "[rev v{}]")]

    def time_ksc(mode: str) -> dict[tuple[str, str], float]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "main.ks").write_text(MAIN, encoding="utf-8")
            build: list[str | Path] = ["build", source, "-o", folder / "a.h", *exports]
            run: list[str | Path] = ["run", source, folder / "main.ks"]
            steps = {"build": build, "first_run": run, "cached_run": run}
            environment = {**os.environ, "KSC_CACHE_DIR": str(folder / "cache")}
            times = {}
            for step, words in steps.items():
                start = time.perf_counter()
                output_of(settings.ksc, *words, "--optimize", mode, environment=environment)
                times[f"{COMPILE}/{step}", in_mode("ksc", mode)] = time.perf_counter() - start
            return times

    return race((partial(time_ksc, mode) for mode in settings.ksc_modes), settings)


def measure(name: str, settings: Settings) -> list[Measurement]:
    if name == COMPILE:
        return measure_compiler(settings)
    case = Case.parse(name)
    native = [partial(time_native, case, mode, settings) for mode in settings.modes]
    return race([*native, *peer_turns(case, settings)], settings)
