"""Lists. One holds its items as a tuple for as long as each place in it is known, and after that as `Columns`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from ksc._frontend import arrays, control, heap, inference, layouts, scalars, spans
from ksc._frontend.code import INTEGER, Name, Type, next_serial
from ksc._frontend.inference import Describer
from ksc._frontend.layouts import Blank, Group, Layout, Number, Repeated
from ksc._frontend.trace import bind, current, emit, fail, refuse
from ksc._frontend.values import Array, Cell, Columns, List, Maybe, Record, Scalar, Size, Stale, Value, literal

_MOST_WRITTEN_OUT = 16


def length(items: List) -> Size:
    content = heap.load(items)
    return content.length if isinstance(content, Columns) else len(content)


def element_layout(content: Any) -> Layout:
    if isinstance(content, Columns):
        layout: Layout = content.element
        return layout
    repeated = inference.whole(Describer().repeated(content))
    assert isinstance(repeated, Repeated)
    return repeated.element


def columns_of(items: List, *others: Layout) -> Columns:
    """Its content, in a layout that serves for the others too."""
    content = heap.load(items)
    element = element_layout(content)
    for other in others:
        element = inference.whole(inference.unify(element, other))
    if not isinstance(content, Columns):
        heap.link(items.pool, heap.with_aliases(heap.cells_in(content)))
    return layouts.as_columns(content, element)


def _places(value: Value, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Cell]]:
    """The cells in an item that was just rebuilt, each with the keys that lead to it."""
    if isinstance(value, Maybe):
        yield from _places(value.value, path)
    if isinstance(value, Array | Cell):
        yield path, value.buffer if isinstance(value, Array) else value
    parts = value.initial if isinstance(value, Cell) else value
    if isinstance(parts, dict | tuple) and not isinstance(parts, Columns):
        for key, part in parts.items() if isinstance(parts, dict) else enumerate(parts):
            yield from _places(part, (*path, key))


@dataclass(frozen=True)
class _Place:
    """The home of an object that was read from a list, so that a write to it is a write to that list."""

    owner: List
    index: Size
    path: tuple[Any, ...]

    def load(self) -> Any:
        if isinstance(stale := heap.peek(self.owner), Stale):
            return stale
        cell = dict(_places(_borrow(self.owner, self.index))).get(self.path)
        return cell.initial if cell else Stale("this was in a list that has since changed its length; read it again")

    def store(self, cell: Cell, content: Any) -> None:
        columns, root = columns_of(self.owner), _root(self.owner)
        if not columns.is_owner:
            refuse("this list may hold one object twice, so its items cannot be written; make each of them anew")
        item = layouts.item_of(columns, self.index)
        dict(_places(item))[self.path].initial = content
        changed = _with_item(self.owner, self.index, item)
        parts = content.items() if isinstance(content, dict) else enumerate(content) if type(content) is tuple else ()
        for key, part in parts:
            if not _is_at(part, _Place(self.owner, self.index, (*self.path, key))):
                changed = _admit(root, changed, part)
        if isinstance(cell, List):
            heap.link(root.pool, cell.pool.aliases)
        heap.store(self.owner, changed)


def _is_at(value: Value, place: _Place) -> bool:
    """Whether all the objects in the value were read from that place, and are still there."""
    if isinstance(value, tuple):
        return all(_is_at(part, replace(place, path=(*place.path, k))) for k, part in enumerate(value))
    cell = value.buffer if isinstance(value, Array) and value.locate is None else value
    return (heap.is_borrowed(cell) and cell.home == place) if isinstance(cell, Cell) else not any(heap.cells_in(value))


def _root(items: Any) -> List:
    return _root(items.home.owner) if heap.is_borrowed(items) else items  # type: ignore[no-any-return]


def _depth(cell: Any) -> int:
    return 1 + len(cell.home.path) + _depth(cell.home.owner) if heap.is_borrowed(cell) else 0


def _borrow(items: List, index: Size) -> Value:
    item, root = layouts.item_of(columns_of(items), index), _root(items)
    reach = heap.with_aliases([root.pool])
    for path, cell in list(_places(item)):
        cell.home = _Place(items, index, path)
        for each in (cell, cell.pool) if isinstance(cell, List) else (cell,):
            heap.link(each, (other for other in reach if not heap.is_borrowed(getattr(other, "owner", other))))
        root.borrowed.append(cell)
        current().scope.known["borrowed", cell] = []
    return item


def release(container: Cell) -> None:
    """Before the objects in it move or are replaced, those that were read from a list get contents of their own."""
    trace, root, depth = current(), _root(container), _depth(container)
    # Any that is not known was read on a path that has ended.
    cells = [cell for cell in getattr(root, "borrowed", ()) if ("borrowed", cell) in trace.scope.known]
    released = [cell for cell in cells if _depth(cell) > depth]
    count = len(getattr(root, "borrowed", ()))
    contents = {cell: heap.peek(cell) for cell in released}
    # Reading a content borrows the objects inside it, which leave with it.
    contents |= {cell: cell.initial for cell in getattr(root, "borrowed", ())[count:] if _depth(cell) > depth}
    trace.heap.update(contents)
    for cell in contents:
        heap.link(cell, [*contents, *(each.pool for each in contents if isinstance(each, List))])


def item_at(items: List, index: Size) -> Value:
    """The index is in range, or the program finds that it is not."""
    content = heap.load(items)
    if isinstance(index, int) and not isinstance(content, Columns):
        return content[index]
    if isinstance(element_layout(content), Blank):
        fail(IndexError, "this list is empty")
    return _borrow(items, index)


def get(items: List, key: Value) -> Value:
    content = heap.load(items)
    if not isinstance(key, slice):
        is_checked_later = not isinstance(content, Columns) or (content.is_tight and bool(content.vectors))
        return item_at(items, spans.wrap(scalars.integer(key), length(items), is_checked_later))
    span = spans.span_of(key, length(items), may_refuse=False)
    if not isinstance(content, Columns) and not any(isinstance(each, Scalar) for each in span):
        return List(tuple(content[span.at(k)] for k in range(span.length)))  # type: ignore[arg-type]
    columns = columns_of(items)
    return _derived(
        span.length, columns.element, lambda k: layouts.item_of(columns, span.at(k)), columns.is_owner, items
    )


def _derived(count: Size, element: Layout, item: Callable[[Size], Value], is_owner: bool, *sources: List) -> List:
    result = List(layouts.tabulate(count, element, item)._replace(is_owner=is_owner or not element.is_changeable()))
    if element.is_changeable():
        heap.link(result.pool, heap.with_aliases(source.pool for source in sources))
    return result


def _with_item(items: List, index: Size, item: Value, is_new: bool = False) -> Columns:
    columns = columns_of(items, inference.as_data(item))
    vectors = []
    for vector, code in zip(columns.vectors, layouts.flatten(columns.element, item)):
        if is_new:
            vector = emit(vector.type, "np_reserve", vector, literal(scalars.add(index, 1)), code)
        vectors.append(Name(vector.type, vector.hint))
        bind(vectors[-1:], ("set", literal(index), code, vector))
    return columns._replace(vectors=tuple(vectors))


def set_field(record: Record, key: Any, value: Value) -> None:
    """Of a dict or an instance, which may be in a list."""
    home = record.home
    if heap.is_borrowed(record) and isinstance(home, _Place):
        is_replaced = not _is_at(value, replace(home, path=(*home.path, key)))
        if is_replaced or (not isinstance(value, Array | Cell) and any(heap.cells_in(heap.load(record).get(key)))):
            release(record)
    heap.store(record, heap.load(record) | {key: value})


def _admit(items: List, columns: Columns, item: Value) -> Columns:
    """Notes that the list now holds a copy of the item."""
    reach = heap.with_aliases(heap.cells_in(item))
    is_new = reach.isdisjoint([items.pool, _root(items).pool]) and heap.is_tree(item)
    heap.link(items.pool, reach)
    return columns._replace(is_owner=columns.is_owner and is_new)


def replace_all(items: List, content: Any) -> None:
    release(items)
    for loop in current().loops:
        loop.growth[items] = None
    heap.store(items, content)


def become(items: List, other: List) -> None:
    """Takes the items of a list that is not used again."""
    heap.link(items.pool, other.pool.aliases)
    replace_all(items, heap.load(other))


def put(items: List, key: Value, item: Value) -> None:
    content = heap.load(items)
    if isinstance(key, slice):
        if key.step is not None:
            refuse("a list cannot be written through a slice with a step; use a loop")
        span = spans.span_of(key, length(items), may_refuse=False)
        before, after = get(items, slice(span.start)), get(items, slice(scalars.add(span.start, span.length), None))
        become(items, joined(joined(before, item), after))
        return
    is_checked_later = not isinstance(content, Columns) or content.is_tight
    index = spans.wrap(scalars.integer(key), length(items), is_checked_later)
    if isinstance(item, Array | Cell) and _is_at(item, _Place(items, index, ())):
        return  # As after `items[i] += x`.
    release(items)
    if isinstance(index, int) and not isinstance(content, Columns):
        heap.store(items, (*content[:index], item, *content[index + 1 :]))
    else:
        heap.store(items, _admit(items, _with_item(items, index, item), item))


def append(items: List, item: Value) -> None:
    content, loops = heap.load(items), current().loops
    for loop in loops:
        count = loop.growth.get(items, 0)
        loop.growth[items] = count + 1 if loop is loops[-1] and count is not None else None
    if not isinstance(content, Columns):
        heap.store(items, (*content, item))
        return
    has_room = bool(loops) and items in loops[-1].reserved and not content.is_tight
    columns = _with_item(items, content.length, item, is_new=not has_room)
    heap.store(items, _admit(items, columns._replace(length=scalars.add(content.length, 1), is_tight=False), item))


def pop(items: List, key: Value = -1) -> Value:
    content = heap.load(items)
    index = spans.wrap(scalars.integer(key), length(items))
    item = item_at(items, index)
    if isinstance(content, Columns) and key == -1:
        replace_all(items, content._replace(length=scalars.maximum(index, 0), is_tight=False))
    else:
        become(items, joined(get(items, slice(index)), get(items, slice(scalars.add(index, 1), None))))
    return item


def joined(a: List, b: List) -> List:
    contents = heap.load(a), heap.load(b)
    if not any(isinstance(content, Columns) for content in contents):
        return List(contents[0] + contents[1])
    first, second = columns_of(a, element_layout(contents[1])), columns_of(b, element_layout(contents[0]))
    pairs = zip(layouts.trimmed(first).vectors, layouts.trimmed(second).vectors)
    vectors = tuple(emit(u.type, "concat", u, v) for u, v in pairs)
    reaches = heap.with_aliases([a.pool]), heap.with_aliases([b.pool])
    is_owner = not first.element.is_changeable() or (first.is_owner and second.is_owner and set.isdisjoint(*reaches))
    result = List(Columns(first.element, vectors, scalars.add(first.length, second.length), True, is_owner))
    if first.element.is_changeable():
        heap.link(result.pool, set.union(*reaches))
    return result


def repeated(items: List, times: Size) -> List:
    content, count = heap.load(items), length(items)
    if isinstance(times, int) and not isinstance(content, Columns) and times * len(content) <= _MOST_WRITTEN_OUT:
        return List(content * times)
    columns, total = columns_of(items), scalars.multiply(count, scalars.maximum(times, 0))

    def item(index: Size) -> Value:
        return layouts.item_of(columns, 0 if count == 1 else scalars.remainder(index, count))

    return List(()) if count == 0 else _derived(total, columns.element, item, False, items)


def comprehend(count: Size, item: Callable[[Size], Value]) -> List:
    """A list whose items are computed side by side."""
    horizon, index = next_serial(), arrays.counter(count)
    with control.pure("the function that is mapped here changes something that it did not make") as scope:
        value = item(index)
        element = inference.as_data(value, horizon)
        scope.block.results = layouts.flatten(element, value)
        older = {cell for cell in heap.with_aliases(heap.cells_in(value)) if cell.serial < horizon}
        is_owner = not older and heap.is_tree(value)
        has_checks = control.has_demanded()
    if has_checks:  # They must run even if no item is used, so each item also gives a zero, which is.
        scope.block.results.append("0")
        *vectors, zeros = layouts.collect(
            count, index, Group(tuple, None, (element, Number(INTEGER))), scope.block
        ).vectors
        control.demand_zero(emit(Type(INTEGER), "sum", zeros))
    else:
        vectors = list(layouts.collect(count, index, element, scope.block).vectors)
    result = List(Columns(element, tuple(vectors), count, True, is_owner))
    heap.link(result.pool, older)
    return result
