"""Times bench/cuda beside a copy and PyTorch, and judges the figures."""

import json
import math
import sys
from pathlib import Path
from typing import Any

from gpu.checklist import Checklist, Words

ACTIVATIONS = ["relu3", "gelu", "tanh_gelu", "silu", "mish"]
# Elements, far more than a cache holds; a softmax's columns; gmm's points; the networks' samples.
SIZES = ["67108864", "1024", "100000", "10000"]
SIMULATED_SIZES = ["512", "32", "4", "3"]
WANTED_SHARE_OF_COPY = 0.9


def measure(checklist: Checklist, programs: Path, is_simulated: bool) -> list[dict[str, Any]]:
    sizes = SIMULATED_SIZES if is_simulated else SIZES
    outcomes = [checklist.run("benchmarks", [programs / "bench_cuda", *sizes], 1 / 4)]
    peers: Words = [sys.executable, "-m", "bench.cuda.peers", *sizes, "--device", "cpu" if is_simulated else "cuda"]
    for tool in ["eager"] if is_simulated else ["eager", "compiled"]:
        outcomes.append(checklist.run(f"PyTorch {tool}", [*peers, "--tool", tool], 1 / 2))
    return [json.loads(line) for each in outcomes for line in each.output.splitlines() if line.startswith('{"name"')]


def compare(checklist: Checklist, timings: list[dict[str, Any]], is_simulated: bool) -> list[str]:
    """Judges the benchmarks, and gives their table."""
    ours = {timing["name"]: timing for timing in timings if timing["tool"] == "ksc"}
    if "copy" not in ours:
        return []
    table = ["| Function | ksc (µs) | GB/s | Of copy | Eager (µs) | Compiled (µs) |", "|---|--:|--:|--:|--:|--:|"]
    wrong, slow = [], []
    for name, own in ours.items():
        peers = {timing["tool"]: timing for timing in timings if timing["name"] == name and timing is not own}
        bandwidth = own["bytes"] / own["seconds"]
        share = bandwidth * ours["copy"]["seconds"] / ours["copy"]["bytes"]
        cells = [
            name,
            f"{own['seconds'] * 1e6:.0f}",
            *([f"{bandwidth / 1e9:.0f}", f"{share:.0%}"] if share else ["", ""]),
        ]
        cells += [f"{peers[tool]['seconds'] * 1e6:.0f}" if tool in peers else "" for tool in ("eager", "compiled")]
        table.append("| " + " | ".join(cells) + " |")
        if not all(math.isclose(peer["checksum"], own["checksum"], rel_tol=1e-3) for peer in peers.values()):
            wrong.append(name)
        is_behind = share < WANTED_SHARE_OF_COPY or any(peer["seconds"] < own["seconds"] for peer in peers.values())
        if name.removeprefix("rev ") in [*ACTIVATIONS, "softmax"] and is_behind:
            slow.append(name)
    has_peers = len(timings) > len(ours)
    if has_peers:
        checklist.note("results agree with PyTorch's", f"failed: {', '.join(wrong)}" if wrong else "passed")
    if is_simulated:
        return []  # Its times say nothing of a GPU's.
    if has_peers:
        goal = f"activations and softmax reach {WANTED_SHARE_OF_COPY:.0%} of a copy, and PyTorch"
        checklist.note(goal, f"failed: {', '.join(slow)}" if slow else "passed")
    return table
