"""Functions of floats that apply to each element of their arguments."""

import ast
from collections.abc import Sequence
from types import FunctionType
from typing import Any

from ksc._error import Error
from ksc._frontend import arrays, calls, control, operands, scalars, source, translation
from ksc._frontend.calls import Transformed
from ksc._frontend.code import FLOAT, Name
from ksc._frontend.layouts import Fixed
from ksc._frontend.outside import Outside
from ksc._frontend.source import Site
from ksc._frontend.trace import current, refuse, splice
from ksc._frontend.values import Array, Maybe, Scalar, Value, kind_of, noun


class Broadcast(Transformed):
    """It reads each name from outside once, and keeps it in `once`."""

    def __init__(self, function: FunctionType, once: dict[Any, Any]) -> None:
        super().__init__(function)
        self.once = once

    def _on_floats(self, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        trace = current()
        around = trace.outside.once, trace.is_elementwise
        trace.outside.once, trace.is_elementwise = self.once, True
        try:
            result = calls.apply(self.function, arguments, keywords)
        finally:
            trace.outside.once, trace.is_elementwise = around
        if result is None or isinstance(result, Maybe):
            refuse("this function can end without returning a float")
        if not kind_of(scalars.present(result)):
            refuse(f"this function returns {noun(result)}, but an elementwise one must return a float")
        return scalars.with_origin(scalars.convert(result, FLOAT), False)

    def apply(self, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        def on_elements(*elements: Value) -> Value:
            floats = [scalars.with_origin(scalars.convert(each, FLOAT), False) for each in elements]
            return self._on_floats(floats[: len(arguments)], dict(zip(keywords, floats[len(arguments) :])))

        def in_loop(*elements: Value) -> Value:
            with control.pure("an elementwise function can change only what it makes") as scope:
                result = on_elements(*elements)
            splice(scope)
            return result

        given = list(map(operands.operand, [*arguments, *keywords.values()]))
        if any(isinstance(each, Array) for each in given):
            return operands.map_elements(in_loop, *given)
        return on_elements(*given)


def read_once(function: FunctionType) -> dict[Any, Any]:
    """What the function has read before it starts: its own name, if that is about to hold what its decorator gives."""
    file, node = source.read(function.__code__)
    if variadic := node.args.vararg or node.args.kwarg:
        raise Error(Site(file, variadic).report("each parameter must have a name of its own"))
    is_method = any(isinstance(each, ast.ClassDef) and node in each.body for each in ast.walk(file.module))
    if is_method or not getattr(node, "decorator_list", None):
        return {}
    return {(function, function.__code__.co_name): (None, Fixed(function))}


def translate(function: FunctionType, once: dict[Any, Any], is_vector: Sequence[bool]) -> translation.Translation:
    """For each parameter, whether it is a vector. The caller makes sure that those have one size."""
    file, node = source.read(function.__code__)
    declared = [each.arg for each in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)]
    count = len(declared) - len(node.args.kwonlyargs)
    with translation.tracing(Site(file, node), Outside(may_pass=False), None) as trace:
        parameters = [Name(arrays.tensor_type(FLOAT, vector), name) for name, vector in zip(declared, is_vector)]
        shape = next((arrays.sizes_of(each) for each in parameters if each.type.ranks), ())
        values = [arrays.from_tensor(each, shape) if each.type.ranks else Scalar(each) for each in parameters]
        keywords = dict(zip(declared[count:], values[count:]))
        return translation.finish(
            trace, function.__name__, parameters, lambda: Broadcast(function, once).apply(values[:count], keywords)
        )
