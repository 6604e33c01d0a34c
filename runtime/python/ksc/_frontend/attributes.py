"""Attributes and methods, and the making of instances."""

import dataclasses
import functools
import inspect
from collections.abc import Sequence
from types import FunctionType
from typing import Any

from ksc._frontend import calls, control, heap, lists, scalars, sequences
from ksc._frontend.library import table
from ksc._frontend.library.advice import advice_on
from ksc._frontend.trace import current, fail, refuse
from ksc._frontend.values import (
    Array,
    Choice,
    List,
    Made,
    Record,
    Scalar,
    Value,
    is_constant,
    is_instance,
    kind_of,
    noun,
)

_MISSING = object()


class Super(Made):
    def __init__(self, cls: type, owner: Value) -> None:
        super().__init__()
        self.cls, self.owner = cls, owner

    def member(self, name: str) -> Value:
        bases = (_class_of(self.owner) or type(self.owner)).__mro__
        base = next((each for each in bases[bases.index(self.cls) + 1 :] if name in vars(each)), None)
        if base is object and name == "__init__":
            return table.named("ksc.nothing")
        return _of_class(self.owner, base, name) if base else fail(AttributeError, f"no base has `{name}`")


def _class_of(value: Value) -> type | None:
    """That of a value which may have methods written in Python."""
    return value.cls if isinstance(value, Record) else type(value) if isinstance(value, tuple) else None


def _is_frozen(cls: Any) -> bool:
    return dataclasses.is_dataclass(cls) and cls.__dataclass_params__.frozen  # type: ignore[union-attr]


def _refuse_descriptor(member: Any, method: str) -> None:
    if isinstance(getattr(type(member), method, None), FunctionType) and not isinstance(member, calls.Translatable):
        refuse(f"an attribute whose class has `{method}` is not supported; use a `property`")


def _of_class(owner: Value, cls: type, name: str) -> Value:
    member = inspect.getattr_static(cls, name, _MISSING)
    if member is _MISSING:
        return member
    value = current().outside.attribute(cls, name)  # Even for a property, so that a change to the class is seen.
    if isinstance(member, property):
        return calls.call(member.fget, owner)
    if isinstance(member, functools.cached_property):
        if not (isinstance(owner, Record) and (owner.read_only or _is_frozen(cls))):
            refuse("a `cached_property` of an object that can change is not supported; use a `property` or a field")
        return calls.call(member.func, owner)
    _refuse_descriptor(member, "__get__")
    is_method = isinstance(member, FunctionType | calls.Translatable)
    return calls.Partial(value, [owner]) if is_method else value


def special(value: Value, name: str) -> Value:
    """The method `__name__`, if it is written in Python."""
    cls = _class_of(value)
    member = inspect.getattr_static(cls, f"__{name}__", None) if cls and cls is not tuple else None
    if cls is None or not isinstance(member, FunctionType) or member.__code__.co_filename.startswith("<string"):
        return None
    return _of_class(value, cls, f"__{name}__")


def get(owner: Value, name: str) -> Value:
    if isinstance(owner, Choice):
        return control.cases(owner, lambda option: get(option, name))
    owner = scalars.present(owner)
    if isinstance(owner, Super):
        return owner.member(name)
    cls = _class_of(owner)
    if isinstance(owner, Record) and special(owner, "getattribute"):
        refuse("a class with `__getattribute__` is not supported; use properties")
    if is_instance(owner) and name in heap.load(owner):
        return heap.load(owner)[name]
    if isinstance(owner, tuple) and name in getattr(owner, "_fields", ()):
        return getattr(owner, name)
    if isinstance(owner, sequences.Range | slice) and name in ("start", "stop", "step"):
        return getattr(owner, name)
    if isinstance(owner, Array) or kind_of(owner):
        family = "ndarray"
    else:
        family = "list" if isinstance(owner, List) else "tuple" if isinstance(owner, tuple) else "dict"
    is_overridden = isinstance(owner, Record) and isinstance(getattr(cls, name, None), FunctionType)
    if family != "dict" or (cls and issubclass(cls, dict) and not is_overridden):
        if attribute := table.named(f"{family}:{name}"):
            return calls.call(attribute, owner)
        if method := table.method(family, name):
            return calls.Partial(method, [owner])
    if cls and (member := _of_class(owner, cls, name)) is not _MISSING:
        return member
    if fallback := special(owner, "getattr"):
        return calls.call(fallback, name)
    if is_constant(owner) and not cls:
        return current().outside.attribute(owner, name)
    if isinstance(owner, Array | Scalar | List):
        refuse(f"`.{name}` of {noun(owner)} is not supported{advice_on(name)}")
    return fail(AttributeError, f"{noun(owner)} has no attribute `{name}`")


def put(owner: Value, name: str, value: Value, is_forced: bool = False) -> None:
    owner = scalars.present(owner)
    if not is_instance(owner):
        refuse("only an object that the function made can have an attribute assigned; return the new value instead")
    member = inspect.getattr_static(owner.cls, name, None)
    _refuse_descriptor(member, "__set__")
    if isinstance(member, property) and member.fset:
        calls.call(member.fset, owner, value)
    elif not is_forced and owner.cls.__setattr__ is not object.__setattr__:  # type: ignore[comparison-overlap]
        refuse(f"the attributes of {noun(owner)} cannot be assigned here; use `dataclasses.replace`")
    else:
        lists.set_field(owner, name, value)


def _fields(cls: Any, arguments: Sequence[Value], keywords: dict[str, Value]) -> dict[str, Value]:
    try:
        return dict(inspect.signature(cls).bind(*arguments, **keywords).arguments)
    except TypeError as cause:
        fail(TypeError, f"`{cls.__name__}`: {cause}")


def construct(cls: Any, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
    outside = current().outside
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        fields = outside.fields(cls, "_field_defaults") | _fields(cls, arguments, keywords)
        return tuple.__new__(cls, [fields[name] for name in cls._fields])
    if cls.__new__ is not object.__new__ or type(cls).__call__ is not type.__call__:
        refuse(f"making {noun(Record(cls, {}))} is not supported; use numbers, arrays, tuples, lists or a dataclass")
    record = Record(cls, {})
    if initialise := special(record, "init"):
        calls.apply(initialise, arguments, keywords)
    elif dataclasses.is_dataclass(cls):
        given = _fields(cls, arguments, keywords)
        if special(record, "setattr"):
            refuse("a class with `__setattr__` is not supported; use properties")
        for field in dataclasses.fields(cls):
            _refuse_descriptor(inspect.getattr_static(cls, field.name, None), "__set__")
            if field.name in given:
                record.initial[field.name] = given.pop(field.name)
            elif field.default is not dataclasses.MISSING:
                record.initial[field.name] = outside.attribute(field, "default")
            elif field.default_factory is not dataclasses.MISSING:
                record.initial[field.name] = calls.call(field.default_factory)
        if finish := special(record, "post_init"):
            calls.call(finish, *given.values())
    return record
