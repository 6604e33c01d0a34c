"""Shows an operator to PyTorch's dispatcher, for tracers and for tensors that have no memory of their own."""

import functools
import hashlib
import operator as python
import re
from collections.abc import Callable
from typing import Any

import torch

from ksc._error import Error
from ksc._operator import Operator
from ksc._ragged import Layout, atoms_of, from_atoms, layout_of
from ksc._torch.execute import device_of, dtype_of, execute

_LIBRARY = torch.library.Library("ksc", "FRAGMENT")

_SCHEMA_TYPES = [(torch.Tensor, "Tensor"), (bool, "bool"), (int | torch.SymInt, "SymInt"), (str, "str")]


def _truncated_quotient(a: Any, b: Any) -> Any:
    return None if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_SIZE_OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": python.add,
    "sub": python.sub,
    "mul": python.mul,
    "neg": python.neg,
    "div": _truncated_quotient,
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


def _result_shapes(operator: Operator, values: list[Any]) -> list[Any]:
    if operator.is_elementwise:
        shapes = [value.shape for leaf, value in zip(operator.inputs, values) if leaf.axes]
        return [shapes[0] if leaf.axes else () for leaf in operator.outputs]

    def size(formula: Any) -> Any:
        known = _evaluate(formula, values)
        # A negative size is an error when the function runs.
        return torch.library.get_ctx().new_dynamic_size() if known is None else torch.sym_max(known, 0)

    return [[size(formula) for formula in axes] for axes in operator.size_formulas()]


def _unused_name(operator: Operator, *variant: object) -> str:
    """The same in each process, since PyTorch caches compiled graphs by the names in them."""
    digest = hashlib.sha256(repr((operator.program.identity(), operator.request, variant)).encode()).hexdigest()
    name = "_".join(["call", *re.findall("[A-Za-z0-9]+", operator.name), digest[:12]])
    while hasattr(torch.ops.ksc, name):
        name += "_"
    return name


@functools.cache
def _define(operator: Operator, dtype: Any, layout: Layout, types: tuple[str, ...]) -> Any:
    if any(leaf.scalar == "String" for leaf in operator.outputs):
        raise Error(f"PyTorch cannot trace `{operator.name}`, which gives a String")

    def returned(results: list[Any]) -> Any:
        return tuple(results) if len(results) > 1 else results[0]

    def run(*atoms: Any) -> Any:
        results = execute(operator, dtype, from_atoms(layout, iter(atoms)))
        if any(layout_of(results)):
            raise Error(f"PyTorch cannot trace `{operator.name}` where it gives a ragged tensor")
        return returned(results)

    def run_fake(*atoms: Any) -> Any:
        shapes = zip(operator.outputs, _result_shapes(operator, from_atoms(layout, iter(atoms))))
        device = device_of(atoms)
        return returned([torch.empty(shape, dtype=dtype_of(leaf, dtype), device=device) for leaf, shape in shapes])

    name = _unused_name(operator, dtype, layout, types)
    parameters = ", ".join(f"{kind} a{k}" for k, kind in enumerate(types))
    _LIBRARY.define(f"{name}({parameters}) -> ({', '.join('Tensor' for _ in operator.outputs)})")
    _LIBRARY.impl(name, run, "CompositeExplicitAutograd")
    torch.library.register_fake(f"ksc::{name}", run_fake, lib=_LIBRARY)
    return getattr(torch.ops.ksc, name).default


def dispatch(operator: Operator, dtype: Any, values: list[Any]) -> list[Any]:
    if not operator.outputs:
        return []
    atoms = atoms_of(values)
    types = tuple(next((name for kind, name in _SCHEMA_TYPES if isinstance(atom, kind)), "Scalar") for atom in atoms)
    results = _define(operator, dtype, layout_of(values), types)(*atoms)
    return list(results) if len(operator.outputs) > 1 else [results]
