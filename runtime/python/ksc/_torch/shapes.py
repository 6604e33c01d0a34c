"""What follows from the sizes of a call's arguments, without running it."""

from typing import Any

import torch

from ksc._formulas import evaluate, for_symbols
from ksc._operator import Flags, Operator
from ksc._ragged import extent_of_stack, is_stack
from ksc._signature import Leaf
from ksc._split import Situation

_SYMBOLIC_OPERATIONS = for_symbols(RuntimeError, min=torch.sym_min, max=torch.sym_max)


def _extent(leaf: Leaf, value: Any) -> Any:
    if type(value) is tuple:
        return None
    if leaf.axes:
        return value.shape
    return value if isinstance(value, int | torch.SymInt) else None


def situation_of(operator: Operator, bits: int, varies: Flags, values: list[Any]) -> Situation | None:
    """None if some value is more ragged than a list of rectangular layers."""
    extents = list(map(_extent, operator.inputs, values))
    stacks = tuple(k for k, value in enumerate(values) if type(value) is tuple)
    for k in stacks:
        if not is_stack(values[k]):
            return None
        extents[k] = extent_of_stack(values[k])
    symbols = []

    # Comparing a symbol itself would tie a traced graph to the answer.
    def example(size: Any) -> Any:
        if not isinstance(size, torch.SymInt):
            return size
        symbols.append(size)
        return size.node.hint

    examples = tuple(tuple(map(example, each)) if isinstance(each, tuple) else example(each) for each in extents)
    return Situation(bits, varies, examples, stacks, bool(symbols))


def result_shapes(operator: Operator, values: list[Any]) -> list[Any]:
    if operator.is_elementwise:
        shapes = [value.shape for leaf, value in zip(operator.inputs, values) if leaf.axes]
        return [shapes[0] if leaf.axes else () for leaf in operator.outputs]

    extents = list(map(_extent, operator.inputs, values))

    def size(formula: Any) -> Any:
        known = evaluate(formula, extents, _SYMBOLIC_OPERATIONS)
        # A negative size is an error when the function runs.
        return torch.library.get_ctx().new_dynamic_size() if known is None else torch.sym_max(known, 0)

    return [[size(formula) for formula in axes] for axes in operator.size_formulas()]
