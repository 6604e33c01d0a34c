"""Python's ranges and iterators."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ksc._frontend import arrays, attributes, calls, control, heap, operators, scalars, sequences
from ksc._frontend.library.arguments import flag
from ksc._frontend.library.table import add, implements
from ksc._frontend.scalars import present
from ksc._frontend.sequences import Iterator, Range, Steps, Stream, steps_of
from ksc._frontend.trace import fail, refuse
from ksc._frontend.values import Array, Size, Value, Variable, kind_of, noun

_ENDLESS = 2**62


@implements("builtins.len")
def _len(value: Value) -> Value:
    value = present(value)
    if method := attributes.special(value, "len"):
        return calls.call(method)
    if kind_of(value) or value is None or isinstance(value, Iterator) or (isinstance(value, Array) and not value.ndim):
        fail(TypeError, f"this is {noun(value)}, which has no length")
    return sequences.length(value)


@implements("builtins.range", "numba.prange")
def _range(*bounds: Value) -> Value:
    scalars.require(1 <= len(bounds) <= 3, TypeError, "`range` takes one to three arguments")
    start, stop, step = (*((0, *bounds) if len(bounds) == 1 else bounds), 1)[:3]
    return Range(*map(scalars.integer, (start, stop, step)))


def _combined(parts: Sequence[Steps], length: Size, at: Callable[[Size], Value]) -> Iterator:
    def verify() -> None:
        for part in parts:
            part.verify()

    return Iterator(Steps(length, at, any(part.is_written_out for part in parts), verify=verify))


def _zip_with_stream(iterables: Sequence[Value], strict: Value) -> Iterator:
    """The stream drives the others."""
    streams = list(filter(sequences.is_stream, iterables))
    if len(streams) > 1 or flag(strict, "strict"):
        refuse("the length of these is not known beforehand; make lists of them with `list(...)`")
    parts = [None if each is streams[0] else steps_of(each) for each in iterables]
    stream, limits = Iterator(streams[0].take()), [part.length for part in parts if part and part.length != _ENDLESS]

    def each(body: Callable[[Value], Any], goes_on: Callable[[], Value] | None) -> None:
        done = Variable("i", 0)

        def wants_more() -> Value:
            are_left = [scalars.compare("<", heap.peek(done), limit) for limit in limits]
            return functools.reduce(scalars.both, are_left, goes_on() if goes_on else True)

        def step(item: Value) -> None:
            index = heap.peek(done)
            heap.assign(done, scalars.add(index, 1))
            body(tuple(part.at(index) if part else item for part in parts))

        control.when(wants_more(), lambda: sequences.for_each(stream, step, wants_more if limits else goes_on))

    return Iterator(Stream(each))


@implements("itertools.count")
def _count(start: Value = 0, step: Value = 1) -> Iterator:
    return Iterator(Steps(_ENDLESS, lambda index: scalars.add(start, scalars.multiply(index, step)), is_range=True))


@implements("builtins.zip")
def _zip(*iterables: Value, strict: Value = False) -> Iterator:
    if any(map(sequences.is_stream, iterables)):
        return _zip_with_stream(iterables, strict)
    parts = list(map(steps_of, iterables))
    same = functools.partial(arrays.same_size, message="the arguments of `zip` differ in length")
    shorter: Any = same if flag(strict, "strict") else scalars.minimum
    length = functools.reduce(shorter, [part.length for part in parts] or [0])
    return _combined(parts, length, lambda index: tuple(part.at(index) for part in parts))


@implements("builtins.enumerate")
def _enumerate(iterable: Value, start: Value = 0) -> Iterator:
    if sequences.is_stream(iterable):
        return _zip(_count(scalars.integer(start)), iterable)
    steps = steps_of(iterable)
    return Iterator(steps._replace(at=lambda index: (scalars.add(index, scalars.integer(start)), steps.at(index))))


@implements("builtins.reversed")
def _reversed(sequence: Value) -> Iterator:
    steps = steps_of(sequence)

    def at(index: Size) -> Value:
        return steps.at(scalars.at_least_zero(scalars.subtract(scalars.subtract(steps.length, 1), index)))

    return Iterator(steps._replace(at=at))


@implements("builtins.map")
def _map(function: Value, *iterables: Value) -> Iterator:
    steps = _zip(*iterables).take()
    if isinstance(steps, Stream):
        return Iterator(
            Stream(lambda body, goes_on: steps.each(lambda items: body(calls.apply(function, items, {})), goes_on))
        )
    return Iterator(steps._replace(at=lambda index: calls.apply(function, steps.at(index), {})))


@implements("builtins.filter")
def _filter(function: Value, iterable: Value) -> Iterator:
    def each(body: Callable[[Value], Any], goes_on: Callable[[], Value] | None) -> None:
        def step(item: Value) -> None:
            control.when(operators.truth(item if function is None else calls.call(function, item)), lambda: body(item))

        sequences.for_each(iterable, step, goes_on)

    return Iterator(Stream(each))


@implements("itertools.product")
def _product(*iterables: Value, repeat: Value = 1) -> Iterator:
    copies = [each if isinstance(each, Range) else sequences.to_list(each) for each in iterables]
    parts = list(map(steps_of, copies)) * scalars.constant(repeat, "`repeat`")
    shape = tuple(part.length for part in parts)

    def at(index: Size) -> Value:
        places = arrays.unravel(index, shape)
        return tuple(part.at(place) for part, place in zip(parts, places))

    return Iterator(Steps(scalars.product(shape), at))


@implements("itertools.pairwise")
def _pairwise(iterable: Value) -> Iterator:
    steps = steps_of(sequences.to_list(iterable) if isinstance(iterable, Iterator) else iterable)
    length = scalars.maximum(scalars.subtract(steps.length, 1), 0)
    return _combined([steps], length, lambda index: (steps.at(index), steps.at(scalars.add(index, 1))))


add("ndindex", lambda *shape: _product(*map(_range, shape[0] if shape and isinstance(shape[0], tuple) else shape)))
add("builtins.slice", lambda *bounds: slice(*bounds))
