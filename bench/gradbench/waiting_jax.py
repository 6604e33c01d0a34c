"""Runs a tool of GradBench's, given its script, with each timed function made to wait for JAX's results."""

import runpy
import sys
from collections.abc import Callable
from typing import Any

import jax
from gradbench import wrap


def waiting(make_decorator: Callable[..., Any]) -> Callable[..., Any]:
    def make(**options: Any) -> Any:
        return lambda function: make_decorator(**options)(lambda *given: jax.block_until_ready(function(*given)))

    return make


if __name__ == "__main__":
    wrap.function, wrap.multiple_runs = waiting(wrap.function), waiting(wrap.multiple_runs)
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
