"""Values as the points and the tangents of derivatives."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ksc._frontend import arrays, heap, layouts, operands, scalars, sequences
from ksc._frontend.code import FLOAT, Code, Name, Type
from ksc._frontend.layouts import Dense, Fixed, Group, Layout, Number, Optional, Repeated
from ksc._frontend.trace import bind, emit_parts, fail, nested, refuse
from ksc._frontend.values import BLANK, Array, Columns, List, Record, Value, kind_of, noun


def tangent_layout(layout: Layout) -> Layout:
    """Its leaves are the Floats among those of the layout. Whatever holds none has the tangent None."""
    match layout:
        case Number(kind=kind) | Dense(kind=kind) if kind == FLOAT:
            return Dense(kind, layout.shape) if isinstance(layout, Dense) else Number(kind)
        case Group():
            return Group(layout.cls, layout.keys, tuple(map(tangent_layout, layout.parts)))
        case Repeated() if (element := tangent_layout(layout.element)).types():
            return replace(layout, element=element, is_owner=True)
        case Optional():
            refuse("this may be None, so it has no derivative; test for None first")
    return Fixed(None)


def floats_among(layout: Layout, leaves: Sequence[Code]) -> list[Code]:
    return [leaf for leaf, type in zip(leaves, layout.types()) if type.kind == FLOAT]


def named_leaves(layout: Layout, value: Value) -> list[Name]:
    names = []
    for type, code in zip(layout.types(), layouts.flatten(layout, value)):
        names.append(code if isinstance(code, Name) else Name(type))
        if names[-1] is not code:
            bind(names[-1:], code)
    return names


def flatten_tangent(layout: Layout, tangent: Value) -> list[Code]:
    """The layout is the tangent's. None stands for zeros, where their sizes are known."""
    tangent = scalars.present(tangent)
    if not layout.types() or (tangent is None and isinstance(layout, Number)):
        return layouts.flatten(layout, BLANK)
    if isinstance(layout, Group) and isinstance(tangent, tuple | List | Record):
        parts = [heap.load(tangent).get(key) for key in layout.keys or ()] if isinstance(tangent, Record) else None
        pairs = zip(layout.parts, parts or sequences.items_of(tangent, len(layout.parts)))
        return [code for part, each in pairs for code in flatten_tangent(part, each)]
    if isinstance(layout, Repeated) and isinstance(tangent, List):
        steps = sequences.steps_of(tangent)
        index = arrays.counter(steps.length)
        with nested() as scope:
            scope.block.results = flatten_tangent(layout.element, steps.at(index))
        return list(layouts.collect(steps.length, index, layout.element, scope.block).vectors)
    tangent = operands.operand(tangent) if tangent is not None else None
    if tangent is None or len(getattr(tangent, "shape", ())) != len(getattr(layout, "shape", ())):
        fail(TypeError, f"a tangent is {noun(tangent)}, but its value is {layout.noun()}")
    return layouts.flatten(layout, operands.as_array(tangent) if isinstance(layout, Dense) else tangent)


def result(layout: Layout, code: Code) -> Value:
    types: list[Type] = layout.types()
    return layouts.rebuild(layout, emit_parts(types, code) if types else [])


def map_leaves(function: Callable[[Value], Value], value: Value) -> Value:
    """A value of the same structure, with the function applied to each number and array."""
    value = scalars.present(value)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), [map_leaves(function, part) for part in value])
    if isinstance(value, Record):
        return Record(value.cls, {key: map_leaves(function, part) for key, part in heap.load(value).items()})
    if isinstance(value, List):
        if isinstance(heap.load(value), Columns) and not isinstance(sequences.length(value), int):
            refuse("the length of this list must be known when compiling; use an array")
        return List(tuple(map_leaves(function, item) for item in sequences.items_of(value)))
    return function(value) if isinstance(value, Array) or kind_of(value) else value


def leaves_of(value: Value) -> list[Value]:
    found: list[Value] = []
    map_leaves(found.append, value)
    return found


def with_leaves(value: Value, leaves: Iterator[Value]) -> Value:
    return map_leaves(lambda _: next(leaves), value)
