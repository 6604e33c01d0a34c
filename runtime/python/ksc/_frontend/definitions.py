"""Recursion, which is the one kind of call that cannot be run in place.

A recursive function becomes a definition. It takes those of its arguments that differ between its calls, and the cells
from outside it that change. It gives its result and those cells again.
"""

from typing import Any

from ksc._frontend import control, heap
from ksc._frontend.code import Call, Definition, Fault, packed_type
from ksc._frontend.merge import Merge, all_codes, passes
from ksc._frontend.trace import Scope, Stopped, attempt, bind, current, entered, nested, splice
from ksc._frontend.values import BLANK, Function, Value, Variable

# A recursion on constants is run in place, up to this many calls.
_MOST_CALLS_IN_PLACE = 48
_PASSED = (
    "an argument that differs between the calls of a recursion, which is not supported; "
    "pass the same whole array to each call, with indices into it, or return a new one"
)


class _Recursion(Exception):
    def __init__(self, activation: "_Activation") -> None:
        self.activation = activation


class _Activation:
    """A call in progress."""

    def __init__(self, closure: Any, parameters: dict[str, Value]) -> None:
        self.closure = closure
        # A function may call itself on other functions, as an integral of an integral does, without being recursive.
        functions = [getattr(each, "node", each) for each in parameters.values() if _is_function(each)]
        self.key = closure.node, closure.parent or closure.function, *functions
        self.depth = current().depth
        self.calls_in_place = 0
        self.definition: _Definition | None = None


def _is_function(value: Value) -> bool:
    return callable(value) or (isinstance(value, Function) and hasattr(value, "node"))


def activate(closure: Any, parameters: dict[str, Value]) -> Value:
    trace, activation = current(), _Activation(closure, parameters)
    if outer := next((each for each in trace.activations if each.key == activation.key), None):
        if outer.definition:
            return outer.definition.call(parameters)
        outer.calls_in_place += 1
        if not closure.file.is_library and (trace.depth > outer.depth or outer.calls_in_place > _MOST_CALLS_IN_PLACE):
            raise _Recursion(outer)
    trace.activations.append(activation)
    try:
        try:
            with attempt():
                return closure.run(parameters)
        except _Recursion as recursion:
            if recursion.activation is not activation:
                raise
        activation.definition = _Definition(closure, parameters)
        return activation.definition.translate()
    finally:
        trace.activations.pop()


class _Definition:
    def __init__(self, closure: Any, parameters: dict[str, Value]) -> None:
        trace = current()
        self.closure = closure
        self.first = parameters
        self.code = Definition(closure.name, trace.site)
        self.arguments = {name: Variable(name, value) for name, value in parameters.items()}
        self.result = Variable("result", BLANK)
        self.entry = trace.heap
        self.inward, self.outward = Merge(), Merge()
        self.may_return_argument = False

    def translate(self) -> Value:
        trace = current()
        for _ in passes():
            self.inward.has_grown = self.outward.has_grown = False
            with (
                entered(Scope(trace.scope), dict(self.entry)) as scope,
                control.repeating(control.Progress(0, {})),
                control.deeper(),
            ):
                self.code.parameters, made = self.inward.rebuild()
                for cell in made:
                    cell.read_only = _PASSED
                try:
                    result = self.closure.run({name: heap.peek(each) for name, each in self.arguments.items()})
                except Stopped:
                    if not self.inward.has_grown or self.result in self.outward.layouts:
                        raise
                    continue
                for variable in self.arguments.values():
                    trace.heap.pop(variable, None)
                if self.result not in self.outward.layouts:  # So far the calls only seemed to fail.
                    heap.assign(trace.checks, self.entry.get(trace.checks, 0))
                heap.assign(self.result, result)
                if not self.may_return_argument and not heap.with_aliases(heap.cells_in(result)).isdisjoint(made):
                    self.may_return_argument = self.outward.has_grown = True
                self.outward.widen(self.entry, trace.heap)
                scope.block.results = all_codes(self.outward.flatten())
            with nested():
                self.inward.flatten()
            if not (self.inward.has_grown or self.outward.has_grown):
                break
        self.code.body = scope.block
        self.code.result = packed_type([type for each in self.outward.layouts.values() for type in each.types()])
        return self.call(self.first)

    def call(self, parameters: dict[str, Value]) -> Value:
        trace = current()
        passed = {self.arguments[name]: value for name, value in parameters.items()}
        with entered(trace.scope, trace.heap | passed):
            self.inward.widen(self.entry, trace.heap)
            arguments = all_codes(self.inward.flatten())
        if self.result not in self.outward.layouts:  # No path has yet got to the end without such a call.
            raise Stopped(Fault(RecursionError, "this recursion never ends", trace.site))
        reach = heap.with_aliases(heap.cells_in(tuple(parameters.values())))
        # What the outward merge does not carry is as it was on entry.
        own = {cell: content for cell, content in trace.heap.items() if cell.serial > self.inward.horizon}
        trace.heap = self.entry | own | {cell: trace.heap[cell] for cell in passed if cell in trace.heap}
        with nested() as after:
            names, made = self.outward.rebuild()
        for cell in made if self.may_return_argument else ():
            heap.link(cell, reach)
        bind(names, Call(self.code, arguments))
        splice(after)
        return trace.heap.pop(self.result)
