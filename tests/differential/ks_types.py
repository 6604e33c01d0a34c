"""The language's types, and values of them as `ksc call` reads and writes them: nested lists."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Size:
    """A literal or a variable that gives an axis its size."""

    text: str
    at_most: int
    positive: bool

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False)  # There is one of each, and comparing them must be quick.
class Scalar:
    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Tuple:
    parts: tuple[Type, ...]

    def __str__(self) -> str:
        return f"({' '.join(['Tuple', *map(str, self.parts)])})"


@dataclass(frozen=True)
class Tensor:
    sizes: Sizes  # None where any size will do.
    element: Type

    def __str__(self) -> str:
        return f"(Tensor {len(self.sizes)} {self.element})"


@dataclass(frozen=True)
class Opaque:
    """A type that only its generator knows, by the simplest expression that has it."""

    simplest: str


Type = Scalar | Tuple | Tensor | Opaque
Sizes = Sequence[Size | None]
Value = float | int | bool | str | list

FLOAT, INTEGER, BOOL, STRING = map(Scalar, ["Float", "Integer", "Bool", "String"])
UNIT = Tuple(())


def tuple_of(*parts: Type) -> Tuple:
    return Tuple(parts)


def vec(element: Type, size: Size | None = None) -> Tensor:
    return Tensor((size,), element)


def argument_type(parameter_types: Sequence[Type]) -> Type:
    return parameter_types[0] if len(parameter_types) == 1 else tuple_of(*parameter_types)


def map_scalars(type_: Type, replace: Callable) -> Type:
    if isinstance(type_, Tuple):
        return tuple_of(*(map_scalars(part, replace) for part in type_.parts))
    if isinstance(type_, Tensor):
        return Tensor(type_.sizes, map_scalars(type_.element, replace))
    return replace(type_)


def tangent(type_: Type) -> Type:
    return map_scalars(type_, lambda scalar: FLOAT if scalar == FLOAT else UNIT)


def inner_types(type_: Type) -> Iterator[Type]:
    """The type and every type inside it."""
    yield type_
    if isinstance(type_, Tensor):
        yield from inner_types(type_.element)
    elif isinstance(type_, Tuple):
        for part in type_.parts:
            yield from inner_types(part)


def holds(type_: Type, wanted: Type) -> bool:
    return wanted in inner_types(type_)


def has_known_sizes(type_: Type) -> bool:
    return all(None not in inner.sizes for inner in inner_types(type_) if isinstance(inner, Tensor))


def fits(have: Type, want: Type) -> bool:
    if isinstance(have, Tuple) and isinstance(want, Tuple) and len(have.parts) == len(want.parts):
        return all(map(fits, have.parts, want.parts))
    if isinstance(have, Tensor) and isinstance(want, Tensor) and len(have.sizes) == len(want.sizes):
        sizes_fit = all(wanted in (None, size) for size, wanted in zip(have.sizes, want.sizes))
        return sizes_fit and fits(have.element, want.element)
    return have == want


def inner_axes(tensor: Tensor) -> Type:
    """The type of one item of the list that holds the tensor."""
    return Tensor(tensor.sizes[1:], tensor.element) if len(tensor.sizes) > 1 else tensor.element


def map_values(type_: Type, replace: Callable, *values: Value) -> Value:
    """Calls `replace(scalar_type, *scalars)` part by part. Raises ValueError if the values differ in shape."""
    if isinstance(type_, Tuple):
        return [map_values(part, replace, *items) for part, *items in zip(type_.parts, *values, strict=True)]
    if isinstance(type_, Tensor):
        item_type = inner_axes(type_)
        if isinstance(item_type, Scalar):  # Most of a test's own time is spent here.
            return [replace(item_type, *items) for items in zip(*values, strict=True)]
        return [map_values(item_type, replace, *items) for items in zip(*values, strict=True)]
    return replace(type_, *values)


def scalars(type_: Type, *values: Value) -> list[tuple]:
    """A tuple for each position: its scalar type, then what each value has there."""
    found = []
    map_values(type_, lambda *position: found.append(position), *values)
    return found


def floats(type_: Type, value: Value) -> list[float]:
    return [number for scalar, number in scalars(type_, value) if scalar == FLOAT]


def dense_shape(type_: Type, value: Value) -> tuple:
    """Raises ValueError if the value is ragged."""
    if isinstance(type_, Tuple):
        return tuple(dense_shape(part, item) for part, item in zip(type_.parts, value))
    if not isinstance(type_, Tensor):
        return ()
    if isinstance(inner_axes(type_), Scalar):
        return len(value), ()
    [row] = {dense_shape(inner_axes(type_), item) for item in value} or [()]
    return len(value), row


def is_ragged(type_: Type, value: Value) -> bool:
    try:
        dense_shape(type_, value)
    except ValueError:
        return True
    return False
