"""Functions that are written in Python. The body of one is run in the place of each call."""

import ast
import functools
import inspect
from collections.abc import Sequence
from types import FunctionType
from typing import Any

from ksc._error import Error
from ksc._frontend import definitions, expressions, heap, source, statements
from ksc._frontend.calls import Keywords
from ksc._frontend.frames import Frame
from ksc._frontend.source import File, FunctionNode
from ksc._frontend.trace import current, fail, refuse
from ksc._frontend.values import UNBOUND, Function, Record, Value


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
                names = ", ".join(signature.parameters)
                refuse(f"`{self.name.rstrip('_')}` is supported only with the parameters ({names}): {cause}")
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
        frame = Frame(source.local_names(self.node), self.parent, self.function, self.file, caller, self.inside)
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
