"""Reads and writes cells. A write gives the cell new content, and the old content is a value that never changes.

Aliases. Where paths meet, a variable may hold one array or another. It then gets a new cell, with a copy of the
content, which is an alias of both. A write to a cell makes its aliases stale, since they may or may not have changed:

    x = a if c else b
    x[0] = 1.0          # a and b are stale from here on
    return a[0]         # so this is refused, while `return x[0]` is not

Two buffers that swap names in a loop are never the same on one path, so they are not aliases of each other.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from ksc._frontend.trace import current, refuse
from ksc._frontend.values import Array, Cell, Columns, List, Maybe, Pool, Record, Stale, Value, Variable


def is_borrowed(cell: Cell) -> bool:
    """Whether its content is still that of its place in a list."""
    return cell.home is not None and cell not in current().heap


def peek(cell: Cell) -> Any:
    """Its content, even if that is stale."""
    heap = current().heap
    return heap[cell] if cell in heap else cell.home.load() if cell.home else cell.initial


def fresh(content: Any) -> Any:
    if isinstance(content, Stale):
        refuse(content.reason, content.kind)
    return content


def load(cell: Cell) -> Any:
    return fresh(peek(cell))


def assign(variable: Variable, value: Value) -> None:
    current().heap[variable] = value


def store(cell: Cell, content: Any) -> None:
    """Changes an object."""
    trace = current()
    reasons = sorted(each.read_only for each in cell.aliases if each.read_only)
    if cell.read_only or reasons:
        refuse(f"this writes to {cell.read_only}" if cell.read_only else f"this may write to {reasons[0]}")
    stale = Stale(
        f"this may have been changed through another name, at {trace.site.place}; "
        "give that name a copy of its own, as in `b = a.copy()`"
    )
    others = [each.owner if isinstance(each, Pool) else each for each in cell.aliases if _is_exposed(each)]
    kept = set(_lists_around(cell))
    if cell.home and kept:
        cell.home.store(cell, content)
    else:
        trace.heap[cell] = content
    trace.heap.update({each: stale for each in others if each not in kept})


def _is_exposed(cell: Cell) -> bool:
    """Whether it holds a copy of its own, which a write to an alias would leave behind."""
    if isinstance(cell, Pool):
        return not is_borrowed(cell.owner) and isinstance(peek(cell.owner), Columns)
    return not is_borrowed(cell)


def _lists_around(cell: Any) -> Iterator[Cell]:
    while is_borrowed(cell):
        cell = cell.home.owner
        yield cell


def with_aliases(cells: Iterable[Cell]) -> set[Cell]:
    return {each for cell in cells for each in (cell, *cell.aliases)}


def link(cell: Cell, others: Iterable[Cell]) -> None:
    """Makes them aliases of the cell, though not of each other."""
    for other in others:
        if other is not cell and other not in cell.aliases:
            cell.aliases.add(other)
            other.aliases.add(cell)
            for loop in current().loops:
                loop.note_link(cell, other)


def cells_in(value: Value) -> Iterator[Cell]:
    """All that can be changed through a value, as often as each occurs."""
    if isinstance(value, Array):
        yield value.buffer
    elif isinstance(value, Maybe):
        yield from cells_in(value.value)
    elif isinstance(value, List | Record):
        yield value
        content = peek(value)
        if isinstance(content, Columns):
            yield from [value.pool] if isinstance(value, List) and content.element.is_changeable() else []
        else:
            yield from cells_in(tuple(content.values()) if isinstance(content, dict) else content)
    elif isinstance(value, tuple):
        for part in value:
            yield from cells_in(part)


def is_tree(value: Value) -> bool:
    """Whether nothing that can be changed is in it twice."""
    cells = list(cells_in(value))
    if any(isinstance(cell, Pool) and not peek(cell.owner).is_owner for cell in cells):
        return False
    unique = set(cells)
    return len(unique) == len(cells) and all(unique.isdisjoint(cell.aliases) for cell in cells)


def protect(value: Value, reason: str) -> None:
    for cell in cells_in(value):
        cell.read_only = reason


def link_all(value: Value, others: set[Cell], with_each_other: bool) -> None:
    """For a value that was rebuilt from leaves, and may be any of the others."""
    cells = list(cells_in(value))
    for cell in cells:
        link(cell, [*others, *cells] if with_each_other else others)
