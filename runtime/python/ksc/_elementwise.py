"""Python functions of floats, as functions of tensors."""

import functools
import inspect
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ksc._arguments import Checker
from ksc._callee import Callee, framework_of
from ksc._error import Error
from ksc._frontend import elementwise as translator
from ksc._frontend.calls import Translatable
from ksc._frontend.program import PythonProgram
from ksc._frontend.trace import UndefinedName
from ksc._operator import Operator
from ksc._signature import Leaf, bind


def _check_broadcast(leaves: Sequence[Leaf], values: Sequence[Any]) -> None:
    shapes = [(leaf.name, tuple(getattr(value, "shape", ()))) for leaf, value in zip(leaves, values)]
    for k, (name, shape) in enumerate(shapes):
        for earlier, other in shapes[:k]:
            if any(a != 1 and b != 1 and a != b for a, b in zip(reversed(shape), reversed(other))):
                raise Error(f"`{name}` has shape {shape}, which does not broadcast with `{earlier}` of shape {other}")


class Elementwise(Callee, Translatable):
    """What `elementwise` makes."""

    __module__ = "ksc"

    def __init__(self, function: Callable[..., float]) -> None:
        if not inspect.isfunction(function):
            raise Error(f"ksc.elementwise takes a function that is written in Python, not {function!r}")
        functools.update_wrapper(self, function)
        super().__init__()  # Afterwards, since the function may wrap another of these and have its attributes.
        self._function = function
        self._once = translator.read_once(function)
        parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
        self._names = [parameter.name for parameter in parameters]
        self._defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
        self._leaves = [Leaf(name, "Float", ()) for name in self._names]
        self._operators: dict[tuple[bool, ...], Operator] = {}
        try:
            self._define((True,) * len(self._names))
        except UndefinedName:
            self._once = translator.read_once(function)  # It may be defined by the first call.

    def _call(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
        if self._shortcut and not keywords and (results := self._shortcut(arguments)):
            return results[0]
        values = bind(self._function.__name__, self._names, arguments, keywords, self._defaults)
        framework = framework_of(values)
        checker = Checker(framework, self._leaves, values)
        values = list(map(checker.check_any_rank, self._leaves, values))
        is_vector = tuple([isinstance(value, framework.array_type) for value in values])
        shapes = [value.shape for value in itertools.compress(values, is_vector)]
        are_alike = all(shape == shapes[0] for shape in shapes[1:])
        if not are_alike:
            _check_broadcast(self._leaves, values)
            is_vector = tuple(
                is_array and not (value.ndim == 0 and framework.may_pass_as_scalar(value))
                for value, is_array in zip(values, is_vector)
            )
            stretched = iter(framework.broadcast(list(itertools.compress(values, is_vector))))
            values = [next(stretched) if vector else value for value, vector in zip(values, is_vector)]

        operator = self._operators.get(is_vector) or self._define(is_vector)
        self._expect(framework, operator if are_alike and len(arguments) == sum(is_vector) == len(values) else None)
        return framework.apply(operator, checker.dtype, values)[0]

    def _define(self, is_vector: tuple[bool, ...]) -> Operator:
        translation = translator.translate(self._function, self._once, is_vector)
        program, request = PythonProgram(translation.text, translation.programs), [f"--name={translation.text.entry}"]
        inputs = [Leaf(name, "Float", [1] * vector, k) for k, (name, vector) in enumerate(zip(self._names, is_vector))]
        output = Leaf("result", "Float", [1] * any(is_vector))
        self._operators[is_vector] = Operator(
            self._function.__name__, program, request, len(inputs), inputs, [output], is_elementwise=True
        )
        return self._operators[is_vector]

    def _as_value(self) -> translator.Broadcast:
        return translator.Broadcast(self._function, self._once)

    def __repr__(self) -> str:
        return f"<ksc.Elementwise {self._function.__qualname__}>"

    def __reduce__(self) -> str:
        return self._function.__qualname__  # By name, as a function is.


def elementwise(function: Callable[..., float]) -> Elementwise:
    """Compiles a function of floats into one of arrays or tensors of any rank, which it broadcasts."""
    return Elementwise(function)
