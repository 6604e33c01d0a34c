"""Python's built-in functions of numbers, types and objects."""

import ast
import collections.abc
from collections.abc import Callable
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy

from ksc._frontend import attributes, calls, control, heap, operators, scalars
from ksc._frontend.code import BOOL, FLOAT, INTEGER
from ksc._frontend.library import elementwise
from ksc._frontend.library.table import add, implements
from ksc._frontend.scalars import present
from ksc._frontend.sequences import Range
from ksc._frontend.trace import current, refuse
from ksc._frontend.values import (
    BLANK,
    Array,
    Choice,
    Function,
    List,
    Maybe,
    Record,
    Scalar,
    Value,
    is_constant,
    is_instance,
    kind_of,
)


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
    if isinstance(value, Choice):
        return control.cases(value, lambda option: _isinstance(option, classes))
    if isinstance(value, Maybe):
        return control.branch(
            value.flag, lambda: _isinstance(value.value, classes), lambda: isinstance(value.absent, classes)
        )
    return issubclass(_class_of(heap.fresh(value)), classes)


@implements("builtins.hasattr")
def _hasattr(owner: Value, name: Value) -> Value:
    owner = present(owner)
    if is_instance(owner) and name in heap.load(owner):
        return True
    if is_constant(owner) and not isinstance(owner, tuple):
        return current().outside.has_attribute(owner, name)
    if not hasattr(_class_of(owner), name) and attributes.special(owner, "getattr"):
        refuse("a class with `__getattr__` cannot be asked whether it has an attribute; read the attribute")
    return hasattr(_class_of(owner), name)


@implements("builtins.getattr")
def _getattr(owner: Value, name: Value, default: Value = BLANK) -> Value:
    return attributes.get(owner, name) if default is BLANK or _hasattr(owner, name) else default


add("ksc.force_attribute", lambda owner, name, value: attributes.put(owner, name, value, is_forced=True))
add("builtins.setattr", lambda owner, name, value: attributes.put(owner, name, value))
add("types.SimpleNamespace", lambda **fields: Record(SimpleNamespace, fields))
add("builtins.type", lambda value: _class_of(present(value)))
add("builtins.callable", lambda value: _isinstance(value, collections.abc.Callable))
add("functools.partial", lambda function, /, *arguments, **keywords: calls.Partial(function, arguments, keywords))
add("ksc.nothing", lambda: None)
add("ksc.function", lambda python: python)
add("ksc.is_known_to_be", lambda value, constant: is_constant(value) and value == constant)
