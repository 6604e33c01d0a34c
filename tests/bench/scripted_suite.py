"""A suite whose figures come from a script and not from a clock."""

import os

from bench.driver.errors import BenchError, Unavailable
from bench.driver.race import race, turn_of
from bench.driver.settings import in_mode


def cases(threads):
    return ["toy/wrong", "toy/right/1", "toy/right/10", "toy/cores"]


def prepare(cases, settings):
    if settings.turns == 13:
        raise Unavailable("it is unlucky")


def measure(case, settings):
    if case == "toy/wrong":
        raise BenchError("ksc differs from PyTorch")
    if case == "toy/cores":
        return race(
            [turn_of(case, "ksc", lambda: len(os.sched_getaffinity(0)) * int(os.getenv("OMP_NUM_THREADS")))], settings
        )
    clock = iter(range(1, 1000))
    names = [in_mode("ksc", mode) for mode in settings.ksc_modes] + ["peer.a"] * settings.wants("peer.a")
    return race([turn_of(case, name, lambda: next(clock)) for name in names], settings)
