"""Runs statements. A jump sets a flag in the frame, and what follows it runs under a test of that flag."""

import ast
import functools
import importlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy

from ksc._frontend import attributes, calls, control, expressions, heap, operators, scalars, sequences, subscripts
from ksc._frontend.code import Fault
from ksc._frontend.expressions import assign
from ksc._frontend.frames import Frame
from ksc._frontend.source import FunctionNode, own_nodes, quote
from ksc._frontend.trace import Stopped, attempt, current, refuse
from ksc._frontend.values import UNBOUND, Scalar, Value, Variable

_ADVICE = {
    ast.Try: "; test with `if` for what would raise",
    ast.ClassDef: "; define the class outside the function",
}


def _always_jumps(block: Sequence[ast.stmt]) -> bool:
    last = block[-1] if block else None
    if isinstance(last, ast.If):
        return _always_jumps(last.body) and _always_jumps(last.orelse)
    return isinstance(last, ast.Return | ast.Break | ast.Continue)


def _is_yield(node: ast.AST) -> bool:
    """It returns if what it yields to wants no more."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Yield | ast.YieldFrom)


def _has(kinds: Any, block: Sequence[ast.AST]) -> bool:
    """Whether the block has such a jump out of it."""
    for node in block:
        if isinstance(node, kinds) or (issubclass(ast.Return, kinds) and _is_yield(node)):
            return True
        if isinstance(node, ast.For | ast.While):
            if _has(kinds, node.orelse) or (issubclass(ast.Return, kinds) and _has(ast.Return, node.body)):
                return True
        elif not isinstance(node, FunctionNode | ast.expr) and _has(kinds, list(ast.iter_child_nodes(node))):
            return True
    return False


def _any_of(flags: Sequence[Variable]) -> Value:
    return functools.reduce(scalars.either, map(heap.peek, flags))


def _unless(flags: Sequence[Variable], run: Callable[[], None]) -> None:
    unknown = [flag for flag in flags if isinstance(heap.peek(flag), Scalar)]

    def skip() -> None:
        if len(unknown) == 1 and not any(heap.peek(flag) is True for flag in flags):
            heap.assign(unknown[0], True)

    def go_on() -> None:
        for flag in unknown:
            heap.assign(flag, False)
        run()

    control.branch(_any_of(flags), skip, go_on)


def run_block(block: Sequence[ast.stmt], frame: Frame) -> None:
    flags = frame.continued, frame.broke, frame.returned
    for position, statement in enumerate(block):
        frame.point_at(statement)
        rest = block[position + 1 :]
        if isinstance(statement, ast.If) and (_always_jumps(statement.body) or _always_jumps(statement.orelse)):
            # Only one arm goes on, so the rest belongs to that one and needs no flag.
            _branch(statement, rest, frame)
            return
        _run(statement, frame)
        if any(heap.peek(flag) is not False for flag in flags):
            if rest:
                frame.point_at(statement)
                _unless(flags, functools.partial(run_block, rest, frame))
            return


def run_body(node: FunctionNode, frame: Frame) -> Value:
    if isinstance(node, ast.Lambda):
        return expressions.evaluate(node.body, frame)
    if isinstance(node, ast.AsyncFunctionDef):
        refuse("an `async` function is not supported")
    if any(map(_is_yield, own_nodes(node))) and not frame.consumer:
        frame.is_captured = True

        def each(body: Callable[[Value], Any], goes_on: Callable[[], Value] | None) -> None:
            frame.consumer = body, goes_on
            try:
                run_body(node, frame)
            finally:
                frame.consumer = None

        return sequences.Iterator(sequences.Stream(each))
    if _has(ast.Return, node.body):
        run_block([*node.body, ast.copy_location(ast.Return(None), node)], frame)
        return heap.peek(frame.result)
    run_block(node.body, frame)
    return None


def _branch(statement: ast.If, rest: Sequence[ast.stmt], frame: Frame) -> None:
    arms = (functools.partial(run_block, [*arm, *rest], frame) for arm in (statement.body, statement.orelse))
    control.branch(expressions.test(statement.test, frame), *arms)


def _run(statement: ast.stmt, frame: Frame) -> None:
    def evaluate(node: ast.expr) -> Value:
        return expressions.evaluate(node, frame)

    match statement:
        case ast.Assign(targets=targets, value=node):
            value = evaluate(node)
            for target in targets:
                assign(target, value, frame)
        case ast.AnnAssign(target=target, value=annotated):
            if annotated:
                assign(target, evaluate(annotated), frame)
        case ast.AugAssign():
            _update(statement, frame)
        case ast.Expr(value=ast.Yield(value=item) | ast.YieldFrom(value=item) as node) if frame.consumer:
            value = evaluate(item) if item else None
            sequences.for_each((value,) if isinstance(node, ast.Yield) else value, *frame.consumer)
            heap.assign(frame.returned, scalars.negation(frame.consumer[1]()) if frame.consumer[1] else False)
        case ast.Match(subject=subject, cases=cases):
            _match(evaluate(subject), cases, frame)
        case ast.Expr(value=node):
            evaluate(node)
        case ast.If():
            _branch(statement, [], frame)
        case ast.For() | ast.While():
            _loop(statement, frame)
        case ast.Return(value=result):
            heap.assign(frame.result, evaluate(result) if result else None)
            heap.assign(frame.returned, True)
        case ast.Break() | ast.Continue():
            heap.assign(frame.broke if isinstance(statement, ast.Break) else frame.continued, True)
        case ast.Assert(test=condition, msg=message):
            if __debug__:
                fault = Fault(AssertionError, _text(message, frame) or "assertion failed", current().site)
                control.demand(expressions.test(condition, frame), fault)
        case ast.Raise(exc=ast.expr() as exception):
            raise Stopped(_fault(exception, frame))
        case ast.FunctionDef(name=name, decorator_list=decorators):
            wrappers, function = list(map(evaluate, decorators)), frame.define(statement, frame)
            frame.write(name, functools.reduce(lambda f, wrapper: calls.call(wrapper, f), wrappers[::-1], function))
        case ast.With(items=[ast.withitem(context_expr=ast.Call(func=manager), optional_vars=None)]) if (
            evaluate(manager) is numpy.errstate
        ):
            run_block(statement.body, frame)
        case ast.Import() | ast.ImportFrom(level=0):
            _import(statement, frame)
        case ast.Delete(targets=targets):
            for target in targets:
                if isinstance(target, ast.Subscript):
                    calls.call(attributes.get(evaluate(target.value), "pop"), evaluate(target.slice))
                else:
                    assign(target, UNBOUND, frame)
        case ast.Global(names=names):
            frame.globals.update(names)
        case ast.Pass() | ast.Nonlocal():
            pass
        case _:
            refuse(f"{quote(statement)} is not supported{_ADVICE.get(type(statement), '')}")


def _update(statement: ast.AugAssign, frame: Frame) -> None:
    op, target = operators.BINARY[type(statement.op)], statement.target
    operand = functools.partial(expressions.evaluate, statement.value, frame)
    if isinstance(target, ast.Name):
        frame.write(target.id, operators.in_place(op, expressions.evaluate(target, frame), operand()))
    elif isinstance(target, ast.Subscript):
        owner = expressions.evaluate(target.value, frame)
        subscripts.update_item(op, owner, expressions.evaluate(target.slice, frame), operand)
    else:
        owner = expressions.evaluate(target.value, frame)
        attributes.put(owner, target.attr, operators.in_place(op, attributes.get(owner, target.attr), operand()))


def _loop(statement: ast.For | ast.While, frame: Frame) -> None:
    exits = frame.broke, frame.returned

    def goes_on() -> Value:
        return scalars.negation(_any_of(exits))

    def step(block: Sequence[ast.stmt]) -> None:
        for flag in exits:
            heap.assign(flag, False)
        run_block(block, frame)
        heap.assign(frame.continued, False)
        frame.point_at(statement)

    if isinstance(statement, ast.For):

        def visit(item: Value) -> None:
            assign(statement.target, item, frame)
            step(statement.body)

        may_exit = _has(ast.Break | ast.Return, statement.body)
        sequences.for_each(expressions.evaluate(statement.iter, frame), visit, goes_on if may_exit else None)
    else:
        _while(statement, frame, goes_on, step)
    broke = heap.peek(frame.broke)
    heap.assign(frame.broke, False)
    if statement.orelse:
        control.when(scalars.negation(broke), lambda: _unless(exits, lambda: run_block(statement.orelse, frame)))


def _while(
    statement: ast.While, frame: Frame, goes_on: Callable[[], Value], step: Callable[[Sequence[ast.stmt]], None]
) -> None:
    def condition() -> Value:
        return control.branch(goes_on(), lambda: expressions.test(statement.test, frame), lambda: False)

    def body() -> None:
        step(statement.body)

    def loop() -> None:
        try:
            with attempt():
                control.repeat_while(condition, body)
        except control.Impure:
            # Then the condition is part of each step, and the state holds its answer.
            holds = Variable("holds", condition())

            def body_and_condition() -> None:
                body()
                heap.assign(holds, condition())

            control.repeat_while(lambda: heap.peek(holds), body_and_condition)

    sequences.peeling(loop, condition, body, loop)
    if isinstance(statement.test, ast.Constant) and statement.test.value and not _has(ast.Break, statement.body):
        is_stopped = frame.consumer and frame.consumer[1]
        if not any(isinstance(node, ast.Return) or (is_stopped and _is_yield(node)) for node in own_nodes(statement)):
            refuse("this loop never ends")
        heap.assign(frame.returned, True)


def _matches(subject: Value, pattern: ast.pattern, frame: Frame) -> Value:
    match pattern:
        case ast.MatchValue(value=node):
            return operators.truth(operators.compare(ast.Eq, subject, expressions.evaluate(node, frame)))
        case ast.MatchSingleton(value=value):
            return operators.compare(ast.Is, subject, value)
        case ast.MatchOr(patterns=patterns):
            return functools.reduce(scalars.either, (_matches(subject, each, frame) for each in patterns))
        case ast.MatchAs(pattern=None, name=None):
            return True
    frame.point_at(pattern)
    return refuse("only constants, `|` and `_` are supported as patterns; use `if` and `elif`")


def _match(subject: Value, cases: Sequence[ast.match_case], frame: Frame) -> None:
    if cases:
        holds, guard = _matches(subject, cases[0].pattern, frame), cases[0].guard
        holds = control.branch(holds, lambda: expressions.test(guard, frame), lambda: False) if guard else holds
        control.branch(holds, lambda: run_block(cases[0].body, frame), lambda: _match(subject, cases[1:], frame))


def _text(node: ast.expr | None, frame: Frame) -> str:
    """Of a message, whose parts that are not known when compiling stay as they are written."""
    if isinstance(node, ast.JoinedStr):
        return "".join(_text(part, frame) for part in node.values)
    if isinstance(node, ast.FormattedValue):
        return f"{{{ast.unparse(node.value)}}}"
    if isinstance(node, ast.Name) and isinstance(value := expressions.evaluate(node, frame), str):
        return value
    return "" if node is None else str(node.value) if isinstance(node, ast.Constant) else ast.unparse(node)


def _fault(node: ast.expr, frame: Frame) -> Fault:
    kind = expressions.evaluate(node.func if isinstance(node, ast.Call) else node, frame)
    if not (isinstance(kind, type) and issubclass(kind, BaseException)):
        refuse("only a new exception can be raised, as in `raise ValueError(...)`")
    message = ", ".join(_text(argument, frame) for argument in getattr(node, "args", ()))
    return Fault(kind, message or kind.__name__, current().site)


def _import(statement: ast.Import | ast.ImportFrom, frame: Frame) -> None:
    for alias in statement.names:
        try:
            if isinstance(statement, ast.ImportFrom):
                module = __import__(statement.module or "", fromlist=[alias.name])
                value = attributes.get(module, alias.name)
            else:
                value = importlib.import_module(alias.name) if alias.asname else __import__(alias.name)
        except ImportError as cause:
            refuse(str(cause))
        frame.write(alias.asname or alias.name.partition(".")[0], value)
