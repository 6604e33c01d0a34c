"""Compiles one kernel, says so, and on a line of input checks it, times it and prints the figures as JSON."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch

from bench.kernels.contenders import Run, contenders, largest_error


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
