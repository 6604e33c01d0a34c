"""Functions with hand-written derivatives. Each becomes a definition, with a `[fwd f]` or a `[rev f]` beside it."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from ksc._frontend import calls, closures, control, heap, inference, layouts, tangents
from ksc._frontend.calls import Transformed
from ksc._frontend.code import FLOAT, Block, Call, Code, Definition, Lam, Name, Type, packed, packed_type
from ksc._frontend.layouts import Group, Layout
from ksc._frontend.trace import Scope, bind, current, entered, refuse
from ksc._frontend.values import Value

_ARGUMENT = "an argument of a function with a hand-written rule; write to a copy of it"


def _tangent_type(type: Type) -> Type:
    return type if type.kind == FLOAT else Type("(Tuple)", type.ranks)


def _zero(name: Name) -> Code:
    if not name.type.ranks:
        return "0.0" if name.type.kind == FLOAT else ("tuple",)
    element = Name(name.type.element())
    return "map", Lam([element], Block([], [_zero(element)])), name


def _parameter(definition: Definition, types: Sequence[Type]) -> list[Name]:
    """Adds one parameter, and takes it apart."""
    names = [Name(type) for type in types]
    definition.parameters.append(names[0] if len(names) == 1 else Name(Type(packed_type(list(types)))))
    if len(names) != 1:
        bind(names, definition.parameters[-1])
    return names


def _value(layout: Layout, names: Sequence[Name]) -> Value:
    value = layouts.rebuild(layout, names)
    heap.protect(value, _ARGUMENT)
    return value


def _tangent(definition: Definition, layout: Layout) -> Value:
    names = _parameter(definition, list(map(_tangent_type, layout.types())))
    return _value(tangents.tangent_layout(layout), tangents.floats_among(layout, names))


@contextlib.contextmanager
def _defining(definition: Definition) -> Iterator[None]:
    """A rule takes only the function's own parameters, so nothing else may be in scope."""
    trace = current()
    around = trace.outside.may_pass, trace.activations, trace.loops
    trace.outside.may_pass, trace.activations, trace.loops = False, [], []
    try:
        with entered(Scope(), dict(trace.heap)) as scope, control.checks_apart():
            definition.body = scope.block
            yield
    finally:
        trace.outside.may_pass, trace.activations, trace.loops = around


class Ruled(Transformed):
    def __init__(self, function: Any, rules: dict[str, Any]) -> None:
        super().__init__(function)
        self.rules = rules

    def apply(self, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        closure = calls.resolve(self.function)
        if not isinstance(closure, closures.Closure):
            refuse("only a function that is written in Python can have a hand-written rule")
        parameters = closure.bind(arguments, keywords)
        values = tuple(parameters.values())
        layout = inference.as_data(values, 0)
        key = self.function, layout
        if key not in current().ruled:
            self._define(key, closure, list(parameters), layout)
        definition, result, is_fresh = current().ruled[key]
        if result is None:  # The function calls itself, and its rule covers all of that.
            return closure.apply(arguments, keywords)
        value = tangents.result(result, Call(definition, layouts.flatten(layout, values)))
        if not is_fresh:
            heap.link_all(value, heap.with_aliases(heap.cells_in(values)), True)
        return value

    def _define(self, key: Any, closure: closures.Closure, names: list[str], layout: Layout) -> None:
        trace, definition = current(), Definition(closure.name, current().site)
        trace.ruled[key] = definition, None, False
        try:
            with _defining(definition):
                definition.parameters = [Name(type) for type in layout.types()]
                values = _value(layout, definition.parameters)
                value = closure.run(dict(zip(names, values)))
                result = inference.as_data(value, 0)
                definition.body.results, definition.result = layouts.flatten(result, value), packed_type(result.types())
                is_fresh = heap.is_tree((value, *values))
            trace.ruled[key] = definition, result, is_fresh
            for mode, function in self.rules.items():
                with _defining(rule := Definition(mode, trace.site)):
                    (self._forward if mode == "fwd" else self._reverse)(rule, function, layout, result)
                definition.rules[mode] = rule
        except BaseException:
            del trace.ruled[key]
            raise

    def _forward(self, rule: Definition, function: Value, layout: Layout, result: Layout) -> None:
        if any(type.kind != FLOAT and type.ranks for type in result.types()):
            refuse("a function with a `jvp` rule cannot return an array of ints or bools")
        values = _value(layout, _parameter(rule, layout.types()))
        change = calls.call(function, *values, *_tangent(rule, layout))
        floats = iter(tangents.flatten_tangent(tangents.tangent_layout(result), change))
        rule.body.results = [next(floats) if type.kind == FLOAT else ("tuple",) for type in result.types()]
        rule.result = packed_type(list(map(_tangent_type, result.types())))

    def _reverse(self, rule: Definition, function: Value, layout: Layout, result: Layout) -> None:
        assert isinstance(layout, Group)
        names = _parameter(rule, layout.types())
        values = _value(layout, names)
        slopes = calls.call(function, *values, _tangent(rule, result))
        slopes = (slopes,) if len(values) == 1 else slopes
        if not isinstance(slopes, tuple) or len(slopes) != len(values):
            refuse(f"a `vjp` rule must return a tuple of {len(values)}: a slope, or None, for each parameter")
        leaves, codes = iter(names), []
        for part, slope in zip(layout.parts, slopes):
            floats = iter(() if slope is None else tangents.flatten_tangent(tangents.tangent_layout(part), slope))
            for type, name in zip(part.types(), leaves):
                codes.append(next(floats, None) or _zero(name) if type.kind == FLOAT else _zero(name))
        rule.body.results, rule.result = [packed(codes)], packed_type(list(map(_tangent_type, layout.types())))
