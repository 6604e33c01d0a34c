"""What a list of kernels is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor


@dataclass
class Kernel:
    name: str
    source: str  # Beside the list.
    function: str
    twin: Callable[..., Tensor]  # The same in PyTorch.
    inputs: Callable[..., Sequence[Any]]  # From sizes to arguments.
    gpu_sizes: tuple[int, ...]
    cpu_sizes: tuple[int, ...]
    wrt: list[int] | None = None  # Of the Float tensors. The default is all.
    compiles: bool = True  # False where torch.compile takes minutes, as it unrolls a loop.


def normal(*shape: int) -> Tensor:
    return torch.randn(*shape)


def uniform(low: float, high: float, *shape: int) -> Tensor:
    return low + (high - low) * torch.rand(*shape)


def indices(limit: int, *shape: int) -> Tensor:
    return torch.randint(limit, shape)
