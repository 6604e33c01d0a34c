"""Reads the arguments that many functions share."""

from collections.abc import Sequence

from ksc._frontend import arrays, scalars, sequences
from ksc._frontend.trace import current
from ksc._frontend.values import Array, Value


def axis_of(axis: Value, rank: int) -> int:
    axis = scalars.constant(scalars.integer(axis), "an axis")
    scalars.require(-rank <= axis < rank, ValueError, f"axis {axis} is out of range for an array of rank {rank}")
    return int(axis % rank)


def axes_of(axis: Value, rank: int) -> list[int]:
    """None stands for all."""
    if axis is None:
        return list(range(rank))
    several = sequences.items_of(axis) if sequences.is_sequence(axis) else [axis]
    axes = [axis_of(each, rank) for each in several]
    scalars.require(len(set(axes)) == len(axes), ValueError, "an axis is given twice")
    return axes


def flag(value: Value, name: str) -> bool:
    return bool(scalars.constant(value, f"`{name}`"))


def moved_last(array: Array, axes: Sequence[int]) -> Array:
    """A view for reading, which has no say in how NumPy lays out a result."""
    trace = current()
    may_reorder = trace.may_reorder
    view = arrays.with_axes(array, [*(k for k in range(array.ndim) if k not in axes), *axes])
    trace.may_reorder = may_reorder
    return view
