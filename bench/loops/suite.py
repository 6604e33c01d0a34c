"""Four kernels in three spellings each, and the run shapes beside plain C++ loops. `ksc bench` times ksc's side."""

import math
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from bench.driver.child import output_of
from bench.driver.errors import require
from bench.driver.google_benchmark import plain_turn
from bench.driver.program import Program
from bench.driver.race import race
from bench.driver.results import Measurement
from bench.driver.settings import ROOT, Settings

HERE = Path(__file__).resolve().parent
SPELLINGS = {"ksc": "tensor", "ksc.nested": "nested", "ksc.helpers": "helpers"}
PLAIN, PLAIN_PROGRAM = "by_hand", "bench_plain_loops"

Array = Any

# The shapes of the arguments.
KERNELS: dict[str, list[tuple[int, ...]]] = {
    "matmul/32": [(32, 32), (32, 32)],
    "matmul/512": [(512, 512), (512, 512)],
    "convolution/32": [(32, 32), (3, 3)],
    "convolution/512": [(512, 512), (5, 5)],
    "softmax/100": [(100, 10)],
    "softmax/512": [(512, 512)],
    "nbody/64": [(64, 3), (64,)],
    "nbody/2048": [(2048, 3), (2048,)],
}
RUN_SHAPES = {
    "stencil": 2_000_000,
    "indirect": 1_000_000,
    "map_capture": 2_000_000,
    "fold_capture": 200_000,
    "recursion": 200_000,
    "temporary": 500_000,
    "matvec": 4_000_000,
}


def cases(threads: int) -> list[str]:
    return [f"loops/{name}" for name in [*KERNELS, *RUN_SHAPES]]


def prepare(cases: list[str], settings: Settings) -> None:
    require("numpy", "checking the loops")
    settings.build(PLAIN_PROGRAM for case in cases if case.removeprefix("loops/") in RUN_SHAPES)


def make_arguments(name: str) -> list[Array]:
    import numpy

    random = partial(numpy.random.default_rng(0).random, dtype=numpy.float32)
    if name in KERNELS:
        return [random(shape) for shape in KERNELS[name]]
    size = RUN_SHAPES[name]
    match name:
        case "recursion":
            return [0.75, size]
        case "matvec":
            return [random((math.isqrt(size),) * 2), random(math.isqrt(size))]
        case "indirect":
            return [random(size), 97 * numpy.arange(size) % (size // 2 + 1)]
    return [random(size)]


def measure(case: str, settings: Settings) -> list[Measurement]:
    name = case.removeprefix("loops/")
    with tempfile.TemporaryDirectory() as folder:
        source, functions = HERE / f"{name.partition('/')[0]}.ks", SPELLINGS
        if name in RUN_SHAPES:
            source, functions = Path(folder, "shape.ks"), {"ksc": "f"}
            generate = ROOT / "tests/scaling/generate.py"
            source.write_text(output_of(sys.executable, generate, name, str(RUN_SHAPES[name])), encoding="utf-8")
        program = Program(source, make_arguments(name), Path(folder), settings)
        # A kernel's long sums, taken in order in 32 bits, would be less exact than those that they judge.
        expected = program.results(functions["ksc"], "none", "--float", "64" if name in KERNELS else "32")
        turns = program.checked_turns(case, functions, expected)
        if name in RUN_SHAPES and settings.wants(PLAIN):
            turns.append(plain_turn(case, PLAIN, PLAIN_PROGRAM, name, settings))
        return race(turns, settings)
