"""Turns a call on a batch into one call of a compiled loop. compiler/types/entry_batch.h is the other side.

The depth of a leaf is how many of its axes come before the batch's. It is 0, but for a ragged tensor, which has a batch
for each row, and for a tensor of tuples, of which only some parts may have one.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from ksc._operator import Operator
from ksc._ragged import Layout, atoms_of, from_atoms


class Arrays(Protocol):
    """The module `torch` or `jax.numpy`."""

    def moveaxis(self, array: Any, source: int, destination: int, /) -> Any: ...
    def broadcast_to(self, array: Any, shape: tuple[Any, ...], /) -> Any: ...


class BatchedCall(NamedTuple):
    operator: Operator
    values: list[Any]
    result_depths: tuple[int, ...]
    # If an elementwise function had to be given each sample as a vector, the shape to give back to its results.
    shape: tuple[Any, ...] | None = None


def batch_axes(layout: Layout, depths: Sequence[int]) -> list[int]:
    """For each atom, which of its own axes is the batch's."""
    axes = []
    for rows, depth in zip(layout, depths):
        axes += batch_axes(rows[1], [depth - len(rows[0])] * len(rows[1])) if rows else [depth]
    return axes


def _ragged_axes(layout: Layout) -> list[int]:
    """For each value, how many are outside its deepest atom."""
    return [len(rows[0]) + max(_ragged_axes(rows[1]), default=0) if rows else 0 for rows in layout]


def _in_front(arrays: Arrays, size: Any, atom: Any, axis: int | None) -> Any:
    return arrays.broadcast_to(atom, (size, *atom.shape)) if axis is None else arrays.moveaxis(atom, axis, 0)


def batch_call(
    arrays: Arrays, operator: Operator, size: Any, values: Sequence[Any], layout: Layout, axes: Any, results: Layout
) -> BatchedCall:
    """`axes` has the batch's axis or None for each atom. `results` is the layout of a sample's, if that is known."""
    axes = from_atoms(layout, iter(axes))
    values, shape = list(values), None
    if operator.is_elementwise:
        vectors = [k for k, leaf in enumerate(operator.inputs) if leaf.axes]
        is_scalar_shared = all(leaf.axes or axis is None for leaf, axis in zip(operator.inputs, axes))
        if is_scalar_shared and all(leaf.axes for leaf in operator.outputs):
            for k in vectors:
                values[k] = _in_front(arrays, size, values[k], axes[k])
            return BatchedCall(operator, values, (0,) * len(operator.outputs))
        for k in vectors:
            batch = () if axes[k] is None else (size,)
            if batch:
                values[k], axes[k] = arrays.moveaxis(values[k], axes[k], 0), 0
            shape = tuple(values[k].shape[len(batch) :])
            values[k] = values[k].reshape(*batch, math.prod(shape))

    depths: list[int | None] = []
    for k, (leaf, ragged_axes) in enumerate(zip(operator.inputs, _ragged_axes(layout))):
        sources = atoms_of([axes[k]])
        if all(source is None for source in sources):
            depths.append(None)
            continue
        depths.append(depth := max(leaf.tuple_axes, ragged_axes))
        moves = zip(atoms_of([values[k]]), sources, batch_axes(layout[k : k + 1], [depth]))
        moved = (arrays.moveaxis(_in_front(arrays, size, atom, source), 0, target) for atom, source, target in moves)
        (values[k],) = from_atoms(layout[k : k + 1], moved)

    result_depths = (0,) * len(operator.outputs)
    if any(results):
        result_depths = tuple(map(max, [leaf.tuple_axes for leaf in operator.outputs], _ragged_axes(results)))
    return BatchedCall(operator.batched(tuple(depths), result_depths), [*values, size], result_depths, shape)
