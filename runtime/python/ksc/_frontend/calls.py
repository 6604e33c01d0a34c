"""Calls. The body of a function that is written in Python is run in the place of each call."""

import ast
import functools
import inspect
from collections.abc import Sequence
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

import numpy

from ksc import _function
from ksc._error import Error
from ksc._frontend import attributes, definitions, expressions, foreign, heap, scalars, source, statements
from ksc._frontend.frames import Frame
from ksc._frontend.library import constants, table
from ksc._frontend.source import File, FunctionNode
from ksc._frontend.trace import current, fail, refuse
from ksc._frontend.values import UNBOUND, Function, Record, Value, is_constant, noun

Keywords = dict[str, Value]


class Translatable:
    """A callable of the package, which says what a call of it means to the translator."""

    def _as_value(self) -> Function:
        raise NotImplementedError


class Partial(Function):
    """A function with its first arguments, such as a method."""

    def __init__(self, function: Value, arguments: Sequence[Value], keywords: Keywords | None = None) -> None:
        super().__init__()
        self.function, self.arguments, self.keywords = function, arguments, keywords or {}

    def apply(self, arguments: Sequence[Value], keywords: Keywords) -> Value:
        return apply(self.function, [*self.arguments, *arguments], self.keywords | keywords)

    def parameter_names(self) -> list[str]:
        return resolve(self.function).parameter_names()[len(self.arguments) :]


class Closure(Function):
    """A function that is written in Python."""

    def __init__(
        self, node: FunctionNode, file: File, function: FunctionType, parent: Frame | None, defaults: Keywords
    ) -> None:
        super().__init__()
        self.node, self.file, self.function, self.parent, self.defaults = node, file, function, parent, defaults
        self.name: str = getattr(node, "name", "lambda")

    @classmethod
    def inside(cls, node: FunctionNode, frame: Frame) -> "Closure":
        """One that is defined by the function that is being translated."""
        frame.is_captured, declared = True, node.args
        pairs = [
            *zip(_positional(node)[::-1][: len(declared.defaults)][::-1], declared.defaults),
            *((each.arg, default) for each, default in zip(declared.kwonlyargs, declared.kw_defaults) if default),
        ]
        defaults = {name: expressions.evaluate(default, frame) for name, default in pairs}
        return cls(node, frame.file, frame.function, frame, defaults)

    @classmethod
    def of(cls, function: FunctionType) -> "Closure":
        try:
            file, node = source.read(function.__code__)
        except Error as error:
            refuse(str(error))
        read = getattr if file.is_library else current().outside.attribute
        read(function, "__code__")  # A notebook can replace it.
        defaults = dict(zip(_positional(node)[::-1], (read(function, "__defaults__") or ())[::-1]))
        if named := read(function, "__kwdefaults__"):
            defaults |= named if isinstance(named, dict) else heap.load(named)
        return cls(node, file, function, None, defaults)

    def parameter_names(self) -> list[str]:
        return _positional(self.node)

    def default(self, name: str) -> Value:
        return self.defaults.get(name, UNBOUND)

    def bind(self, arguments: Sequence[Value], keywords: Keywords) -> Keywords:
        """A value for each parameter, in their order."""
        signature = _signature(self.node, frozenset(self.defaults))
        try:
            bound = signature.bind(*arguments, **keywords).arguments
        except TypeError as cause:
            if self.file.is_library:
                refuse(f"`{self.name.rstrip('_')}` is supported only with the parameters {signature}: {cause}")
            fail(TypeError, f"`{self.name}`: {cause}")
        values = self.defaults | bound
        if rest := self.node.args.vararg:
            values.setdefault(rest.arg, ())
        if others := self.node.args.kwarg:
            values[others.arg] = Record(dict, values.get(others.arg, {}))
        return {name: values[name] for name in signature.parameters}

    def apply(self, arguments: Sequence[Value], keywords: Keywords) -> Value:
        return definitions.activate(self, self.bind(arguments, keywords))

    def run(self, parameters: Keywords) -> Value:
        trace = current()
        site = trace.site
        caller = None if isinstance(site.node, FunctionNode) else site
        frame = Frame(source.local_names(self.node), self.parent, self.function, self.file, caller)
        frame.first_argument = next(iter(parameters.values()), None)
        for name, value in parameters.items():
            frame.write(name, value)
        result = statements.run_body(self.node, frame)
        frame.close()
        trace.site = site
        return result


def _positional(node: FunctionNode) -> list[str]:
    return [each.arg for each in (*node.args.posonlyargs, *node.args.args)]


@functools.lru_cache(4096)
def _signature(node: FunctionNode, optional: frozenset[str]) -> inspect.Signature:
    declared, kinds = node.args, inspect.Parameter
    groups: list[tuple[Any, Sequence[ast.arg | None]]] = [
        (kinds.POSITIONAL_ONLY, declared.posonlyargs),
        (kinds.POSITIONAL_OR_KEYWORD, declared.args),
        (kinds.VAR_POSITIONAL, [declared.vararg]),
        (kinds.KEYWORD_ONLY, declared.kwonlyargs),
        (kinds.VAR_KEYWORD, [declared.kwarg]),
    ]
    return inspect.Signature(
        [
            inspect.Parameter(each.arg, kind, default=... if each.arg in optional else kinds.empty)
            for kind, group in groups
            for each in group
            if each
        ]
    )


class _Constructor(Function):
    def __init__(self, cls: type) -> None:
        super().__init__()
        self.cls = cls

    def apply(self, arguments: Sequence[Value], keywords: Keywords) -> Value:
        return attributes.construct(self.cls, arguments, keywords)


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
        return known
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
    # A module of PyTorch's, and a function that Numba or a cache wraps, mean what their Python does.
    for name in ("forward", "py_func", "__call__", "__wrapped__"):
        if isinstance(getattr(callee, name, None), FunctionType | MethodType):
            return resolve(outside.attribute(callee, name))
    return constants.Unknown(callee)


def apply(callee: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
    if (folded := constants.fold(callee, arguments, keywords)) is not None:
        return folded
    return resolve(callee).apply(arguments, keywords)


def call(callee: Value, /, *arguments: Value, **keywords: Value) -> Value:
    return apply(callee, arguments, keywords)
