"""examples/models in JAX, over lists of weights."""

from collections.abc import Callable, Sequence

import jax
from jax import numpy as jnp

from bench.models.layout import Array, halves, split_blocks

Weights = Sequence[Array]


def linear(x: Array, weight: Array, bias: Array) -> Array:
    return x @ weight.T + bias


def mlp(weights: Weights, xs: Array) -> Array:
    h = xs[:, None]
    for weight, bias in halves(weights[:-2]):
        h = jnp.tanh(linear(h, weight, bias))
    return linear(h, *weights[-2:])[:, 0]


def kan_layer(curves: Array, x: Array) -> Array:
    outputs, _, count = curves.shape
    places = (jax.nn.soft_sign(x) + 1) * ((count - 1) / 2)
    basis = jnp.exp(-jnp.square(places[..., None] - jnp.arange(count)))
    return basis.reshape(len(x), -1) @ curves.reshape(outputs, -1).T


def kan(weights: Weights, xs: Array) -> Array:
    h = xs[:, None]
    for curves in weights:
        h = kan_layer(curves, h)
    return h[:, 0]


def kan_with_base(weights: Weights, xs: Array) -> Array:
    h = xs[:, None]
    for curves, base in halves(weights):
        h = kan_layer(curves, h) + jax.nn.silu(h) @ base.T
    return h[:, 0]


def predictor(model: str) -> Callable[..., Array]:
    return {"mlp": mlp, "kan": kan, "kan_with_base": kan_with_base}[model]


def fitting_loss(model: str) -> Callable[..., Array]:
    return lambda weights, xs, ys: jnp.square(predictor(model)(weights, xs) - ys).mean()


def layer_norm(x: Array, gain: Array, bias: Array) -> Array:
    return (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-5) * gain + bias


def block(weights: Weights, heads: int, is_causal: bool, x: Array) -> Array:
    attention_norm, inputs, output, mlp_norm, up, down = zip(weights[::2], weights[1::2], strict=True)
    projected = linear(layer_norm(x, *attention_norm), *inputs).reshape(*x.shape[:2], 3, heads, -1)
    attended = jax.nn.dot_product_attention(*jnp.unstack(projected, axis=2), is_causal=is_causal)
    x = x + linear(attended.reshape(x.shape), *output)
    return x + linear(jax.nn.gelu(linear(layer_norm(x, *mlp_norm), *up), approximate=False), *down)


def classifier(weights: Weights, x: Array) -> Array:
    return linear(layer_norm(x, *weights[-4:-2]), *weights[-2:])


def gpt_loss(weights: Weights, heads: int, batch: Array) -> Array:
    of_token, of_position, *rest = weights
    x = of_token[batch[:, :-1]] + of_position[: batch.shape[1] - 1]
    for each in split_blocks(rest):
        x = block(each, heads, True, x)
    return -jnp.take_along_axis(jax.nn.log_softmax(classifier(rest, x)), batch[:, 1:, None], 2).mean()


def vit(weights: Weights, heads: int, images: Array) -> Array:
    filters, bias, class_token, of_position, *rest = weights
    (count, channels, height, _), (width, _, _, side) = images.shape, filters.shape
    # Patches do not overlap, so the convolution is a matrix product.
    pieces = images.reshape(count, channels, height // side, side, -1, side).transpose(0, 2, 4, 1, 3, 5)
    patches = linear(pieces.reshape(count, -1, channels * side * side), filters.reshape(width, -1), bias)
    x = jnp.concatenate([jnp.broadcast_to(class_token, (count, 1, width)), patches], 1) + of_position
    for each in split_blocks(rest):
        x = block(each, heads, False, x)
    return classifier(rest, x[:, 0])
