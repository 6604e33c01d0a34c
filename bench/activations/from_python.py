"""The suite `python`: ksc's activations as PyTorch calls them, beside the same peers, and the time of a first call."""

import math
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench.activations.peers import PEERS, SIZES, Array, Call, Case, Contender, Function, peer_turns, torch_call
from bench.driver.child import output_of
from bench.driver.errors import require
from bench.driver.race import race
from bench.driver.results import Measurement
from bench.driver.settings import Settings

PROGRAM = Path(__file__).with_name("with_rules.ks")
DIRECTIONS = ["inference", "training", "forward", "backward"]
FIRST_CALL = "python/first_call"


def relu3(x: float) -> float:
    if x < 0:
        return 0.0
    if x < 1:
        return x**3 / 3
    return x - 2 / 3


def gelu(x: float) -> float:
    return 0.5 * x * (1 + math.erf(x / math.sqrt(2)))


FORMULAS = {"relu3": relu3, "gelu": gelu}


def elementwise(activation: str) -> Function:
    import ksc

    return ksc.elementwise(FORMULAS[activation])


def from_file(activation: str, suffix: str = "") -> Function:
    import ksc

    return ksc.load(PROGRAM)[f"v{activation}{suffix}"]


FORMS: dict[str, Callable[[str], Function]] = {
    "ksc": elementwise,
    "ksc.load": from_file,
    "ksc.with_rule": partial(from_file, suffix="_with_rule"),
}


def cases(threads: int) -> list[str]:
    names = [f"python/{name}/{direction}/{size}" for size in SIZES for name in FORMULAS for direction in DIRECTIONS]
    return names + [FIRST_CALL] * (threads == 1)


def prepare(cases: list[str], settings: Settings) -> None:
    for package in ("ksc", "torch"):
        require(package, "calling ksc from Python")


def print_first_calls(form: str) -> None:
    """The seconds from the source to the first result, and then to the first gradient."""
    import torch

    import ksc  # noqa: F401  # Its import is not timed.

    x = torch.ones(16, requires_grad=True)
    torch.autograd.grad(x.sin(), x, x)  # Autograd's own first use is slow.
    start = time.perf_counter()
    y = FORMS[form]("gelu")(x)
    middle = time.perf_counter()
    torch.autograd.grad(y, x, x)
    print(middle - start, time.perf_counter() - middle)


def time_first_calls(form: str) -> dict[tuple[str, str], float]:
    times = {}
    with tempfile.TemporaryDirectory() as cache:
        for state in ("empty_cache", "cached"):
            program = f"from {__name__} import print_first_calls; print_first_calls({form!r})"
            line = output_of(sys.executable, "-c", program, environment={**os.environ, "KSC_CACHE_DIR": cache})
            for step, seconds in zip(("result", "gradient"), line.split(), strict=True):
                times[f"{FIRST_CALL}/{state}/{step}", form] = float(seconds)
    return times


def call_form(form: str, case: Case, x: Array, tangent: Array) -> Call:
    return torch_call(case, x, tangent, FORMS[form](case.activation))


def measure(name: str, settings: Settings) -> list[Measurement]:
    if name == FIRST_CALL:
        return race((partial(time_first_calls, form) for form in ("ksc", "ksc.load") if settings.wants(form)), settings)
    ours: dict[str, Contender] = {form: partial(call_form, form) for form in FORMS}
    return race(peer_turns(Case.parse(name), settings, ours | PEERS), settings)
