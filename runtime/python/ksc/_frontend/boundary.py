"""Takes Python's objects apart into layouts and leaves, and puts results together again."""

import dataclasses
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy

from ksc._error import Error
from ksc._frontend import arrays, heap, inference, layouts
from ksc._frontend.code import BOOL, FLOAT, INTEGER, Name
from ksc._frontend.layouts import Blank, Dense, Fixed, Group, Items, Layout, Number, OneOf, Optional, Repeated, Supply
from ksc._frontend.values import Value, kind_of
from ksc._records import named_tuple

SMALL = 8  # An axis or a list of up to this size may have its size in the program.
_WIDTHS = {"float16": 16, "bfloat16": 16, "float32": 32, "float64": 64}
_READING = ("__getitem__", "__iter__", "__len__")
_NUMBERS = {float: Number(FLOAT), int: Number(INTEGER), bool: Number(BOOL)}


class Policy(NamedTuple):
    """What becomes a constant of the program. A size of 1 always does, since it broadcasts."""

    outer: int = 0  # The most for the first axis of an array whose other axes are small too, and for a list.
    inner: int = 0  # The most for any other axis.
    numbers: tuple[str, ...] = ()  # The kinds.
    elements: int = -1  # The most that an array of NumPy's has.


@dataclass(frozen=True)
class Elements(Layout):
    """Of an array that is a constant."""

    dtype: Any
    shape: tuple[int, ...]
    data: bytes

    def rebuild(self, supply: Supply) -> Value:
        return arrays.from_constant(numpy.frombuffer(self.data, self.dtype).reshape(self.shape))


def dtype_name(dtype: Any) -> str:
    return dtype.name if isinstance(dtype, numpy.dtype) else str(dtype).removeprefix("torch.")


def kind_of_dtype_name(name: str) -> str | None:
    return FLOAT if name in _WIDTHS else BOOL if name == "bool" else INTEGER if "int" in name else None


_DTYPES: dict[Any, tuple[str | None, str]] = {}  # NumPy takes microseconds to name one.


def _is_array(value: Any) -> bool:
    is_like_one = all(hasattr(type(value), name) for name in ("dtype", "shape", "__array__"))
    return is_like_one and not isinstance(value, numpy.generic)


def _tuple_class(cls: Any) -> Any:
    """One that is written in C cannot be made from its parts, so another stands for it."""
    if cls is tuple or hasattr(cls, "_fields"):
        return cls
    names = getattr(cls, "__match_args__", None)
    return named_tuple(cls.__name__, names) if names else tuple


def dataclass_attributes(value: Any) -> tuple[str, ...] | None:
    """Those of an instance, with any that it has been given besides its fields. None for anything else."""
    if not dataclasses.is_dataclass(value) or isinstance(value, type):
        return None
    return tuple(getattr(value, "__dict__", None) or [field.name for field in dataclasses.fields(value)])


class Splitter:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.leaves: list[Any] = []
        self.dtypes: dict[str, bool] = {}  # Of the arrays of floats, and whether each has a say in the width.
        self.may_reorder = False

    def split(self, value: Any, is_item: bool = False) -> Layout:
        """An item of a list that is kept as `Columns` has no constants."""
        if layout := _NUMBERS.get(type(value)):
            return self._number(value, layout, is_item)
        if type(value) is numpy.ndarray or _is_array(value):
            return self._array(value, is_item)
        if isinstance(value, tuple):
            return Group(_tuple_class(type(value)), None, tuple([self.split(part, is_item) for part in value]))
        if isinstance(value, list):
            return self._list(value, is_item)
        if isinstance(value, dict):
            return Group(type(value), tuple(value), tuple([self.split(part, is_item) for part in value.values()]))
        if kind := kind_of(value):
            return self._number(value, Number(kind, isinstance(value, numpy.generic)), is_item)
        if isinstance(value, SimpleNamespace):
            return Group(type(value), tuple(vars(value)), tuple([self.split(x, is_item) for x in vars(value).values()]))
        if (names := dataclass_attributes(value)) is not None:
            return Group(type(value), names, tuple([self.split(getattr(value, name), is_item) for name in names]))
        if type(value).__module__.startswith("scipy.sparse"):
            raise Error(
                "a sparse array is not supported; pass its `.data`, `.indices` and `.indptr`, and loop over those"
            )
        if (torch := sys.modules.get("torch")) and isinstance(value, torch.SymInt | torch.SymFloat):
            self.leaves.append(value)
            return _NUMBERS[int if isinstance(value, torch.SymInt) else float]
        return Fixed(frozenset(value) if isinstance(value, set) else value)

    def _number(self, value: Any, layout: Number, is_item: bool) -> Layout:
        if layout.kind in self.policy.numbers and not is_item:
            return Fixed(value)
        self.leaves.append(value.item() if layout.is_numpy else value)
        return layout

    def _array(self, array: Any, is_item: bool) -> Layout:
        policy, shape, dtype = self.policy, array.shape, array.dtype
        if dtype not in _DTYPES:
            _DTYPES[dtype] = kind_of_dtype_name(dtype_name(dtype)), dtype_name(dtype)
        kind, name = _DTYPES[dtype]
        if kind is None:
            raise Error(f"an array of dtype {name} is not supported; it must hold floats, ints or bools")
        if isinstance(array, numpy.ndarray):
            if type(array) is not numpy.ndarray and (isinstance(array, numpy.matrix) or hasattr(array, "mask")):
                raise Error(f"a {type(array).__name__} is not supported; pass a plain array")
            self.may_reorder |= len(shape) > 1 and not array.flags.c_contiguous
            if array.size <= policy.elements and not is_item:
                return Elements(dtype, shape, array.tobytes())
        if kind == FLOAT:
            self.dtypes[name] = self.dtypes.get(name, False) or not getattr(array, "weak_type", False)
        self.leaves.append(array)
        if not shape:
            return Number(kind, True)
        sizes = [size if type(size) is int and (size <= policy.inner or size == 1) else None for size in shape]
        is_small = type(shape[0]) is int and shape[0] <= policy.outer and None not in sizes
        return Dense(kind, (sizes[0] if is_small or sizes[0] == 1 else None, *sizes[1:]))

    def _list(self, items: list[Any], is_item: bool) -> Layout:
        if type(items) is not list and any(getattr(type(items), name) is not getattr(list, name) for name in _READING):
            raise Error(f"a {type(items).__name__} reads its items in its own way, which is not supported; pass a list")
        if is_item or len(items) > self.policy.outer:
            start, rows = len(self.leaves), []
            element: Layout = Blank()
            for item in items:
                layout = self.split(item, True)
                element = element if layout is element or layout == element else inference.unify(element, layout)
                rows.append(self.leaves[start:])
                del self.leaves[start:]
            is_regular = not inference.first_broken(element) and all(len(row) == len(element.types()) for row in rows)
            if is_regular and element.types():
                self.leaves += map(list, zip(*rows))
                return Repeated(element, None)
        return Items(list, None, tuple([self.split(item, is_item) for item in items]))

    def widest_dtype(self) -> str | None:
        names = [name for name, has_say in self.dtypes.items() if has_say] or list(self.dtypes)
        if len(names) < 2:
            return names[0] if names else None
        return "float64" if "float64" in names else "float32"


def cast(leaf: Any, name: str) -> Any:
    """With its floats of that dtype."""
    if isinstance(leaf, list):
        return [cast(item, name) for item in leaf]
    if not _is_array(leaf) or _DTYPES[leaf.dtype][0] != FLOAT or _DTYPES[leaf.dtype][1] == name:
        return leaf
    return leaf.astype(name) if hasattr(leaf, "astype") else leaf.to(getattr(sys.modules["torch"], name))


def beside(leaves: list[Any], others: list[Any]) -> list[Any]:
    """NumPy's arrays among the leaves, moved to the GPU if PyTorch has the others there."""
    device = next((each.device for each in others if getattr(each, "is_cuda", False)), None) if leaves else None
    move = sys.modules["torch"].tensor if device else None
    return [move(leaf, device=device) if move and isinstance(leaf, numpy.ndarray) else leaf for leaf in leaves]


def _hints(layout: Layout, hint: str) -> Iterator[str]:
    if isinstance(layout, Group):
        keys: Any = layout.keys or getattr(layout.cls, "_fields", None)
        for key, part in zip(keys or range(len(layout.parts)), layout.parts):
            yield from _hints(part, f"{hint}_{key}")
    else:
        yield from _hints(layout.element, hint) if isinstance(layout, Repeated) else [hint] * len(layout.types())


def parameters(layout: Layout, hint: str) -> list[Name]:
    return [Name(type, each) for type, each in zip(layout.types(), _hints(layout, hint))]


def admit(layout: Layout, names: Sequence[Name], read_only: str) -> Value:
    """The value of an object from Python."""
    value = layouts.rebuild(layout, names)
    heap.protect(value, read_only)
    return value


def assemble(layout: Layout, leaves: Iterator[Any]) -> Any:
    """The object that the leaves of a result stand for."""
    match layout:
        case Number() | Dense():
            leaf = next(leaves)
            return numpy.asarray(leaf) if isinstance(layout, Dense) and kind_of(leaf) else leaf
        case Group(cls=cls):
            return instance(cls, layout.keys, [assemble(part, leaves) for part in layout.parts])
        case Repeated(element=element):
            count = int(next(leaves)) if layout.has_count else None
            columns = [next(leaves) for _ in element.types()]
            columns = [
                each.tolist() if isinstance(each, numpy.ndarray) and each.ndim == 1 else each for each in columns
            ]
            return [assemble(element, iter(row)) for row in (zip(*columns) if columns else [()] * (count or 0))]
        case OneOf():
            return layout.options[int(next(leaves))]
        case Optional():
            is_present, value = next(leaves), assemble(layout.inner, leaves)
            return value if is_present else layout.absent
    return layout.value if isinstance(layout, Fixed) else None


def instance(cls: Any, keys: Sequence[Any] | None, parts: list[Any]) -> Any:
    """A container with these parts, made without running code of the user's."""
    if keys is None:
        return cls._make(parts) if hasattr(cls, "_make") else cls(parts)
    if issubclass(cls, dict):
        result = cls()
        result.update(zip(keys, parts))
        return result
    result = SimpleNamespace() if cls is SimpleNamespace else object.__new__(cls)
    for key, part in zip(keys, parts):
        object.__setattr__(result, key, part)
    return result._for_python() if hasattr(cls, "_for_python") else result
