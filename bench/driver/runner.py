"""Takes the chosen cases through their suites."""

import dataclasses
import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any

from bench.driver.errors import BenchError, Unavailable
from bench.driver.progress import report
from bench.driver.results import TIME, Measurement, Run
from bench.driver.settings import Settings, Suite, selects
from bench.driver.tables import figure, threads_text

# Every contender but ksc allocates as it runs. Unless malloc keeps freed memory, page faults decide the race.
MALLOC_SETTINGS = {"MALLOC_MMAP_THRESHOLD_": str(2**30), "MALLOC_TRIM_THRESHOLD_": str(2**33)}


@dataclasses.dataclass(frozen=True)
class Job:
    suite: Suite
    threads: int
    cases: list[str]
    settings: dict[str, Any] = dataclasses.field(default_factory=dict)  # Those that it changes.


def plan(suites: dict[str, Suite], patterns: list[str], thread_counts: list[int]) -> list[Job]:
    jobs = [
        Job(suite, threads, cases)
        for suite in suites.values()
        for threads in ([suite.THREADS] if hasattr(suite, "THREADS") else thread_counts)
        if (cases := [case for case in suite.cases(threads) if selects(patterns, case)])
    ]
    for pattern in patterns:
        if not any(selects([pattern], case) for job in jobs for case in job.cases):
            raise BenchError(f"no case on that many threads matches `{pattern}`: `scripts/bench list` names them")
    return jobs


@contextmanager
def confined(settings: Settings) -> Iterator[ProcessPoolExecutor]:
    """A new process on `threads` cores, since libraries read these settings only as they start."""
    cores = sorted(os.sched_getaffinity(0))[-settings.threads :]
    os.environ.update(MALLOC_SETTINGS, OMP_NUM_THREADS=str(settings.threads), MKL_NUM_THREADS=str(settings.threads))
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(settings.folder / "cache/torch"))
    os.environ.update(TORCHINDUCTOR_COMPILE_THREADS="1")  # A pool of compilers would start up during the race.
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(settings.folder / "cache/jax"))
    os.environ.update(JAX_PLATFORMS="cpu", JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS="0")
    os.environ.update(JAX_CPU_ENABLE_ASYNC_DISPATCH="0")  # Saves it a change of threads on each call.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), os.sched_setaffinity, (0, cores)) as pool:
        yield pool


def prepare(jobs: list[Job], settings: Settings, run: Run, may_skip: bool) -> list[Job]:
    """The jobs that can run. A suite that lacks something is skipped, unless the user asked for it by name."""
    ready = set()
    for suite in dict.fromkeys(job.suite for job in jobs):
        cases = list(dict.fromkeys(case for job in jobs if job.suite is suite for case in job.cases))
        name = cases[0].partition("/")[0]
        try:
            suite.prepare(cases, settings)
            ready.add(suite)
        except BenchError as error:
            if may_skip and isinstance(error, Unavailable):
                report(f"Skipping {name}: {error}")
            else:
                fail(run, name, error)
    return [job for job in jobs if job.suite in ready]


def fail(run: Run, what: str, error: Exception) -> None:
    run.failures.append(f"{what}: {error}")
    report(f"FAILED {run.failures[-1]}")


def summary(measurements: list[Measurement]) -> str:
    times = [each for each in measurements if each.quantity == TIME]
    return ", ".join(f"{each.contender} {figure(each)}" for each in times if each.case == times[0].case)


def execute(jobs: list[Job], settings: Settings, run: Run, after_each_case: Callable[[], None]) -> None:
    """Adds to the run. A case that fails gives no figures, and the others go on."""
    total, started = sum(len(job.cases) for job in jobs), 0
    for job in jobs:
        own = dataclasses.replace(settings, threads=job.threads, **job.settings)
        with confined(own) as pool:
            for case in job.cases:
                started += 1
                title = f"{case}, {threads_text(job.threads)}"
                report(f"[{started}/{total}] {title}")
                try:
                    measurements = pool.submit(job.suite.measure, case, own).result()
                    run.measurements += measurements
                    report(f"  {summary(measurements) or 'none of the chosen contenders runs it'}")
                except (BenchError, BrokenProcessPool, OSError) as error:
                    fail(run, title, error)
                after_each_case()
