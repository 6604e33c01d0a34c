"""Calls. What a value runs may be anything that can be translated, so the trace holds the function that finds it."""

from collections.abc import Sequence

from ksc._frontend import control
from ksc._frontend.trace import current
from ksc._frontend.values import Choice, Function, Value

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


class Transformed(Function):
    """A function of the same arguments as another."""

    def __init__(self, function: Value) -> None:
        super().__init__()
        self.function = function

    def parameter_names(self) -> list[str]:
        return resolve(self.function).parameter_names()

    def default(self, name: str) -> Value:
        return resolve(self.function).default(name)


def resolve(callee: Value) -> Function:
    function: Function = current().resolve(callee)
    return function


def apply(callee: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
    if isinstance(callee, Choice):
        return control.cases(callee, lambda option: apply(option, arguments, keywords))
    return resolve(callee).apply(arguments, keywords)


def call(callee: Value, /, *arguments: Value, **keywords: Value) -> Value:
    return apply(callee, arguments, keywords)
