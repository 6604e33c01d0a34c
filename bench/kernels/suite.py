"""The plain kernels on a CPU, called from PyTorch, beside eager PyTorch and torch.compile."""

from functools import partial

from bench.driver.errors import BenchError, is_installed, require
from bench.driver.progress import status
from bench.driver.race import race, time_turn, turn_of
from bench.driver.results import Measurement
from bench.driver.settings import Settings
from bench.driver.torch_compile import load_compiler

PASSES = ("forward", "with_backward")
CONTENDERS = {"ksc": "ksc", "eager": "torch.eager", "compile": "torch.compile"}
TURN_SECONDS = 0.03


def cases(threads: int) -> list[str]:
    if not is_installed("torch"):
        return []
    from bench.kernels.kernels import KERNELS

    return [f"kernels/{kernel.name}" for kernel in KERNELS]


def prepare(cases: list[str], settings: Settings) -> None:
    require("ksc", "timing the kernels")


def measure(case: str, settings: Settings) -> list[Measurement]:
    import torch

    from bench.kernels.contenders import contenders, largest_error
    from bench.kernels.kernels import TOLERANCES

    torch.set_num_threads(settings.threads)
    if settings.wants(CONTENDERS["compile"]):
        load_compiler()
    tools = contenders(case.removeprefix("kernels/"), "cpu", "float32")
    status("checking ksc")
    if not (error := largest_error(tools)) < TOLERANCES["float32"]:
        raise BenchError(f"ksc is {error:.0e} from eager PyTorch")
    turns = []
    for tool in (tool for tool in tools if settings.wants(CONTENDERS[tool])):
        status(f"starting {CONTENDERS[tool]}")
        for name, run in zip(PASSES, tools[tool], strict=True):
            run()
            turns.append(turn_of(f"{case}/{name}", CONTENDERS[tool], partial(time_turn, run, TURN_SECONDS)))
    return race(turns, settings)
