"""The methods of lists, dicts and named tuples, and copies."""

import dataclasses
import functools
from collections.abc import Callable

from ksc._frontend import (
    arrays,
    attributes,
    calls,
    heap,
    inference,
    layouts,
    lists,
    scalars,
    sequences,
    subscripts,
    tangents,
)
from ksc._frontend.library import table
from ksc._frontend.library.table import add, implements
from ksc._frontend.scalars import present
from ksc._frontend.trace import refuse
from ksc._frontend.values import BLANK, Array, List, Record, Value, is_dict

add("builtins.list", lambda iterable=(): sequences.to_list(iterable))
add("builtins.tuple", lambda iterable=(): tuple(sequences.items_of(iterable)))
add("list.append", lambda items, item: lists.append(items, item))
add("list.pop", lambda items, index=-1: lists.pop(items, index))
add("list.copy", lambda items: sequences.to_list(items))
add("list.clear", lambda items: lists.replace_all(items, ()))
add("list.reverse", lambda items: lists.become(items, lists.get(items, slice(None, None, -1))))
add("list.insert", lambda items, index, item: lists.put(items, slice(index, index), List((item,))))
add("list.sort", lambda items, **options: lists.become(items, table.run("builtins.sorted", items, **options)))


@implements("list.extend")
def _extend(items: List, iterable: Value) -> None:
    sequences.for_each(
        sequences.to_list(iterable) if iterable is items else iterable, lambda item: lists.append(items, item)
    )


@implements("ndarray.tolist")
def _tolist(a: Value) -> Value:
    if isinstance(a, Array) and a.ndim:
        return sequences.to_list(table.run("builtins.map", table.named("ndarray.tolist"), a))
    return scalars.with_origin(scalars.number(a), False)


@implements("builtins.dict")
def _dict(entries: Value = (), /, **others: Value) -> Record:
    entries = present(entries)
    if is_dict(entries):
        return Record(dict, heap.load(entries) | others)
    result = Record(dict, {})
    sequences.for_each(entries, lambda pair: subscripts.set_item(result, *sequences.items_of(pair, 2)))
    return Record(dict, heap.load(result) | others)


for _part in ("keys", "values", "items"):
    add(f"dict.{_part}", functools.partial(sequences.DictView, _part))
add("dict.get", lambda owner, key, default=None: heap.load(owner).get(subscripts.dict_key(key), default))
add("dict.copy", lambda owner: Record(owner.cls, heap.load(owner)))
add("tuple._asdict", lambda owner: Record(dict, dict(zip(owner._fields, owner))))
add(
    "tuple._replace",
    lambda owner, **changes: attributes.construct(type(owner), (), dict(zip(owner._fields, owner)) | changes),
)


@implements("dataclasses.replace")
def _replace(owner: Value, /, **changes: Value) -> Value:
    owner = present(owner)
    given = {name: value for name, value in heap.load(owner).items() if name in owner.cls.__dataclass_fields__}
    return attributes.construct(
        owner.cls, (), {k: v for k, v in given.items() if owner.cls.__dataclass_fields__[k].init} | changes
    )


@implements("dataclasses.fields")
def _fields(class_or_instance: Value) -> Value:
    return dataclasses.fields(class_or_instance.cls if isinstance(class_or_instance, Record) else class_or_instance)


def _taken_apart(value: Value, make: Callable[[dict[str, Value]], Value]) -> Value:
    """A copy in which `make` has replaced each dataclass, from its fields."""
    value = present(value)
    if isinstance(value, Record) and dataclasses.is_dataclass(value.cls):
        return make({each.name: _taken_apart(attributes.get(value, each.name), make) for each in _fields(value)})
    if is_dict(value):
        return Record(value.cls, {key: _taken_apart(part, make) for key, part in heap.load(value).items()})
    if isinstance(value, tuple | List):
        parts = [_taken_apart(part, make) for part in sequences.items_of(value)]
        return List(tuple(parts)) if isinstance(value, List) else tuple.__new__(type(value), parts)
    return _deepcopy(value)


add("dataclasses.asdict", lambda obj: _taken_apart(obj, functools.partial(Record, dict)))
add("dataclasses.astuple", lambda obj: _taken_apart(obj, lambda fields: tuple(fields.values())))


@implements("copy.copy")
def _copy(x: Value) -> Value:
    x = present(x)
    if method := attributes.special(x, "copy"):
        return calls.call(method)
    if isinstance(x, Record):
        return Record(x.cls, heap.load(x))
    return arrays.copy(x) if isinstance(x, Array) else sequences.to_list(x) if isinstance(x, List) else x


@implements("copy.deepcopy")
def _deepcopy(x: Value) -> Value:
    if not heap.is_tree(x):
        refuse("this may hold one object twice, so a deep copy of it is not supported; copy its parts")
    if any(attributes.special(cell, "deepcopy") for cell in heap.cells_in(x)):
        refuse("a class with `__deepcopy__` is not supported here; give it a method that copies it")
    layout = inference.as_data(x)
    return layouts.rebuild(layout, tangents.named_leaves(layout, x))


@implements("dict.pop")
def _dict_pop(owner: Record, key: Value, default: Value = BLANK) -> Value:
    fields = dict(heap.load(owner))
    value = fields.pop(subscripts.dict_key(key), default)
    scalars.require(value is not BLANK, KeyError, f"this dict has no key {key!r}")
    lists.release(owner)
    heap.store(owner, fields)
    return value


@implements("dict.update")
def _dict_update(owner: Record, *more: Value, **others: Value) -> None:
    for key, value in heap.load(_dict(*more, **others)).items():
        lists.set_field(owner, key, value)
