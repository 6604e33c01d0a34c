"""examples/models as PyTorch and JAX call them, over the peers' lists of weights."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import ksc
from bench.driver.settings import ROOT
from bench.models.layout import Array, halves, split_blocks

Weights = Sequence[Array]

NETS: dict[str, Callable[[Weights], Any]] = {
    "mlp": lambda weights: (list(halves(weights[:-2])), tuple(weights[-2:])),
    "kan": list,
    "kan_with_base": lambda weights: list(halves(weights)),
}


@functools.cache
def example(name: str) -> ksc.Module:
    return ksc.load(ROOT / "examples/models" / f"{name}.ks")


def pairs(weights: Weights) -> tuple[Any, ...]:
    return tuple(zip(weights[::2], weights[1::2], strict=True))


class Examples:
    """Layers of several sizes are a list, and each part of the blocks is one tensor."""

    def blocks_to_head(self, weights: Weights) -> tuple[Any, ...]:
        return pairs(weights[:-4]), *pairs(weights[-4:])

    def fitting(self, model: str, function: str) -> Callable[..., Array]:
        file = model.removesuffix("_with_base")
        compiled, net_of = example(file)[function + model.removeprefix(file)], NETS[model]
        return lambda weights, *data: compiled(net_of(weights), *data)

    def predictor(self, model: str) -> Callable[..., Array]:
        return self.fitting(model, "predict")

    def fitting_loss(self, model: str) -> Callable[..., Array]:
        return self.fitting(model, "loss")

    def gpt(self, weights: Weights) -> tuple[Any, ...]:
        return *weights[:2], *self.blocks_to_head(weights[2:])

    def gpt_loss(self, weights: Weights, heads: int, batch: Array) -> Array:
        return example("gpt").loss(self.gpt(weights), heads, batch)

    def vit(self, weights: Weights, heads: int, images: Array) -> Array:
        net = tuple(weights[:2]), *weights[2:4], *self.blocks_to_head(weights[4:])
        return example("vit").classify(net, heads, images)


class Respelt(Examples):
    """Each tensor of a layer is an argument, and the blocks are a list."""

    def blocks_to_head(self, weights: Weights) -> tuple[Any, ...]:
        return [pairs(block) for block in split_blocks(weights)], *pairs(weights[-4:])

    def fitting(self, model: str, function: str) -> Callable[..., Array]:
        compiled = ksc.load(Path(__file__).with_name("unrolled.ks"))[f"{model}_{function}"]
        return lambda weights, *data: compiled(*weights, *data)
