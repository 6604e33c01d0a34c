"""The table of library functions, by their dotted names.

Besides those of modules there are these: `ndarray.x`, `tensor.x`, `list.x`, `tuple.x`, `dict.x` and `ufunc.x` for
methods, and `ndarray:x` for attributes.
"""

import functools
import inspect
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from ksc._error import Error
from ksc._frontend import arrays, calls, dtypes, scalars
from ksc._frontend.trace import Refusal, current, refuse
from ksc._frontend.values import Function, Maybe, Value, noun

Implementation = TypeVar("Implementation", bound=Callable[..., Any])
# NumPy's methods that are its functions of the same name.
_METHODS = {
    "all", "any", "argmax", "argmin", "argsort", "clip", "conj", "conjugate", "cumprod", "cumsum", "diagonal", "dot",
    "max", "mean", "min", "nonzero", "prod", "ravel", "repeat", "round", "searchsorted", "squeeze", "std", "sum",
    "swapaxes", "take", "trace", "var",
}  # fmt: skip
_ROW_MAJOR = {
    "numpy.zeros", "numpy.ones", "numpy.empty", "numpy.full", "numpy.reshape", "numpy.ravel", "ndarray.reshape",
    "ndarray.flatten", "ndarray.copy",
}  # fmt: skip
# For those that take `where` and `initial`: the function that they fold, and its unit.
_REDUCTIONS = {
    "numpy.sum": (np.add, 0),
    "numpy.prod": (np.multiply, 1),
    "numpy.max": (np.maximum, None),
    "numpy.min": (np.minimum, None),
}
_TORCH_KEYWORDS = {"dim": "axis", "dims": "axis", "keepdim": "keepdims"}
_PLACEMENT = ("device", "requires_grad")


def _is_dtype(value: Value) -> bool:
    return isinstance(value, type | np.dtype) or type(value).__module__ == "torch"


class Entry(Function):
    def __init__(self, name: str, implementation: Callable[..., Value], is_translated: bool) -> None:
        super().__init__()
        self.serial = 0
        self.name, self.implementation, self.is_translated = name, implementation, is_translated

    @functools.cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self.implementation)

    @functools.cached_property
    def _keeps_ints(self) -> bool:
        """Whether it may make an array of ints because its operands hold ints."""
        if isinstance(function := _imported(self.name), np.ufunc):
            return any(types.endswith(np.dtype(int).char) for types in function.types)
        return self.name == "builtins.abs" or not self.name.startswith(("list.", "dict.", "builtins.", "numpy.linalg."))

    def apply(self, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        result = self._run(arguments, keywords)
        given = (*arguments, *keywords.values())
        return dtypes.inherit(result, given) if self._keeps_ints and not any(map(_is_dtype, given)) else result

    def _run(self, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        family = self.name.partition(".")[0]
        if family in ("torch", "tensor"):
            keywords = {_TORCH_KEYWORDS.get(key, key): each for key, each in keywords.items() if key not in _PLACEMENT}
        if self.name in _ROW_MAJOR and keywords.get("order") == "C":
            keywords = {key: value for key, value in keywords.items() if key != "order"}
        if self.name in _REDUCTIONS and keywords.keys() & {"where", "initial"}:
            return run("ksc.reduce_where", _entries[self.name], *_REDUCTIONS[self.name], *arguments, **keywords)
        if family in ("numpy", "torch") and (out := keywords.get("out")) is not None:
            mask = keywords.get("where") if self.name not in _REDUCTIONS else None
            dropped = ("out",) if mask is None else ("out", "where")
            result = self.apply(arguments, {key: value for key, value in keywords.items() if key not in dropped})
            result = result if mask is None else run("numpy.where", mask, result, out)
            arrays.check_cast(result, out)
            arrays.write(out, result)
            return out
        if self.is_translated:
            return calls.apply(self.implementation, arguments, keywords)
        try:
            self._signature.bind(*arguments, **keywords)
        except TypeError as cause:
            names = ", ".join(name for name in self._signature.parameters if not name.startswith("_"))
            refuse(f"`{self.name}` is supported only with the parameters ({names}): {cause}")
        if family not in ("list", "dict", "builtins"):  # Those may hold None.
            arguments = [scalars.present(each) if isinstance(each, Maybe) else each for each in arguments]
        try:
            return self.implementation(*arguments, **keywords)
        except (TypeError, AttributeError) as cause:
            if isinstance(cause, Error):
                raise
            given = ", ".join(map(noun, arguments))
            raise Refusal(current().site.report(f"`{self.name}` is not supported on {given}")) from cause


_entries: dict[str, Entry] = {}
_by_identity: dict[Any, tuple[Any, Entry]] = {}
_module_count = 0  # When that was last filled.


def add(names: str | Sequence[str], implementation: Callable[..., Value], is_translated: bool = False) -> None:
    """A name with no dot is NumPy's."""
    for short in names.split() if isinstance(names, str) else names:
        name = short if "." in short or ":" in short else f"numpy.{short}"
        _entries[name] = Entry(name, implementation, is_translated)


def implements(*names: str, is_translated: bool = False) -> Callable[[Implementation], Implementation]:
    def register(implementation: Implementation) -> Implementation:
        add(names, implementation, is_translated)
        return implementation

    return register


def composes(*names: str) -> Callable[[Implementation], Implementation]:
    """For a function that is written in NumPy, and is translated."""
    return implements(*names, is_translated=True)


def named(name: str) -> Entry | None:
    return _entries.get(name)


def run(name: str, /, *arguments: Value, **keywords: Value) -> Value:
    return _entries[name].apply(arguments, keywords)


def _imported(name: str) -> Any:
    owner, _, attribute = name.rpartition(".")
    if owner in sys.modules:
        return vars(sys.modules[owner]).get(attribute)
    return getattr(_imported(owner), attribute, None) if "." in owner else None


def _identity(function: Any) -> Any:
    """A method is made anew each time that it is read."""
    return (id(function.__self__), id(function.__func__)) if inspect.ismethod(function) else id(function)


def find(function: Any) -> Entry | None:
    """Only modules that are imported already are looked at, as no other can have given the function."""
    global _module_count
    if _identity(function) not in _by_identity and _module_count != len(sys.modules):
        _module_count = len(sys.modules)
        for name, entry in _entries.items():
            if (found := _imported(name)) is not None:
                _by_identity.setdefault(_identity(found), (found, entry))
    return _by_identity.get(_identity(function), (None, None))[1]


class _ArrayMethod(Function):
    """NumPy's, unless only PyTorch has it or the call has PyTorch's keywords."""

    def __init__(self, numpy: Entry | None, torch: Entry | None) -> None:
        super().__init__()
        self.numpy, self.torch = numpy, torch

    def apply(self, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        is_torch = not keywords.keys().isdisjoint([*_TORCH_KEYWORDS, "unbiased", "correction", "descending"])
        entry = (self.torch or self.numpy) if is_torch else (self.numpy or self.torch)
        assert entry is not None
        return entry.apply(arguments, keywords)


def method(family: str, name: str) -> Function | None:
    if family != "ndarray":
        return named(f"{family}.{name}")
    numpy = named(f"numpy.{name}" if name in _METHODS else f"ndarray.{name}")
    torch = named(f"tensor.{name}") or named(f"torch.{name}")
    return _ArrayMethod(numpy, torch) if numpy or torch else None


class _Named(Function):
    """An entry that need not have been added yet."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.serial, self.name = 0, name

    def apply(self, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        return _entries[self.name].apply(arguments, keywords)


def internal(name: str) -> Any:
    """For a translated function to call what Python has no function for, or what may not be installed."""
    return _Named(name if "." in name else f"ksc.{name}")


def alias(name: str, original: str) -> None:
    add([name], lambda *arguments, **keywords: _entries[original].apply(arguments, keywords))
