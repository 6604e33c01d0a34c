"""Python functions, compiled."""

import functools
import inspect
import os
import types
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, cast

from ksc._callee import Callee, is_being_traced
from ksc._error import Error
from ksc._frontend import calls, program, rules, values
from ksc._frontend.trace import Unstretched, current
from ksc._frontend.translation import identifier
from ksc._frontend.variants import GENERAL, SPECIAL, Call, Variants, site_of
from ksc._function import Backend

P = ParamSpec("P")
R = TypeVar("R")
Rule = TypeVar("Rule", bound=Callable[..., Any])


class PythonFunction(Callee, calls.Translatable, Generic[P, R]):
    """What `function`, `grad` and the other forms make. It is compiled when it is first called, for those types."""

    __module__ = "ksc"

    def __init__(self, callee: Any, title: str) -> None:
        super().__init__()
        self._callee, self._title = callee, title
        self._rules: dict[str, Any] = {}
        self._variants, self._stretching = Variants(self, title), Variants(self, title, stretches=True)

    def __call__(self, /, *arguments: P.args, **keywords: P.kwargs) -> R:
        if is_being_traced():
            from ksc._torch import structures

            return cast(R, structures.call(self._key, arguments, keywords))
        return cast(R, self._call(arguments, keywords))

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    @property
    def python(self) -> Callable[P, R]:
        """The undecorated function."""
        if isinstance(self._callee, values.Function):
            raise AttributeError(f"`{self._title}` exists only compiled")
        return self._callee  # type: ignore[no-any-return]

    def vjp(self, rule: Rule) -> Rule:
        """Reverse mode will call `rule(*arguments, d_result)`, which gives the slope by each argument."""
        self._rules = self._rules | {"rev": rule}
        return rule

    def jvp(self, rule: Rule) -> Rule:
        """Forward mode will call `rule(*arguments, *tangents)`, which gives the tangent of the result."""
        self._rules = self._rules | {"fwd": rule}
        return rule

    def source(self, /, *arguments: P.args, **keywords: P.kwargs) -> str:
        """The Knossos program for such arguments."""
        return self._variants.translate(SPECIAL, Call(arguments, keywords), may_pass=False)[1].text.text

    def explain(self, /, *arguments: Any, backend: Backend = "cpp", **keywords: Any) -> str:
        """How each loop is compiled for such arguments, by Python's lines."""
        variant, leaves = self._variants.find(Call(arguments, keywords))
        return program.relocate_report(variant.translation.text, variant.function.explain(*leaves, backend=backend))

    def build(self, path: str | os.PathLike[str], /, *arguments: P.args, **keywords: P.kwargs) -> None:
        """Writes a C++ header, a CUDA header or a library for C, for arguments of such types and of any size."""
        _, translated = self._variants.translate(GENERAL, Call(arguments, keywords), may_pass=False)
        export = f"--export={translated.text.entry}={identifier(self._title)}"
        width = f"--float={64 if translated.float_dtype.itemsize == 8 else 32}"
        program.PythonProgram(translated.text, translated.programs).build(Path(path), export, width)

    def _as_value(self) -> values.Function:
        outside = current().outside
        written = outside.fields(self, "_rules")
        return rules.Ruled(self._callee, written) if written else calls.resolve(self._callee)

    def _call(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
        try:
            return self._variants.run(Call(arguments, keywords))
        except Unstretched:
            pass
        return self._stretching.run(Call(arguments, keywords))

    def __repr__(self) -> str:
        return f"<ksc.PythonFunction {self._title}>"

    def __reduce__(self) -> Any:
        if recipe := getattr(self, "_recipe", None):
            return recipe
        found: Any = inspect.getmodule(self._callee)
        for name in getattr(self, "__qualname__", "").split("."):
            found = getattr(found, name, None)
        return self.__qualname__ if found is self else (function, (self._callee,))  # type: ignore[attr-defined]


def title_of(function: Any) -> str:
    title = getattr(function, "_title", None) if isinstance(function, PythonFunction) else None
    return title or str(getattr(function, "__name__", "function")).strip("<>")


def function(python: Callable[P, R]) -> PythonFunction[P, R]:
    """Compiles a function that is written in Python and NumPy. It means what it did, or is refused at its line."""
    if isinstance(python, PythonFunction):
        return python
    if not callable(python):
        raise Error(f"ksc.function takes a function, not {python!r}")
    site_of(python)  # Its source is read now, while the file is as Python saw it.
    compiled: PythonFunction[P, R] = PythonFunction(python, title_of(python))
    functools.update_wrapper(compiled, python, updated=())
    return compiled
