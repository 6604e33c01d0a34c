#!/usr/bin/env python3
"""Tests PyTorch's forward and reverse passes on random programs and nests, against the interpreter's `[rev f]`.

Any choice of sums to keep must give the same derivative, so the choice is random too. It needs the Python package.
"""

import argparse
import random
import sys
from collections import Counter
from typing import Any
from unittest import mock

import torch
from checks import LARGEST_USABLE, derivative_call, largest
from generator import random_program
from generator.nests import random_nest
from ks_types import Tensor, Tuple, Type, Value, floats, inner_axes
from runner import INTERPRETER, Call, Failed, Ksc, evaluate
from torch.utils._pytree import tree_leaves, tree_map

import ksc
from ksc._compiler import EXECUTABLE
from ksc._formulas import evaluate as evaluate_formula

TOLERANCE = 1e-7


class NothingKept(Exception):
    """Stops a call before it compiles."""


def as_tensors(value: Value, dtype: torch.dtype) -> Any:
    """One tensor, or a list of rows that differ."""
    if not isinstance(value, list) or not any(isinstance(row, list) for row in value):
        return torch.tensor(value, dtype=dtype)
    rows = [as_tensors(row, dtype) for row in value]
    return torch.stack(rows) if all(torch.is_tensor(row) and row.shape == rows[0].shape for row in rows) else rows


def by_columns(type_: Type, value: Value, depth: int = 0) -> Any:
    """As the package gives it, in which a tensor of tuples is a tuple of tensors. `depth` lists lie around the type."""
    if isinstance(type_, Tensor):
        return by_columns(inner_axes(type_), value, depth + 1)
    if not isinstance(type_, Tuple):
        return as_tensors(value, {"Float": torch.float64, "Bool": torch.bool}.get(type_.name, torch.int64))

    def column(rows: Any, levels: int, k: int) -> Any:
        return [column(row, levels - 1, k) for row in rows] if levels else rows[k]

    return tuple(by_columns(part, column(value, depth, k), depth) for k, part in enumerate(type_.parts))


def float_tensors(tree: Any) -> list[Any]:
    return [leaf for leaf in tree_leaves(tree) if leaf.is_floating_point()]


def check(call: Call, rng: random.Random) -> str:
    interpreter = Ksc(str(EXECUTABLE))
    (result,) = evaluate(interpreter, [call], INTERPRETER)
    reverse = None if isinstance(result, Failed) else derivative_call(call, "rev", result)
    (expected,) = evaluate(interpreter, [reverse], INTERPRETER) if reverse else [result]
    if isinstance(expected, Failed) or (scale := largest(floats(reverse.result_type, expected))) > LARGEST_USABLE:
        return "skipped: no usable derivative"
    arguments = by_columns(call.argument_type, call.argument)
    seeds = float_tensors(by_columns(reverse.argument_type.parts[1], reverse.argument[1]))
    slopes = float_tensors(by_columns(reverse.result_type, expected))
    arguments = tree_map(lambda leaf: leaf.requires_grad_(leaf.is_floating_point() and rng.random() < 0.8), arguments)
    wanted = [(leaf, slope) for leaf, slope in zip(float_tensors(arguments), slopes) if leaf.requires_grad]
    if not wanted or not all(leaf.numel() for leaf in tree_leaves(arguments)):
        return "skipped: empty"

    def is_worth(candidate: Any, extents: Any, *_: Any) -> bool:
        return all(evaluate_formula(size, extents) is not None for size in candidate["sizes"]) and rng.random() < 0.8

    choose = ksc._operator.Operator._choose

    def choose_or_stop(operator: Any, situation: Any) -> Any:
        if (chosen := choose(operator, situation)) is operator:
            raise NothingKept
        return chosen

    function = ksc.compile(call.definitions)[call.function]
    with mock.patch("ksc._split._is_worth", is_worth), mock.patch("ksc._operator.Operator._choose", choose_or_stop):
        try:
            results = float_tensors(function(*arguments) if len(function._signature.names) > 1 else function(arguments))
        except NothingKept:
            return "skipped: nothing kept"
    total = torch.dot(*(torch.cat([part.flatten() for part in parts]) for parts in (results, seeds)))
    found = torch.autograd.grad(total, [leaf for leaf, _ in wanted])
    errors = [float((ours - theirs).abs().max()) for ours, (_, theirs) in zip(found, wanted)]
    return "right" if largest(errors) <= TOLERANCE * max(scale, 1) else "WRONG"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--depth", type=int, default=2)
    arguments = parser.parse_args()
    counts: Counter[str] = Counter()
    for seed in range(arguments.first, arguments.first + arguments.count):
        for generate in (random_program, random_nest):
            call = generate(seed, arguments.depth).subject().call
            counts[outcome := check(call, random.Random(seed))] += 1
            if outcome == "WRONG":
                print(f"{call.function} has a wrong derivative:\n{call.definitions}", flush=True)
    print("".join(f"{count:7} {what}\n" for what, count in sorted(counts.items())), end="")
    return 1 if counts["WRONG"] else 0


if __name__ == "__main__":
    sys.exit(main())
