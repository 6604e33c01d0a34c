"""Sizes in terms of a call's arguments. compiler/driver/binding/formulas.h describes them."""

import functools
import operator as python
from collections.abc import Callable, Mapping, Sequence
from typing import Any

# For each output, a formula for the size of each axis.
Formulas = list[list[Any]]
# For each input, the shape of a tensor or the value of an Integer or a Bool; otherwise None.
Extents = Sequence[Any]


def _truncated_quotient(a: Any, b: Any) -> Any:
    return None if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": python.add,
    "sub": python.sub,
    "mul": python.mul,
    "neg": python.neg,
    "div": _truncated_quotient,
    "mod": lambda a, b: None if b == 0 else a - b * _truncated_quotient(a, b),
    "min": min,
    "max": max,
    "lt": python.lt,
    "le": python.le,
    "eq": python.eq,
    "ne": python.ne,
    "common": lambda a, b: a if a == b else None,
    "truth": bool,
}


def for_symbols(undecided: type[Exception], **replaced: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    """The operations on a framework's symbolic sizes, which raise that error where they cannot be compared."""

    def attempt(operation: Callable[..., Any], *operands: Any) -> Any:
        try:
            return operation(*operands)
        except undecided:
            return None

    return {name: functools.partial(attempt, operation) for name, operation in (OPERATIONS | replaced).items()}


def evaluate(formula: Any, extents: Extents, operations: Mapping[str, Callable[..., Any]] = OPERATIONS) -> Any:
    """None if it depends on more than the extents."""
    if not isinstance(formula, list):
        return formula
    name, *operands = formula
    if name in ("size", "parameter"):
        extent = extents[operands[0]]
        return extent if name == "parameter" or extent is None else extent[operands[1]]
    operands = [evaluate(operand, extents, operations) for operand in operands]
    if name == "select":
        condition, *operands = operands
        if condition is not None and (holds := operations["truth"](condition)) is not None:
            return operands[0] if holds else operands[1]
        name = "common"
    is_known = name in operations and all(operand is not None for operand in operands)
    return operations[name](*operands) if is_known else None


def for_batch(formula: Any, depths: Sequence[int | None]) -> Any:
    """The same size, where each input with a depth has one more axis after that many."""
    if not isinstance(formula, list):
        return formula
    name, *operands = formula
    if name not in ("size", "parameter"):
        return [name, *(for_batch(operand, depths) for operand in operands)]
    if (depth := depths[operands[0]]) is None:
        return formula
    return ["size", operands[0], operands[1] + (operands[1] >= depth)] if name == "size" else None
