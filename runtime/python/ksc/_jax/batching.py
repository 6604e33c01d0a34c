"""The rule for vmap."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import jax
from jax import numpy as jnp

from ksc._batching import batch_axes, batch_call
from ksc._jax.call import Call, bind, primitive
from ksc._ragged import atoms_of, from_atoms, layout_of


def map_batch(operands: Sequence[Any], axes: Sequence[int | None], *, call: Call) -> tuple[list[Any], list[int]]:
    size = next(operand.shape[axis] for operand, axis in zip(operands, axes) if axis is not None)
    if size == 0:
        empty = [jnp.zeros((0, *spec.shape), spec.dtype) for spec in atoms_of(call.results)]
        return empty, [0] * len(empty)

    whole = call.operator.whole
    values, specs = call.fill(operands)[: len(whole.inputs)], call.results[: len(whole.outputs)]
    sources, layout = atoms_of(call.fill(axes, has_constants=False)), layout_of(specs)
    count = size if isinstance(size, int) else jnp.asarray(size)
    batch = batch_call(jnp, whole, size, values, layout_of(values), sources, layout)
    arguments = batch.values if batch.operator is whole else [*batch.values[:-1], count]
    targets = batch_axes(layout, batch.result_depths)
    shapes = [(*spec.shape[:axis], size, *spec.shape[axis:]) for spec, axis in zip(atoms_of(specs), targets)]
    # An elementwise function may now take vectors.
    flat = [(size, math.prod(shape[1:])) if leaf.axes else shape for leaf, shape in zip(whole.outputs, shapes)]
    stored = zip(shapes if batch.shape is None else flat, atoms_of(specs))
    wanted = from_atoms(layout, (jax.ShapeDtypeStruct(shape, spec.dtype) for shape, spec in stored))
    results = list(map(jnp.reshape, atoms_of(bind(batch.operator, call.dtype, arguments, wanted)), shapes))
    kept = _kept_sums(call, tuple(axes), *operands) if len(call.results) > len(specs) else []
    return [*results, *kept], [*targets, *[0] * len(kept)]


@functools.partial(jax.jit, static_argnums=(0, 1))
def _kept_sums(call: Call, axes: tuple[int | None, ...], *operands: Any) -> Any:
    """A reverse pass on a batch computes them again, so under `jit` this is dead code."""

    def of_sample(batched: list[Any]) -> Any:
        sample = [operand if part is None else part for operand, part in zip(operands, batched)]
        return primitive.bind(*sample, call=call)[len(call.operator.whole.outputs) :]

    return jax.lax.map(of_sample, [None if k is None else jnp.moveaxis(each, k, 0) for each, k in zip(operands, axes)])
