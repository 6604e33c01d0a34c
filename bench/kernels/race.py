"""Races plain .ks kernels, called from PyTorch, against eager PyTorch and torch.compile.

Each kernel has a process. --jobs of them compile together, and are then checked against PyTorch and timed one by one.
A pair of figures is the forward pass / the forward and backward passes together.
"""

import argparse
import json
import statistics
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from bench.kernels.kernels import KERNELS, TOLERANCES

TOOLS = "ksc", "eager", "compile"


def reply(process: subprocess.Popen[str], prefix: str, limit: float) -> str | None:
    timer = threading.Timer(limit, process.kill)
    timer.start()
    line = next((line for line in process.stdout or [] if line.startswith(prefix)), None)
    timer.cancel()
    return line


def measure(names: list[str], args: argparse.Namespace) -> Iterator[dict[str, Any] | None]:
    def start(name: str) -> subprocess.Popen[str] | None:
        job = {"name": name} | {key: getattr(args, key) for key in ("device", "dtype", "threads", "deterministic")}
        command = [sys.executable, "-m", "bench.kernels.worker", json.dumps(job)]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        return process if reply(process, "ready", args.limit) else None

    def finish(process: subprocess.Popen[str]) -> dict[str, Any] | None:
        print(file=process.stdin, flush=True)
        line = reply(process, "{", args.limit)
        process.wait()
        return json.loads(line) if line else None

    with ThreadPoolExecutor(args.jobs) as pool:
        for first in range(0, len(names), args.jobs):
            for process in list(pool.map(start, names[first : first + args.jobs])):
                yield finish(process) if process else None


def leads(row: dict[str, Any]) -> list[float]:
    times = row["seconds"]
    return [min(times[tool][k] for tool in times if tool != "ksc") / times["ksc"][k] for k in (0, 1)]


def cells_of(row: dict[str, Any]) -> list[str]:
    cells = [" / ".join(f"{1e6 * time:,.0f}" for time in row["seconds"].get(tool, [])) for tool in TOOLS]
    cells.append(" / ".join(f"{ratio:.3g}" for ratio in leads(row)))
    cells += [f"{row['first'][tool]:.1f}" if tool in row["first"] else "" for tool in ("ksc", "compile")]
    return [*cells, f"{row['error']:.0e}"]


def race(args: argparse.Namespace) -> bool:
    names = args.names or [kernel.name for kernel in KERNELS]
    print("| Kernel | ksc (µs) | Eager | Compiled | Best peer over ksc | First calls (s): ksc | Compiled | Error |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    rows = []
    for name, row in zip(names, measure(names, args)):
        cells = cells_of(row) if row else [f"failed, or took over {args.limit:g} s"]
        print("|", " | ".join([name, *cells]), "|", flush=True)
        rows += [row] if row else []
        if args.json:
            args.json.write_text(json.dumps(rows, indent=1), encoding="utf-8")
    right = sum(row["error"] < TOLERANCES[args.dtype] for row in rows)
    mean = statistics.geometric_mean(ratio for row in rows for ratio in leads(row)) if rows else 0
    least = min((min(leads(row)) for row in rows if row["name"] not in args.unjudged), default=0)
    print(f"\n{right} of {len(names)} right; best peer over ksc: geometric mean {mean:.2f}, least {least:.2g}")
    return bool(right == len(names) and mean >= args.mean and least >= args.least)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--dtype", default="float32", choices=TOLERANCES)
    parser.add_argument("--deterministic", action="store_true", help="for ksc alone")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--limit", type=float, default=300, help="seconds to compile a kernel, and to time it")
    parser.add_argument("--json", type=Path)
    parser.add_argument("--mean", type=float, default=0, help="fail under this geometric mean")
    parser.add_argument("--least", type=float, default=0, help="fail if any ratio is under this")
    parser.add_argument("--unjudged", nargs="*", default=[], metavar="NAME", help="--least does not hold of these")
    return 0 if race(parser.parse_args()) else 1


if __name__ == "__main__":
    sys.exit(main())
