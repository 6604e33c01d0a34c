"""Infers types: describes a value as a layout, and finds one layout for the values of several paths."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ksc._frontend import heap, scalars
from ksc._frontend.code import BOOL, FLOAT, INTEGER, Name
from ksc._frontend.dtypes import MIXED, is_mixed
from ksc._frontend.layouts import (
    Blank,
    Broken,
    Dense,
    Fixed,
    Group,
    Items,
    Layout,
    Number,
    OneOf,
    Optional,
    Repeated,
    number_of,
)
from ksc._frontend.trace import Mismatch, active
from ksc._frontend.values import (
    BLANK,
    UNBOUND,
    Array,
    Cell,
    Choice,
    Columns,
    List,
    Made,
    Maybe,
    Record,
    Scalar,
    Size,
    Stale,
    Value,
    kind_of,
    noun,
    widest,
)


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
        if isinstance(value, Choice):
            return self._scoped(OneOf(frozenset(value.options), value.options))
        if isinstance(value, tuple):
            return Group(type(value), None, tuple(map(self, value)))
        if not isinstance(value, Array | Cell):
            return None
        content = heap.peek(value.buffer if isinstance(value, Array) else value)
        if isinstance(content, Stale):
            return Broken(content)
        if isinstance(value, Array):
            read_only = value.read_only or MIXED * is_mixed(value)
            return Dense(value.kind, tuple(map(self._size, value.shape)), read_only, value.is_packed)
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
            case OneOf():
                return next(filter(None, map(first_broken, map(self, layout.options.values()))), layout)
            case Fixed():
                return self(layout.value)
        return layout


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
    for first, second, opened in ((opened_a, b, opened_b), (opened_b, a, opened_a)):
        if isinstance(first, Optional):  # Of an array or zero.
            inner = Blank() if _is_zero(second) else opened.inner if isinstance(opened, Optional) else second
            return Optional(unify(first.inner, inner), first.absent)
    return _unify_opened(opened_a, opened_b)


def _is_zero(layout: Layout) -> bool:
    return isinstance(layout, Fixed) and kind_of(layout.value) in (INTEGER, FLOAT) and bool(layout.value == 0)


def unify_arms(a: Layout, b: Layout) -> Layout:
    """For a branch, after which a total that starts as zero may or may not have become an array."""
    for zero, array in ((a, b), (b, a)):
        if _is_zero(zero) and isinstance(zero, Fixed) and isinstance(getattr(array, "otherwise", array), Dense):
            return Optional(array, zero.value)
    return unify(a, b)


def _unify_opened(a: Layout, b: Layout) -> Layout:
    match a, b:
        case (Broken(), _) | (_, Broken()):
            return a if isinstance(a, Broken) else b
        case Number(), Number() if a.kind == b.kind or all(x.kind != BOOL or x.is_numpy is False for x in (a, b)):
            kind = widest(a.kind, b.kind)
            return Number(kind, _common(a.is_numpy, b.is_numpy), kind != FLOAT and a.is_natural and b.is_natural)
        case Dense(), Dense() if len(a.shape) == len(b.shape) and (a.kind == BOOL) == (b.kind == BOOL):
            read_only = a.read_only or b.read_only or MIXED * (a.kind != b.kind)
            return Dense(
                widest(a.kind, b.kind), tuple(map(_common, a.shape, b.shape)), read_only, a.is_packed and b.is_packed
            )
        case Items(), Items() if len(a.parts) == len(b.parts):
            return Items(list, None, tuple(map(unify, a.parts, b.parts)), unify(a.repeated, b.repeated))
        case Items() | Repeated(), Items() | Repeated() if isinstance(a, Items) or isinstance(b, Items):
            return unify(a.repeated if isinstance(a, Items) else a, b.repeated if isinstance(b, Items) else b)
        case Group(), Group() if a.has_places_of(b):
            return Group(a.cls, a.keys, tuple(map(unify, a.parts, b.parts)))
        case Repeated(), Repeated():
            element = unify(a.element, b.element)
            is_tight, is_owner = a.is_tight and b.is_tight, a.is_owner and b.is_owner
            return first_broken(element) or Repeated(element, _common(a.length, b.length), is_tight, is_owner)
    trace = active.get(None)
    if trace and isinstance(a, Fixed | OneOf) and isinstance(b, Fixed | OneOf):
        first, second = ({number_of(x.value): x.value} if isinstance(x, Fixed) else x.options for x in (a, b))
        return OneOf(frozenset(first | second), first | second)
    reason = (
        f"this is {a.noun()} in one case and {b.noun()} in another{f', after {trace.site.place}' if trace else ''}; "
        "it must have one type, so give the two their own names, or start with a value of the final type"
    )
    return Broken(Stale(reason, Mismatch))
