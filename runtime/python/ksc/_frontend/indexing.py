"""NumPy's indexing."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from ksc._frontend import arrays, operands, scalars, sequences
from ksc._frontend.arrays import Indices
from ksc._frontend.code import BOOL, FLOAT, INTEGER, Type
from ksc._frontend.scalars import compare, require
from ksc._frontend.spans import Span, span_of, wrap
from ksc._frontend.trace import current, emit, fail, refuse
from ksc._frontend.values import Array, Scalar, Size, Value, kind_of, noun


def nonzero(mask: Array) -> list[Array]:
    places = emit(Type(INTEGER, (1,)), "np_nonzero", arrays.tensor_of(arrays.flattened(mask), BOOL))
    flat = arrays.from_tensor(places)
    read = arrays.reader(flat)

    def along(axis: int) -> Array:
        return arrays.generate(flat.shape, lambda indices: arrays.unravel(read(indices), mask.shape)[axis])

    return [flat] if mask.ndim == 1 else list(map(along, range(mask.ndim)))


def _as_part(part: Value) -> Value:
    """None, an ellipsis, a slice, an integer, or an array of integers or truths."""
    if part is None or part is Ellipsis or isinstance(part, slice):
        return part
    is_empty_list = sequences.is_sequence(part) and not isinstance(part, Array) and sequences.length(part) == 0
    part = arrays.full((0,), 0) if is_empty_list else operands.operand(part)
    if kind_of(part) == BOOL:
        refuse("a single bool is not supported as an index; use `int(...)`")
    if isinstance(part, Array) and part.kind == FLOAT:
        fail(IndexError, f"an index must hold ints or bools, but this is {noun(part)} of floats; use `.astype(int)`")
    return part if isinstance(part, Array) else scalars.integer(part)


def _is_mask(part: Value) -> bool:
    return isinstance(part, Array) and part.kind == BOOL


def _parts(array: Array, key: Value) -> list[Value]:
    """One for each axis, None for each new one, and an ellipsis that stands for none. A mask becomes index arrays."""
    parts = [_as_part(part) for part in (key if isinstance(key, tuple) else (key,))]
    used = sum(part.ndim if _is_mask(part) else part is not None and part is not Ellipsis for part in parts)
    if used > array.ndim:
        fail(IndexError, f"this has {used} indices for an array of rank {array.ndim}")
    ellipses = [k for k, part in enumerate(parts) if part is Ellipsis] or [len(parts)]
    require(len(ellipses) == 1, IndexError, "an index can only have a single ellipsis")
    parts[ellipses[0] : ellipses[0] + 1] = [*[slice(None)] * (array.ndim - used), Ellipsis]
    result: list[Value] = []
    for part in parts:
        if _is_mask(part):
            _check_mask(part, array.shape[sum(each is not None and each is not Ellipsis for each in result) :])
        result += nonzero(part) if _is_mask(part) else [part]
    return result


def _check_mask(mask: Array, shape: Sequence[Size]) -> None:
    for size, wanted in zip(mask.shape, shape):
        require(compare("==", size, wanted), IndexError, "this mask does not have the shape of the axes that it picks")


class Selection(NamedTuple):
    elements: Array  # As a view.
    is_view: bool  # Whether it is one to NumPy too.


def _in_span(span: Span, axis: int, indices: Indices) -> Size:
    return span.at(indices[axis])


def select(array: Array, key: Value) -> Selection:
    parts = _parts(array, key)
    picks = [part for part in parts if isinstance(part, Array)]
    picked = arrays.broadcast_shape(*(pick.shape for pick in picks))
    # The axes of the index arrays go where those stood if they are side by side, and otherwise first.
    places = [k for k, part in enumerate(parts) if isinstance(part, Array | Scalar | int)] if picks else [0]
    first = places[0] if places[-1] - places[0] == len(places) - 1 else 0

    shape: list[Size] = []
    is_whole: list[bool] = []
    sources: list[arrays.Reader] = []  # For each axis of the array, its index.
    is_contiguous, is_identity, offset = not picks, not picks, 0

    def index_array(pick: Array, size: Size, is_checked_later: bool) -> arrays.Reader:
        read = arrays.stretched(pick)
        return lambda indices: wrap(read(indices[offset : offset + len(picked)]), size, is_checked_later)

    for k, part in enumerate(parts):
        if k == first:
            offset = len(shape)
            shape += picked
            is_whole += [False] * len(picked)
        if part is Ellipsis:
            continue
        if part is None:
            shape.append(1)
            is_whole.append(False)
            is_identity = False
            continue
        size, was_whole = array.shape[len(sources)], array.is_whole[len(sources)]
        is_all = isinstance(part, slice) and part == slice(None)
        is_identity &= is_all
        is_contiguous &= is_all or (all(each == 1 for each in shape) and getattr(part, "step", None) is None)
        if isinstance(part, slice):
            span = span_of(part, size)
            sources.append(functools.partial(_in_span, span, len(shape)))
            shape.append(span.length)
            is_whole.append(is_all and was_whole)
        elif isinstance(part, Array):
            sources.append(index_array(part, size, was_whole))
        else:
            sources.append(arrays.stretched(wrap(part, size, was_whole)))
    if is_identity:
        return Selection(array, True)
    current().may_reorder |= bool(picks) and len(shape) > len(picked) and first > 0
    view = arrays.view(array, tuple(shape), lambda at: [source(at) for source in sources], is_whole, is_contiguous)
    return Selection(view, not picks)


def get(array: Array, key: Value) -> Value:
    elements, is_view = select(array, key)
    if elements.ndim == 0 and not any(part is Ellipsis for part in (key if isinstance(key, tuple) else (key,))):
        return arrays.reader(elements)(())
    return elements if is_view else arrays.copy(elements)


def put(array: Array, key: Value, value: Value) -> None:
    value = operands.operand(value)
    if _is_mask(key) and key.ndim <= array.ndim and kind_of(value):
        _check_mask(key, array.shape)
        is_set, old, new = arrays.reader(key), arrays.reader(array), scalars.convert(value, array.kind)

        def element(indices: Indices) -> Value:
            return scalars.select(is_set(indices[: key.ndim]), new, old(indices))

        arrays.write(array, arrays.generate(array.shape, element))
    else:
        arrays.write(select(array, key).elements, value)
