"""Branches, loops and lams, around code that is given as Python functions to run."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ksc._frontend import arrays, heap, scalars
from ksc._frontend.code import INTEGER, Block, Branch, Check, Code, Fault, Loop, Name, Type, next_serial
from ksc._frontend.inference import unify_arms
from ksc._frontend.layouts import Repeated
from ksc._frontend.merge import Merge, all_codes, changed_cells, passes
from ksc._frontend.trace import Heap, Refusal, Scope, Stopped, bind, current, emit, entered, nested, refuse, splice
from ksc._frontend.values import BLANK, Cell, Choice, Scalar, Size, Value, Variable, is_same, literal

_LEAST_STEPS = 32  # That a `while` makes room for in its lists.


class Impure(Refusal):
    """Code that must only give a value also changes something."""


def demand(condition: Value, fault: Fault) -> None:
    """A check that runs even if nothing else in its block is needed.

    Knossos drops what is not used. So each such check inside a branch or a loop adds a zero to a total, which the
    result of the function depends on.
    """
    if not isinstance(condition, Scalar):
        if not condition:
            raise Stopped(fault)
        return
    current().scope.block.statements.append(Check(condition.name, fault))
    _count(Block([Check(condition.name, fault)], ["0"]))


def _count(zero: Code) -> None:
    trace = current()
    if trace.depth:
        heap.assign(trace.checks, Scalar(emit(Type(INTEGER), "accumulate", literal(heap.peek(trace.checks)), zero)))


def has_demanded() -> bool:
    """Whether anything was, since `checks_apart` began."""
    return not is_same(heap.peek(current().checks), 0)


def demand_zero(total: Name) -> None:
    """Keeps the code that gives this zero, and so the checks in that code."""
    demand(scalars.compare("==", Scalar(total), 0), Fault(AssertionError, "a check has failed", current().site))


@contextlib.contextmanager
def checks_apart() -> Iterator[None]:
    """Makes the rest of the present block depend on all that is demanded inside."""
    trace = current()
    around, trace.checks = trace.checks, Variable("checks", 0)
    try:
        yield
        passed = scalars.compare("==", heap.peek(trace.checks), 0)
        scalars.require(passed, AssertionError, "a check has failed")
    finally:
        trace.checks = around


@contextlib.contextmanager
def deeper() -> Iterator[None]:
    trace = current()
    trace.depth += 1
    site = trace.site
    try:
        yield
    finally:
        trace.depth -= 1
        trace.site = site


@contextlib.contextmanager
def pure(complaint: str, may_demand: bool = True) -> Iterator[Scope]:
    """The body of a lam, which may change only what it makes. What it demands is checked only if its value is used."""
    trace, horizon = current(), next_serial()
    before = trace.heap
    with entered(Scope(trace.scope), dict(before)) as scope:
        with deeper(), checks_apart() if may_demand else contextlib.nullcontext():
            yield scope
        if changed_cells(before, trace.heap, horizon):
            refuse(complaint, Impure)


class _Path(NamedTuple):
    scope: Scope
    heap: Heap
    fault: Fault | None  # With which it always ends.


def _follow(run: Callable[[], Any], scope: Scope | None = None, start: Heap | None = None) -> _Path:
    trace = current()
    with entered(scope or Scope(trace.scope), dict(trace.heap if start is None else start)) as scope, deeper():
        try:
            run()
        except Stopped as stopped:
            return _Path(scope, trace.heap, stopped.fault)
        return _Path(scope, trace.heap, None)


def _rule_out(condition: Value, path: _Path, fault: Fault) -> Check:
    """The path is taken under the condition, and ends in the fault unless one of its own checks fails first."""
    trace = current()
    before, after = heap.peek(trace.checks), path.heap.get(trace.checks, 0)
    if not is_same(before, after):
        total = Name(Type(INTEGER))
        path.scope.block.results = [literal(after)]
        bind([total], Branch(literal(condition), path.scope.block, Block([], [literal(before)])))
        condition = scalars.either(condition, scalars.compare("!=", Scalar(total), 0))
    trace.scope.block.statements.append(check := Check(literal(scalars.negation(condition)), fault))
    return check


def branch(condition: Value, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
    if not isinstance(condition, Scalar):
        return then() if condition else otherwise()
    trace, result, merge = current(), Variable("", BLANK), Merge()
    paths = [_follow(lambda: heap.assign(result, then())), _follow(lambda: heap.assign(result, otherwise()))]
    for path, other in (paths, paths[::-1]):
        if path.fault:
            check = _rule_out(condition if path is paths[0] else scalars.negation(condition), path, path.fault)
            splice(other.scope)
            trace.heap = other.heap
            _count(Block([check], ["0"]))
            if other.fault:
                raise Stopped(other.fault)
            return trace.heap.pop(result)

    merge.widen(paths[0].heap, paths[1].heap, unify_arms)
    for path in paths:
        with entered(path.scope, path.heap):
            path.scope.block.results = all_codes(merge.flatten())
    trace.heap = {cell: content for cell, content in paths[0].heap.items() if cell.serial < merge.horizon}
    with nested() as after:
        names, _ = merge.rebuild()
    bind(names, Branch(condition.name, paths[0].scope.block, paths[1].scope.block))
    splice(after)
    return trace.heap.pop(result, BLANK)


def cases(choice: Choice, run: Callable[[Value], Value]) -> Value:
    """Runs it on whichever option was chosen."""
    (number, option), *others = choice.options.items()
    if not others:
        return run(option)
    is_chosen = scalars.compare("==", choice.number, number)
    return branch(is_chosen, lambda: run(option), lambda: cases(Choice(choice.number, dict(others)), run))


def when(condition: Value, then: Callable[[], Any]) -> None:
    def run() -> None:
        then()

    branch(condition, run, lambda: None)


class Progress:
    """What one pass over the body of a loop has found, besides the layouts."""

    def __init__(self, horizon: int, reserved: dict[Cell, int]) -> None:
        self.horizon = horizon
        self.reserved = reserved  # The lists that get their room before the loop, and how much for each step.
        self.growth: dict[Cell, int | None] = {}  # The most that a step appends to each list, if that is known.
        self.has_new_alias = False

    def note_link(self, a: Cell, b: Cell) -> None:
        self.has_new_alias |= max(a.serial, b.serial) < self.horizon


@contextlib.contextmanager
def repeating(progress: Progress) -> Iterator[None]:
    loops = current().loops
    loops.append(progress)
    try:
        yield
    finally:
        loops.pop()


def _run_loop(count: Size | None, body: Callable[[Scalar], Any], condition: Callable[[], Value] | None) -> None:
    """Translates the body again and again, until the state that it starts from serves for the state that it leaves."""
    trace, merge = current(), Merge()
    entry, reserved = trace.heap, dict[Cell, int]()
    for _ in passes():
        counter = arrays.counter(0 if count is None else count)
        progress, merge.has_grown = Progress(merge.horizon, reserved), False
        with entered(Scope(trace.scope), dict(entry)) as scope:
            state, _ = merge.rebuild()
            start, test = trace.heap, Block(list(scope.block.statements))
            if condition:
                with pure("this condition changes something", may_demand=False) as inside:
                    inside.block.results = [literal(condition())]
                test = Block(test.statements + inside.block.statements, inside.block.results)
        with repeating(progress):
            path = _follow(lambda counter=counter: body(counter), scope, start)  # type: ignore[misc]
        if path.fault:
            # Layouts only widen, so this is the first pass, and the first step would fail.
            demand(scalars.negation(condition() if condition else scalars.compare(">", count, 0)), path.fault)
            return
        merge.widen(entry, path.heap)
        with entered(scope, path.heap):
            scope.block.results = all_codes(merge.flatten())
        with nested() as before:
            initial = merge.flatten()
        growth = {cell: n for cell, n in progress.growth.items() if n and cell in initial}
        if not (merge.has_grown or progress.has_new_alias or growth != reserved):
            break
        reserved = growth

    splice(before)
    growing = _growing(merge, reserved)
    if count is None:
        loop = _in_rounds(Loop(state, all_codes(initial), None, test, scope.block), growing)
    else:
        codes = _with_room(all_codes(initial), growing, count)
        loop = Loop(state, codes, counter.name, literal(count), scope.block)
    with nested() as after:
        names, _ = merge.rebuild()
    bind(names, loop)
    splice(after)


class _Growing(NamedTuple):
    """A list in the state of a loop. It is updated in place only if it has its room beforehand."""

    length: int  # The position of that leaf.
    vectors: range
    amount: int  # The most that a step appends.


def _growing(merge: Merge, amounts: dict[Cell, int]) -> list[_Growing]:
    found, start = [], 0
    for cell, layout in merge.layouts.items():
        end = start + len(layout.types())
        if cell in amounts and isinstance(layout, Repeated) and not layout.is_tight and end > start + 1:
            found.append(_Growing(start, range(start + 1, end), amounts[cell]))
        start = end
    return found


def _with_room(leaves: list[Code], growing: list[_Growing], steps: Size) -> list[Code]:
    leaves = list(leaves)
    for length, vectors, amount in growing:
        for k in vectors:
            needed = "+", leaves[length], literal(scalars.multiply(steps, amount))
            filler = "$dummy", str(leaves[k].type.element())
            leaves[k] = emit(leaves[k].type, "np_reserve", leaves[k], needed, filler)
    return leaves


def _in_rounds(loop: Loop, growing: list[_Growing]) -> Loop:
    """A `while` cannot know its room, so it runs until a list is full, and a loop around it doubles that."""
    if not growing:
        return loop
    state, (holds,) = loop.state, loop.limit.results
    for length, vectors, amount in growing:
        for k in vectors:
            holds = ("and", ("<=", ("+", state[length], str(amount)), ("size", state[k])), holds)
    with nested() as scope:
        initial = _with_room(state, growing, _LEAST_STEPS)
        scope.block.results = [Name(name.type, name.hint) for name in state]
        bind(scope.block.results, Loop(state, initial, None, Block(loop.limit.statements, [holds]), loop.body))
    return Loop(state, loop.initial, None, loop.limit, scope.block)


def repeat(count: Size, body: Callable[[Scalar], Any]) -> None:
    if count != 0:
        _run_loop(count, body, None)


def repeat_while(condition: Callable[[], Value], body: Callable[[], Any]) -> None:
    """The condition must change nothing."""
    with pure("this condition changes something", may_demand=False):
        first = condition()
    if isinstance(first, Scalar) or first:
        _run_loop(None, lambda _: body(), condition)


def count_while(count: Size, condition: Callable[[], Value], body: Callable[[Scalar], Any]) -> None:
    """As `repeat`, but it ends as soon as the condition fails."""
    done = Variable("i", 0)

    def step() -> None:
        index = heap.peek(done)
        body(Scalar(arrays.named(index), low=0, high=scalars.bounds(count)[1] - 1))
        heap.assign(done, scalars.add(index, 1))

    repeat_while(lambda: scalars.both(scalars.compare("<", heap.peek(done), count), condition()), step)
