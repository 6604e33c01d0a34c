"""examples/models in PyTorch, over lists of weights. The tests also take it as their reference."""

from collections.abc import Callable, Sequence

import torch
from torch.nn import functional

from bench.models.layout import Array, halves, split_blocks

Weights = Sequence[Array]


def mlp(weights: Weights, xs: Array) -> Array:
    h = xs[:, None]
    for weight, bias in halves(weights[:-2]):
        h = functional.linear(h, weight, bias).tanh()
    return functional.linear(h, *weights[-2:])[:, 0]


def kan_layer(curves: Array, x: Array) -> Array:
    count = curves.shape[2]
    places = (functional.softsign(x) + 1) * ((count - 1) / 2)
    distances = places[..., None] - torch.arange(count, dtype=x.dtype, device=x.device)
    return functional.linear((-distances.square()).exp().flatten(1), curves.flatten(1))


def kan(weights: Weights, xs: Array) -> Array:
    h = xs[:, None]
    for curves in weights:
        h = kan_layer(curves, h)
    return h[:, 0]


def kan_with_base(weights: Weights, xs: Array) -> Array:
    h = xs[:, None]
    for curves, base in halves(weights):
        h = torch.addmm(kan_layer(curves, h), functional.silu(h), base.T)
    return h[:, 0]


def predictor(model: str) -> Callable[..., Array]:
    return {"mlp": mlp, "kan": kan, "kan_with_base": kan_with_base}[model]


def fitting_loss(model: str) -> Callable[..., Array]:
    predict = predictor(model)
    return lambda weights, xs, ys: functional.mse_loss(predict(weights, xs), ys)


def layer_norm(x: Array, gain: Array, bias: Array) -> Array:
    return functional.layer_norm(x, gain.shape, gain, bias)


def block(weights: Weights, heads: int, is_causal: bool, x: Array) -> Array:
    attention_norm, inputs, output, mlp_norm, up, down = zip(weights[::2], weights[1::2], strict=True)
    projected = functional.linear(layer_norm(x, *attention_norm), *inputs)
    queries, keys, values = projected.unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4)
    attended = functional.scaled_dot_product_attention(queries, keys, values, is_causal=is_causal)
    x = x + functional.linear(attended.transpose(1, 2).flatten(2), *output)
    return x + functional.linear(functional.gelu(functional.linear(layer_norm(x, *mlp_norm), *up)), *down)


def classifier(weights: Weights, x: Array) -> Array:
    return functional.linear(layer_norm(x, *weights[-4:-2]), *weights[-2:])


def gpt(weights: Weights, heads: int, tokens: Array) -> Array:
    of_token, of_position, *rest = weights
    x = functional.embedding(tokens, of_token) + of_position[: tokens.shape[1]]
    for each in split_blocks(rest):
        x = block(each, heads, True, x)
    return classifier(rest, x)


def gpt_loss(weights: Weights, heads: int, batch: Array) -> Array:
    return functional.cross_entropy(gpt(weights, heads, batch[:, :-1]).flatten(0, 1), batch[:, 1:].flatten())


def vit(weights: Weights, heads: int, images: Array) -> Array:
    filters, bias, class_token, of_position, *rest = weights
    patches = functional.conv2d(images, filters, bias, stride=filters.shape[3]).flatten(2).mT
    x = torch.cat([class_token.expand(len(images), 1, -1), patches], 1) + of_position
    for each in split_blocks(rest):
        x = block(each, heads, False, x)
    return classifier(rest, x[:, 0])
