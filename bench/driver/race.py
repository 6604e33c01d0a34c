"""Contenders take turns, so that a machine whose speed drifts treats them alike."""

import time
from collections.abc import Callable, Iterable
from typing import Any

from bench.driver.progress import status
from bench.driver.results import Measurement
from bench.driver.settings import Settings

# Takes a turn, and gives the seconds of one call, by case and contender.
Turn = Callable[[], dict[tuple[str, str], float]]


def time_turn(call: Callable[[], Any], seconds: float) -> float:
    """The mean call. The first only brings the data back into the cache, unless it fills the turn by itself."""
    start = time.perf_counter()
    call()
    if (elapsed := time.perf_counter() - start) >= seconds:
        return elapsed
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds or not calls:
        call()
        calls += 1
    return elapsed / calls


def turn_of(case: str, contender: str, seconds: Callable[[], float]) -> Turn:
    return lambda: {(case, contender): seconds()}


def race(turns: Iterable[Turn], settings: Settings) -> list[Measurement]:
    turns = list(turns)
    samples: dict[tuple[str, str], list[float]] = {}
    for number in range(settings.turns):
        status(f"turn {number + 1} of {settings.turns}")
        for turn in turns:
            for key, seconds in turn().items():
                samples.setdefault(key, []).append(seconds)
    return [Measurement(case, settings.threads, contender, times) for (case, contender), times in samples.items()]
