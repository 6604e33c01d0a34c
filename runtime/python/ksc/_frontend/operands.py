"""Takes numbers, arrays and sequences of them as the operands of NumPy's functions."""

from collections.abc import Callable, Sequence

from ksc._frontend import scalars, sequences
from ksc._frontend.arrays import (
    Indices,
    broadcast_shape,
    build,
    compute,
    element_of,
    from_rows,
    from_tensor,
    full,
    generate,
    named,
    reader,
    row_major,
    same_size,
    shape_of,
    show,
    stretched,
    tensor_of,
)
from ksc._frontend.code import FLOAT, Type
from ksc._frontend.scalars import convert, require
from ksc._frontend.trace import emit, fail
from ksc._frontend.values import Array, Scalar, Value, element_kind, kind_of, literal, noun, widest


def operand(value: Value) -> Value:
    """A scalar, or an array with at least one axis."""
    value = scalars.present(value)
    if kind_of(value):
        return value
    array = as_array(value)
    return array if array.ndim else reader(array)(())


def map_elements(function: Callable[..., Value], *values: Value) -> Value:
    operands = list(map(operand, values))
    readers = list(map(stretched, operands))
    shape = broadcast_shape(*map(shape_of, operands))
    return compute(shape, lambda indices: function(*(read(indices) for read in readers)))


def as_array(value: Value) -> Array:
    """As `np.asarray`."""
    value = scalars.present(value)
    if isinstance(value, Array):
        return value
    if kind_of(value):
        return from_tensor(named(value), ())
    if not sequences.is_sequence(value):
        fail(TypeError, f"this is {noun(value)}, but must be a number or an array")
    steps = sequences.steps_of(value)
    if isinstance(steps.length, int) and (steps.is_written_out or steps.length == 0):
        return stack([steps.at(k) for k in range(steps.length)])
    rows = build((steps.length,), lambda indices: _as_element(steps.at(indices[0])))
    if len(rows.type.ranks) == 1:
        return from_tensor(rows, (steps.length,))
    return row_major(from_rows(rows, (steps.length,), sequences.item_shape(value)))


def _as_element(item: Value) -> Value:
    item = operand(item)
    return tensor_of(item) if isinstance(item, Array) else item


def stack(items: Sequence[Value]) -> Array:
    """Along a new first axis."""
    if not items:
        return full((0,), 0.0)
    parts = list(map(operand, items))
    kind = widest(*(element_kind(part) or FLOAT for part in parts))
    shape = shape_of(parts[0])
    for part in parts[1:]:
        message = f"the parts of an array must have one shape, not {show(shape)} and {show(shape_of(part))}"
        require(len(shape) == len(shape_of(part)), ValueError, message)
        shape = tuple(same_size(a, b, message) for a, b in zip(shape, shape_of(part)))
    if not shape:
        vector = emit(Type(kind, (1,)), "Vec_init", *(literal(convert(part, kind)) for part in parts))
        return from_tensor(vector, (len(parts),))
    readers = list(map(reader, parts))

    def element(indices: Indices) -> Value:
        column = emit(Type(kind, (1,)), "Vec_init", *(literal(convert(read(indices[1:]), kind)) for read in readers))
        return Scalar(element_of(column, indices[:1]))

    return row_major(generate((len(parts), *shape), element))
