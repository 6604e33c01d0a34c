"""Whatever a `for` can run over, and the choice between a loop and its steps written out."""

import contextlib
from collections.abc import Callable, Generator
from typing import Any, NamedTuple

from ksc._frontend import arrays, control, heap, layouts, lists, scalars, spans
from ksc._frontend.trace import Mismatch, NeedsConstant, Refusal, Stopped, attempt, current, refuse
from ksc._frontend.values import (
    Array,
    Cell,
    Columns,
    List,
    Made,
    Record,
    Scalar,
    Size,
    Stale,
    Value,
    is_dict,
    is_same,
    noun,
)

# Up to this many items of a tuple or a list get a step each, since they may differ in type or in size.
_FEW = 8
# So do those of a range this short that makes a list, since they are likely to be axes.
_FEW_NUMBERS = 4
# A loop of a known length up to this is written out if it has no translation as a loop.
_MOST_WRITTEN_OUT = 64


class Steps(NamedTuple):
    length: Size
    at: Callable[[Size], Value]
    is_written_out: bool = False  # Whether its items are separate values.
    is_range: bool = False
    verify: Callable[[], None] = lambda: None  # Refuses a change of length.


class Range(Made):
    def __init__(self, start: Size, stop: Size, step: Size) -> None:
        super().__init__()
        self.start, self.stop, self.step = start, stop, step
        self.span = spans.Span(start, step, spans.steps_between(start, stop, step))


class DictView(Made):
    def __init__(self, part: str, owner: Record) -> None:
        super().__init__()
        self.part, self.owner = part, owner

    def steps(self) -> Steps:
        keys = list(heap.load(self.owner))

        def verify() -> None:
            scalars.require(list(heap.load(self.owner)) == keys, RuntimeError, "this dict changes its keys in its loop")

        def at(index: Size) -> Value:
            return _tuple_item(tuple(getattr(heap.load(self.owner), self.part)()), index)

        return Steps(len(keys), at, True, verify=verify)


class Stream(NamedTuple):
    """Items whose number is not known beforehand."""

    each: Callable[[Callable[[Value], Any], Callable[[], Value] | None], None]


class Iterator(Cell):
    """Holds `Steps` or a `Stream`, until it is used."""

    def take(self) -> Steps | Stream:
        content: Steps | Stream = heap.load(self)
        heap.store(self, Stale("this iterator has been used already; make a list of it with `list(...)`"))
        if isinstance(content, Steps):
            content.verify()
        return content


def is_stream(value: Value) -> bool:
    return isinstance(value, Iterator) and isinstance(heap.peek(value), Stream)


def is_sequence(value: Value) -> bool:
    return isinstance(value, tuple | List | Range | range) or (isinstance(value, Array) and value.ndim > 0)


def is_from_outside(value: Value) -> bool:
    """Whether it is a sequence of another class, such as PyTorch's `ModuleList`."""
    is_sized = all(hasattr(type(value), name) for name in ("__len__", "__iter__", "__getitem__"))
    return is_sized and not isinstance(value, tuple | str | range) and not hasattr(value, "keys")


def length(value: Value) -> Size:
    return steps_of(value).length


def _tuple_item(items: tuple[Value, ...], index: Size) -> Value:
    if isinstance(index, int):
        return items[index]
    holder = List(items)
    holder.read_only = "an item of a tuple that is picked at run time, which is not supported; use a list"
    try:
        return lists.item_at(holder, index)
    except Mismatch:
        refuse("these items differ in type, so the index must be known when compiling", NeedsConstant)


def _range_steps(value: Range) -> Steps:
    def at(index: Size) -> Value:
        item = value.span.at(index)
        if isinstance(item, int) or not isinstance(value.step, int):
            return item
        (start_low, start_high), (stop_low, stop_high) = scalars.bounds(value.start), scalars.bounds(value.stop)
        low, high = (start_low, stop_high - 1) if value.step > 0 else (stop_low + 1, start_high)
        return Scalar(item.name, False, low, high, item.shift)

    return Steps(value.span.length, at, is_range=True)


def steps_of(value: Value) -> Steps:
    value = current().outside.items(value) if is_from_outside(value) else scalars.present(value)
    if isinstance(value, Iterator):
        content = value.take()
        return content if isinstance(content, Steps) else steps_of(to_list(Iterator(content)))
    if isinstance(value, Range | range):
        return _range_steps(value if isinstance(value, Range) else Range(value.start, value.stop, value.step))
    if isinstance(value, Array) and value.ndim:
        return Steps(value.shape[0], lambda index: arrays.row(value, index))
    if isinstance(value, List):
        count = lists.length(value)

        def verify() -> None:
            if not is_same(lists.length(value), count):
                refuse("this list changes its length while it is being looped over; use `while i < len(...)`")

        is_written_out = not isinstance(heap.load(value), Columns)
        return Steps(count, lambda index: lists.item_at(value, index), is_written_out, verify=verify)
    if is_dict(value):
        value = DictView("keys", value)
    if isinstance(value, DictView):
        return value.steps()
    if not isinstance(value, tuple | str):
        refuse(f"this is {noun(value)}, which cannot be looped over or unpacked; use a list, a tuple or an array")
    return Steps(len(value), lambda index: _tuple_item(tuple(value), index), True)


def consume(value: Value) -> Steps | Stream:
    """As `steps_of`, but a stream is not made into a list first."""
    return value.take() if isinstance(value, Iterator) else steps_of(value)


def item_shape(value: Value) -> list[Size | None] | None:
    """What is known of the sizes of the items of a list, as arrays."""
    layout = lists.element_layout(heap.load(value)) if isinstance(value, List) else None
    shape: list[Size | None] = []
    while isinstance(layout, layouts.Repeated | layouts.Group) and layout.types():
        shape.append(layout.length if isinstance(layout, layouts.Repeated) else len(layout.parts))
        layout = layout.element if isinstance(layout, layouts.Repeated) else layout.parts[0]
    return [*shape, *getattr(layout, "shape", ())] or None


def items_of(value: Value, count: int | None = None) -> list[Value]:
    """Its items one by one. Their number is checked if it is given, and must be known otherwise."""
    steps = steps_of(value)
    if count is not None:
        found = f", but there are {steps.length}" if isinstance(steps.length, int) else ""
        scalars.require(scalars.compare("==", steps.length, count), ValueError, f"this needs {count} values{found}")
    else:
        count = scalars.constant(steps.length, "the number of these values")
    return [steps.at(k) for k in range(count or 0)]


def _is_few(steps: Steps) -> bool:
    return steps.is_written_out and scalars.bounds(steps.length)[1] <= _FEW


def for_each(value: Value, body: Callable[[Value], Any], goes_on: Callable[[], Value] | None = None) -> None:
    """Runs the body on each item, for as long as `goes_on` holds."""
    steps = consume(value)
    if isinstance(steps, Stream):
        steps.each(body, goes_on)
        return
    count, most = steps.length, scalars.bounds(steps.length)[1]

    def step(index: Size) -> None:
        body(steps.at(index))
        steps.verify()

    def written_out() -> None:
        for k in range(int(most)):
            is_taken = scalars.both(scalars.compare("<", k, count), goes_on() if goes_on else True)
            control.when(is_taken, lambda k=k: step(k))  # type: ignore[misc]

    def loop(first: int) -> None:
        rest = scalars.subtract(count, first)
        if goes_on is None:
            control.repeat(rest, lambda index: step(scalars.add(index, first)))
        elif steps.is_range:  # Its end may be only a limit that is far away.
            control.count_while(rest, goes_on, lambda index: step(scalars.add(index, first)))
        else:
            control.repeat(rest, lambda index: control.when(goes_on(), lambda: step(scalars.add(index, first))))

    if _is_few(steps):
        written_out()
        return
    try:
        with attempt():
            peeling(lambda: loop(0), lambda: scalars.compare(">", count, 0), lambda: step(0), lambda: loop(1))
    except Refusal:
        if most > _MOST_WRITTEN_OUT and not (steps.is_written_out and isinstance(count, int)):
            raise
        written_out()


def peeling(
    whole: Callable[[], None], runs: Callable[[], Value], first: Callable[[], None], rest: Callable[[], None]
) -> None:
    """Takes the first step apart if a variable changes its type there, as `total = 0` does when it sums arrays."""
    try:
        with attempt():
            whole()
    except Mismatch:
        message = (
            "this loop must run at least once, as a variable changes its type in it; start that with its final type"
        )
        scalars.require(runs(), ValueError, message)
        first()
        rest()


def to_list(value: Value) -> List:
    steps = consume(value)
    if isinstance(steps, Steps):
        is_known = steps.is_written_out and not isinstance(value, Iterator)
        is_short = _is_few(steps) or (steps.is_range and scalars.bounds(steps.length)[1] <= _FEW_NUMBERS)
        if isinstance(steps.length, int) and (is_known or is_short):
            return List(tuple(steps.at(k) for k in range(steps.length)))
        if isinstance(value, List):
            return lists.get(value, slice(None))  # type: ignore[no-any-return]
        with contextlib.suppress(Refusal), attempt(), giving_up_on_faults():
            return lists.comprehend(steps.length, steps.at)
    result = List(())
    for_each(Iterator(steps), lambda item: lists.append(result, item))
    heap.load(result)
    return result


@contextlib.contextmanager
def giving_up_on_faults() -> Generator[None, None, None]:
    """If each item would raise, that is an error only if there is one, which takes a loop to say."""
    try:
        yield
    except Stopped as stopped:
        refuse(stopped.fault.message)


def get(value: Value, key: Value) -> Value:
    """An item or a slice of a tuple or a range."""
    steps = steps_of(value)
    if not isinstance(key, slice):
        return steps.at(spans.wrap(scalars.integer(key), steps.length, isinstance(value, tuple)))
    span = spans.span_of(key, steps.length, may_refuse=False)
    if steps.is_range:
        start, step = scalars.add(value.start, scalars.multiply(span.start, value.step)), value.step
        step = scalars.multiply(step, span.step)
        return Range(start, scalars.add(start, scalars.multiply(span.length, step)), step)
    for bound in span:
        scalars.constant(bound, "a slice of a tuple")
    return tuple(steps.at(span.at(k)) for k in range(span.length))  # type: ignore[arg-type]
