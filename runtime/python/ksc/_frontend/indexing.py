"""NumPy's indexing."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from ksc._frontend import arrays, scalars, sequences
from ksc._frontend.arrays import Indices
from ksc._frontend.code import BOOL, FLOAT, INTEGER, Type
from ksc._frontend.scalars import add, both, bounds, compare, maximum, minimum, multiply, require, subtract
from ksc._frontend.trace import current, emit, fail, refuse
from ksc._frontend.values import Array, Scalar, Size, Value, kind_of, noun


def wrap(index: Size, size: Size, is_checked_later: bool = False) -> Size:
    """The place that an index means, which counts from the end if it is negative."""
    low, high = bounds(index)
    place: Size = (
        index if low >= 0 else add(size, index) if high < 0 else scalars.apply(INTEGER, "np_wrap", index, size)
    )
    if isinstance(index, int) and isinstance(size, int):
        require(-size <= index < size, IndexError, f"index {index} is out of range for size {size}")
    elif not is_checked_later:
        require(both(compare(">=", place, 0), compare("<", place, size)), IndexError, "this index is out of range")
    return place


class Span(NamedTuple):
    """What a slice picks."""

    start: Size
    step: Size
    length: Size

    def at(self, index: Size) -> Size:
        if self.step == -1:
            return subtract(self.start, index)  # type: ignore[no-any-return]
        return add(self.start, multiply(index, self.step))  # type: ignore[no-any-return]


def steps_between(start: Size, stop: Size, step: Size) -> Size:
    """The length of a range."""
    require(compare("!=", step, 0), ValueError, "a step cannot be zero")
    if isinstance(step, Scalar):
        return scalars.apply(INTEGER, "np_range_length", start, stop, step, low=0)
    gap = maximum(subtract(stop, start) if step > 0 else subtract(start, stop), 0)
    length: Size = gap if abs(step) == 1 else scalars.floor_divide(add(gap, abs(step) - 1), abs(step))
    return length


def span_of(key: slice, size: Size, may_refuse: bool = True) -> Span:
    """A slice that is meant to have one element is made to, since only then can it broadcast."""
    start, stop, step = (None if each is None else scalars.integer(each) for each in (key.start, key.stop, key.step))
    step = 1 if step is None else step
    if isinstance(step, Scalar):
        require(compare(">", step, 0), ValueError, "a step that is not a constant must be positive")
    is_forward = isinstance(step, Scalar) or step > 0
    if may_refuse and step == 1 and isinstance(start, Scalar) and stop is not None and subtract(stop, start) == 1:
        place = wrap(start, size, True)
        is_inside = both(both(compare(">=", place, 0), compare("<", place, size)), compare("!=", start, -1))
        require(is_inside, IndexError, "a slice `i : i + 1` must not be empty; test `i` first")
        return Span(place, 1, 1)
    first, last = (0, size) if is_forward else (subtract(size, 1), -1)

    def limit(bound: Size | None, default: Size, is_start: bool) -> Size:
        """It is clamped only on the side where that matters to a span that is not empty."""
        if bound is None:
            return default
        low, high = bounds(bound)
        place = bound if low >= 0 else add(size, bound) if high < 0 else scalars.apply(INTEGER, "np_wrap", bound, size)
        if is_start == is_forward:
            return maximum(place, 0 if is_forward else -1)  # type: ignore[no-any-return]
        return place if high < 0 else minimum(place, size if is_forward else first)  # type: ignore[no-any-return]

    begin, end = limit(start, first, True), limit(stop, last, False)
    if may_refuse and step == 1 and isinstance(size, Scalar) and (start, stop) in ((None, 1), (0, 1), (-1, None)):
        require(compare(">", size, 0), IndexError, "a slice of one element must not be empty; test the size first")
        return Span(begin, 1, 1)
    return Span(begin, step, steps_between(begin, end, step))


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
    part = arrays.full((0,), 0) if is_empty_list else arrays.operand(part)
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
    value = arrays.operand(value)
    if _is_mask(key) and key.ndim <= array.ndim and kind_of(value):
        _check_mask(key, array.shape)
        is_set, old, new = arrays.reader(key), arrays.reader(array), scalars.convert(value, array.kind)

        def element(indices: Indices) -> Value:
            return scalars.select(is_set(indices[: key.ndim]), new, old(indices))

        arrays.write(array, arrays.generate(array.shape, element))
    else:
        arrays.write(select(array, key).elements, value)
