"""Users' jobs in plain NumPy under `ksc.function`, beside their twins in JAX, and beside Numba where it takes them."""

from functools import partial

from bench.driver.check import check_twin
from bench.driver.errors import require
from bench.driver.progress import status
from bench.driver.race import race, time_turn, turn_of
from bench.driver.results import Measurement
from bench.driver.settings import Settings
from bench.jobs import contenders

DIRECTIONS = ("value", "gradient")
TURN_SECONDS = 0.05


def cases(threads: int) -> list[str]:
    return [f"jobs/{name}" for name in contenders.NAMES]


def prepare(cases: list[str], settings: Settings) -> None:
    for package in ("ksc", "jax", "scipy"):
        require(package, "timing the jobs")


def measure(case: str, settings: Settings) -> list[Measurement]:
    from jax.tree import leaves

    job, arguments = contenders.start(name := case.removeprefix("jobs/"))
    calls = {"jax": contenders.in_jax(job, arguments), "ksc": contenders.in_ksc(job, arguments)}
    if settings.wants("numba") and getattr(job, "PLAIN", True):
        calls["numba"] = contenders.in_numba(name, arguments)
    turns = []
    for contender in filter(settings.wants, calls):
        status(f"checking {contender}")
        for direction, call, twin in zip(DIRECTIONS, calls[contender], calls["jax"]):
            check_twin(contender, leaves(call()), leaves(twin()))
            turns.append(turn_of(f"{case}/{direction}", contender, partial(time_turn, call, TURN_SECONDS)))
    return race(turns, settings)
