"""The variables of one call."""

from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any

from ksc._frontend import heap, scalars
from ksc._frontend.code import Name
from ksc._frontend.source import File, FunctionNode, Site
from ksc._frontend.trace import current, fail, refuse
from ksc._frontend.values import BLANK, UNBOUND, Array, Cell, Maybe, Scalar, Value, Variable


class Frame:
    def __init__(
        self,
        names: Iterable[str],
        parent: "Frame | None",
        function: FunctionType,
        file: File,
        caller: Site | None,
        define: "Callable[[FunctionNode, Frame], Value]",
    ) -> None:
        self.define = define  # Makes a function that is written inside this one.
        self.variables = {name: Variable(name, UNBOUND) for name in sorted(names)}
        self.parent = parent  # That of the function around it, if that is being translated too.
        self.function = function  # Whose globals and closure hold every other name.
        self.file = file
        self.caller = caller
        self.globals: set[str] = set()
        self.is_captured = False
        self.consumer: Any = None  # Of a generator that is running: what takes each item, and whether that goes on.
        self.first_argument: Value = None  # For `super()`.
        # A jump sets one of these, and whatever it jumps over runs only if none is set.
        self.continued, self.broke, self.returned = (Variable(name, False) for name in ("skip", "stop", "done"))
        self.result = Variable("result", BLANK)

    def inner(self, names: Iterable[str]) -> "Frame":
        """For a comprehension."""
        return Frame(names, self, self.function, self.file, self.caller, self.define)

    def point_at(self, node: object) -> None:
        """A fault in the library is reported at the user's call."""
        if not self.file.is_library:
            current().site = Site(self.file, node, self.caller)

    def _find(self, name: str) -> Variable | None:
        if name in self.globals:
            return None
        return self.variables.get(name) or (self.parent._find(name) if self.parent else None)

    def read(self, name: str) -> Value:
        if (variable := self._find(name)) is None:
            return current().outside.name(self.function, name, self.file.is_library)
        value = heap.load(variable)
        if value is UNBOUND:
            fail(UnboundLocalError, f"`{name}` has no value here")
        if isinstance(value, Maybe) and value.absent is UNBOUND:
            scalars.require(value.flag, UnboundLocalError, f"`{name}` has no value here")
            value = value.value
        return heap.fresh(value)

    def write(self, name: str, value: Value) -> None:
        variable = self._find(name) or refuse(
            f"`{name}` is from outside, and so a constant; return its new value instead"
        )
        held = value.name if isinstance(value, Scalar) else None
        held = value.buffer.initial if isinstance(value, Array) and not value.locate else held
        if isinstance(held, Name) and not held.hint and not self.file.is_library:
            held.hint = name
        if isinstance(value, Cell) and not value.name:
            value.name = name
        heap.assign(variable, value)

    def close(self) -> None:
        """Keeps the heap small."""
        cells = [self.continued, self.broke, self.returned, self.result]
        for cell in cells if self.is_captured else [*cells, *self.variables.values()]:
            current().heap.pop(cell, None)
