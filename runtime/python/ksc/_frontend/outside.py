"""Names from outside a function. They are constants of its translation, which holds only while they stay the same."""

import builtins
import functools
import operator
import sys
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, NamedTuple

from ksc._error import Error
from ksc._frontend import boundary, heap
from ksc._frontend.boundary import Policy, Splitter
from ksc._frontend.code import BOOL, FLOAT, INTEGER, Name
from ksc._frontend.layouts import Fixed, Layout
from ksc._frontend.library import constants
from ksc._frontend.trace import UndefinedName, current, fail, refuse
from ksc._frontend.values import Value, kind_of

_EVERYTHING = Policy(sys.maxsize, sys.maxsize, (FLOAT, INTEGER, BOOL), sys.maxsize)
# Other arrays are passed to each call, so that a change to their elements costs no compilation.
_GLOBAL = _EVERYTHING._replace(elements=16)
_HELD = Policy(boundary.SMALL, boundary.SMALL, (FLOAT, INTEGER, BOOL))
_MOST_LABELS = 4096
_CHANGING = _HELD._replace(numbers=(INTEGER, BOOL))


class Read(NamedTuple):
    get: Callable[[], Any]
    policy: Policy
    layout: Layout
    names: list[Name]  # The parameters for its leaves.


# By a label that is the same for that variable of any closure of one function: what it was, or None if it has changed.
_history: dict[Any, Layout | None] = {}


def _has_changed(label: Any, layout: Layout) -> bool:
    if isinstance(layout, Fixed) and kind_of(layout.value) is None:
        return False
    if len(_history) > _MOST_LABELS:
        _history.clear()
    if _history.setdefault(label, layout) != layout:
        _history[label] = None
    return _history[label] is None


class Outside:
    def __init__(self, may_pass: bool, may_pass_floats: bool = False) -> None:
        self.may_pass = may_pass  # Whether the program may have parameters beyond the function's.
        self.may_pass_floats = may_pass_floats  # Those that have changed before, so that it is not compiled for each.
        self.passes_a_float = False
        self.reads: dict[Any, Read] = {}
        self.once: dict[Any, Any] | None = None  # What an elementwise function has read, which it never reads again.

    def name(self, function: FunctionType, name: str, is_library: bool) -> Value:
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or ()))
        namespace = function.__globals__

        def get() -> Any:
            if name in cells:
                return cells[name].cell_contents
            return namespace[name] if name in namespace else vars(builtins)[name]

        if is_library:
            return get()
        try:
            policy = _HELD if name in cells else _GLOBAL
            return self._read((function, name), (function.__code__, name), name, get, policy)
        except (KeyError, ValueError):
            refuse(f"the name `{name}` is not defined", UndefinedName)

    def attribute(self, owner: Any, name: str) -> Value:
        try:
            if constants.is_settled(owner):
                return self._value(Splitter(_EVERYTHING).split(getattr(owner, name)), name)
            get = functools.partial(getattr, owner, name)
            return self._read((id(owner), name), (type(owner), name), name, get, _HELD)
        except AttributeError as cause:
            fail(AttributeError, str(cause))

    def has_attribute(self, owner: Any, name: str) -> Value:
        return self._read((id(owner), name, "?"), None, name, functools.partial(hasattr, owner, name), _HELD)

    def items(self, owner: Any) -> Value:
        return self._read((id(owner), "[]"), None, type(owner).__name__, functools.partial(tuple, owner), _HELD)

    def item(self, owner: Any, key: Any) -> Value:
        get = functools.partial(operator.getitem, owner, key)
        try:
            return self._read((id(owner), "[]", repr(key)), None, type(owner).__name__, get, _HELD)
        except (LookupError, TypeError) as cause:
            fail(type(cause), str(cause))

    def fields(self, owner: Any, name: str) -> dict[str, Value]:
        """Those of an attribute that is a dict."""
        return dict(heap.load(self.attribute(owner, name)))

    def _value(self, layout: Layout, name: str, names: Sequence[Name] = ()) -> Value:
        return boundary.admit(
            layout, names, f"`{name}`, which is from outside and so a constant; write to a copy of it"
        )

    def _read(self, key: Any, label: Any, name: str, get: Callable[[], Any], policy: Policy) -> Value:
        if self.once is not None:
            if key not in self.once:
                self.once[key] = get, self._split(get, _EVERYTHING, name)  # The getter keeps the owner's id its own.
            return self._value(self.once[key][1], name)
        if not self.may_pass:
            policy = _EVERYTHING
        elif self.may_pass_floats and label and _has_changed(label, self._split(get, policy, name)):
            policy, self.passes_a_float = _CHANGING, True
        if (key, policy) not in self.reads:
            layout = self._split(get, policy, name)
            names = boundary.parameters(layout, name)
            for each in names:
                each.serial = 0  # It is in scope everywhere.
            self.reads[key, policy] = Read(get, policy, layout, names)
        read = self.reads[key, policy]
        return self._value(read.layout, name, read.names)

    def _split(self, get: Callable[[], Any], policy: Policy, name: str) -> Layout:
        splitter = Splitter(policy)
        try:
            layout = splitter.split(get())
        except Error as error:
            refuse(f"`{name}`: {error}")
        if splitter.leaves and policy is _EVERYTHING:
            refuse(f"`{name}` is a tensor from outside, which is not supported here; pass it as an argument")
        current().may_reorder |= splitter.may_reorder
        return layout
