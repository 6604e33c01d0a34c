"""The activations in PyTorch and JAX, each ready to be called in a timing loop."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

from bench.driver.errors import BenchError
from bench.driver.progress import status
from bench.driver.race import Turn, time_turn, turn_of
from bench.driver.settings import Settings
from bench.driver.torch_compile import compiled

Array = Any  # NumPy's, PyTorch's or JAX's. None of them need be installed.
Function = Callable[[Array], Array]
Call = Callable[[], Array]

SIZES = [4, 16, 65025, 2**20]
TURN_SECONDS = 0.05


@dataclass(frozen=True)
class Case:
    name: str
    activation: str
    direction: str  # inference, training (a forward pass that autograd records), forward (mode) or backward
    size: int

    @staticmethod
    def parse(name: str) -> "Case":
        _, activation, direction, size = name.split("/")
        return Case(name, activation, direction, int(size))


# Takes the case, x and a tangent. Gives None if it has no such activation.
Contender = Callable[[Case, Array, Array], Call | None]


def formulas(module: Any, special: Any, softplus: Function) -> dict[str, Function]:
    """What examples/activations.ks says, over a module such as `torch` or `jax.numpy`."""
    scale = math.sqrt(2 / math.pi)
    return {
        "relu3": lambda x: module.where(x < 0, 0.0, module.where(x < 1, x**3 / 3, x - 2 / 3)),
        "gelu": lambda x: 0.5 * x * (1 + special.erf(x / math.sqrt(2))),
        "tanh_gelu": lambda x: 0.5 * x * (1 + module.tanh(scale * (x + 0.044715 * x**3))),
        "silu": lambda x: x * special.expit(x),
        "mish": lambda x: x * module.tanh(softplus(x)),
    }


def torch_call(
    case: Case, x: Array, tangent: Array, f: Function, wrap: Callable[[Function], Function] = lambda f: f
) -> Call:
    import torch

    x, tangent = torch.tensor(x, requires_grad=case.direction in ("training", "backward")), torch.tensor(tangent)
    if case.direction == "backward":
        # Only the backward pass is timed: what the forward pass saved for it is free.
        wrapped = wrap(f)
        wrapped(x)  # A first call may take another path.
        y = wrapped(x)
        return lambda: torch.autograd.grad(y, x, tangent, retain_graph=True)[0]
    wrapped = wrap((lambda x: torch.func.jvp(f, (x,), (tangent,))[1]) if case.direction == "forward" else f)
    return lambda: wrapped(x)


def torch_kernel(case: Case, x: Array, tangent: Array) -> Call | None:
    from torch.nn import functional

    kernels: dict[str, Function] = {
        "gelu": functional.gelu,
        "tanh_gelu": lambda x: functional.gelu(x, approximate="tanh"),
        "silu": functional.silu,
        "mish": functional.mish,
    }
    return torch_call(case, x, tangent, kernels[case.activation]) if case.activation in kernels else None


def torch_formula(case: Case, x: Array, tangent: Array, wrap: Callable[[Function], Function] = lambda f: f) -> Call:
    import torch

    formula = formulas(torch, torch.special, torch.nn.functional.softplus)[case.activation]
    return torch_call(case, x, tangent, formula, wrap)


def torch_compiled(case: Case, x: Array, tangent: Array) -> Call:
    import torch._functorch.config

    torch._functorch.config.donated_buffer = False  # So that one graph can be run backward many times.
    torch.compiler.reset()  # Past a few recompilations it would fall back to eager mode.
    return torch_formula(case, x, tangent, compiled)


def jax_formula(case: Case, x: Array, tangent: Array) -> Call:
    import jax
    import jax.scipy.special

    f = formulas(jax.numpy, jax.scipy.special, jax.nn.softplus)[case.activation]
    directions: dict[str, Callable[[Array, Array], Array]] = {
        "inference": lambda x, _: f(x),
        "training": lambda x, _: f(x),
        "forward": lambda x, dx: jax.jvp(f, (x,), (dx,))[1],
        "backward": lambda x, dy: jax.vjp(f, x)[1](dy)[0],
    }
    jitted = jax.jit(directions[case.direction])
    x, tangent = jax.device_put(x), jax.device_put(tangent)
    return lambda: jitted(x, tangent).block_until_ready()


PEERS: dict[str, Contender] = {
    "torch.F": torch_kernel,
    "torch.compile": torch_compiled,
    "torch.eager": torch_formula,
    "jax.jit": jax_formula,
}


def expected_result(case: Case, x: Array, tangent: Array) -> Array:
    """The formula in 64 bits, or its central difference."""
    import numpy

    special = SimpleNamespace(erf=numpy.vectorize(math.erf), expit=lambda x: 1 / (1 + numpy.exp(-x)))
    f = formulas(numpy, special, lambda x: numpy.logaddexp(0, x))[case.activation]
    x, step = x.astype(numpy.float64), 1e-6
    return f(x) if case.direction in ("inference", "training") else tangent * (f(x + step) - f(x - step)) / (2 * step)


def peer_turns(case: Case, settings: Settings, contenders: dict[str, Contender] = PEERS) -> list[Turn]:
    """Each has been compiled and checked."""
    if not (names := list(filter(settings.wants, contenders))):
        return []
    import numpy

    x, tangent = numpy.random.default_rng(0).standard_normal((2, case.size), dtype=numpy.float32)
    expected = expected_result(case, x, tangent)
    turns = []
    for name in names:
        status(f"checking {name}")
        if call := contenders[name](case, x, tangent):
            y = call()
            if not numpy.allclose(y.detach() if hasattr(y, "detach") else y, expected, rtol=1e-4, atol=1e-4):
                raise BenchError(f"{name} differs from the formula in 64 bits")
            turns.append(turn_of(case.name, name, partial(time_turn, call, TURN_SECONDS)))
    return turns
