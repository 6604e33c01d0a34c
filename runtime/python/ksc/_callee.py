"""What all compiled functions do when they are called: choose a framework, or step aside for torch.compile."""

import abc
import functools
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ksc import _numpy
from ksc._arguments import Framework, holds
from ksc._operator import Operator
from ksc._registry import register


def is_being_traced() -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and torch.compiler.is_dynamo_compiling()


class Traced:
    """Stands for a function while torch.compile reads its caller, and puts one node in the graph for each call."""

    def __init__(self, key: str, name: str | None = None, wrt: tuple[str, ...] = ()) -> None:
        self._key, self._name, self._wrt = key, name, wrt

    def wrt(self, *parameters: str) -> "Traced":
        return Traced(self._key, self._name, parameters)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        from ksc._torch import dynamo

        fields = dynamo.field_names(self._key, self._name, self._wrt)
        keywords = {name: dynamo.for_graph(value, fields) for name, value in keywords.items()}
        return dynamo.call(self._key, self._name, self._wrt, dynamo.for_graph(arguments, fields), keywords)


@functools.cache
def _torch_framework() -> Framework:
    from ksc._torch import framework

    return framework


@functools.cache
def _jax_framework() -> Framework:
    from ksc._jax import framework

    return framework


def framework_of(values: Sequence[Any]) -> Framework:
    if torch := sys.modules.get("torch"):
        for value in values:
            if holds(torch.Tensor, value):
                return _torch_framework()
    if jax := sys.modules.get("jax"):
        for value in values:
            if holds(jax.Array, value):
                return _jax_framework()
    return _numpy


class Callee(abc.ABC):
    def __init__(self) -> None:
        self._key = register(self)
        self._shortcut: Callable[[Sequence[Any]], list[Any] | None] | None = None

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if is_being_traced():
            return Traced(self._key)(*arguments, **keywords)
        return self._call(arguments, keywords)

    @abc.abstractmethod
    def _call(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any: ...

    def _field_names(self) -> tuple[str, ...]:
        """Of all the records among its parameters."""
        return ()

    def _expect(self, framework: Framework, operator: Operator | None) -> None:
        """The next call is likely to be like this one. On a few elements, the usual checks take most of its time."""
        self._shortcut = functools.partial(framework.shortcut, operator) if operator else None
