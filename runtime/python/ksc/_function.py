"""A function of a compiled program."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, cast

from ksc._arguments import Checker
from ksc._callee import Callee, Traced, framework_of, is_being_traced
from ksc._compiler import Program
from ksc._error import Error
from ksc._operator import Operator
from ksc._precision import PRECISIONS
from ksc._ragged import layout_of, to_lists
from ksc._signature import Signature

Backend = Literal["cpp", "cuda"]

_JACOBIAN = re.compile(r"\[\s*jacobian\s")


class Function(Callee):
    """A function of a `Module`. It is compiled when it is first called, once for each width of Float."""

    __module__ = "ksc"

    # A pickle of version 1 passes one more argument, which the compiler now gives anew.
    def __init__(self, program: Program, name: str, wrt: tuple[str, ...] = (), *_: object) -> None:
        super().__init__()
        self._program, self._name, self._wrt = program, name, wrt
        self._request = [f"--name={name}", *(f"--wrt={parameter}" for parameter in wrt)]
        self._restrictions: dict[tuple[str, ...], Function] = {}
        self.__name__ = self._title = name
        try:
            self.__name__, self._title = self._signature.name, self._signature.text
            self.__doc__ = "\n\n".join(filter(None, [self._title, self._signature.comment]))
            self.__signature__ = self._signature.for_python()
        except Error:
            # A Jacobian may exist only by one parameter, which `wrt` is yet to pick. A call raises the error again.
            if wrt or not _JACOBIAN.search(name):
                raise
            program.describe(f"--name={_JACOBIAN.sub('[rev ', name)}")

    @functools.cached_property
    def _signature(self) -> Signature:
        return Signature(self._program.describe(*self._request))

    @functools.cached_property
    def _operator(self) -> Operator:
        program, request, signature = self._program, self._request, self._signature

        def size_formulas() -> Any:
            return program.recall(*request, "--sizes")["sizes"]

        count, inputs, outputs = len(signature.names), signature.inputs, signature.outputs
        may_split = program.options.checkpoint != "recompute"
        return Operator(self._name, program, request, count, inputs, outputs, size_formulas, may_split=may_split)

    def _call(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
        operator = self._operator
        values = self._signature.take_apart(arguments, keywords)
        if not (self._shortcut and (results := self._shortcut(values))):
            framework = framework_of(values)
            checker = Checker(framework, operator.inputs, values)
            results = framework.apply(operator, checker.dtype, list(map(checker.check, operator.inputs, values)))
            self._expect(framework, None if any(layout_of(results)) else operator)
        return self._signature.put_together(map(to_lists, results))

    def _field_names(self) -> tuple[str, ...]:
        return self._signature.field_names

    def wrt(self, *parameters: str) -> "Function":
        """This derivative, taken only by these parameters, as `--wrt` does."""
        if is_being_traced():
            return cast(Function, Traced(self._key, None, parameters))
        if parameters not in self._restrictions:
            self._restrictions[parameters] = Function(self._program, self._name, parameters)
        return self._restrictions[parameters]

    def explain(self, *arguments: Any, backend: Backend = "cpp") -> str:
        """How each loop is compiled, as `ksc explain` says. Floats are as in the arguments, or else of 32 bits."""
        precision = PRECISIONS["float32"]
        if arguments:
            values = self._signature.take_apart(arguments, {})
            framework = framework_of(values)
            precision = framework.precisions[Checker(framework, self._operator.inputs, values).dtype]
        return self._operator.explain(precision, backend)

    def __repr__(self) -> str:
        return f"<ksc.Function {self._title}>"

    def __getstate__(self) -> dict[str, Any]:
        return self._program.to_state() | {"name": self._name, "wrt": self._wrt}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Function.__init__(self, Program.from_state(state), state["name"], state["wrt"])
