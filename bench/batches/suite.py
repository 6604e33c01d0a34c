"""The suite `vmap`: a function of one sample over a batch, under torch.vmap and jax.vmap."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bench.driver.errors import BenchError, require
from bench.driver.race import race, time_turn, turn_of
from bench.driver.results import Measurement
from bench.driver.settings import Settings

Array = Any
Function = Callable[[Array, Array], Array]

PROGRAM = Path(__file__).with_name("samples.ks")
BATCH = 4096
TURN_SECONDS = 0.05


class Sample(NamedTuple):
    parameters: tuple[int, ...]  # Their shape. Its last axis is a sample's.
    formula: Callable[[Any, Array, Array], Array]  # Over `torch`, `jax.numpy` or `numpy`.


def softmax(module: Any, w: Array, x: Array) -> Array:
    e = w * module.exp(x - x.max())
    return e / e.sum()


SAMPLES = {
    "layer": Sample((64, 64), lambda module, w, x: module.tanh(w @ x)),
    "softmax": Sample((128,), softmax),
    "distance": Sample((3,), lambda module, w, x: module.sqrt(((x - w) ** 2).sum())),
}


def cases(threads: int) -> list[str]:
    return [f"vmap/{name}/{direction}" for name in SAMPLES for direction in ("value", "gradient")]


def prepare(cases: list[str], settings: Settings) -> None:
    for package in ("ksc", "torch", "jax"):
        require(package, "timing vmap")


def in_torch(batched: Function, direction: str, w: Array, xs: Array) -> Callable[[], Array]:
    import torch

    w, xs = torch.tensor(w, requires_grad=direction == "gradient"), torch.tensor(xs)
    if direction == "value":
        return lambda: batched(w, xs)
    return lambda: torch.autograd.grad(batched(w, xs).square().sum(), w)[0]


def in_jax(batched: Function, direction: str, w: Array, xs: Array) -> Callable[[], Array]:
    import jax

    jitted = jax.jit(batched if direction == "value" else jax.grad(lambda w, xs: (batched(w, xs) ** 2).sum()))
    w, xs = jax.device_put(w), jax.device_put(xs)
    return lambda: jitted(w, xs).block_until_ready()


def measure(case: str, settings: Settings) -> list[Measurement]:
    import jax
    import numpy
    import torch

    import ksc

    _, name, direction = case.split("/")
    module, (shape, formula) = ksc.load(PROGRAM), SAMPLES[name]
    random = numpy.random.default_rng(0)
    w = random.random(shape, numpy.float32) / 4 + 0.01
    xs = random.standard_normal((BATCH, shape[-1]), numpy.float32)
    contenders = {
        "ksc": (in_torch, torch.vmap(module[name], (None, 0))),
        "ksc.jax": (in_jax, jax.vmap(module[name], (None, 0))),
        "ksc.by_hand": (in_torch, module[f"all_{name}"]),
        "ksc.each": (in_torch, lambda w, xs: torch.stack([module[name](w, x) for x in xs])),
        "torch.vmap": (in_torch, torch.vmap(partial(formula, torch), (None, 0))),
        "jax.vmap": (in_jax, jax.vmap(partial(formula, jax.numpy), (None, 0))),
    }
    expected = in_torch(contenders["torch.vmap"][1], direction, w.astype(float), xs.astype(float))().numpy()
    turns = []
    for contender in filter(settings.wants, contenders):
        framework, batched = contenders[contender]
        call = framework(batched, direction, w, xs)
        if abs(numpy.asarray(call()) - expected).max() > 1e-4 * abs(expected).max():
            raise BenchError(f"{contender} differs from the formula in 64 bits")
        turns.append(turn_of(case, contender, partial(time_turn, call, TURN_SECONDS)))
    return race(turns, settings)
