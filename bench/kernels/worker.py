"""Compiles one kernel, says so, and on a line of input checks it, times it and prints the figures as JSON."""

import json
import math
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

import ksc
from bench.kernels.kernels import KERNELS

Run = Callable[[], list[torch.Tensor]]


def seconds_of(run: Callable[[], object], on_gpu: bool) -> float:
    wait = torch.cuda.synchronize if on_gpu else lambda: None
    wait()
    start = time.perf_counter()
    run()
    wait()
    return time.perf_counter() - start


def usual_seconds(run: Run, on_gpu: bool) -> float:
    first = seconds_of(run, on_gpu)
    if first > 0.5:
        return first
    calls = max(1, min(20, int(0.02 / first))) if on_gpu else 1  # Queued together, as a training loop does.

    def batch() -> None:
        for _ in range(calls):
            run()

    times = [seconds_of(batch, on_gpu) / calls for _ in range(max(3, min(50, int(0.2 / (first * calls)))))]
    return statistics.median(times) if on_gpu else min(times)


def longest_launches(run: Run) -> list[tuple[float, int, str]]:
    """Their microseconds, counts and names."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        seconds_of(run, True)
    return sorted(((e.device_time_total, e.count, e.key[:48]) for e in profile.key_averages()), reverse=True)[:6]


def deterministically(run: Run) -> Run:
    def switched() -> list[torch.Tensor]:
        torch.use_deterministic_algorithms(True)
        results = run()
        torch.use_deterministic_algorithms(False)
        return results

    return switched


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


def work(name: str, device: str, dtype: str, threads: int, deterministic: bool) -> None:
    on_gpu = device == "cuda"
    torch.set_num_threads(threads)
    tools = contenders(name, device, dtype)
    if deterministic:
        tools["ksc"] = list(map(deterministically, tools["ksc"]))
    row: dict[str, Any] = {"name": name}
    row["first"] = {tool: sum(seconds_of(run, on_gpu) for run in pair) for tool, pair in tools.items()}
    if on_gpu:
        torch.cuda.empty_cache()
    print("ready", flush=True)
    sys.stdin.readline()

    row["error"] = largest_error(tools)
    row["seconds"] = {tool: [usual_seconds(run, on_gpu) for run in pair] for tool, pair in tools.items()}
    if on_gpu:
        row["launches"] = [longest_launches(run) for run in tools["ksc"]]
    print(json.dumps(row), flush=True)


if __name__ == "__main__":
    work(**json.loads(sys.argv[1]))
