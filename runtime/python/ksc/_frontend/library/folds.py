"""Python's functions that take a sequence to one value."""

import ast
import functools
from collections.abc import Callable, Sequence
from typing import Any

from ksc._frontend import arrays, calls, control, heap, operators, scalars, sequences
from ksc._frontend.library import elementwise, table
from ksc._frontend.library.table import add, implements
from ksc._frontend.scalars import present
from ksc._frontend.sequences import Iterator, Steps
from ksc._frontend.trace import Refusal, attempt, fail, refuse, splice
from ksc._frontend.values import BLANK, UNBOUND, Function, Maybe, Value, Variable, is_same, kind_of


def _fold(iterable: Value, start: Value, step: Callable[[Value, Value], Value], goes_on: Any = None) -> Value:
    state = Variable("total", start)

    def visit(item: Value) -> None:
        heap.assign(state, step(heap.load(state), item))

    sequences.for_each(iterable, visit, goes_on and (lambda: goes_on(heap.load(state))))
    return heap.load(state)


def _sum_of_numbers(steps: Steps) -> Value:
    origins = []

    def term(at: arrays.Indices) -> Value:
        with control.pure("a term changes something", may_demand=False) as scope:
            value = present(steps.at(at[0]))
        splice(scope)
        origins.append(scalars.is_numpy(value))
        return value if kind_of(value) else refuse("a term is not a number")

    return scalars.with_origin(arrays.total((steps.length,), term), origins[0])


@implements("builtins.sum", "math.fsum")
def _sum(iterable: Value, start: Value = 0) -> Value:
    content = sequences.consume(iterable)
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


add(
    "builtins.any",
    lambda iterable: _fold(iterable, False, lambda _, item: table.run("builtins.bool", item), scalars.negation),
)
add(
    "builtins.all",
    lambda iterable: _fold(iterable, True, lambda _, item: table.run("builtins.bool", item), lambda holds: holds),
)
add(
    "math.prod",
    lambda iterable, start=1: _fold(iterable, start, functools.partial(operators.binary, operators.MULTIPLY)),
)


def _may_be_unbound(value: Value) -> bool:
    return isinstance(value, Maybe) and value.absent is UNBOUND


def _reduce(iterable: Value, step: Callable[[Value, Value], Value], default: Value, fault: Any) -> Value:
    """A fold that starts from the first item."""
    steps = sequences.consume(iterable)
    if isinstance(steps, Steps) and default is BLANK:
        scalars.require(scalars.compare(">", steps.length, 0), *fault)
        rest = steps._replace(length=scalars.subtract(steps.length, 1), at=lambda k: steps.at(scalars.add(k, 1)))
        return _fold(Iterator(rest), steps.at(0), step)
    iterable = Iterator(steps)

    def or_else(state: Value, then: Callable[[Value], Value], otherwise: Callable[[], Value]) -> Value:
        if _may_be_unbound(state):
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

        keyed = table.run("builtins.map", _Keyed(key), iterable)
        return _reduce(keyed, step, default if default is BLANK else (0, default), fault)[1]

    return run


@implements("builtins.next")
def _next(iterator: Value, default: Value = BLANK) -> Value:
    def goes_on(found: Value) -> Value:
        return scalars.negation(found.flag) if _may_be_unbound(found) else found is UNBOUND

    found = _fold(iterator, UNBOUND, lambda _, item: item, goes_on)
    first = found.value if _may_be_unbound(found) else found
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
