"""From the source to a first value and a first gradient, in a new process with an empty cache, beside `jax.jit`."""

import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from bench.driver.check import check_twin
from bench.driver.child import output_of
from bench.driver.errors import require
from bench.driver.race import race
from bench.driver.results import Measurement
from bench.driver.settings import Settings
from bench.jobs import contenders as jobs

THREADS = min(2, len(os.sched_getaffinity(0)))  # A compiler may use both cores.
PEER = "jax.jit"
NEW_MACHINE = "first_calls/new_machine"


def cases(threads: int) -> list[str]:
    return [NEW_MACHINE, *(f"first_calls/{work}" for work in ("gelu", "gpt", *(f"jobs/{name}" for name in jobs.NAMES)))]


def prepare(cases: list[str], settings: Settings) -> None:
    for package in ("ksc", "jax", "scipy"):
        require(package, "timing first calls")


def first_calls(contender: str, work: str, machine_cache: Path, results: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory(dir=results.parent) as cache:
        environment = os.environ | {"KSC_CACHE_DIR": cache, "XDG_CACHE_HOME": str(machine_cache)}
        environment |= {"JAX_ENABLE_COMPILATION_CACHE": "false", "CCACHE_DISABLE": "1"}
        command = sys.executable, "-m", "bench.first_calls.worker", contender, work, results
        value, gradient = map(float, output_of(*command, environment=environment).split())
    return {"total": value + gradient, "value": value, "gradient": gradient}


def files_in(folder: Path) -> set[Path]:
    return {path for path in folder.rglob("*") if path.is_file()}


def take_turn(case: str, contender: str, machine_cache: Path, results: Path) -> dict[tuple[str, str], float]:
    """A turn that also built something for the machine is kept apart, as `with_setup`, and is taken again."""
    work = "gelu" if case == NEW_MACHINE else case.removeprefix("first_calls/")
    if case == NEW_MACHINE and contender == "ksc" and machine_cache.exists():
        shutil.rmtree(machine_cache)
    built = files_in(machine_cache)
    seconds = first_calls(contender, work, machine_cache, results)
    if case != NEW_MACHINE and files_in(machine_cache) - built:
        seconds = first_calls(contender, work, machine_cache, results) | {"with_setup": seconds["total"]}
    return {(f"{case}/{step}", contender): each for step, each in seconds.items()}


def measure(case: str, settings: Settings) -> list[Measurement]:
    from bench.models import arrays

    machine_cache = settings.folder / "cache/first_calls"
    settings.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=settings.folder) as name:
        results = {contender: Path(name, contender) for contender in ("ksc", PEER)}
        turns = {
            contender: partial(take_turn, case, contender, machine_cache, results[contender]) for contender in results
        }
        times = race((turn for contender, turn in turns.items() if settings.wants(contender)), settings)
        if settings.wants("ksc"):
            if not settings.wants(PEER):
                turns[PEER]()
            check_twin("ksc", arrays.read(results["ksc"]), arrays.read(results[PEER]))
        return times
