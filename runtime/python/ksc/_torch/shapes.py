"""The shapes of a call's results, without running it."""

import operator as python
from collections.abc import Callable
from typing import Any

import torch

from ksc._operator import Operator


def _truncated_quotient(a: Any, b: Any) -> Any:
    return None if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_SIZE_OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": python.add,
    "sub": python.sub,
    "mul": python.mul,
    "neg": python.neg,
    "div": _truncated_quotient,
    "mod": lambda a, b: None if b == 0 else a - b * _truncated_quotient(a, b),
    "min": torch.sym_min,
    "max": torch.sym_max,
    "lt": python.lt,
    "le": python.le,
    "eq": python.eq,
    "ne": python.ne,
    "select": lambda condition, a, b: a if condition else b,
}


def _evaluate(formula: Any, values: list[Any]) -> Any:
    """A size, which may be symbolic, or None if it depends on more than the sizes and numbers among the values."""
    if not isinstance(formula, list):
        return formula
    name, *operands = formula
    if name in ("size", "parameter"):
        value = values[operands[0]]
        if name == "parameter":
            return None if isinstance(value, torch.Tensor) else value
        return None if type(value) is tuple else value.shape[operands[1]]
    operands = [_evaluate(operand, values) for operand in operands]
    is_known = name in _SIZE_OPERATIONS and all(operand is not None for operand in operands)
    return _SIZE_OPERATIONS[name](*operands) if is_known else None


def result_shapes(operator: Operator, values: list[Any]) -> list[Any]:
    if operator.is_elementwise:
        shapes = [value.shape for leaf, value in zip(operator.inputs, values) if leaf.axes]
        return [shapes[0] if leaf.axes else () for leaf in operator.outputs]

    def size(formula: Any) -> Any:
        known = _evaluate(formula, values)
        # A negative size is an error when the function runs.
        return torch.library.get_ctx().new_dynamic_size() if known is None else torch.sym_max(known, 0)

    return [[size(formula) for formula in axes] for axes in operator.size_formulas()]
