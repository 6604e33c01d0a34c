"""What a call of each kind of value runs."""

import functools
from collections.abc import Sequence
from types import BuiltinMethodType, FunctionType, MethodType

import numpy

from ksc import _function
from ksc._frontend import attributes, foreign, heap, scalars
from ksc._frontend.calls import Keywords, Partial, Translatable
from ksc._frontend.closures import Closure
from ksc._frontend.library import (
    constants,
    entries,  # noqa: F401
    table,
)
from ksc._frontend.trace import current, fail
from ksc._frontend.values import Function, Value, is_constant, noun


class _Constructor(Function):
    def __init__(self, cls: type) -> None:
        super().__init__()
        self.cls = cls

    def apply(self, arguments: Sequence[Value], keywords: Keywords) -> Value:
        return attributes.construct(self.cls, arguments, keywords)


class _Cached(Function):
    """One under `functools.cache`, whose callers all get the same result."""

    def __init__(self, function: Value) -> None:
        super().__init__()
        self.function = function

    def apply(self, arguments: Sequence[Value], keywords: Keywords) -> Value:
        result = resolve(self.function).apply(arguments, keywords)
        heap.protect(result, "the result of a cached function, which later calls share; write to a copy of it")
        return result


def resolve(callee: Value) -> Function:
    """What a call of the value runs."""
    callee, outside = scalars.present(callee), current().outside
    if isinstance(callee, Function):
        return callee
    if isinstance(callee, Translatable):
        return callee._as_value()
    if isinstance(callee, _function.Function):
        return foreign.ModuleFunction(callee)
    if method := attributes.special(callee, "call"):
        return resolve(method)
    if not is_constant(callee) or not callable(callee):
        fail(TypeError, f"this is {noun(callee)}, which cannot be called")
    if known := table.named("ksc.force_attribute") if callee is object.__setattr__ else table.find(callee):
        return constants.Folding(callee, known)
    if isinstance(callee, BuiltinMethodType) and isinstance(callee.__self__, numpy.ufunc):
        return Partial(table.named(f"ufunc.{callee.__name__}") or constants.Unknown(callee), [callee.__self__])
    if constants.is_from_a_library(callee):
        return constants.Unknown(callee)
    if isinstance(callee, FunctionType):
        return Closure.of(callee)
    if isinstance(callee, MethodType):
        return Partial(callee.__func__, [outside.attribute(callee, "__self__")])
    if isinstance(callee, functools.partial):
        return Partial(callee.func, outside.attribute(callee, "args"), outside.fields(callee, "keywords"))
    if isinstance(callee, type):
        return _Constructor(callee)
    if hasattr(callee, "cache_info"):
        return _Cached(outside.attribute(callee, "__wrapped__"))
    # A module of PyTorch's, and a function that Numba or the like wraps, mean what their Python does.
    for name in ("forward", "py_func", "__call__", "__wrapped__"):
        if isinstance(getattr(callee, name, None), FunctionType | MethodType):
            return resolve(outside.attribute(callee, name))
    return constants.Unknown(callee)
