import importlib
import itertools
from collections.abc import Callable

import torch

from bench.driver.torch_compile import compiled, load_compiler
from bench.models.layout import Array
from bench.models.peer import ADAM_RATE, Call, Models, Training


def tensors(arrays: list[Array], requires_grad: bool = False) -> list[Array]:
    return [torch.tensor(array, requires_grad=requires_grad) for array in arrays]


def inference(function: Callable[..., Array], *arguments: object) -> Call:
    def call() -> list[Array]:
        with torch.inference_mode():
            return [function(*arguments)]

    return call


class TorchPeer:
    def __init__(self, models: Models, compiles: bool) -> None:
        self.models, self.compiles = models, compiles
        # Optimisers and torch.compile would load these later, when they would count as the model's memory.
        importlib.import_module("torch._dynamo")
        if compiles:
            load_compiler()

    def wrap(self, function: Callable[..., Array]) -> Array:
        return compiled(function) if self.compiles else function

    def forward(self, model: str, weights: list[Array], xs: Array) -> Call:
        return inference(self.wrap(self.models.predictor(model)), tensors(weights), torch.tensor(xs))

    def gradient(self, model: str, weights: list[Array], xs: Array, ys: Array) -> Call:
        loss = self.wrap(self.models.fitting_loss(model))
        leaves, data = tensors(weights, requires_grad=True), tensors([xs, ys])
        return lambda: torch.autograd.grad(loss(leaves, *data), leaves)

    def classify(self, weights: list[Array], heads: int, images: Array) -> Call:
        return inference(self.wrap(self.models.vit), tensors(weights), heads, torch.tensor(images))

    def train(self, weights: list[Array], heads: int, batches: Array) -> Training:
        loss_of = self.wrap(self.models.gpt_loss)
        leaves, data = tensors(weights, requires_grad=True), itertools.cycle(tensors(list(batches)))
        adam = torch.optim.Adam(leaves, ADAM_RATE, fused=True)

        def step() -> Array:
            adam.zero_grad()
            loss = loss_of(leaves, heads, next(data))
            loss.backward()
            adam.step()
            return loss.detach()

        return Training(step, lambda: [adam.state[leaf]["exp_avg"] for leaf in leaves])
