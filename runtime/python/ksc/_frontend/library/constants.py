"""Library functions on constants, which Python itself runs."""

import ast
import contextlib
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy

from ksc._frontend import arrays
from ksc._frontend.library.advice import advice_on
from ksc._frontend.trace import current, refuse
from ksc._frontend.values import Function, Scalar, Value, kind_of

_LIBRARIES = {
    "builtins", "math", "cmath", "operator", "_operator", "itertools", "functools", "copy", "random", "time", "os",
    "sys", "numpy", "scipy", "torch", "jax", "jaxlib",
}  # fmt: skip
# Those whose functions depend on nothing but their arguments.
_PURE = ("math", "numpy", "scipy.special", "numpy.polynomial")
_PURE_BUILTINS = (abs, float, int, bool, pow, round, min, max, divmod, str)
# By the start of their names, the exceptions in those: they touch files or settings, or leave memory as it was.
_NOT_PURE = ("empty", "load", "from", "gen", "save", "set", "get", "mem", "show", "info", "test")


def _module_of(function: Any) -> str:
    """That of a method is its class's."""
    if isinstance(function, numpy.ufunc):
        return "numpy"
    owner = getattr(function, "__self__", None)
    if owner is not None and not isinstance(owner, ModuleType):
        function = owner if isinstance(owner, type) else type(owner)
    return str(getattr(function, "__module__", None) or "")


def is_from_a_library(function: Any) -> bool:
    module = _module_of(function)
    is_layer = module.startswith("torch.nn.modules") or module == "functools"
    return (module.partition(".")[0] in _LIBRARIES and not is_layer) or module.startswith("ksc._forms")


def is_settled(owner: Any) -> bool:
    """Whether its attributes never change."""
    if isinstance(owner, ModuleType):
        return owner.__name__.partition(".")[0] in ("math", "numpy", "scipy", "torch", "ksc")
    is_distribution = type(owner).__module__.startswith("scipy.stats._") and type(owner).__name__.endswith("_gen")
    return is_distribution or isinstance(owner, str | numpy.dtype | numpy.finfo | numpy.iinfo | numpy.ufunc)


def _is_plain(value: Value) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    is_number = kind_of(value) is not None and not isinstance(value, Scalar)
    return is_number or value is None or isinstance(value, str | type | numpy.dtype)


def _is_pure(function: Any) -> bool:
    if any(function is each for each in _PURE_BUILTINS) or isinstance(getattr(function, "__self__", None), str):
        return True
    module, name = _module_of(function), getattr(function, "__name__", "")
    return (module in _PURE or module.startswith(_PURE[2:])) and not name.startswith(_NOT_PURE)


def _run(function: Any, arguments: Sequence[Value], keywords: dict[str, Value]) -> Any:
    if all(map(_is_plain, (*arguments, *keywords.values()))) and _is_pure(function):
        with contextlib.suppress(Exception), numpy.errstate(all="ignore"):
            return function(*arguments, **keywords)
    return None


class Folding(Function):
    """One that is in the table. On constant numbers Python runs it, if it gives a number."""

    def __init__(self, function: Any, entry: Function) -> None:
        super().__init__()
        self.function, self.entry = function, entry

    def apply(self, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        is_of_numbers = isinstance(self.function, numpy.ufunc) or _module_of(self.function) in ("math", "builtins")
        result = _run(self.function, arguments, keywords) if is_of_numbers and all(map(kind_of, arguments)) else None
        return result if kind_of(result) else self.entry.apply(arguments, keywords)


class Unknown(Function):
    """One that is not in the table."""

    def __init__(self, function: Any) -> None:
        super().__init__()
        self.function = function

    def apply(self, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        def adopt(value: Any) -> Value:
            if isinstance(value, numpy.ndarray):
                return arrays.from_constant(value)
            if isinstance(value, tuple):
                return tuple(map(adopt, value))
            return value if _is_plain(value) or is_settled(value) else self._refuse()

        result = _run(self.function, arguments, keywords)
        return self._refuse() if result is None else adopt(result)

    def _refuse(self) -> Value:
        """By the user's own spelling, if it is called where it is named."""
        node, own = current().site.node, getattr(self.function, "__name__", type(self.function).__name__)
        name = ast.unparse(node.func) if isinstance(node, ast.Call) else own
        name = name if name.rpartition(".")[2] == own or "." in name else own
        otherwise = "; write it out with loops, or compute it outside and pass the result"
        return refuse(f"`{name}` is not supported{advice_on(f'{_module_of(self.function)}.{own}') or otherwise}")
