"""Source text that keeps the type of each expression in it, for the shrinker."""

from collections.abc import Sequence
from dataclasses import dataclass

from ks_types import BOOL, FLOAT, INTEGER, Opaque, Tensor, Tuple, Type


@dataclass(frozen=True)
class Expression:
    type: Type | None  # None for a declaration.
    template: str  # With `{}` for each child.
    children: tuple = ()

    def __str__(self) -> str:
        return self.template.format(*self.children)


def form(type_: Type | None, template: str, *children: Expression) -> Expression:
    return Expression(type_, template, children)


def apply(type_: Type | None, function: str, *arguments: Expression) -> Expression:
    return form(type_, f"({function}{' {}' * len(arguments)})", *arguments)


def index_text(coordinates: Sequence) -> str:
    """An index or a size, from its part for each axis."""
    joined = " ".join(map(str, coordinates))
    return joined if len(coordinates) == 1 else f"(tuple {joined})"


def index_form(coordinates: Sequence) -> Expression:
    return coordinates[0] if len(coordinates) == 1 else apply(None, "tuple", *coordinates)


def simplest(type_: Type) -> Expression:
    if isinstance(type_, Opaque):
        return form(type_, type_.simplest)
    if isinstance(type_, Tuple):
        return apply(type_, "tuple", *map(simplest, type_.parts))
    if isinstance(type_, Tensor):
        return apply(type_, f"constVec {index_text([size or 2 for size in type_.sizes])}", simplest(type_.element))
    return form(type_, {FLOAT: "0.5", INTEGER: "1", BOOL: "true"}[type_])
