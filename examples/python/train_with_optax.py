#!/usr/bin/env python3
"""Trains the river on batches of springs with Optax. JAX compiles, batches and differentiates the calls of it."""

import jax
import numpy as np
import optax
import river
from river import Array

STEPS, SPRINGS, BATCH = 400, 32, 8


def loss(log_parameters: Array, batch: list[Array]) -> Array:
    return jax.vmap(river.misfit, in_axes=(None, 0, 0, 0))(log_parameters, *batch).mean()


def main() -> None:
    rng = np.random.default_rng(0)
    springs = [np.stack(series) for series in zip(*(river.make_spring(rng) for _ in range(SPRINGS)))]
    optimizer = optax.adam(optax.cosine_decay_schedule(0.1, STEPS))

    def step(log_parameters: Array, state: optax.OptState, batch: list[Array]) -> tuple[Array, optax.OptState]:
        updates, state = optimizer.update(jax.grad(loss)(log_parameters, batch), state)
        return optax.apply_updates(log_parameters, updates), state

    compiled_step = jax.jit(step)
    log_parameters = jax.numpy.log(river.GUESS)
    state = optimizer.init(log_parameters)
    for _ in range(STEPS):
        chosen = rng.choice(SPRINGS, BATCH, replace=False)
        log_parameters, state = compiled_step(log_parameters, state, [series[chosen] for series in springs])
    river.report(log_parameters)


if __name__ == "__main__":
    main()
