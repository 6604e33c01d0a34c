"""One contender's first calls, in a process of its own. Arguments: CONTENDER WORK RESULTS

It prints the seconds to a first value and then to a first gradient, and writes what they gave to the file RESULTS.
"""

import functools
import sys
import time
from collections.abc import Callable
from pathlib import Path

import jax
import jax.scipy.special
import numpy

import ksc
from bench.activations.peers import formulas
from bench.driver.jax_jit import jitted
from bench.driver.settings import ROOT
from bench.jobs import contenders as jobs
from bench.jobs.contenders import Calls
from bench.models import arrays, jax_models, ksc_models
from bench.models.layout import GPT_TENSORS_BEFORE_BLOCKS, Array

GELU_SIZE = 65025
# As `GptSize` in examples/models/networks.h, with the vocabulary of bench/models/gpt.cpp.
VOCABULARY, DEPTH, HEADS, WIDTH, CONTEXT, BATCH = 65, 4, 4, 128, 64, 12


def gelu(contender: str) -> Calls:
    x, tangent = numpy.random.default_rng(0).standard_normal((2, GELU_SIZE), dtype=numpy.float32)
    if contender == "ksc":
        module = functools.cache(lambda: ksc.load(ROOT / "examples/activations.ks"))
        return [lambda: module().vgelu(x), lambda: module()["[rev vgelu]"](x, tangent)]
    f = formulas(jax.numpy, jax.scipy.special, jax.nn.softplus)["gelu"]
    return jitted([lambda x, _: f(x), lambda x, dy: jax.vjp(f, x)[1](dy)], x, tangent)


def gpt_inputs() -> tuple[list[Array], Array]:
    def linear(inputs: int, outputs: int) -> list[tuple[int, ...]]:
        return [(outputs, inputs), (outputs,)]

    norm = [(WIDTH,), (WIDTH,)]
    attention = [*norm, *linear(WIDTH, 3 * WIDTH), *linear(WIDTH, WIDTH)]
    perceptron = [*norm, *linear(WIDTH, 4 * WIDTH), *linear(4 * WIDTH, WIDTH)]
    shapes = [
        (VOCABULARY, WIDTH),
        (CONTEXT, WIDTH),
        *(attention + perceptron) * DEPTH,
        *norm,
        *linear(WIDTH, VOCABULARY),
    ]
    random = numpy.random.default_rng(0)
    weights = [0.1 * random.standard_normal(shape, dtype=numpy.float32) for shape in shapes]
    return weights, random.integers(VOCABULARY, size=(BATCH, CONTEXT + 1))


def gpt(contender: str) -> Calls:
    weights, batch = gpt_inputs()
    if contender == "ksc":
        arguments = ksc_models.Examples().gpt(arrays.restack(weights, GPT_TENSORS_BEFORE_BLOCKS)), HEADS, batch

        def value_and_gradient() -> list[Array]:
            value, *gradient = jax.tree.leaves(
                ksc_models.example("gpt")["[value_and_grad loss]"].wrt("net")(*arguments)
            )
            return [value, *arrays.unstack(gradient)]

        return [lambda: ksc_models.example("gpt").loss(*arguments), value_and_gradient]

    def loss(weights: list[Array], batch: Array) -> Array:
        return jax_models.gpt_loss(weights, HEADS, batch)

    return jitted([loss, jax.value_and_grad(loss)], weights, batch)


def job(name: str, contender: str) -> Calls:
    return (jobs.in_ksc if contender == "ksc" else jobs.in_jax)(*jobs.start(name))


def main(contender: str, work: str, results: str) -> None:
    works: dict[str, Callable[[str], Calls]] = {"gelu": gelu, "gpt": gpt}
    works |= {f"jobs/{name}": functools.partial(job, name) for name in jobs.NAMES}
    calls = works[work](contender)
    if contender != "ksc":
        jax.jit(lambda x: -x)(1.0).block_until_ready()  # Starting its compiler counts with its imports.
    given = []
    for call in calls:
        start = time.perf_counter()
        given.append(call())
        print(time.perf_counter() - start)
    arrays.write(Path(results), jax.tree.leaves(given))


if __name__ == "__main__":
    main(*sys.argv[1:])
