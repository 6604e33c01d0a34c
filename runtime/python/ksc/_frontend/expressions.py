"""Runs expressions, and assigns to the ones that are targets."""

import ast
import functools
from collections.abc import Callable, Sequence
from typing import Any

from ksc._frontend import attributes, calls, control, heap, lists, operators, scalars, sequences, subscripts
from ksc._frontend.frames import Frame
from ksc._frontend.library import table
from ksc._frontend.library.advice import COMPLEX
from ksc._frontend.sequences import Iterator, Stream
from ksc._frontend.source import quote
from ksc._frontend.trace import current, refuse
from ksc._frontend.values import Array, Columns, List, Record, Stale, Value, is_constant

_MOVED_ON = Stale("this variable of a comprehension has since moved on; keep its value, as in `lambda x, k=k: ...`")
_SPREAD = object()  # Stands for `**` among keys.


def evaluate(node: ast.expr, frame: Frame) -> Value:
    trace = current()
    site = trace.site
    frame.point_at(node)
    value = _evaluate(node, frame)
    trace.site = site
    return value


def _evaluate(node: ast.expr, frame: Frame) -> Value:
    match node:
        case ast.Constant(value=value) if not isinstance(value, complex | bytes):
            return value
        case ast.Constant(value=complex()):
            refuse(f"complex numbers are not supported; {COMPLEX}")
        case ast.Name(id=name):
            return frame.read(name)
        case ast.Attribute(value=owner, attr=name):
            return attributes.get(evaluate(owner, frame), name)
        case ast.Subscript(value=owner, slice=key):
            return subscripts.get_item(evaluate(owner, frame), evaluate(key, frame))
        case ast.Slice():
            return slice(*(part and evaluate(part, frame) for part in (node.lower, node.upper, node.step)))
        case ast.Tuple(elts=items):
            return tuple(_evaluate_all(items, frame))
        case ast.List(elts=items):
            return _list(items, frame)
        case ast.Set(elts=items) if is_constant(members := tuple(_evaluate_all(items, frame))):
            return frozenset(members)
        case ast.Dict(keys=keys, values=values):
            return Record(dict, _entries([evaluate(key, frame) if key else _SPREAD for key in keys], values, frame))
        case ast.UnaryOp(op=ast.Not()):
            return scalars.with_origin(test(node, frame), False)
        case ast.UnaryOp(op=op, operand=operand):
            return operators.unary(operators.UNARY[type(op)], evaluate(operand, frame))
        case ast.BinOp(left=left, op=op, right=right):
            return operators.binary(operators.BINARY[type(op)], evaluate(left, frame), evaluate(right, frame))
        case ast.BoolOp(op=op, values=operands):
            return _short_circuit(isinstance(op, ast.And), operands, lambda operand: evaluate(operand, frame))
        case ast.Compare():
            return _compare(evaluate(node.left, frame), node.ops, node.comparators, frame)
        case ast.IfExp(test=condition, body=then, orelse=otherwise):
            chosen = test(condition, frame)
            return control.branch(chosen, lambda: evaluate(then, frame), lambda: evaluate(otherwise, frame))
        case ast.NamedExpr(target=target, value=operand):
            frame.write(target.id, value := evaluate(operand, frame))
            return value
        case ast.Lambda():
            return frame.define(node, frame)
        case ast.Call():
            return _call(node, frame)
        case ast.GeneratorExp():
            return _generator(node.generators, node.elt, frame)
        case ast.ListComp():
            return sequences.to_list(_generator(node.generators, node.elt, frame))
        case ast.DictComp():
            pair = ast.copy_location(ast.Tuple([node.key, node.value], ast.Load()), node)
            return table.run("builtins.dict", _generator(node.generators, pair, frame))
        case ast.JoinedStr(values=parts):
            return "".join(_formatted(part, frame) for part in parts)
    advice = {ast.Yield: " inside an expression", ast.Set: "; use a list", ast.SetComp: "; use a list"}
    return refuse(f"{quote(node)} is not supported{advice.get(type(node), '')}")


def test(node: ast.expr, frame: Frame) -> Value:
    """Its truth."""
    if isinstance(node, ast.BoolOp):
        return _short_circuit(isinstance(node.op, ast.And), node.values, lambda operand: test(operand, frame))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return scalars.negation(test(node.operand, frame))
    return operators.truth(evaluate(node, frame))


def _short_circuit(is_and: bool, operands: Sequence[Any], run: Callable[[Any], Value]) -> Value:
    first = run(operands[0])
    if len(operands) == 1:
        return first
    truth = operators.truth(first)
    settled = scalars.with_origin(not is_and, scalars.is_numpy(first)) if truth is first else first
    arms = [lambda: _short_circuit(is_and, operands[1:], run), lambda: settled]
    return control.branch(truth, *(arms if is_and else arms[::-1]))


def _compare(left: Value, ops: Sequence[ast.cmpop], others: Sequence[ast.expr], frame: Frame) -> Value:
    right = evaluate(others[0], frame)
    first = operators.compare(type(ops[0]), left, right)
    if len(ops) == 1:
        return first
    return control.branch(operators.truth(first), lambda: _compare(right, ops[1:], others[1:], frame), lambda: first)


def _evaluate_all(nodes: Sequence[ast.expr], frame: Frame) -> list[Value]:
    values: list[Value] = []
    for node in nodes:
        is_starred = isinstance(node, ast.Starred)
        value = evaluate(node.value if isinstance(node, ast.Starred) else node, frame)
        values += sequences.items_of(value) if is_starred else [value]
    return values


def _list(nodes: Sequence[ast.expr], frame: Frame) -> List:
    result = List(())
    for node in nodes:
        if isinstance(node, ast.Starred):
            result = lists.joined(result, sequences.to_list(evaluate(node.value, frame)))
        elif isinstance(result.initial, Columns):
            result = lists.joined(result, List((evaluate(node, frame),)))
        else:
            result.initial += (evaluate(node, frame),)
    return result


def _entries(keys: Sequence[Value], nodes: Sequence[ast.expr], frame: Frame) -> dict[Any, Value]:
    entries: dict[Any, Value] = {}
    for key, node in zip(keys, nodes):
        value = evaluate(node, frame)
        entries |= heap.load(table.run("builtins.dict", value)) if key is _SPREAD else {subscripts.dict_key(key): value}
    return entries


def _formatted(part: ast.expr, frame: Frame) -> str:
    if not isinstance(part, ast.FormattedValue):
        return str(evaluate(part, frame))
    value = scalars.constant(evaluate(part.value, frame), "what is in a string")
    if not isinstance(value, str | int | float) or part.conversion != -1:
        refuse("only numbers and strings can be put in a string here")
    return format(value, evaluate(part.format_spec, frame) if part.format_spec else "")


def _call(node: ast.Call, frame: Frame) -> Value:
    if isinstance(node.func, ast.Name) and node.func.id == "super" and not node.args and frame.variables:
        return attributes.Super(frame.read("__class__"), frame.first_argument)
    if isinstance(node.func, ast.Attribute) and node.func.attr == "size":  # A number to NumPy, and a method to PyTorch.
        owner = evaluate(node.func.value, frame)
        is_array = isinstance(owner, Array)
        callee = calls.Partial(table.named("tensor.size"), [owner]) if is_array else attributes.get(owner, "size")
    else:
        callee = evaluate(node.func, frame)
    if callee is print:  # Before its arguments, which would be refused for less.
        return calls.call(callee)
    arguments = _evaluate_all(node.args, frame)
    keywords = _entries([word.arg or _SPREAD for word in node.keywords], [word.value for word in node.keywords], frame)
    return calls.apply(callee, arguments, keywords)


def _generator(clauses: Sequence[ast.comprehension], element: ast.expr, frame: Frame) -> Iterator:
    """As in Python, only the first sequence is evaluated now."""
    names = {each.id for clause in clauses for each in ast.walk(clause.target) if isinstance(each, ast.Name)}
    first, frame.is_captured = evaluate(clauses[0].iter, frame), True

    def within(clause: ast.comprehension, item: Value, inner: Frame | None, run: Callable[[Frame], Value]) -> Value:
        """Each item has variables of its own, so that the items are independent."""
        own = inner or frame.inner(names)
        assign(clause.target, item, own)
        value = run(own)
        for variable in () if inner else own.variables.values():
            heap.assign(variable, _MOVED_ON)
        return value

    if len(clauses) == 1 and not clauses[0].ifs and not sequences.is_stream(first):
        steps, compute = sequences.steps_of(first), functools.partial(evaluate, element)
        return Iterator(steps._replace(at=lambda index: within(clauses[0], steps.at(index), None, compute)))

    def each(body: Callable[[Value], Any], goes_on: Callable[[], Value] | None) -> None:
        def loop(depth: int, inner: Frame | None) -> None:
            clause = clauses[depth]

            def step(own: Frame) -> None:
                is_kept = _short_circuit(True, clause.ifs, lambda node: test(node, own)) if clause.ifs else True
                is_last = depth == len(clauses) - 1
                control.when(is_kept, lambda: body(evaluate(element, own)) if is_last else loop(depth + 1, own))

            items = evaluate(clause.iter, inner) if inner else first
            sequences.for_each(items, lambda item: within(clause, item, inner, step), goes_on)

        loop(0, None)

    return Iterator(Stream(each))


def assign(target: ast.expr, value: Value, frame: Frame) -> None:
    trace = current()
    site = trace.site
    frame.point_at(target)
    match target:
        case ast.Name(id=name):
            frame.write(name, value)
        case ast.Subscript(value=owner, slice=key):
            subscripts.set_item(evaluate(owner, frame), evaluate(key, frame), value)
        case ast.Attribute(value=owner, attr=name):
            attributes.put(evaluate(owner, frame), name, value)
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            for part, item in zip(parts, _unpack(parts, value)):
                assign(part.value if isinstance(part, ast.Starred) else part, item, frame)
    trace.site = site


def _unpack(targets: Sequence[ast.expr], value: Value) -> list[Value]:
    star = next((k for k, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
    if star is None:
        return sequences.items_of(value, len(targets))
    items: List = sequences.to_list(value)
    after = len(targets) - star - 1
    enough = scalars.compare(">=", sequences.length(items), star + after)
    scalars.require(enough, ValueError, f"this needs at least {star + after} values")
    return [subscripts.get_item(items, key) for key in (*range(star), slice(star, -after or None), *range(-after, 0))]
