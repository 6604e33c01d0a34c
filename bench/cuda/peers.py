"""Times PyTorch on what main.cu times, with the same inputs, and prints a line of JSON for each."""

import argparse
import json
import math
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.nn import functional

from bench.models.torch_models import fitting_loss, predictor

Tensor = Any
Function = Callable[..., Tensor]
Case = tuple[str, Function, list[Tensor], int]  # Its name, function and arguments, and how many have gradients.

COMPONENTS = 25
DIMENSIONS = 32
GAUSSIANS = 10
BATCHES = 5
CALLS = 10


def make_input(sizes: tuple[int, ...], seed: int, device: str, scale: float = 2) -> Tensor:
    steps = torch.arange(1, math.prod(sizes) + 1, dtype=torch.float64, device=device)
    turns = steps * (0.6180339887498949 + 0.01 * math.sqrt(seed))
    return (scale * (2 * turns.frac() - 1)).float().reshape(sizes)


def relu3(x: Tensor) -> Tensor:
    return torch.where(x < 0, 0.0, torch.where(x < 1, x**3 / 3, x - 2 / 3))


def make_gmm(device: str) -> Function:
    """bench/gradbench/evals/gmm.ks, with m = 0 and gamma = 1."""
    d = DIMENSIONS
    columns, rows = torch.triu_indices(d, d, 1, device=device)
    freedom = d + 1
    log_gamma = d * (d - 1) / 4 * math.log(math.pi) + sum(math.lgamma((freedom - j) / 2) for j in range(d))
    log_prior_normaliser = log_gamma + freedom * d * math.log(2) / 2

    def gmm(alpha: Tensor, mu: Tensor, q: Tensor, lower: Tensor, x: Tensor) -> Tensor:
        factors = torch.diag_embed(q.exp())
        factors[:, rows, columns] = lower
        whitened = (x[None] - mu[:, None]) @ factors.mT
        scores = (alpha + q.sum(1))[:, None] - 0.5 * whitened.square().sum(2)
        likelihood = scores.logsumexp(0).sum() - len(x) * (d / 2 * math.log(2 * math.pi) + alpha.logsumexp(0))
        return likelihood - 0.5 * factors.square().sum() - len(alpha) * log_prior_normaliser

    return gmm


def cases(elements: int, columns: int, points: int, device: str) -> Iterator[Case]:
    x = make_input((elements,), 1, device)
    yield "relu3", relu3, [x], 1
    yield "gelu", functional.gelu, [x], 1
    yield "tanh_gelu", lambda x: functional.gelu(x, approximate="tanh"), [x], 1
    yield "silu", functional.silu, [x], 1
    yield "mish", functional.mish, [x], 1
    yield "sum", torch.sum, [relu3(x)], 0
    yield "softmax", lambda x: x.softmax(1), [make_input((elements // columns, columns), 1, device)], 1
    k, d = COMPONENTS, DIMENSIONS
    shapes = [((k,), 2), ((k, d), 2), ((k, d), 0.2), ((k, d * (d - 1) // 2), 0.1), ((points, d), 2)]
    yield "gmm", make_gmm(device), [make_input(s, seed, device, by) for seed, (s, by) in enumerate(shapes, 1)], 4


def batch_seconds(call: Callable[[], Any], device: str) -> float:
    if device == "cpu":
        started = time.perf_counter()
        for _ in range(CALLS):
            call()
        return time.perf_counter() - started
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    for _ in range(CALLS):
        call()
    end.record()
    end.synchronize()
    return float(1e-3 * start.elapsed_time(end))


def measure(name: str, tool: str, call: Callable[[], Any], device: str) -> None:
    times = [batch_seconds(call, device) / CALLS for _ in range(1 + BATCHES)]
    checksum = sum(float(torch.as_tensor(part).double().abs().sum()) for part in call())
    line = {"name": name, "tool": tool, "seconds": statistics.median(times[1:]), "checksum": checksum}
    print(json.dumps(line), flush=True)


def measure_case(case: Case, tool: str, device: str) -> None:
    name, function, arguments, active = case
    if tool == "compiled":
        function = torch.compile(function, dynamic=False)
    is_scalar = function(*arguments).dim() == 0
    # As in main.cu, a scalar comes back to the host.
    measure(name, tool, lambda: [function(*arguments).item() if is_scalar else function(*arguments)], device)
    if active == 0:
        return
    leaves = [argument.detach().requires_grad_() for argument in arguments[:active]]
    if is_scalar:
        measure(
            f"grad {name}", tool, lambda: torch.autograd.grad(function(*leaves, *arguments[active:]), leaves), device
        )
        return
    # Only the backward pass is timed, which favours PyTorch where it has saved something.
    y = function(*leaves)
    dy = make_input(y.shape, 2, device)
    measure(f"rev {name}", tool, lambda: torch.autograd.grad(y, leaves, dy, retain_graph=True), device)


def network_weights(name: str, device: str) -> list[Tensor]:
    def layers(rank: int, width: int) -> list[Tensor]:
        sizes = [(width, 1, GAUSSIANS), (width, width, GAUSSIANS), (1, width, GAUSSIANS)]
        return [make_input(each[:rank], 3 * rank + k, device, 1 / math.sqrt(each[1])) for k, each in enumerate(sizes)]

    if name == "mlp":
        (*weights, last_weight), (*biases, last_bias) = layers(2, 128), layers(1, 128)
        return [*weights, *biases, last_weight, last_bias]
    return layers(3, 40) + (layers(2, 40) if name == "kan_with_base" else [])


def measure_network(name: str, samples: int, tool: str, device: str) -> None:
    predict, loss = predictor(name), fitting_loss(name)
    if tool == "compiled":
        predict, loss = (torch.compile(function, dynamic=False) for function in (predict, loss))
    weights = network_weights(name, device)
    xs, ys = (make_input((samples,), seed, device, 1) for seed in (1, 2))
    measure(name, tool, lambda: [predict(weights, xs)], device)
    leaves = [weight.detach().requires_grad_() for weight in weights]
    measure(f"grad {name}", tool, lambda: torch.autograd.grad(loss(leaves, xs, ys), leaves), device)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for size in ("elements", "columns", "points", "samples"):
        parser.add_argument(size, type=int)
    parser.add_argument("--tool", choices=["eager", "compiled"], default="eager")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    args = parser.parse_args()
    if args.tool == "compiled":
        from torch._functorch import config

        config.donated_buffer = False  # So that one graph can be run backward many times.
    for case in cases(args.elements, args.columns, args.points, args.device):
        measure_case(case, args.tool, args.device)
    for name in ("mlp", "kan", "kan_with_base"):
        measure_network(name, args.samples, args.tool, args.device)


if __name__ == "__main__":
    main()
