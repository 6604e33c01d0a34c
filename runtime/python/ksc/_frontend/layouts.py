"""Types. A layout says how a value comes apart into leaves, which are the scalars and tensors of the program.

Where paths meet, each path's value is described, and the layouts are unified. What is the same on all paths stays
`Fixed` and has no leaves. Each path then flattens its value, and one value is rebuilt from the leaves.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ksc._frontend import arrays, heap, scalars
from ksc._frontend.code import BOOL, FLOAT, INTEGER, Block, Code, Lam, Name, Type
from ksc._frontend.trace import Mismatch, active, bind, emit, emit_parts, nested
from ksc._frontend.values import (
    BLANK,
    UNBOUND,
    Array,
    Cell,
    Columns,
    List,
    Made,
    Maybe,
    Record,
    Scalar,
    Size,
    Stale,
    Value,
    is_same,
    kind_of,
    literal,
    noun,
    widest,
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
        length = (
            self.length if self.length is not None else arrays.sizes_of(vectors[0])[0] if length is None else length
        )
        items = List(Columns(self.element, vectors, length, self.is_tight, self.is_owner))
        supply.cells += [items, items.pool]
        return items

    def is_changeable(self) -> bool:
        return True

    def noun(self) -> str:
        return "a list"


@dataclass(frozen=True)
class Optional(Layout):
    """Of what may be None or UNBOUND."""

    inner: Layout
    absent: Value

    def types(self) -> list[Type]:
        return [Type(BOOL), *self.inner.types()]

    def flatten(self, value: Value, leaves: Leaves) -> None:
        flag = value is not self.absent and value is not BLANK
        if isinstance(value, Maybe) and value.absent is self.absent:
            flag, value = value.flag, value.value
        leaves.codes.append(literal(flag))
        self.inner.flatten(BLANK if flag is False else value, leaves)

    def rebuild(self, supply: Supply) -> Value:
        return Maybe(Scalar(next(supply.names)), self.inner.rebuild(supply), self.absent)

    def is_changeable(self) -> bool:
        return self.inner.is_changeable()

    def noun(self) -> str:
        return self.inner.noun()


class Describer:
    """Whatever is older than the horizon is in scope where the layout is used.

    If values are to be kept as data, as in a list, then no number or object is `Fixed`, and no list has room to spare.
    """

    def __init__(self, horizon: float = math.inf, as_data: bool = False) -> None:
        self.horizon, self.as_data = horizon, as_data

    def __call__(self, value: Value) -> Layout:
        if value is BLANK:
            return Blank()
        if isinstance(value, Stale):
            return Broken(value)
        layout = self.opened(value)
        if isinstance(value, tuple) or (self.as_data and layout and value is not None):
            return layout or Blank()
        if self._is_in_scope(value):
            return Fixed(value, layout)
        return layout or Broken(Stale(f"this is {noun(value)} that depends on the path taken, which is not supported"))

    def opened(self, value: Value) -> Layout | None:
        """The layout that would serve for other such values too."""
        if kind := kind_of(value):
            return Number(kind, scalars.is_numpy(value), kind != FLOAT and bool(scalars.bounds(value)[0] >= 0))
        if value is None or value is UNBOUND:
            return Optional(Blank(), value)
        if isinstance(value, Maybe):
            return Optional(self(value.value), value.absent)
        if isinstance(value, tuple):
            return Group(type(value), None, tuple(map(self, value)))
        if not isinstance(value, Array | Cell):
            return None
        content = heap.peek(value.buffer if isinstance(value, Array) else value)
        if isinstance(content, Stale):
            return Broken(content)
        if isinstance(value, Array):
            return Dense(value.kind, tuple(map(self._size, value.shape)), value.read_only, value.is_packed)
        if isinstance(value, Record):
            return Group(value.cls, tuple(content), tuple(map(self, content.values())))
        if not isinstance(value, List):
            return None
        if isinstance(content, Columns):
            is_tight = content.is_tight or self.as_data
            return Repeated(self._scoped(content.element), self._size(content.length), is_tight, content.is_owner)
        return Items(list, None, tuple(map(self, content)), self.repeated(content))

    def repeated(self, items: Sequence[Value]) -> Layout:
        element: Layout = Blank()
        for item in items:
            element = unify(element, Describer(self.horizon, True)(item))
        if broken := first_broken(element):
            return broken
        return Repeated(element, len(items), True, heap.is_tree(tuple(items)))

    def _is_in_scope(self, value: Value) -> bool:
        if isinstance(value, slice):
            return all(map(self._is_in_scope, (value.start, value.stop, value.step)))
        made = value.name if isinstance(value, Scalar) else value
        return not isinstance(made, Name | Made) or made.serial < self.horizon

    def _size(self, size: Size | None) -> Size | None:
        return size if self._is_in_scope(size) else None

    def _scoped(self, layout: Layout) -> Layout:
        """Less the sizes that are out of scope."""
        match layout:
            case Dense():
                return replace(layout, shape=tuple(map(self._size, layout.shape)))
            case Items():
                parts = tuple(map(self._scoped, layout.parts))
                return replace(layout, parts=parts, repeated=self._scoped(layout.repeated))
            case Group():
                return replace(layout, parts=tuple(map(self._scoped, layout.parts)))
            case Repeated():
                return replace(layout, element=self._scoped(layout.element), length=self._size(layout.length))
            case Optional():
                return replace(layout, inner=self._scoped(layout.inner))
            case Fixed():
                return self(layout.value)
        return layout


@dataclass(frozen=True)
class Items(Group):
    """Of a list whose length is known."""

    repeated: Layout = field(default=Blank(), compare=False)  # What it is if another path differs in length.


def as_data(value: Value, horizon: float = math.inf) -> Layout:
    """Refuses a value that cannot be kept as data."""
    return whole(Describer(horizon, True)(value))


def first_broken(layout: Layout) -> Broken | None:
    match layout:
        case Broken():
            return layout
        case Group():
            return next(filter(None, map(first_broken, layout.parts)), None)
        case Repeated(element=inner) | Optional(inner=inner):
            return first_broken(inner)
    return None


def whole(layout: Layout) -> Layout:
    if broken := first_broken(layout):
        heap.fresh(broken.stale)
    return layout


def _common(a: Any, b: Any) -> Any:
    return a if a == b else None


def unify(a: Layout, b: Layout) -> Layout:
    """A layout that serves for the values of both."""
    if isinstance(a, Blank) or isinstance(b, Broken):
        return b
    if (isinstance(b, Blank | Fixed) and (a == b or isinstance(b, Blank))) or isinstance(a, Broken):
        return a
    opened_a, opened_b = (each.otherwise or each if isinstance(each, Fixed) else each for each in (a, b))
    for absent in (UNBOUND, None):
        is_optional = [isinstance(each, Optional) and each.absent is absent for each in (opened_a, opened_b)]
        if any(is_optional):
            inner_a = opened_a.inner if is_optional[0] and isinstance(opened_a, Optional) else a
            inner_b = opened_b.inner if is_optional[1] and isinstance(opened_b, Optional) else b
            return Optional(unify(inner_a, inner_b), absent)
    return _unify_opened(opened_a, opened_b)


def _unify_opened(a: Layout, b: Layout) -> Layout:
    match a, b:
        case (Broken(), _) | (_, Broken()):
            return a if isinstance(a, Broken) else b
        case Number(), Number() if a.kind == b.kind or all(x.kind != BOOL or x.is_numpy is False for x in (a, b)):
            kind = widest(a.kind, b.kind)
            return Number(kind, _common(a.is_numpy, b.is_numpy), kind != FLOAT and a.is_natural and b.is_natural)
        case Dense(), Dense() if len(a.shape) == len(b.shape) and (a.kind == BOOL) == (b.kind == BOOL):
            mixed = "an array whose dtype depends on the path taken; give it one dtype from the start"
            read_only = a.read_only or b.read_only or mixed * (a.kind != b.kind)
            return Dense(
                widest(a.kind, b.kind), tuple(map(_common, a.shape, b.shape)), read_only, a.is_packed and b.is_packed
            )
        case Items(), Items() if len(a.parts) == len(b.parts):
            return Items(list, None, tuple(map(unify, a.parts, b.parts)), unify(a.repeated, b.repeated))
        case Items() | Repeated(), Items() | Repeated() if isinstance(a, Items) or isinstance(b, Items):
            return unify(a.repeated if isinstance(a, Items) else a, b.repeated if isinstance(b, Items) else b)
        case Group(), Group() if (a.cls, a.keys, len(a.parts)) == (b.cls, b.keys, len(b.parts)):
            return Group(a.cls, a.keys, tuple(map(unify, a.parts, b.parts)))
        case Repeated(), Repeated():
            element = unify(a.element, b.element)
            is_tight, is_owner = a.is_tight and b.is_tight, a.is_owner and b.is_owner
            return first_broken(element) or Repeated(element, _common(a.length, b.length), is_tight, is_owner)
    if isinstance(a, Fixed) and isinstance(b, Fixed):
        advice = "use it inside each branch, or keep an int or a bool that picks it"
        return Broken(Stale(f"this is {a.noun()} that is not known when compiling; {advice}", Mismatch))
    trace = active.get(None)
    reason = (
        f"this is {a.noun()} in one case and {b.noun()} in another{f', after {trace.site.place}' if trace else ''}; "
        "it must have one type, so give the two their own names, or start with a value of the final type"
    )
    return Broken(Stale(reason, Mismatch))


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
