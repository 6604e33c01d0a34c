"""Python's built-in functions, the methods of its containers, and a few functions of its standard library."""

import ast
import functools
from collections.abc import Callable, Sequence
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy

from ksc._frontend import (
    arrays,
    attributes,
    calls,
    control,
    heap,
    layouts,
    lists,
    operators,
    scalars,
    sequences,
    tangents,
)
from ksc._frontend.code import BOOL, FLOAT, INTEGER
from ksc._frontend.library import elementwise, table
from ksc._frontend.library.table import add, implements
from ksc._frontend.scalars import present
from ksc._frontend.sequences import Iterator, Range, Steps, Stream, steps_of
from ksc._frontend.trace import Refusal, attempt, current, fail, refuse, splice
from ksc._frontend.values import (
    BLANK,
    UNBOUND,
    Array,
    Function,
    List,
    Maybe,
    Record,
    Scalar,
    Size,
    Value,
    Variable,
    is_constant,
    is_same,
    kind_of,
    noun,
)

_ENDLESS = 2**62

# Numbers.


def _converter(kind: str, python: Any) -> Callable[..., Value]:
    def run(x: Value = 0) -> Value:
        return python(x) if isinstance(x, str) else scalars.with_origin(scalars.convert(scalars.number(x), kind), False)

    return run


add("builtins.float", _converter(FLOAT, float))
add("builtins.int", _converter(INTEGER, int))
add("builtins.abs", lambda x: operators.unary(operators.Operator("abs", scalars.absolute), x))
add("builtins.pow", lambda base, exp: operators.binary(operators.BINARY[ast.Pow], base, exp))
add(
    "builtins.divmod",
    lambda a, b: tuple(operators.binary(operators.BINARY[op], a, b) for op in (ast.FloorDiv, ast.Mod)),
)
for _op in operators.BINARY.values():
    add(f"operator.{_op.name}", lambda a, b, _op=_op: operators.binary(_op, a, b))


@implements("builtins.bool")
def _bool(x: Value = False) -> Value:
    return scalars.with_origin(operators.truth(x), False)


@implements("builtins.round")
def _round(number: Value, ndigits: Value = None) -> Value:
    x, digits = scalars.number(number), 0 if ndigits is None else scalars.integer(ndigits)
    if kind_of(x) == FLOAT and scalars.is_numpy(x) is False and scalars.bounds(digits)[1] > 0:
        return scalars.of_floats("np_python_round")(x, scalars.power(10.0, digits))
    value = scalars.with_origin(elementwise.rounded(x, digits), scalars.is_numpy(x))
    return scalars.with_origin(scalars.convert(value, INTEGER), False) if ndigits is None else value


# Iterators.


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
    if len(streams) > 1 or table.flag(strict, "strict"):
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
    shorter: Any = same if table.flag(strict, "strict") else scalars.minimum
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


# Folds.


def _fold(iterable: Value, start: Value, step: Callable[[Value, Value], Value], goes_on: Any = None) -> Value:
    state = Variable("total", start)

    def visit(item: Value) -> None:
        heap.assign(state, step(heap.load(state), item))

    sequences.for_each(iterable, visit, goes_on and (lambda: goes_on(heap.load(state))))
    return heap.load(state)


def _sum_of_numbers(steps: Steps) -> Value:
    origins = []

    def term(at: arrays.Indices) -> Value:
        with control.pure("a term changes something") as scope:
            value = present(steps.at(at[0]))
        splice(scope)
        origins.append(scalars.is_numpy(value))
        return value if kind_of(value) else refuse("a term is not a number")

    return scalars.with_origin(arrays.total((steps.length,), term), origins[0])


@implements("builtins.sum", "math.fsum")
def _sum(iterable: Value, start: Value = 0) -> Value:
    content = iterable.take() if isinstance(iterable, Iterator) else steps_of(iterable)
    if isinstance(content, Steps) and not content.is_written_out and content.length != 0:
        try:
            with attempt(), sequences.giving_up_on_faults():
                total = _sum_of_numbers(content)
            return total if is_same(start, 0) else operators.binary(operators.ADD, start, total)
        except Refusal:
            pass

    def step(total: Value, item: Value) -> Value:
        return (operators.in_place if kind_of(total) else operators.binary)(operators.ADD, total, item)

    return _fold(Iterator(content), start, step)


add("builtins.any", lambda iterable: _fold(iterable, False, lambda _, item: _bool(item), scalars.negation))
add("builtins.all", lambda iterable: _fold(iterable, True, lambda _, item: _bool(item), lambda holds: holds))
add(
    "math.prod",
    lambda iterable, start=1: _fold(iterable, start, functools.partial(operators.binary, operators.MULTIPLY)),
)


def _reduce(iterable: Value, step: Callable[[Value, Value], Value], default: Value, fault: Any) -> Value:
    """A fold that starts from the first item."""
    steps = iterable.take() if isinstance(iterable, Iterator) else steps_of(iterable)
    if isinstance(steps, Steps) and default is BLANK:
        scalars.require(scalars.compare(">", steps.length, 0), *fault)
        rest = steps._replace(length=scalars.subtract(steps.length, 1), at=lambda k: steps.at(scalars.add(k, 1)))
        return _fold(Iterator(rest), steps.at(0), step)
    iterable = Iterator(steps)

    def or_else(state: Value, then: Callable[[Value], Value], otherwise: Callable[[], Value]) -> Value:
        if isinstance(state, Maybe):
            return control.branch(state.flag, lambda: then(heap.fresh(state.value)), otherwise)
        return otherwise() if state is UNBOUND else then(state)

    last = _fold(iterable, UNBOUND, lambda state, item: or_else(state, lambda so_far: step(so_far, item), lambda: item))
    return or_else(last, lambda value: value, lambda: fail(*fault) if default is BLANK else default)


@implements("functools.reduce")
def _functools_reduce(function: Value, iterable: Value, initial: Value = BLANK) -> Value:
    step = functools.partial(calls.call, function)
    if initial is not BLANK:
        return _fold(iterable, initial, step)
    return _reduce(iterable, step, BLANK, (TypeError, "`reduce` of no values needs an initial value"))


def _extreme(name: str, of_numbers: Callable[..., Value], beats: type) -> Callable[..., Value]:
    def better(best: Value, item: Value) -> Value:
        return control.branch(operators.truth(operators.compare(beats, item, best)), lambda: item, lambda: best)

    def better_of_arguments(best: Value, item: Value) -> Value:
        """As in the language, two that tie share the slope, while in a sequence the first has it all."""
        if not (kind_of(best) and kind_of(item)):
            return better(best, item)
        origins = {scalars.is_numpy(best), scalars.is_numpy(item)}
        return scalars.with_origin(of_numbers(best, item), origins.pop() if len(origins) == 1 else None)

    def run(*values: Value, key: Value = None, default: Value = BLANK) -> Value:
        iterable, fault = values[0] if len(values) == 1 else values, (ValueError, f"`{name}` of no values")
        if key is None:
            return _reduce(iterable, better if len(values) == 1 else better_of_arguments, default, fault)

        def step(best: Value, item: Value) -> Value:
            return control.branch(
                operators.truth(operators.compare(beats, item[0], best[0])), lambda: item, lambda: best
            )

        keyed = _map(_Keyed(key), iterable)
        return _reduce(keyed, step, default if default is BLANK else (0, default), fault)[1]

    return run


@implements("builtins.next")
def _next(iterator: Value, default: Value = BLANK) -> Value:
    def goes_on(found: Value) -> Value:
        return scalars.negation(found.flag) if isinstance(found, Maybe) else found is UNBOUND

    found = _fold(iterator, UNBOUND, lambda _, item: item, goes_on)
    first = found.value if isinstance(found, Maybe) else found
    otherwise = (lambda: fail(StopIteration, "there is no such item")) if default is BLANK else lambda: default
    return control.branch(goes_on(found), otherwise, lambda: heap.fresh(first))


class _Keyed(Function):
    def __init__(self, key: Value) -> None:
        super().__init__()
        self.key = key

    def apply(self, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        return calls.apply(self.key, arguments, {}), arguments[0]


add("builtins.min", _extreme("min", elementwise.python_min, ast.Lt))
add("builtins.max", _extreme("max", elementwise.python_max, ast.Gt))

# Containers.

add("builtins.list", lambda iterable=(): sequences.to_list(iterable))
add("builtins.tuple", lambda iterable=(): tuple(sequences.items_of(iterable)))
add("list.append", lambda items, item: lists.append(items, item))
add("list.pop", lambda items, index=-1: lists.pop(items, index))
add("list.copy", lambda items: sequences.to_list(items))
add("list.clear", lambda items: lists.replace_all(items, ()))
add("list.reverse", lambda items: lists.become(items, lists.get(items, slice(None, None, -1))))
add("list.insert", lambda items, index, item: lists.put(items, slice(index, index), List((item,))))
add("list.sort", lambda items, **options: lists.become(items, table.run("builtins.sorted", items, **options)))


@implements("list.extend")
def _extend(items: List, iterable: Value) -> None:
    sequences.for_each(
        sequences.to_list(iterable) if iterable is items else iterable, lambda item: lists.append(items, item)
    )


@implements("ndarray.tolist")
def _tolist(a: Value) -> Value:
    return (
        sequences.to_list(_map(table.named("ndarray.tolist"), a))
        if isinstance(a, Array) and a.ndim
        else scalars.with_origin(scalars.number(a), False)
    )


@implements("builtins.dict")
def _dict(entries: Value = (), /, **others: Value) -> Record:
    entries = present(entries)
    if isinstance(entries, Record) and issubclass(entries.cls, dict):
        return Record(dict, heap.load(entries) | others)
    result = Record(dict, {})
    sequences.for_each(entries, lambda pair: operators.set_item(result, *sequences.items_of(pair, 2)))
    return Record(dict, heap.load(result) | others)


for _part in ("keys", "values", "items"):
    add(f"dict.{_part}", functools.partial(sequences.DictView, _part))
add("dict.get", lambda owner, key, default=None: heap.load(owner).get(operators.dict_key(key), default))
add("dict.copy", lambda owner: Record(owner.cls, heap.load(owner)))
add("tuple._asdict", lambda owner: Record(dict, dict(zip(owner._fields, owner))))
add(
    "tuple._replace",
    lambda owner, **changes: attributes.construct(type(owner), (), dict(zip(owner._fields, owner)) | changes),
)


@implements("dataclasses.replace")
def _replace(owner: Value, /, **changes: Value) -> Value:
    owner = present(owner)
    given = {name: value for name, value in heap.load(owner).items() if name in owner.cls.__dataclass_fields__}
    return attributes.construct(
        owner.cls, (), {k: v for k, v in given.items() if owner.cls.__dataclass_fields__[k].init} | changes
    )


@implements("copy.copy")
def _copy(x: Value) -> Value:
    x = present(x)
    if isinstance(x, Record):
        return Record(x.cls, heap.load(x))
    return arrays.copy(x) if isinstance(x, Array) else sequences.to_list(x) if isinstance(x, List) else x


@implements("copy.deepcopy")
def _deepcopy(x: Value) -> Value:
    if not heap.is_tree(x):
        refuse("this may hold one object twice, so a deep copy of it is not supported; copy its parts")
    layout = layouts.as_data(x)
    return layouts.rebuild(layout, tangents.named_leaves(layout, x))


# Types and functions.


def _class_of(value: Value) -> Any:
    if isinstance(value, Scalar):
        python, own = {FLOAT: (float, numpy.float64), INTEGER: (int, numpy.int64), BOOL: (bool, numpy.bool_)}[
            value.name.type.kind
        ]
        return own if value.is_numpy else python
    if isinstance(value, Record):
        return value.cls
    known = {Array: numpy.ndarray, List: list, Range: range}
    return known.get(type(value), FunctionType if isinstance(value, Function) else type(value))


@implements("builtins.isinstance")
def _isinstance(value: Value, classes: Value) -> Value:
    if isinstance(value, Maybe):
        return control.branch(value.flag, lambda: _isinstance(value.value, classes), lambda: isinstance(None, classes))
    return issubclass(_class_of(heap.fresh(value)), classes)


@implements("builtins.hasattr")
def _hasattr(owner: Value, name: Value) -> Value:
    owner = present(owner)
    if isinstance(owner, Record) and not issubclass(owner.cls, dict) and name in heap.load(owner):
        return True
    if is_constant(owner) and not isinstance(owner, tuple):
        return current().outside.has_attribute(owner, name)
    return hasattr(_class_of(owner), name)


@implements("builtins.getattr")
def _getattr(owner: Value, name: Value, default: Value = BLANK) -> Value:
    return attributes.get(owner, name) if default is BLANK or _hasattr(owner, name) else default


@implements("dict.pop")
def _dict_pop(owner: Record, key: Value, default: Value = BLANK) -> Value:
    fields = dict(heap.load(owner))
    value = fields.pop(operators.dict_key(key), default)
    scalars.require(value is not BLANK, KeyError, f"this dict has no key {key!r}")
    lists.release(owner)
    heap.store(owner, fields)
    return value


@implements("dict.update")
def _dict_update(owner: Record, *more: Value, **others: Value) -> None:
    for key, value in heap.load(_dict(*more, **others)).items():
        lists.set_field(owner, key, value)


add("ksc.force_attribute", lambda owner, name, value: attributes.put(owner, name, value, is_forced=True))
add("builtins.setattr", lambda owner, name, value: attributes.put(owner, name, value))
add("types.SimpleNamespace", lambda **fields: Record(SimpleNamespace, fields))
add("builtins.type", lambda value: _class_of(present(value)))
add("builtins.callable", lambda value: isinstance(value, Function) or callable(value))
add("functools.partial", lambda function, /, *arguments, **keywords: calls.Partial(function, arguments, keywords))
add("ksc.nothing", lambda: None)
add("ksc.function", lambda python: python)
add("ksc.is_known_to_be", lambda value, constant: is_constant(value) and value == constant)
