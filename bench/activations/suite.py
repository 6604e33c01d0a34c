"""ksc's activations beside C++ loops, PyTorch and JAX."""

import math
from functools import partial

from bench.activations.compile_time import COMPILE, measure_compiler
from bench.activations.peers import SIZES, TURN_SECONDS, Case, peer_turns
from bench.driver.google_benchmark import native_turn
from bench.driver.race import race
from bench.driver.results import Measurement
from bench.driver.settings import Settings, in_mode

ACTIVATIONS = ["relu3", "gelu", "tanh_gelu", "silu", "mish"]
DIRECTIONS = ["inference", "forward", "backward"]
SMALLEST_THREADED_SIZE = 65025
GENERATED = ["ksc", "ksc_with_rule"]
BASELINES = ["floor", "by_hand", "libm"]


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


def measure(name: str, settings: Settings) -> list[Measurement]:
    if name == COMPILE:
        return measure_compiler(ACTIVATIONS, settings)
    case = Case.parse(name)
    native = [partial(time_native, case, mode, settings) for mode in settings.modes]
    return race([*native, *peer_turns(case, settings)], settings)
