"""Reads and writes `owner[key]`, on values of every kind."""

import functools
from collections.abc import Callable

from ksc._frontend import (
    arrays,
    attributes,
    calls,
    control,
    dtypes,
    heap,
    indexing,
    lists,
    operands,
    scalars,
    sequences,
)
from ksc._frontend.code import BOOL, FLOAT
from ksc._frontend.library import table
from ksc._frontend.operators import Operator, addend_of, binary, in_place
from ksc._frontend.scalars import present
from ksc._frontend.trace import current, fail, refuse
from ksc._frontend.values import Array, Choice, List, Scalar, Value, is_constant, is_dict, kind_of, noun


def get_item(owner: Value, key: Value) -> Value:
    if isinstance(key, Choice):
        return control.cases(key, functools.partial(get_item, owner))
    owner = present(owner)
    if isinstance(owner, Array):
        return dtypes.inherit(indexing.get(owner, key), [owner])
    if isinstance(owner, List):
        return lists.get(owner, key)
    if method := attributes.special(owner, "getitem"):
        return calls.call(method, key)
    if is_dict(owner):
        fields = heap.load(owner)
        if dict_key(key) not in fields and hasattr(owner.cls, "__missing__"):
            refuse(f"{noun(owner)} that lacks the key {key!r} is not supported; use `.get`, or give it all its keys")
        return fields[key] if key in fields else fail(KeyError, f"this dict has no key {key!r}")
    if sequences.is_sequence(owner):
        return sequences.get(owner, key)
    if isinstance(owner, Scalar) and owner.is_numpy is not False and (key is None or isinstance(key, tuple)):
        return indexing.get(operands.as_array(owner), key)
    if subscript := table.find(owner):
        return calls.call(subscript, key)
    if is_constant((owner, key)) and hasattr(owner, "__getitem__"):
        return owner[key] if isinstance(owner, str) else current().outside.item(owner, key)
    if sequences.is_from_outside(owner):
        return get_item(current().outside.items(owner), key)
    return refuse(f"this is {noun(owner)}, which cannot be indexed")


def dict_key(key: Value) -> Value:
    for part in key if isinstance(key, tuple) else [key]:
        scalars.constant(part, "the key of a dict")
    return key


def set_item(owner: Value, key: Value, value: Value) -> None:
    owner = present(owner)
    if isinstance(key, Choice):
        control.cases(key, lambda option: set_item(owner, option, value))
    elif isinstance(owner, Array):
        indexing.put(owner, key, value)
    elif isinstance(owner, List):
        lists.put(owner, key, sequences.to_list(value) if isinstance(key, slice) else value)
    elif method := attributes.special(owner, "setitem"):
        calls.call(method, key, value)
    elif is_dict(owner):
        lists.set_field(owner, dict_key(key), value)
    else:
        fail(TypeError, f"this is {noun(owner)}, whose items cannot be assigned")


def update_item(op: Operator, owner: Value, key: Value, operand: Callable[[], Value]) -> None:
    """`owner[key] op= operand()`. The item is read first, and the operand might change it."""
    owner = present(owner)
    elements, is_view = indexing.select(owner, key) if isinstance(owner, Array) else (None, False)
    if elements is None or not is_view:
        set_item(owner, key, in_place(op, get_item(owner, key), operand()))
    elif elements.ndim:
        in_place(op, elements, operand())
    else:
        before, old, value = heap.load(owner.buffer), arrays.reader(elements)(()), present(operand())
        is_plain = kind_of(value) in (owner.kind, BOOL) or (owner.kind == FLOAT and kind_of(value))
        addend = addend_of(op, owner.kind, value) if is_plain and heap.load(owner.buffer) is before else None
        arrays.write(elements, *((binary(op, old, value), "set") if addend is None else (addend, "add_at")))
