"""`ksc.vmap`: a list of the results for each sample, whose columns are then the arrays of one result."""

from collections.abc import Callable, Sequence
from typing import Any

from ksc._frontend import arrays, calls, heap, layouts, lists, operands, scalars, sequences, tangents
from ksc._frontend.calls import Transformed
from ksc._frontend.layouts import Dense, Group, Layout, Number
from ksc._frontend.library.table import implements
from ksc._frontend.trace import fail
from ksc._frontend.values import Columns, List, Record, Value, kind_of, noun


@implements("ksc.vmap")
class Mapped(Transformed):
    def __init__(self, f: Value, in_axes: Any = 0) -> None:
        super().__init__(f)
        self.in_axes = in_axes

    def _batches(self, value: Value, axis: Any, counts: list[Any]) -> Callable[[Value], Value]:
        """From the index of a sample to its value."""
        if scalars.constant(axis, "`in_axes`") is None:
            return lambda _: value
        value = scalars.present(value)
        if isinstance(value, List) and (isinstance(heap.load(value), Columns) or any(map(kind_of, heap.load(value)))):
            value = operands.as_array(value)
        leaves = []
        for leaf in tangents.leaves_of(value):
            rank = len(arrays.shape_of(leaf))
            if not isinstance(axis, int) or not -rank <= axis < rank:
                fail(ValueError, f"`vmap` cannot map over axis {axis} of {noun(leaf)}; give it None in `in_axes`")
            leaves.append(arrays.with_axes(leaf, [axis % rank, *(k for k in range(rank) if k != axis % rank)]))
        counts += [leaf.shape[0] for leaf in leaves]
        return lambda index: tangents.with_leaves(value, (arrays.row(leaf, index) for leaf in leaves))

    def apply(self, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        axes = sequences.items_of(self.in_axes) if isinstance(self.in_axes, List) else self.in_axes
        axes = axes if isinstance(axes, tuple | list) else [axes] * len(arguments)
        scalars.require(len(axes) == len(arguments), ValueError, "`in_axes` needs an item for each positional argument")
        counts: list[Any] = []
        samples = [self._batches(value, axis, counts) for value, axis in zip(arguments, axes)]
        scalars.require(bool(counts), ValueError, "`vmap` needs an argument to map over")
        for other in counts[1:]:
            counts[0] = arrays.same_size(counts[0], other, "the arguments of `vmap` differ in their number of samples")

        def sample(index: Value) -> Value:
            return tangents.map_leaves(
                operands.operand, calls.apply(self.function, [at(index) for at in samples], keywords)
            )

        columns = heap.load(lists.comprehend(counts[0], sample))
        return _stacked(columns.element, iter(columns.vectors), counts[0])


def _stacked(layout: Layout, vectors: Any, count: Any) -> Value:
    if isinstance(layout, Number):
        return arrays.from_tensor(next(vectors), [count])
    if isinstance(layout, Dense):
        return arrays.from_rows(next(vectors), (count,), layout.shape)
    if not isinstance(layout, Group):
        return layouts.rebuild(layout, [])
    parts = [_stacked(part, vectors, count) for part in layout.parts]
    if layout.keys is not None:
        return Record(layout.cls, dict(zip(layout.keys, parts)))
    return List(tuple(parts)) if layout.cls is list else tuple.__new__(layout.cls, parts)
