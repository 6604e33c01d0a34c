"""The sizes of a call's results, which XLA must know before it runs."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import numpy
from jax.extend.core import InconclusiveDimensionOperation

from ksc import _numpy
from ksc._error import Error
from ksc._formulas import Formulas, evaluate, for_symbols
from ksc._jax.call import dtype_of, is_constant, spec_of
from ksc._operator import Operator
from ksc._ragged import map_atoms
from ksc._signature import Leaf

_SYMBOLIC_OPERATIONS = for_symbols(InconclusiveDimensionOperation, min=jax.core.min_dim, max=jax.core.max_dim)


class UnknownSize(Exception):
    """The results cannot be described without running the function."""


def _shape_if_alike(value: Any) -> tuple[Any, ...] | None:
    if type(value) is not tuple:
        return tuple(value.shape)
    shapes = set(map(_shape_if_alike, value[1]))
    return (*value[0], *row) if len(shapes) == 1 and (row := shapes.pop()) is not None else None


def extent_of(leaf: Leaf, value: Any) -> Any:
    if leaf.axes:
        return _shape_if_alike(value) or (*value[0], *[None] * (leaf.axes - len(value[0])))
    if leaf.scalar not in ("Integer", "Bool") or isinstance(value, jax.core.Tracer):
        return None
    return value if is_constant(value) else value.item()


def _refusal(operator: Operator, formulas: Formulas, extents: Sequence[Any]) -> UnknownSize:
    def find_unknown(extents: Sequence[Any]) -> list[tuple[Leaf, int]]:
        sizes = [(leaf, axis, size) for leaf, axes in zip(operator.outputs, formulas) for axis, size in enumerate(axes)]
        return [(leaf, axis) for leaf, axis, size in sizes if evaluate(size, extents, _SYMBOLIC_OPERATIONS) is None]

    untraced = [1 if extent is None else extent for extent in extents]
    if unknown := find_unknown(untraced):
        leaf, axis = unknown[0]
        reason = (
            f"{'it' if axis < leaf.ranks[0] else 'its rows differ in size, or it'} depends on the data, a recursion or "
            "an `edef`. Build it at a size that the arguments' shapes decide, or call it outside JAX's transformations"
        )
    else:
        alone = [find_unknown([*untraced[:k], extent, *untraced[k + 1 :]]) for k, extent in enumerate(extents)]
        names = [f"`{each.name}`" for each, lacks in zip(operator.inputs, alone) if lacks]
        leaf = find_unknown(extents)[0][0]
        reason = (
            f"it depends on {names[0] if names else 'an argument'}, which is traced. "
            "Pass a Python number, as `static_argnums` does"
        )
    return UnknownSize(f"JAX needs the size of `{leaf.name}` of `{operator.name}` before it runs, but {reason}")


def specs_of(leaves: Sequence[Leaf], formulas: Sequence[Any], extents: Sequence[Any], dtype: Any) -> list[Any] | None:
    """None if some size needs more than the extents."""
    shapes = [[evaluate(formula, extents, _SYMBOLIC_OPERATIONS) for formula in axes] for axes in formulas]
    if any(size is None for shape in shapes for size in shape):
        return None
    # A negative size is an error when the function runs.
    shapes = [[jax.core.max_dim(size, 0) for size in shape] for shape in shapes]
    return [jax.ShapeDtypeStruct(tuple(shape), dtype_of(leaf, dtype)) for leaf, shape in zip(leaves, shapes)]


def result_specs(operator: Operator, dtype: Any, values: Sequence[Any]) -> list[Any]:
    outputs = operator.outputs
    if any(leaf.scalar == "String" for leaf in outputs):
        raise UnknownSize(f"JAX cannot trace `{operator.name}`, which gives a String")
    if operator.is_elementwise or not any(leaf.axes for leaf in outputs):
        vector = next((value for leaf, value in zip(operator.inputs, values) if leaf.axes), None)
        return [spec_of(vector if leaf.axes else None, dtype_of(leaf, dtype)) for leaf in outputs]

    formulas, extents = operator.size_formulas(), list(map(extent_of, operator.inputs, values))
    if (specs := specs_of(outputs, formulas, extents, dtype)) is not None:
        return specs
    as_if_alike = [
        tuple(1 if size is None else size for size in extent) if leaf.axes else extent
        for leaf, extent in zip(operator.inputs, extents)
    ]
    if specs_of(outputs, formulas, as_if_alike, dtype) is None:
        raise _refusal(operator, formulas, as_if_alike)
    samples = tuple(
        extent if extent is not None and not leaf.axes else value if is_constant(value) else spec_of(value, bool)
        for leaf, value, extent in zip(operator.inputs, values, extents)
    )
    return [spec_of(value, dtype_of(leaf, dtype)) for leaf, value in zip(outputs, _outline(operator, samples))]


@functools.lru_cache(maxsize=256)
def _outline(operator: Operator, samples: tuple[Any, ...]) -> list[Any]:
    """Formulas know nothing of ragged rows. Since no size depends on the data, made-up data of these shapes will do."""

    def made_up(leaf: Leaf, value: Any) -> Any:
        element = {"Float": 1.0, "Integer": 0}.get(leaf.scalar, False)
        return value if is_constant(value) else map_atoms(lambda spec: numpy.full(spec.shape, element), value)

    try:
        results = _numpy.apply(operator.outline, _numpy.default_float(), list(map(made_up, operator.inputs, samples)))
    except Error as error:
        reason = f"a trial with every Float 1 and every Integer 0 failed: {error}"
        raise UnknownSize(f"JAX needs the sizes of `{operator.name}`'s ragged result, but {reason}") from None
    return [spec_of(result, bool) for result in results]
