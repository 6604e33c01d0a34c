"""Indices and slices along one axis, as Python reads them."""

from typing import NamedTuple

from ksc._frontend import scalars
from ksc._frontend.code import INTEGER
from ksc._frontend.scalars import add, both, bounds, compare, maximum, minimum, multiply, require, subtract
from ksc._frontend.values import Scalar, Size


def _place_of(index: Size, size: Size) -> Size:
    """An index counts from the end if it is negative."""
    low, high = bounds(index)
    return index if low >= 0 else add(size, index) if high < 0 else scalars.apply(INTEGER, "np_wrap", index, size)


def wrap(index: Size, size: Size, is_checked_later: bool = False) -> Size:
    """The place that an index means, which must be in range."""
    place = _place_of(index, size)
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
        place, high = _place_of(bound, size), bounds(bound)[1]
        if is_start == is_forward:
            return maximum(place, 0 if is_forward else -1)  # type: ignore[no-any-return]
        return place if high < 0 else minimum(place, size if is_forward else first)  # type: ignore[no-any-return]

    begin, end = limit(start, first, True), limit(stop, last, False)
    if may_refuse and step == 1 and isinstance(size, Scalar) and (start, stop) in ((None, 1), (0, 1), (-1, None)):
        require(compare(">", size, 0), IndexError, "a slice of one element must not be empty; test the size first")
        return Span(begin, 1, 1)
    return Span(begin, step, steps_between(begin, end, step))
