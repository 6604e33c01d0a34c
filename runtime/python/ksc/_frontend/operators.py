"""Python's operators, on values of every kind."""

import ast
import functools
import operator
from types import UnionType
from typing import Any, NamedTuple

from ksc._frontend import arrays, attributes, calls, control, dtypes, heap, lists, operands, scalars, sequences
from ksc._frontend.code import BOOL, FLOAT
from ksc._frontend.library import table
from ksc._frontend.scalars import present
from ksc._frontend.trace import fail, refuse
from ksc._frontend.values import (
    Array,
    Cell,
    Choice,
    List,
    Maybe,
    Record,
    Scalar,
    Value,
    Variable,
    element_kind,
    is_constant,
    is_dict,
    kind_of,
    noun,
)


class Operator(NamedTuple):
    name: str  # As in `__add__`.
    on_scalars: Any


BINARY: dict[type, Operator] = {
    ast.Add: Operator("add", scalars.add),
    ast.Sub: Operator("sub", scalars.subtract),
    ast.Mult: Operator("mul", scalars.multiply),
    ast.Div: Operator("truediv", scalars.divide),
    ast.FloorDiv: Operator("floordiv", scalars.floor_divide),
    ast.Mod: Operator("mod", scalars.remainder),
    ast.Pow: Operator("pow", scalars.power),
    ast.BitAnd: Operator("and", scalars.bitwise_and),
    ast.BitOr: Operator("or", scalars.bitwise_or),
    ast.BitXor: Operator("xor", scalars.bitwise_xor),
    ast.LShift: Operator("lshift", scalars.left_shift),
    ast.RShift: Operator("rshift", scalars.right_shift),
    ast.MatMult: Operator("matmul", None),
}
UNARY: dict[type, Operator] = {
    ast.USub: Operator("neg", scalars.negative),
    ast.UAdd: Operator("pos", scalars.positive),
    ast.Invert: Operator("invert", scalars.invert),
}
COMPARISONS: dict[type, Operator] = {
    kind: Operator(name, functools.partial(scalars.compare, symbol))
    for kind, name, symbol in [
        (ast.Lt, "lt", "<"),
        (ast.LtE, "le", "<="),
        (ast.Gt, "gt", ">"),
        (ast.GtE, "ge", ">="),
        (ast.Eq, "eq", "=="),
        (ast.NotEq, "ne", "!="),
    ]
}
ADD, SUBTRACT, MULTIPLY = BINARY[ast.Add], BINARY[ast.Sub], BINARY[ast.Mult]
_REFLECTED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


def truth(value: Value) -> Value:
    if isinstance(value, Maybe):
        return control.branch(value.flag, lambda: truth(value.value), lambda: False)
    if isinstance(value, Choice):
        return control.cases(value, truth)
    value = heap.fresh(value)
    if kind_of(value):
        return scalars.convert(value, BOOL)
    if isinstance(value, Array):
        if any(size != 1 for size in value.shape):
            refuse("the truth of an array is ambiguous; use `.any()`, `.all()` or `np.where`")
        return truth(scalars.number(value))
    if method := attributes.special(value, "bool") or attributes.special(value, "len"):
        return truth(calls.call(method))
    has_keys = is_dict(value) or isinstance(value, sequences.DictView)
    if has_keys or sequences.is_sequence(value) or sequences.is_from_outside(value):
        return scalars.compare(">", sequences.length(value), 0)
    return bool(value)


def unary(op: Operator, value: Value) -> Value:
    value = present(value)
    if method := attributes.special(value, op.name):
        return calls.call(method)
    if kind_of(value):
        return op.on_scalars(value)
    if not isinstance(value, Array):
        fail(TypeError, f"this is {noun(value)}, but must be a number or an array")
    return dtypes.inherit(operands.map_elements(op.on_scalars, value), [value])


def _by_method(op: Operator, a: Value, b: Value) -> Value:
    for owner, other, name in ((a, b, op.name), (b, a, _REFLECTED.get(op.name, f"r{op.name}"))):
        if (method := attributes.special(owner, name)) and (result := calls.call(method, other)) is not NotImplemented:
            return result
    return NotImplemented


def _may_be_zero(value: Value, other: Value) -> bool:
    """Whether it is an array or zero, and the result has one type either way."""
    return isinstance(value, Maybe) and value.absent == 0 and (isinstance(other, Array | Maybe) or is_constant(other))


def binary(op: Operator, a: Value, b: Value) -> Value:
    if _may_be_zero(a, b):
        return control.branch(a.flag, lambda: binary(op, a.value, b), lambda: binary(op, a.absent, b))
    if _may_be_zero(b, a):
        return control.branch(b.flag, lambda: binary(op, a, b.value), lambda: binary(op, a, b.absent))
    a, b = present(a), present(b)
    if kind_of(a) and kind_of(b) and op.on_scalars:
        return op.on_scalars(a, b)
    if (result := _by_method(op, a, b)) is not NotImplemented:
        return result
    if isinstance(a, Array) or isinstance(b, Array):
        result = operands.map_elements(op.on_scalars, a, b) if op.on_scalars else table.run("numpy.matmul", a, b)
        return result if op.name == "truediv" else dtypes.inherit(result, (a, b))
    if op.name == "or" and isinstance(a, type | UnionType):
        return a | b
    if op is ADD and isinstance(a, List) and isinstance(b, List):
        return lists.joined(a, b)
    if op is ADD and any(isinstance(a, kind) and isinstance(b, kind) for kind in (tuple, str)):
        return tuple.__add__(a, b) if isinstance(a, tuple) else a + b
    items, times = (b, a) if kind_of(a) else (a, b)
    if op is MULTIPLY and isinstance(items, List | tuple) and kind_of(times) not in (None, FLOAT):
        times = scalars.integer(times)
        if isinstance(items, List):
            return lists.repeated(items, times)
        return (*items,) * scalars.constant(times, "this count")
    if isinstance(a, List | tuple) or isinstance(b, List | tuple):
        refuse(f"this operator does not take {noun(a)} and {noun(b)}; make an array with `np.array(...)`")
    wrong = b if kind_of(a) else a
    return fail(TypeError, f"this has {noun(wrong)} where it needs a number or an array")


def _equal(a: Value, b: Value) -> Value:
    if a is None or b is None:
        return _identical(a, b)
    for kind in (tuple, List):
        if isinstance(a, kind) and isinstance(b, kind):
            first, second = sequences.items_of(a), sequences.items_of(b)
            pairs = [truth(compare(ast.Eq, x, y)) for x, y in zip(first, second)]
            return functools.reduce(scalars.both, pairs, len(first) == len(second))
    if is_constant(a) and is_constant(b):
        return bool(a == b)
    if any(isinstance(each, Record | sequences.Range | sequences.DictView) for each in (a, b)):
        refuse("these cannot be compared as wholes; compare their parts")
    return False


def _identical(a: Value, b: Value) -> Value:
    a, b = (b, a) if a is None else (a, b)
    if b is None:
        return scalars.negation(a.flag) if isinstance(a, Maybe) and a.absent is None else heap.fresh(a) is None
    if isinstance(a, Scalar) and isinstance(b, bool) and (kind_of(a) != BOOL or a.is_numpy is not None):
        return kind_of(a) == BOOL and not a.is_numpy and (a if b else scalars.negation(a))
    if a is not b and any(isinstance(each, Scalar | Array | Cell | Maybe) for each in (a, b)):
        refuse("`is` can only test for None here; use `==`")
    return a is b


def _contains(container: Value, item: Value) -> Value:
    if method := attributes.special(container, "contains"):
        return truth(calls.call(method, item))
    if isinstance(container, str):
        return scalars.constant(item, "this") in container
    container = arrays.flattened(container) if isinstance(container, Array) else container
    found = Variable("found", False)

    def look(each: Value) -> None:
        heap.assign(found, scalars.either(heap.peek(found), truth(compare(ast.Eq, each, item))))

    sequences.for_each(tuple(container) if isinstance(container, frozenset) else container, look)
    return heap.peek(found)


def _ordered(kind: type, a: tuple[Value, ...], b: tuple[Value, ...]) -> Value:
    """The first parts that differ decide, and if none does, the lengths."""
    if not a or not b:
        return COMPARISONS[kind].on_scalars(len(a), len(b))
    return control.branch(
        truth(compare(ast.Eq, a[0], b[0])), lambda: _ordered(kind, a[1:], b[1:]), lambda: compare(kind, a[0], b[0])
    )


def compare(kind: type, a: Value, b: Value) -> Value:
    if isinstance(a, Maybe) and kind not in (ast.Lt, ast.LtE, ast.Gt, ast.GtE) and b is not None:
        return control.branch(a.flag, lambda: compare(kind, a.value, b), lambda: compare(kind, a.absent, b))
    if isinstance(b, Maybe) and kind in (ast.Eq, ast.NotEq) and a is not None:
        return compare(kind, b, a)
    if isinstance(a, Choice):
        return control.cases(a, lambda option: compare(kind, option, b))
    if isinstance(b, Choice):
        return control.cases(b, lambda option: compare(kind, a, option))
    if kind in (ast.Is, ast.IsNot, ast.In, ast.NotIn):
        holds = _identical(a, b) if kind in (ast.Is, ast.IsNot) else _contains(present(b), a)
        return scalars.with_origin(holds if kind in (ast.Is, ast.In) else scalars.negation(holds), False)
    op = COMPARISONS[kind]
    if a is not None and b is not None:
        a, b = present(a), present(b)
    if (kind_of(a) and kind_of(b)) or isinstance(a, Array) or isinstance(b, Array):
        return binary(op, a, b)
    if (result := _by_method(op, a, b)) is not NotImplemented:
        return result
    if kind in (ast.Eq, ast.NotEq):
        return scalars.with_origin(_equal(a, b) if kind is ast.Eq else scalars.negation(_equal(a, b)), False)
    if isinstance(a, tuple) and isinstance(b, tuple):
        return _ordered(kind, tuple(a), tuple(b))
    if not (is_constant(a) and is_constant(b) and type(a) is type(b)):
        refuse(f"{noun(a)} and {noun(b)} cannot be ordered here; compare numbers")
    return getattr(operator, op.name)(a, b)


def addend_of(op: Operator, kind: str | None, value: Value) -> Value:
    """What `+=` or `-=` adds to a total of that kind, if it is such an addition."""
    own = element_kind(value)
    if op not in (ADD, SUBTRACT) or kind in (None, BOOL) or own is None or (own == BOOL and op is SUBTRACT):
        return None
    return value if op is ADD else unary(UNARY[ast.USub], value)


def in_place(op: Operator, target: Value, value: Value) -> Value:
    """`target op= value`, and what the target then is."""
    if _may_be_zero(target, value):
        return control.branch(
            target.flag, lambda: in_place(op, target.value, value), lambda: binary(op, target.absent, value)
        )
    if _may_be_zero(value, target):
        return control.branch(
            value.flag, lambda: in_place(op, target, value.value), lambda: in_place(op, target, value.absent)
        )
    target, value = present(target), present(value)
    if isinstance(target, Array):
        _update(op, target, operands.operand(value))
        return target
    if isinstance(target, List) and op in (ADD, MULTIPLY) and not isinstance(value, Array):
        if op is ADD:
            table.run("list.extend", target, value)
        else:
            lists.become(target, binary(op, target, value))
        return target
    if method := attributes.special(target, f"i{op.name}"):
        return calls.call(method, value)
    is_run_time_number = kind_of(value) and not is_constant((target, value))
    if is_run_time_number and (addend := addend_of(op, kind_of(target), value)) is not None:
        return scalars.add(target, addend, "accumulate")
    return binary(op, target, value)


def _update(op: Operator, target: Array, value: Value) -> None:
    addend = addend_of(op, target.kind, value)
    result = binary(op, target, value) if addend is None else addend
    arrays.check_cast(result, target)
    arrays.write(target, result, "set" if addend is None else "add_at")
