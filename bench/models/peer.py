"""What a framework provides for the models' benchmark."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from bench.models.layout import Array

Call = Callable[[], list[Array]]

ADAM_RATE = 1e-3


@dataclass
class Training:
    step: Callable[[], Array]  # Takes the next batch, and gives its loss.
    mean_gradient: Call  # Adam's.


class Models(Protocol):
    """Functions of a list of weights and the data, on one framework's arrays."""

    def predictor(self, model: str) -> Callable[..., Array]: ...

    def fitting_loss(self, model: str) -> Callable[..., Array]: ...

    def gpt_loss(self, weights: Sequence[Array], heads: int, batch: Array) -> Array: ...

    def vit(self, weights: Sequence[Array], heads: int, images: Array) -> Array: ...


class Peer(Protocol):
    """Each method takes NumPy's arrays, and copies them. What it returns waits for its results."""

    def forward(self, model: str, weights: list[Array], xs: Array) -> Call: ...

    def gradient(self, model: str, weights: list[Array], xs: Array, ys: Array) -> Call: ...

    def classify(self, weights: list[Array], heads: int, images: Array) -> Call: ...

    def train(self, weights: list[Array], heads: int, batches: Array) -> Training: ...
