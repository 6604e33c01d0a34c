"""A call as an operator of PyTorch's dispatcher.

It has a rule for each layer of the dispatcher, so a graph that a tracer has made behaves as the call does. Autograd
has a kernel of our own, since `torch.library.register_autograd` would drop the tangents of forward mode.
"""

import functools
import hashlib
import re
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import torch
from torch import DispatchKey

from ksc._error import Error
from ksc._operator import Operator
from ksc._ragged import Layout, from_atoms, layout_of
from ksc._torch.execute import autocast_dtype, device_of, result_dtypes, tensors_among
from ksc._torch.route import LIBRARY, TRANSFORMS_KEY
from ksc._torch.shapes import result_shapes

_SCHEMA_TYPES = [(torch.Tensor, "Tensor"), (bool, "bool"), (int | torch.SymInt, "SymInt"), (str, "str")]
_MOST_PARAMETERS = 64  # Of a schema. With more atoms, the tensors go in one list.

_defined: dict[tuple[object, ...], "_CustomOp"] = {}


class Call(Protocol):
    """What the rules need of a call. Each method takes its atoms, and gives the values of its results."""

    operator: Operator
    dtype: Any
    arguments: Layout

    def with_dtype(self, dtype: Any) -> "Call": ...
    def execute(self, atoms: Sequence[Any]) -> list[Any]: ...
    def record(self, run: Callable[[Sequence[Any]], list[Any]], atoms: Sequence[Any]) -> list[Any]: ...
    def transform(self, atoms: Sequence[Any]) -> list[Any]: ...
    def map_batch(self, size: int, axes: Sequence[int | None], atoms: Sequence[Any]) -> list[Any]: ...


def dispatch(call: Call, atoms: Sequence[Any], is_functionalized: bool = False) -> list[Any]:
    if not call.operator.outputs:
        return []
    types = tuple(next((name for kind, name in _SCHEMA_TYPES if isinstance(atom, kind)), "Scalar") for atom in atoms)
    variant = call.dtype, call.arguments, types, is_functionalized
    key = call.operator, *variant
    if key not in _defined:
        _defined[key] = _CustomOp(_unused_name(call, variant), call, types, is_functionalized)
    return _defined[key].run(_defined[key].op, atoms)


def _unused_name(call: Call, variant: object) -> str:
    """The same in each process for the same program, since PyTorch caches compiled graphs by the names in them."""
    operator = call.operator
    digest = hashlib.sha256(repr((operator.program.identity(), operator.request, variant)).encode()).hexdigest()
    name = "_".join(["call", *re.findall("[A-Za-z0-9]+", operator.name), digest[:12]])
    while hasattr(torch.ops.ksc, name):
        name += "_"
    return name


class _CustomOp:
    def __init__(self, name: str, call: Call, types: tuple[str, ...], is_functionalized: bool) -> None:
        self._model, self._operator, self._types = call, call.operator, types
        if any(leaf.scalar == "String" for leaf in self._operator.outputs):
            raise Error(f"PyTorch cannot trace `{self._operator.name}`, which gives a String")
        self._has_list = len(types) > _MOST_PARAMETERS
        kinds = ["Tensor[]", *(kind for kind in types if kind != "Tensor")] if self._has_list else types
        parameters = ", ".join(f"{kind} a{k}" for k, kind in enumerate(kinds))
        results = ", ".join("Tensor" for _ in self._operator.outputs)
        LIBRARY.define(f"{name}({parameters}) -> ({results})", tags=[torch.Tag.pt2_compliant_tag])
        self.op = getattr(torch.ops.ksc, name).default

        rules: dict[str, Callable[[Any, Sequence[Any]], list[Any]]] = {
            "CompositeExplicitAutograd": lambda _, atoms: self._call(atoms).execute(atoms),
            "Autograd": self._record,
            "AutocastCPU": functools.partial(self._autocast, DispatchKey.AutocastCPU),
            "AutocastCUDA": functools.partial(self._autocast, DispatchKey.AutocastCUDA),
        }
        if not is_functionalized:
            rules[TRANSFORMS_KEY] = lambda _, atoms: self._call(atoms).transform(atoms)
        for key, rule in rules.items():
            LIBRARY.impl(name, self._kernel(rule), key, with_keyset=True)
        torch.library.register_fake(self.op, self._fake, lib=LIBRARY)
        if hasattr(torch.library, "register_vmap"):  # Before PyTorch 2.5, its fallback makes a call for each sample.
            torch.library.register_vmap(self.op, self._vmap, lib=LIBRARY)

    def run(self, function: Callable[..., Any], atoms: Sequence[Any]) -> list[Any]:
        """Calls a function that has the operator's schema."""
        if self._has_list:
            atoms = [tensors_among(atoms), *(atom for atom in atoms if not isinstance(atom, torch.Tensor))]
        results = function(*atoms)
        return list(results) if len(self._operator.outputs) > 1 else [results]

    def _atoms(self, arguments: Sequence[Any]) -> Sequence[Any]:
        if not self._has_list:
            return arguments
        tensors, others = iter(arguments[0]), iter(arguments[1:])
        return [next(tensors if kind == "Tensor" else others) for kind in self._types]

    def _returned(self, results: list[Any]) -> Any:
        if any(layout_of(results)):
            raise Error(f"PyTorch cannot trace `{self._operator.name}` where it gives a ragged tensor")
        return tuple(results) if len(results) > 1 else results[0]

    def _kernel(self, rule: Callable[[Any, Sequence[Any]], list[Any]]) -> Callable[..., Any]:
        return lambda keys, *arguments: self._returned(rule(keys, self._atoms(arguments)))

    def _call(self, atoms: Sequence[Any]) -> Call:
        """A graph may run on another dtype than it was traced with."""
        kept_count = len(self._operator.inputs) - len(self._operator.whole.inputs)
        tensors = tensors_among(atoms[: len(atoms) - kept_count])
        dtypes = [tensor.dtype for tensor in tensors if tensor.is_floating_point()] or [self._model.dtype]
        if len(set(dtypes)) > 1:
            found = " and ".join(map(str, dict.fromkeys(dtypes)))
            raise Error(f"the Floats in a call of `{self._operator.name}` must have one dtype, but have {found}")
        return self._model.with_dtype(dtypes[0])

    def _redispatch(self, handled: Any, keys: Any, atoms: Sequence[Any]) -> list[Any]:
        """Goes on with the layers below that of one key."""
        while keys.has(handled):
            keys = keys.remove(keys.highestPriorityTypeId())
        return self.run(functools.partial(self.op.redispatch, keys), atoms)

    def _record(self, keys: Any, atoms: Sequence[Any]) -> list[Any]:
        below = functools.partial(self._redispatch, DispatchKey.AutogradFunctionality, keys)
        return self._call(atoms).record(below, atoms)

    def _autocast(self, key: Any, keys: Any, atoms: Sequence[Any]) -> list[Any]:
        is_float = [isinstance(atom, torch.Tensor) and atom.is_floating_point() for atom in atoms]
        if dtype := autocast_dtype(atom for atom, casts in zip(atoms, is_float) if casts):
            atoms = [atom.to(dtype) if casts else atom for atom, casts in zip(atoms, is_float)]
        return self._redispatch(key, keys, atoms)

    def _fake(self, *arguments: Any) -> Any:
        atoms = self._atoms(arguments)
        call, device = self._call(atoms), device_of(atoms)
        shapes = result_shapes(self._operator, from_atoms(call.arguments, iter(atoms)))
        dtypes = result_dtypes(self._operator, call.dtype)
        return self._returned([torch.empty(shape, dtype=dtype, device=device) for shape, dtype in zip(shapes, dtypes)])

    def _vmap(self, info: Any, in_dims: Sequence[Any], *arguments: Any) -> tuple[Any, int]:
        atoms = self._atoms(arguments)
        return self._returned(self._call(atoms).map_batch(info.batch_size, self._atoms(in_dims), atoms)), 0
