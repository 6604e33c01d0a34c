"""A job of tests/python/jobs as each tool runs it: a call for its value, and one for its value and gradient."""

import importlib.util
import inspect
import sys
import warnings
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from bench.driver.errors import BenchError
from bench.driver.jax_jit import jitted
from bench.driver.settings import ROOT

FOLDER = ROOT / "tests/python/jobs"
NAMES = sorted(path.stem for path in FOLDER.glob("[a-z]*.py"))

Calls = list[Callable[[], Any]]


def load(name: str) -> ModuleType:
    """A copy of its own."""
    spec = importlib.util.spec_from_file_location(f"job_{name}", FOLDER / f"{name}.py")
    if spec is None or spec.loader is None:
        raise BenchError(f"there is no job named {name}")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def start(name: str) -> tuple[ModuleType, Any]:
    """The job and its arguments at full size. JAX is set to the job's width of Float."""
    import jax
    import numpy

    job = load(name)
    jax.config.update("jax_enable_x64", numpy.dtype(job.DTYPE) == "f8")
    return job, jax.tree.map(
        lambda x: x.astype(job.DTYPE) if getattr(x, "dtype", 0) == "f8" else x, job.inputs(job.FULL)
    )


def in_ksc(job: ModuleType, arguments: Any) -> Calls:
    import ksc

    return [partial(form, *arguments) for form in (ksc.function(job.job), ksc.value_and_grad(job.job, job.WRT))]


def in_jax(job: ModuleType, arguments: Any) -> Calls:
    import jax

    fixed = {k: arguments[k] for k in getattr(job, "STATIC", ())}

    def twin(*traced: Any) -> Any:
        return job.twin(*(fixed.get(k, each) for k, each in enumerate(traced)))

    traced = (None if k in fixed else each for k, each in enumerate(arguments))
    return jitted([twin, jax.value_and_grad(twin, job.WRT)], *traced)


def in_numba(name: str, arguments: Any) -> Calls:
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
