"""The options that the scripts share, and the random choice of how a batch is compiled."""

import argparse
import os
import random
from pathlib import Path

from runner import Options

# A repeated choice is likelier.
SETTINGS = {
    "optimize": ["both"] * 5 + ["before-ad", "after-ad", "none"],
    "checkpoint": ["auto", "auto", "store", "recompute"],
    "threads": ["1", "2", "3"],
    "float": ["64", "32"],
    "simd": ["native", "native", "avx2", "sse2"],
}
ARCHITECTURES = {"avx2": "haswell", "sse2": "x86-64"}


def add_arguments(parser: argparse.ArgumentParser, depth: int) -> None:
    parser.add_argument("--ksc", default="build/bin/ksc")
    parser.add_argument("--count-passes", action="store_true", help="say in how many compiles each pass found work")
    parser.add_argument("--first", type=int, default=0, help="the number of the first program")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--depth", type=int, default=depth, help="roughly how deep expressions nest")
    parser.add_argument("--failures", type=Path, default=Path("build/failures"), help="the folder for failing programs")
    parser.add_argument(
        "--backend",
        nargs="+",
        choices=["interp", "cpp", "cuda", "cuda-sim"],
        default=["cpp"],
        help="each batch takes one of these; interp checks it against itself",
    )
    for name, choices in SETTINGS.items():
        parser.add_argument(f"--{name}", choices=sorted(set(choices)), help="random for each batch by default")


def compiler_for(simd: str) -> str:
    has_it = simd in ARCHITECTURES and simd in Path("/proc/cpuinfo").read_text().split()
    return f"{os.environ.get('CXX', 'c++')} -march={ARCHITECTURES[simd]}" if has_it else ""


def random_options(
    arguments: argparse.Namespace, seed: int, may_be_strict: bool = True, is_run: bool = True
) -> Options | None:
    """None for the interpreter alone."""
    rng = random.Random(f"options {seed}")
    drawn = {name: rng.choice(choices) for name, choices in SETTINGS.items()}
    chosen = {name: getattr(arguments, name) or choice for name, choice in drawn.items()}
    backend = rng.choice(arguments.backend)
    if backend == "interp":
        return None
    bits, simd = int(chosen.pop("float")), chosen.pop("simd")
    if not is_run:
        del chosen["threads"]
    words = ["--backend", backend, *(word for name, choice in chosen.items() for word in (f"--{name}", choice))]
    words += ["--debug-nans"] * (chosen["optimize"] == "none" and backend == "cpp" and rng.random() < 0.3)
    words += ["--deterministic"] * (backend != "cpp" and rng.random() < 0.3)
    return Options((*words, *["--strict-float"] * (may_be_strict and bits == 64)), bits, compiler_for(simd), is_run)
