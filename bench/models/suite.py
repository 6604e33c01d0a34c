"""Whole models beside PyTorch and JAX. README.md has the method."""

import os
import shutil
import sys
import tempfile
import zlib
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench.driver.check import check_arrays
from bench.driver.child import Child, ask_once
from bench.driver.errors import is_installed, require
from bench.driver.progress import status
from bench.driver.race import race, turn_of
from bench.driver.results import Measurement
from bench.driver.settings import ROOT, Settings, in_mode
from bench.models.compile_time import COMPILE, measure_compile
from bench.models.memory import MemoryWatch

HERE = Path(__file__).resolve().parent
REFERENCE = "torch.eager"
PEERS = [REFERENCE, "torch.compile", "jax.jit"]
TURN_SECONDS = 0.1

Command = list[str | Path]


def cases(threads: int) -> list[str]:
    tasks = [f"{task}/{samples}" for task in ("forward", "gradient") for samples in (100, 10_000)]
    names = [f"{model}/{task}" for model in ("mlp", "kan", "kan_with_base") for task in tasks]
    names += ["gpt/step", *(f"vit_tiny/forward/{batch}" for batch in (4, 16, 32))]
    names += ["vit_small/forward/4", "vit_base/forward/4"]
    return [f"models/{name}" for name in names] + [COMPILE] * (threads == 1)


def target_of(case: str) -> str:
    model = case.split("/")[1]
    return "bench_vit" if model.startswith("vit_") else f"bench_{model}"


def prepare(cases: list[str], settings: Settings) -> None:
    require("numpy", "checking the models")
    settings.build(target_of(case) for case in cases if case != COMPILE)


def ksc_command(case: str, mode: str, settings: Settings) -> Command:
    _, model, task, *size = case.split("/")
    kind = model.removeprefix("vit_") if model.startswith("vit_") else task
    return [settings.program(target_of(case), mode), kind, *size]


def peer_command(case: str, contender: str, inputs: Path) -> Command:
    return [sys.executable, "-m", "bench.models.worker", contender, *case.split("/")[1:3], inputs]


def python_contenders(settings: Settings) -> list[str]:
    ours = {"ksc.torch": "torch", "ksc.respelt": "torch", "ksc.jax": "jax"}
    installed = [name for name, framework in ours.items() if is_installed("ksc") and is_installed(framework)]
    return [name for name in installed + PEERS if settings.wants(name)]


def reference_for(case: str, inputs: Path, fresh: Path | None, settings: Settings) -> Path:
    """Eager PyTorch's results, which are kept for runs without it while its inputs and its code stay the same."""
    checksum = 0
    for path in (
        inputs,
        *(HERE / f"{name}.py" for name in ("torch_models", "torch_peer", "layout", "arrays", "peer", "worker")),
    ):
        checksum = zlib.crc32(path.read_bytes(), checksum)
    saved = settings.folder / "cache/references" / f"{case.replace('/', '-')}-{checksum:08x}.npy"
    if fresh is None and not saved.exists():
        require("torch", "the first check of a model")
        status("computing PyTorch's results")
        fresh = inputs.with_name("reference")
        ask_once(REFERENCE, peer_command(case, REFERENCE, inputs), f"results {fresh}", ROOT)
    if fresh is not None:
        saved.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(fresh, saved)
    return saved


def time_worker(worker: Child) -> float:
    return float(worker.ask(f"time {TURN_SECONDS}"))


def measure(case: str, settings: Settings) -> list[Measurement]:
    from bench.models import arrays

    if case == COMPILE:
        return [each for mode in settings.ksc_modes for each in measure_compile(mode, settings)]
    # Some kernels leave two threads on one core for seconds, where each spins while it waits for the other.
    os.environ["OMP_PROC_BIND"] = "true"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=settings.folder)))
        inputs = folder / "inputs"
        ask_once("ksc", ksc_command(case, settings.modes[0], settings), f"inputs {inputs}")
        commands = {in_mode("ksc", mode): ksc_command(case, mode, settings) for mode in settings.ksc_modes}
        commands |= {name: peer_command(case, name, inputs) for name in python_contenders(settings)}

        workers, watches = {}, {}
        for name, command in commands.items():
            status(f"starting {name}")
            worker = workers[name] = stack.enter_context(Child(name, command, ROOT))
            worker.receive()
            watches[name] = MemoryWatch(worker.process.pid)
            worker.ask(f"results {folder / name}")
            # What it took to compile the model and to read the file is no part of the peak.
            worker.ask("trim")
            watches[name].forget_peak()

        reference = reference_for(case, inputs, folder / REFERENCE if REFERENCE in workers else None, settings)
        for name in workers:
            if name != REFERENCE:
                check_arrays(name, arrays.read(folder / name), "PyTorch", arrays.read(reference))

        times = race((turn_of(case, name, partial(time_worker, each)) for name, each in workers.items()), settings)
        return times + [
            Measurement(case, settings.threads, name, [size], quantity)
            for name, watch in watches.items()
            for quantity, size in watch.peaks().items()
        ]
