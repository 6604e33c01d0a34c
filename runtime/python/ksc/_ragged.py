"""Ragged tensors. Inside the package one is a pair: its outer sizes, and a flat tuple of its rows.

No other value is a tuple there. The tensors and scalars that remain when rows are taken apart are called atoms.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

# For each value, None if it is an atom, and else its outer sizes and the layout of its rows.
Layout = tuple["tuple[tuple[int, ...], Layout] | None", ...]


def layout_of(values: Sequence[Any]) -> Layout:
    return tuple([(value[0], layout_of(value[1])) if type(value) is tuple else None for value in values])


def atoms_of(values: Sequence[Any]) -> list[Any]:
    atoms = []
    for value in values:
        if type(value) is tuple:
            atoms += atoms_of(value[1])
        else:
            atoms.append(value)
    return atoms


def from_atoms(layout: Layout, atoms: Iterator[Any]) -> list[Any]:
    return [(rows[0], tuple(from_atoms(rows[1], atoms))) if rows else next(atoms) for rows in layout]


def atoms_like(layout: Layout, values: Sequence[Any]) -> list[Any]:
    """Splits values as those of the layout were split, though they may be dense where those were rows, or None."""
    atoms = []
    for rows, value in zip(layout, values):
        if rows is None:
            atoms.append(value)
        elif value is None:
            atoms += atoms_like(rows[1], [None] * len(rows[1]))
        else:
            atoms += atoms_like(rows[1], value[1] if type(value) is tuple else value.flatten(0, len(rows[0]) - 1))
    return atoms


def map_atoms(function: Callable[[Any], Any], value: Any) -> Any:
    if type(value) is tuple:
        return value[0], tuple(map_atoms(function, row) for row in value[1])
    return function(value)


def is_stack(value: Any) -> bool:
    """Whether a ragged value is a list of rectangular layers."""
    sizes, rows = value
    return len(sizes) == 1 and bool(rows) and not any(layout_of(rows))


def extent_of_stack(value: Any) -> tuple[Any, ...]:
    """Each size is that of the layer in which it is largest."""
    sizes, rows = value
    return *sizes, *map(max, zip(*(row.shape for row in rows)))


def to_lists(value: Any) -> Any:
    """As the user sees it."""
    if type(value) is not tuple:
        return value
    sizes, rows = value
    if len(sizes) == 1:
        return [to_lists(row) for row in rows]
    step = math.prod(sizes[1:])
    return [to_lists((sizes[1:], rows[k * step : (k + 1) * step])) for k in range(sizes[0])]
