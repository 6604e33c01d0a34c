"""Users' jobs in plain NumPy under `ksc.function`, beside their twins in JAX, and beside Numba where it takes them."""

import importlib.util
import inspect
import sys
import warnings
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from bench.driver.errors import BenchError, is_installed, require
from bench.driver.progress import status
from bench.driver.race import race, time_turn, turn_of
from bench.driver.results import Measurement
from bench.driver.settings import ROOT, Settings

JOBS = ROOT / "tests/python/jobs"
DIRECTIONS = ("value", "gradient")
TOLERANCES = {"float64": 1e-8, "float32": 1e-3}  # The two add in different orders, over hundreds of steps.
TURN_SECONDS = 0.05


def cases(threads: int) -> list[str]:
    return [f"jobs/{path.stem}" for path in sorted(JOBS.glob("[a-z]*.py"))]


def prepare(cases: list[str], settings: Settings) -> None:
    for package in ("ksc", "jax", "scipy"):
        require(package, "timing the jobs")


def load(name: str) -> ModuleType:
    """A copy of its own."""
    spec = importlib.util.spec_from_file_location(f"job_{name}", JOBS / f"{name}.py")
    if spec is None or spec.loader is None:
        raise BenchError(f"there is no job named {name}")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def in_jax(job: ModuleType, arguments: Any) -> list[Callable[[], Any]]:
    import jax

    fixed = {k: arguments[k] for k in getattr(job, "STATIC", ())}
    placed = jax.device_put([None if k in fixed else each for k, each in enumerate(arguments)])

    def twin(*traced: Any) -> Any:
        return job.twin(*(fixed.get(k, each) for k, each in enumerate(traced)))

    def run(function: Callable[..., Any]) -> Any:
        return jax.block_until_ready(function(*placed))

    return [partial(run, jax.jit(function)) for function in (twin, jax.value_and_grad(twin, job.WRT))]


def in_numba(name: str, arguments: Any) -> list[Callable[[], Any]]:
    """The value alone, or nothing if Numba refuses the job."""
    import numba

    warnings.simplefilter("ignore", numba.NumbaWarning)
    job = load(name)
    for key, function in inspect.getmembers(job, inspect.isfunction):
        if function.__module__ == job.__name__:
            setattr(job, key, numba.njit(function))
    try:
        job.job(*arguments)
    except (numba.NumbaError, TypeError, ValueError):
        return []
    return [partial(job.job, *arguments)]


def check(contender: str, found: Any, expected: Any, tolerance: float) -> None:
    import jax
    import numpy

    for ours, theirs in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        error = numpy.linalg.norm(numpy.asarray(ours) - numpy.asarray(theirs)) / numpy.linalg.norm(theirs)
        if not error < tolerance:
            raise BenchError(f"{contender} is {error:.0e} from the twin")


def measure(case: str, settings: Settings) -> list[Measurement]:
    import jax
    import numpy

    import ksc

    job = load(name := case.removeprefix("jobs/"))
    width = numpy.dtype(job.DTYPE).name
    arguments = jax.tree.map(lambda x: x.astype(width) if getattr(x, "dtype", 0) == "f8" else x, job.inputs(job.FULL))
    with jax.enable_x64(width == "float64"):
        forms = ksc.function(job.job), ksc.value_and_grad(job.job, job.WRT)
        calls = {"jax": in_jax(job, arguments)}
        calls["ksc"] = [partial(form, *arguments) for form in forms]
        if settings.wants("numba") and is_installed("numba") and getattr(job, "PLAIN", True):
            calls["numba"] = in_numba(name, arguments)
        turns = []
        for contender in filter(settings.wants, calls):
            status(f"checking {contender}")
            for direction, call, twin in zip(DIRECTIONS, calls[contender], calls["jax"]):
                check(contender, call(), twin(), TOLERANCES[width])
                turns.append(turn_of(f"{case}/{direction}", contender, partial(time_turn, call, TURN_SECONDS)))
        return race(turns, settings)
