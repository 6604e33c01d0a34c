"""The primitive, and what a call of it has besides its operands."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import jax
import numpy
from jax.extend.core import Primitive
from jax.interpreters import xla

from ksc import _debugging
from ksc._operator import Flags, Operator
from ksc._precision import PRECISIONS
from ksc._ragged import atoms_of, from_atoms, layout_of, map_atoms
from ksc._signature import Leaf

PRECISION_OF = {jax.numpy.dtype(name): precision for name, precision in PRECISIONS.items()}


@dataclasses.dataclass(frozen=True)
class Call:
    operator: Operator
    dtype: Any
    # Values whose atoms are constants, or None for the next operand. A forward derivative ignores any past its inputs.
    arguments: tuple[Any, ...]
    results: tuple[Any, ...]  # Values whose atoms are ShapeDtypeStructs.
    checks_nans: bool
    # For a forward derivative: of what, and by which parameters. Its transpose is the reverse derivative of that.
    origin: tuple[Operator, Flags] | None

    def __repr__(self) -> str:
        return self.operator.name

    def fill(self, operands: Sequence[Any], has_constants: bool = True) -> list[Any]:
        """The values of its arguments. Without constants, each of those is None."""
        unread = iter(operands)
        return [
            map_atoms(lambda atom: next(unread) if atom is None else atom if has_constants else None, value)
            for value in self.arguments
        ]


def is_constant(value: Any) -> bool:
    return type(value) in (bool, int, float, str)


def spec_of(value: Any, dtype: Any) -> Any:
    """For a result that has the shape of the value."""
    return map_atoms(lambda atom: jax.ShapeDtypeStruct(getattr(atom, "shape", ()), dtype), value)


def dtype_of(leaf: Leaf, float_dtype: Any) -> Any:
    return float_dtype if leaf.is_float else jax.dtypes.canonicalize_dtype(int if leaf.scalar == "Integer" else bool)


def _as_operand(leaf: Leaf, value: Any, dtype: Any) -> Any:
    """Each new constant makes XLA compile again, so a number is one only where an operand would cost more."""
    if not is_constant(value) or leaf.scalar == "String":
        return value
    wanted = dtype_of(leaf, dtype)
    if leaf.is_float:
        stays = wanted.itemsize < 4 and value != 0  # It would be rounded. As constants, 0.0 and -0.0 are equal.
    else:
        is_too_large = leaf.scalar == "Integer" and abs(value) > numpy.iinfo(wanted).max
        stays = is_too_large or jax.default_backend() != "cpu"  # The host would wait to read it.
    return value if stays else numpy.asarray(value, wanted)


def _vary_alike(operands: list[Any]) -> list[Any]:
    """Inside `shard_map`, the operands of a primitive must vary over the same axes of the mesh."""
    if not jax.sharding.get_abstract_mesh().manual_axes:
        return operands
    varying = [jax.typeof(operand).manual_axis_type.varying for operand in operands]
    lacking = [tuple(frozenset().union(*varying) - own) for own in varying]
    return [jax.lax.pcast(operand, axes, to="varying") if axes else operand for operand, axes in zip(operands, lacking)]


def bind(
    operator: Operator,
    dtype: Any,
    values: Sequence[Any],
    results: Sequence[Any],
    origin: tuple[Operator, Flags] | None = None,
) -> list[Any]:
    if not results:
        return []
    values = [*(_as_operand(*pair, dtype) for pair in zip(operator.inputs, values)), *values[len(operator.inputs) :]]
    arguments = tuple(value if is_constant(value) else map_atoms(lambda _: None, value) for value in values)
    operands = _vary_alike([atom for atom in atoms_of(values) if not is_constant(atom)])
    call = Call(operator, dtype, arguments, tuple(results), _debugging.checks_nans, origin)
    return from_atoms(layout_of(results), iter(primitive.bind(*operands, call=call)))


def _result_types(*operands: Any, call: Call) -> list[Any]:
    """A result is whole on each device, or inside `shard_map` varies as the operands do."""
    model = operands[0] if operands else jax.typeof(False)
    sharding = model.sharding.update(spec=jax.P())
    return [
        model.update(shape=spec.shape, dtype=spec.dtype, weak_type=False, sharding=sharding)
        for spec in atoms_of(call.results)
    ]


primitive = Primitive("ksc")
primitive.multiple_results = True
primitive.def_impl(functools.partial(xla.apply_primitive, primitive))
primitive.def_abstract_eval(_result_types)
