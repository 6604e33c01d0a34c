"""Runs an operator on a GPU, in PyTorch's memory and on its stream, and without waiting for the device."""

import functools
from collections.abc import Sequence
from typing import Any

import torch

from ksc._native import Exchange
from ksc._operator import Gpu, Operator
from ksc._precision import Precision


@functools.cache
def _architecture_of(device: Any) -> str:
    return "sm_{}{}".format(*torch.cuda.get_device_capability(device))


def _allows_tf32() -> bool:
    """From PyTorch 2.9 on, the older switch sets the newer one, and may itself refuse to be read."""
    matmul = torch.backends.cuda.matmul
    return bool(matmul.fp32_precision == "tf32" if hasattr(matmul, "fp32_precision") else matmul.allow_tf32)


def run(
    operator: Operator, exchange: Exchange, precision: Precision, values: list[Any], device: Any, dtypes: Sequence[Any]
) -> list[Any]:
    """A Float that is a tensor goes as a vector of one element, and every number comes back in one."""
    floats = [k for k, leaf in enumerate(operator.inputs) if leaf.is_float and not leaf.axes]
    cells = tuple(number for number, k in enumerate(floats) if isinstance(values[k], torch.Tensor))
    for number in cells:
        values[floats[number]] = values[floats[number]].detach().reshape(1)
    allocate = functools.partial(torch.UntypedStorage, device=device)
    with torch.cuda.device(device):
        gpu = Gpu(_architecture_of(device), cells, torch.are_deterministic_algorithms_enabled(), _allows_tf32())
        stream = torch.cuda.current_stream().cuda_stream
        results = operator.run_on_gpu(exchange, precision, values, gpu, stream, allocate)

    def adopt(result: Any, dtype: Any, is_number: bool = False) -> Any:
        if len(result) == 2:
            return result[0], tuple(adopt(row, dtype) for row in result[1])
        storage, offset, sizes = result
        if 0 in sizes:
            return torch.empty(sizes, dtype=dtype, device=device)
        # A tensor of its own over that storage, so that autograd does not take it for a view.
        return torch.empty(0, dtype=dtype, device=device).set_(
            storage, offset // dtype.itemsize, () if is_number else sizes
        )

    return [
        result if leaf.scalar == "String" else adopt(result, dtype, not leaf.axes)
        for leaf, dtype, result in zip(operator.outputs, dtypes, results)
    ]
