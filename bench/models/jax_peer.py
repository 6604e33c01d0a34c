import itertools

import jax
from jax import numpy as jnp

from bench.models.layout import Array
from bench.models.peer import ADAM_RATE, Call, Models, Training

State = tuple[list[Array], list[Array], list[Array], Array]  # The weights, Adam's two means, and its steps.


def waiting(function: Array, *arguments: object) -> Call:
    compiled, copies = jax.jit(function), jax.tree.map(jnp.array, arguments)
    return lambda: jax.block_until_ready(compiled(*copies))


def adam(state: State, gradient: list[Array]) -> State:
    weights, means, squares, steps = state
    steps += 1
    means = [0.9 * mean + 0.1 * slope for mean, slope in zip(means, gradient)]
    squares = [0.999 * square + 0.001 * slope * slope for square, slope in zip(squares, gradient)]
    stride, square_scale = ADAM_RATE / (1 - 0.9**steps), 1 / (1 - 0.999**steps)
    weights = [
        weight - stride * mean / (jnp.sqrt(square_scale * square) + 1e-8)
        for weight, mean, square in zip(weights, means, squares)
    ]
    return weights, means, squares, steps


class JaxPeer:
    def __init__(self, models: Models) -> None:
        self.models = models
        jax.devices()  # Starts the back end, which then counts as a library.

    def forward(self, model: str, weights: list[Array], xs: Array) -> Call:
        return waiting(lambda weights, xs: [self.models.predictor(model)(weights, xs)], weights, xs)

    def gradient(self, model: str, weights: list[Array], xs: Array, ys: Array) -> Call:
        return waiting(jax.grad(self.models.fitting_loss(model)), weights, xs, ys)

    def classify(self, weights: list[Array], heads: int, images: Array) -> Call:
        return waiting(lambda weights, images: [self.models.vit(weights, heads, images)], weights, images)

    def train(self, weights: list[Array], heads: int, batches: Array) -> Training:
        def advance(state: State, batch: Array) -> tuple[Array, State]:
            loss, gradient = jax.value_and_grad(self.models.gpt_loss)(state[0], heads, batch)
            return loss, adam(state, gradient)

        compiled = jax.jit(advance, donate_argnums=0)
        data = itertools.cycle([jnp.array(batch) for batch in batches])
        means, squares = ([jnp.array(0 * weight) for weight in weights] for _ in range(2))
        state = ([jnp.array(weight) for weight in weights], means, squares, jnp.zeros(()))

        def step() -> Array:
            nonlocal state
            loss, state = compiled(state, next(data))
            state[3].block_until_ready()  # All of a call's results are ready together.
            return loss

        return Training(step, lambda: state[1])
