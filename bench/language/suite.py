"""Tables that are filled in place, 3-vectors, linear algebra and sparse Hessians, each beside its natural peer."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from bench.driver.check import check_arrays
from bench.driver.errors import require
from bench.driver.google_benchmark import plain_turn
from bench.driver.jax_jit import jitted
from bench.driver.program import TURN_SECONDS, Program
from bench.driver.race import Turn, race, time_turn, turn_of
from bench.driver.results import Measurement
from bench.driver.settings import Settings

HERE = Path(__file__).resolve().parent
PLAIN_PROGRAM = "bench_plain_language"


def arrays(*shapes: tuple[int, ...]) -> list[Any]:
    import numpy

    generator = numpy.random.default_rng(0)
    return [generator.random(shape, dtype=numpy.float32) for shape in shapes]


def systems() -> list[Any]:
    """They need their pivots, but are far from singular."""
    import numpy

    matrices, sides = arrays((4096, 4, 4), (4096, 4))
    orders = numpy.random.default_rng(1).permuted(numpy.tile(numpy.arange(4), (len(sides), 1)), axis=1)
    return [matrices + 4 * numpy.eye(4, dtype=numpy.float32)[orders], sides]


def observations() -> list[Any]:
    import numpy

    x, y = arrays((1000,), (1000,))
    return [numpy.array([1, 0.1, 0.5], numpy.float32), 10 * x, y]


@dataclass(frozen=True)
class Case:
    functions: dict[str, str]  # By contender.
    arguments: Callable[[], list[Any]]
    plain: dict[str, str] = field(default_factory=dict)  # The benchmarks of plain.cpp, by contender.
    has_reverse: bool = True


# The first part of a name is the source file's.
CASES = {
    **{
        f"table/{name}": Case({"ksc": name}, partial(arrays, (1000,), (1000,)), {"by_hand": name})
        for name in ("warp", "soft_warp")
    },
    "nbody": Case(
        {"ksc": "as_vecs", "ksc.record": "as_records", "ksc.tuple": "as_tuples"},
        partial(arrays, (1024, 3), (1024, 3), (1024,)),
    ),
    "gaussian_process": Case({"ksc": "misfit"}, observations),
    "solves": Case({"ksc": "solve_each"}, systems, {"eigen": "solve_each"}),
    **{f"sparse/{n}": Case({"ksc": "entries"}, partial(arrays, (n,)), has_reverse=False) for n in (10_000, 100_000)},
}


def cases(threads: int) -> list[str]:
    return [f"language/{name}" for name in CASES]


def prepare(cases: list[str], settings: Settings) -> None:
    require("numpy", "checking the language's cases")
    settings.build(PLAIN_PROGRAM for case in cases if CASES[case.removeprefix("language/")].plain)


def gaussian_process_in_jax(case: str, arguments: list[Any], value: list[float]) -> list[Turn]:
    import jax
    import jax.numpy as jnp

    def misfit(p: Any, x: Any, y: Any) -> Any:
        covariance = p[0] * jnp.exp(-0.5 * ((x[:, None] - x) / p[1]) ** 2) + p[2] * jnp.eye(len(x))
        lower = jnp.linalg.cholesky(covariance)
        white = jax.scipy.linalg.solve_triangular(lower, y, lower=True)
        return 0.5 * white @ white + jnp.log(jnp.diag(lower)).sum()

    function, reverse = jitted([misfit, jax.grad(misfit, (0, 1, 2))], *arguments)
    check_arrays("jax", [[function()]], "ksc", [value])
    reverse()
    runs = {"function": function, "reverse": reverse}
    return [turn_of(f"{case}/{name}", "jax", partial(time_turn, run, TURN_SECONDS)) for name, run in runs.items()]


def measure(case: str, settings: Settings) -> list[Measurement]:
    name = case.removeprefix("language/")
    chosen = CASES[name]
    with tempfile.TemporaryDirectory() as folder:
        arguments = chosen.arguments()
        program = Program(HERE / f"{name.partition('/')[0]}.ks", arguments, Path(folder), settings)
        # In 32 bits a hard minimum may pick another path, so the reference has the same width.
        expected = program.results(chosen.functions["ksc"], "none", "--float", "32" if "table" in name else "64")
        turns = program.checked_turns(case, chosen.functions, expected)
        for peer in filter(settings.wants, chosen.plain):
            turns.append(plain_turn(case, peer, PLAIN_PROGRAM, chosen.plain[peer], settings))
        if name == "gaussian_process" and settings.wants("jax"):
            turns += gaussian_process_in_jax(case, arguments, expected[0])
        return [each for each in race(turns, settings) if chosen.has_reverse or each.case.endswith("/function")]
