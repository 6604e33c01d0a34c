from collections.abc import Callable
from functools import partial
from typing import Any


def jitted(functions: list[Callable[..., Any]], *arguments: Any) -> list[Callable[[], Any]]:
    """The arguments are already JAX's own, and each call waits for its results."""
    import jax

    placed = jax.block_until_ready(jax.device_put(arguments))

    def run(function: Callable[..., Any]) -> Any:
        return jax.block_until_ready(function(*placed))

    return [partial(run, jax.jit(function)) for function in functions]
