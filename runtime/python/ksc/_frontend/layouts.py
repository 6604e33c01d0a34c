"""Types. A layout says how a value comes apart into leaves, which are the scalars and tensors of the program.

Where paths meet, each path's value is described, and the layouts are unified. What is the same on all paths stays
`Fixed` and has no leaves. Each path then flattens its value, and one value is rebuilt from the leaves.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ksc._frontend import arrays, heap, scalars
from ksc._frontend.code import BOOL, INTEGER, Block, Code, Lam, Name, Type
from ksc._frontend.trace import bind, current, emit, emit_parts, nested
from ksc._frontend.values import (
    BLANK,
    Cell,
    Choice,
    Columns,
    List,
    Maybe,
    Record,
    Scalar,
    Size,
    Stale,
    Value,
    are_same_keys,
    is_same,
    kind_of,
    literal,
    noun,
)


@dataclass
class Leaves:
    """What values come apart into."""

    codes: list[Code] = field(default_factory=list)
    # For each cell that rebuilding makes, in its order, the cells that it stands for.
    sources: list[list[Cell]] = field(default_factory=list)


@dataclass
class Supply:
    """What values are rebuilt from."""

    names: Iterator[Name]
    cells: list[Cell] = field(default_factory=list)  # Those that were made.


class Layout:
    def types(self) -> list[Type]:
        return []

    def flatten(self, value: Value, leaves: Leaves) -> None:
        """The value may be BLANK."""

    def rebuild(self, supply: Supply) -> Value:
        return BLANK

    def is_changeable(self) -> bool:
        return False

    def noun(self) -> str:
        return "nothing"


@dataclass(frozen=True)
class Blank(Layout):
    """Of what is never read, such as the items of an empty list."""


@dataclass(frozen=True, eq=False)
class Fixed(Layout):
    """Of a value that is the same on every path."""

    value: Value
    otherwise: Layout | None = None  # What it is if another path differs.

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fixed) and is_same(self.value, other.value)

    def __hash__(self) -> int:
        return hash(type(self.value))

    def rebuild(self, supply: Supply) -> Value:
        return self.value

    def noun(self) -> str:
        return noun(self.value)


@dataclass(frozen=True)
class Broken(Layout):
    """Of a value that has no one type."""

    stale: Stale = field(compare=False)

    def rebuild(self, supply: Supply) -> Value:
        return self.stale


@dataclass(frozen=True)
class Number(Layout):
    kind: str
    is_numpy: bool | None = False
    is_natural: bool = False

    def types(self) -> list[Type]:
        return [Type(self.kind)]

    def flatten(self, value: Value, leaves: Leaves) -> None:
        leaves.codes.append(literal(scalars.convert(0 if value is BLANK else scalars.number(value), self.kind)))

    def rebuild(self, supply: Supply) -> Value:
        return Scalar(next(supply.names), self.is_numpy, 0 if self.is_natural else -math.inf)

    def noun(self) -> str:
        return noun(arrays.ZEROS[self.kind])


@dataclass(frozen=True)
class Dense(Layout):
    """Of an array."""

    kind: str
    shape: tuple[Size | None, ...]
    read_only: str = ""
    is_packed: bool = True  # Whether NumPy is sure to have it in one piece, in row-major order.

    def types(self) -> list[Type]:
        return [arrays.tensor_type(self.kind, len(self.shape))]

    def flatten(self, value: Value, leaves: Leaves) -> None:
        leaves.sources.append([] if value is BLANK else [value.buffer])
        if value is BLANK:
            value = arrays.full(tuple(0 if size is None else size for size in self.shape), arrays.ZEROS[self.kind])
        leaves.codes.append(arrays.tensor_of(value, self.kind))

    def rebuild(self, supply: Supply) -> Value:
        array = arrays.from_tensor(next(supply.names), self.shape)
        array.buffer.read_only = self.read_only
        array.buffer.is_row_major &= self.is_packed
        supply.cells.append(array.buffer)
        return array

    def is_changeable(self) -> bool:
        return True

    def noun(self) -> str:
        return f"an array of rank {len(self.shape)}{' of bools' * (self.kind == BOOL)}"


@dataclass(frozen=True)
class Group(Layout):
    """Of a tuple, a record, or a list whose length is known."""

    cls: type
    keys: tuple[Any, ...] | None  # A record's.
    parts: tuple[Layout, ...]

    def __eq__(self, other: object) -> bool:
        return type(other) is Group and self.has_places_of(other) and self.parts == other.parts

    def has_places_of(self, other: "Group") -> bool:
        """Whether the two differ only in what their parts are."""
        is_alike = self.cls is other.cls and len(self.parts) == len(other.parts) and self.keys == other.keys
        return is_alike and (not self.keys or are_same_keys(self.keys, other.keys or ()))

    def types(self) -> list[Type]:
        return [type for part in self.parts for type in part.types()]

    def flatten(self, value: Value, leaves: Leaves) -> None:
        if not issubclass(self.cls, tuple):
            leaves.sources.append([] if value is BLANK else [value])
        content = heap.load(value) if isinstance(value, Cell) else value
        for key, part in zip(self.keys or range(len(self.parts)), self.parts):
            part.flatten(BLANK if value is BLANK else content[key], leaves)

    def rebuild(self, supply: Supply) -> Value:
        if issubclass(self.cls, tuple):
            return tuple.__new__(self.cls, [part.rebuild(supply) for part in self.parts])
        cell = List(()) if self.keys is None else Record(self.cls, {})
        supply.cells.append(cell)
        parts = [part.rebuild(supply) for part in self.parts]
        cell.initial = tuple(parts) if self.keys is None else dict(zip(self.keys, parts))
        return cell

    def is_changeable(self) -> bool:
        return not issubclass(self.cls, tuple) or any(part.is_changeable() for part in self.parts)

    def noun(self) -> str:
        return f"a {self.cls.__name__} of {', '.join(map(str, self.keys)) if self.keys else len(self.parts)}"


@dataclass(frozen=True)
class Items(Group):
    """Of a list whose length is known."""

    repeated: Layout = field(default=Blank(), compare=False)  # What it is if another path differs in length.


@dataclass(frozen=True)
class Repeated(Layout):
    """Of a list as `Columns`."""

    element: Layout
    length: Size | None
    is_tight: bool = True
    is_owner: bool = True

    @property
    def has_count(self) -> bool:
        return not self.is_tight or not self.element.types()

    def types(self) -> list[Type]:
        return [Type(INTEGER)] * self.has_count + [type.in_vector() for type in self.element.types()]

    def flatten(self, value: Value, leaves: Leaves) -> None:
        if value is BLANK:
            length = 0 if self.length is None else self.length
            columns = tabulate(length, self.element, lambda _: BLANK)
        else:
            columns = as_columns(heap.load(value), self.element)
        leaves.sources += [[], []] if value is BLANK else [[value], list(heap.cells_in(value))[1:]]
        leaves.codes += [literal(columns.length)] * self.has_count
        leaves.codes += trimmed(columns).vectors if self.is_tight else columns.vectors

    def rebuild(self, supply: Supply) -> Value:
        length: Size | None = Scalar(next(supply.names), low=0) if self.has_count else None
        vectors = tuple(next(supply.names) for _ in self.element.types())
        if self.length is not None:
            length = self.length
        elif length is None:
            length = arrays.sizes_of(vectors[0])[0]
        items = List(Columns(self.element, vectors, length, self.is_tight, self.is_owner))
        supply.cells += [items, items.pool]
        return items

    def is_changeable(self) -> bool:
        return True

    def noun(self) -> str:
        return "a list"


def number_of(option: Value) -> int:
    options = current().options
    if not any(is_same(option, each) for each in options):
        options.append(option)
    return next(k for k, each in enumerate(options) if is_same(option, each))


@dataclass(frozen=True)
class OneOf(Layout):
    """Of a `Choice`."""

    numbers: frozenset[int]
    options: dict[int, Value] = field(compare=False)

    def types(self) -> list[Type]:
        return [Type(INTEGER)]

    def flatten(self, value: Value, leaves: Leaves) -> None:
        number = (
            value.number if isinstance(value, Choice) else min(self.numbers) if value is BLANK else number_of(value)
        )
        leaves.codes.append(literal(number))

    def rebuild(self, supply: Supply) -> Value:
        return Choice(Scalar(next(supply.names)), self.options)

    def noun(self) -> str:
        return noun(self.options[min(self.numbers)])


@dataclass(frozen=True)
class Optional(Layout):
    """Of a `Maybe`."""

    inner: Layout
    absent: Value

    def types(self) -> list[Type]:
        return [Type(BOOL), *self.inner.types()]

    def flatten(self, value: Value, leaves: Leaves) -> None:
        flag = value is not self.absent and value is not BLANK and not (kind_of(self.absent) and kind_of(value))
        if isinstance(value, Maybe) and value.absent == self.absent:
            flag, value = value.flag, value.value
        leaves.codes.append(literal(flag))
        self.inner.flatten(BLANK if flag is False else value, leaves)

    def rebuild(self, supply: Supply) -> Value:
        return Maybe(Scalar(next(supply.names)), self.inner.rebuild(supply), self.absent)

    def is_changeable(self) -> bool:
        return self.inner.is_changeable()

    def noun(self) -> str:
        return self.inner.noun()


def flatten(layout: Layout, value: Value) -> list[Code]:
    leaves = Leaves()
    layout.flatten(value, leaves)
    return leaves.codes


def rebuild(layout: Layout, names: Sequence[Name]) -> Value:
    return layout.rebuild(Supply(iter(names)))


def item_of(columns: Columns, index: Size) -> Value:
    """A copy that nothing else knows of."""
    return rebuild(columns.element, [arrays.element_of(vector, [index]) for vector in columns.vectors])


def collect(length: Size, index: Scalar, element: Layout, body: Block) -> Columns:
    """The body gives the leaves of an item."""
    types = [type.in_vector() for type in element.types()]
    code = ("build", literal(length), Lam([index.name], body))
    vectors = emit_parts(types, code if len(types) == 1 else ("unzip", code)) if types else []
    return Columns(element, tuple(vectors), length)


def tabulate(length: Size, element: Layout, item: Any) -> Columns:
    index = arrays.counter(length)
    with nested() as scope:
        scope.block.results = flatten(element, item(index))
    return collect(length, index, element, scope.block)


def as_columns(content: Any, element: Layout) -> Columns:
    """The content of a list, with items of a layout that serves for its own."""
    if isinstance(content, Columns):
        if content.element.types() == element.types():
            return content._replace(element=element)
        converted = tabulate(content.length, element, lambda index: item_of(content, index))
        return converted._replace(is_owner=content.is_owner)
    rows = [flatten(element, item) for item in content]
    vectors = []
    for k, type in enumerate(element.types()):
        vectors.append(Name(type.in_vector()))
        bind(vectors[-1:], ("Vec_init", *(row[k] for row in rows)) if rows else ("$dummy", str(type.in_vector())))
    return Columns(element, tuple(vectors), len(rows), True, heap.is_tree(content))


def trimmed(columns: Columns) -> Columns:
    if columns.is_tight:
        return columns
    vectors = tuple(emit(vector.type, "slice", "0", literal(columns.length), vector) for vector in columns.vectors)
    return columns._replace(vectors=vectors, is_tight=True)
