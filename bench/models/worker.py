"""A contender in Python, in a process of its own. Arguments: CONTENDER MODEL TASK INPUTS

This and ksc's programs print a line once their libraries are loaded, and then answer each command with a line:

  inputs FILE    writes the weights and the data (ksc's programs only)
  results FILE   writes the arrays that are checked
  time SECONDS   takes a turn, and answers with the seconds of a call
  trim           gives freed memory back to the system
"""

import ctypes
import gc
import importlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import cast

from bench.driver.race import time_turn
from bench.models import arrays
from bench.models.layout import GPT_TENSORS_BEFORE_BLOCKS, STACKING, Array
from bench.models.peer import Call, Models, Peer, Training

CHECKED_STEPS = 3


def load_models(contender: str) -> Models:
    family = contender.partition(".")[0]
    module = importlib.import_module(f"bench.models.{family}_models")
    if family != "ksc":
        return cast(Models, module)
    return cast(Models, module.Examples() if contender in STACKING else module.Respelt())


def load_peer(contender: str) -> Peer:
    if "jax" in contender:
        from bench.models.jax_peer import JaxPeer

        return JaxPeer(load_models(contender))
    from bench.models.torch_peer import TorchPeer

    return TorchPeer(load_models(contender), compiles=contender == "torch.compile")


def training_results(training: Training, is_stacked: bool) -> list[Array]:
    """As `write_results` in gpt.cpp."""
    losses = [float(training.step())]
    means = [mean.__array__().copy() for mean in training.mean_gradient()]
    losses += [float(training.step()) for _ in range(1, CHECKED_STEPS)]
    return [*(means if is_stacked else arrays.restack(means, GPT_TENSORS_BEFORE_BLOCKS)), losses]


def make_workload(
    peer: Peer, model: str, task: str, inputs: Path, is_stacked: bool
) -> tuple[Callable[[], object], Call]:
    """What is timed, and what gives the results."""
    *weights, first, second = arrays.read(inputs)
    if model.startswith(("gpt", "vit")) and not is_stacked:
        weights = arrays.unstack(weights)
    if model == "gpt":
        training = peer.train(weights, int(first), second)
        return training.step, lambda: training_results(training, is_stacked)
    if model.startswith("vit"):
        call = peer.classify(weights, int(first), second)
    elif task == "forward":
        call = peer.forward(model, weights, first)
    else:
        call = peer.gradient(model, weights, first, second)
    return call, call


def trim() -> None:
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)


def main(contender: str, model: str, task: str, inputs: str) -> None:
    # Whatever a library prints must not pass for an answer.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    peer = load_peer(contender)
    trim()
    print("loaded", file=answers)
    workload = None
    for line in sys.stdin:
        command, _, operand = line.removesuffix("\n").partition(" ")
        call, results = workload = workload or make_workload(peer, model, task, Path(inputs), contender in STACKING)
        answer = ""
        match command:
            case "results":
                arrays.write(Path(operand), results())
            case "time":
                answer = str(time_turn(call, float(operand)))
            case "trim":
                trim()
            case _:
                sys.exit(f"unknown command: {line}")
        print(answer, file=answers)


if __name__ == "__main__":
    main(*sys.argv[1:])
