"""A kernel as ksc, eager PyTorch and torch.compile run it, and how far they disagree."""

import math
from collections.abc import Callable
from pathlib import Path

import torch

import ksc
from bench.kernels.kernels import KERNELS

Run = Callable[[], list[torch.Tensor]]


def contenders(name: str, device: str, dtype: str) -> dict[str, list[Run]]:
    """For each tool, the forward pass and then both passes. Nothing is compiled until they run."""
    on_gpu = device == "cuda"
    torch.backends.cudnn.allow_tf32 = False
    torch.manual_seed(0)
    kernel = next(each for each in KERNELS if each.name == name)
    inputs = [
        x.to(device, getattr(torch, dtype) if x.is_floating_point() else x.dtype) if torch.is_tensor(x) else x
        for x in kernel.inputs(*(kernel.gpu_sizes if on_gpu else kernel.cpu_sizes))
    ]
    floats = [x for x in inputs if torch.is_tensor(x) and x.is_floating_point()]
    leaves = [floats[k].requires_grad_() for k in kernel.wrt or range(len(floats))]
    with torch.no_grad():
        seed = torch.randn_like(kernel.twin(*inputs))

    def passes(function: Callable[..., torch.Tensor]) -> list[Run]:
        def forward() -> list[torch.Tensor]:
            with torch.no_grad():
                return [function(*inputs)]

        return [forward, lambda: list(torch.autograd.grad(function(*inputs), leaves, seed))]

    tools = {"eager": passes(kernel.twin)}
    if kernel.compiles:
        tools["compile"] = passes(torch.compile(kernel.twin, dynamic=False))
    tools["ksc"] = passes(getattr(ksc.load(Path(__file__).with_name(kernel.source)), kernel.function))
    return tools


def largest_error(tools: dict[str, list[Run]]) -> float:
    """Of ksc's results, relative to those of eager PyTorch."""
    errors = [
        float((a.float() - b.float()).norm() / b.float().norm())
        for ours, theirs in zip(tools["ksc"], tools["eager"])
        for a, b in zip(ours(), theirs(), strict=True)
    ]
    return max(math.inf if math.isnan(error) else error for error in errors)
