"""Checks the arguments of a call against their leaves, and converts those that are not yet a framework's arrays."""

import numbers
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

import numpy

from ksc._error import Error
from ksc._operator import Operator
from ksc._precision import Precision
from ksc._signature import Leaf

_LISTS = (list, tuple)
_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")


class Framework(Protocol):
    """NumPy, PyTorch or JAX."""

    array_type: type
    symbolic_numbers: tuple[type, ...]
    precisions: dict[Any, Precision]  # For each dtype of Floats.
    integer_dtypes: list[Any]  # The first is that of Integer, and holds all values of the others.
    bool_dtype: Any

    def default_float(self) -> Any: ...
    def mixed_float(self, arrays: Iterable[Any]) -> Any:
        """The dtype that these arrays of Floats are all cast to, if they differ and may."""

    def is_weak(self, array: Any) -> bool:
        """Whether it stands for Python's numbers, which fit any width of Float."""

    def device_of(self, array: Any) -> Any: ...
    def from_numpy(self, array: Any) -> Any: ...
    def cast(self, array: Any, dtype: Any) -> Any: ...
    def stack(self, arrays: list[Any]) -> Any: ...
    def broadcast(self, arrays: list[Any]) -> Any: ...
    def find_obstacle(self, array: Any) -> str | None:
        """Why compiled code cannot read it, as the end of a sentence."""

    def may_pass_as_scalar(self, array: Any) -> bool:
        """Whether an array of rank 0 is sure to stand for one number."""

    def apply(self, operator: Operator, dtype: Any, values: list[Any]) -> list[Any]:
        """Calls the operator on checked values."""

    def shortcut(self, operator: Operator, values: Sequence[Any]) -> list[Any] | None:
        """Calls the operator on unchecked values, or gives None if that needs more than the compiled checks."""


def holds(kind: type, value: Any) -> bool:
    return isinstance(value, kind) or (isinstance(value, _LISTS) and any(holds(kind, item) for item in value))


def _is_array(value: Any) -> bool:
    # NumPy's float64 is also Python's float, and like it fits either width.
    return hasattr(value, "__array__") and not isinstance(value, float)


def _is_masked(value: Any) -> bool:
    if isinstance(value, _LISTS):
        return any(type(item) is not float and _is_masked(item) for item in value)
    return isinstance(value, numpy.ndarray) and hasattr(value, "mask")


class Checker:
    """Serves one call. The first array of Floats decides their dtype."""

    def __init__(self, framework: Framework, leaves: Sequence[Leaf], values: Sequence[Any]) -> None:
        self.framework = framework
        self._place: tuple[object, str] | None = None  # The device of the first array with an axis, and its name.
        self._adopted: dict[int, tuple[Any, Any]] = {}  # By identity, with the original, since adopting may copy.
        floats = [(leaf.name, value) for leaf, value in zip(leaves, values) if leaf.is_float]
        self.dtype, self._decider = framework.default_float(), ""
        for name, value in floats:
            if (first := next(self._float_arrays(value, name), None)) is not None:
                self.dtype, self._decider = first.dtype, name
                break
        mixed = framework.mixed_float(array for name, value in floats for array in self._float_arrays(value, name))
        self._casts = mixed is not None
        self.dtype = mixed if self._casts else self.dtype

    def check(self, leaf: Leaf, value: Any) -> Any:
        return self._check_levels(leaf, value, leaf.name, leaf.ranks) if leaf.axes else self._check_scalar(leaf, value)

    def check_any_rank(self, leaf: Leaf, value: Any) -> Any:
        """Gives a number or an array."""
        is_array = isinstance(value, (self.framework.array_type, list, tuple)) or _is_array(value)
        return self._check_array(leaf, value, leaf.name, None) if is_array else self._check_scalar(leaf, value)

    def _float_arrays(self, value: Any, name: str) -> Iterator[Any]:
        is_array = isinstance(value, self.framework.array_type) or _is_array(value)
        if is_array and (array := self._adopt(value, name)).dtype in self.framework.precisions:
            yield from () if self.framework.is_weak(array) else (array,)
        for item in value if isinstance(value, _LISTS) else ():
            if not isinstance(item, float):
                yield from self._float_arrays(item, name)

    def _adopt(self, value: Any, name: str) -> Any:
        if _is_masked(value):
            raise Error(f"`{name}` is a masked array; pass its `.filled(...)` or `.compressed()`")
        if isinstance(value, self.framework.array_type):
            return value
        if id(value) not in self._adopted:
            try:
                self._adopted[id(value)] = value, self.framework.from_numpy(numpy.asarray(value))
            except (TypeError, ValueError, OverflowError) as cause:
                raise Error(f"`{name}` is not a rectangular array of numbers: {cause}") from None
        return self._adopted[id(value)][1]

    def _check_scalar(self, leaf: Leaf, value: Any) -> Any:
        if leaf.scalar == "String":
            if isinstance(value, str) and not _NOT_TEXT.search(value):
                return value
            raise Error(f"`{leaf.name}` must be a str without the character 0 or a lone surrogate")
        if isinstance(value, self.framework.symbolic_numbers):
            return value
        if isinstance(value, numbers.Integral) and leaf.scalar != "Bool":
            if not -(2**63) <= int(value) < 2**63:
                raise Error(f"`{leaf.name}` does not fit in 64 bits")
            return float(value) if leaf.is_float else int(value)
        if isinstance(value, self.framework.array_type) or _is_array(value):
            return self._check_array(leaf, value, leaf.name, 0)
        if isinstance(value, numbers.Real) and leaf.is_float:
            return float(value)
        if isinstance(value, bool):
            return value
        raise Error(f"`{leaf.name}` has the type {type(value).__name__}, but must be of type {leaf.scalar}")

    def _check_levels(self, leaf: Leaf, value: Any, name: str, ranks: tuple[int, ...]) -> Any:
        if len(ranks) == 1 or not isinstance(value, _LISTS):
            return self._check_array(leaf, value, name, sum(ranks))
        sizes, rows = [], [(name, value)]
        for _ in range(ranks[0]):
            lengths = {len(row) if isinstance(row, _LISTS) or getattr(row, "ndim", 0) else -1 for _, row in rows}
            if len(lengths) > 1 or -1 in lengths:
                raise Error(f"the first {ranks[0]} axes of `{name}` must be rectangular")
            sizes.append(max(lengths, default=0))
            rows = [(f"{path}[{k}]", item) for path, row in rows for k, item in enumerate(row)]
        return tuple(sizes), tuple(self._check_levels(leaf, row, path, ranks[1:]) for path, row in rows)

    def _check_array(self, leaf: Leaf, value: Any, name: str, rank: int | None) -> Any:
        framework = self.framework
        value = self._from_list(leaf, value, name) if isinstance(value, _LISTS) else self._adopt(value, name)
        if leaf.is_float:
            if (self._casts and value.dtype in framework.precisions) or self._is_weak_number(value):
                value = framework.cast(value, self.dtype)
            if value.dtype != self.dtype:
                is_float = value.dtype in framework.precisions
                wanted = f"`{self._decider}` has {self.dtype}" if is_float else "must hold floats"
                raise Error(f"`{name}` has dtype {value.dtype}, but {wanted}")
        elif leaf.scalar == "Integer":
            if value.dtype not in framework.integer_dtypes:
                raise Error(f"`{name}` has dtype {value.dtype}, but must hold integers that fit in int64")
            value = framework.cast(value, framework.integer_dtypes[0])
        elif leaf.scalar == "Bool" and value.dtype != framework.bool_dtype:
            raise Error(f"`{name}` has dtype {value.dtype}, but must hold bools")
        if rank is not None and value.ndim != rank:
            raise Error(f"`{name}` has rank {value.ndim}, with shape {tuple(value.shape)}, but must have rank {rank}")
        if obstacle := framework.find_obstacle(value):
            raise Error(f"`{name}` {obstacle}")
        if value.ndim:
            device = framework.device_of(value)
            expected, first = self._place = self._place or (device, name)
            if device != expected:
                raise Error(f"`{name}` is on the device {device}, but `{first}` is on {expected}")
        return value

    def _is_weak_number(self, array: Any) -> bool:
        framework = self.framework
        return framework.is_weak(array) and (
            array.dtype in framework.precisions or array.dtype in framework.integer_dtypes
        )

    def _from_list(self, leaf: Leaf, items: Sequence[Any], name: str) -> Any:
        if holds(self.framework.array_type, items):
            # A number takes its dtype as it would in a list of numbers.
            items = [self._from_list(leaf, [item], name)[0] if type(item) in (int, float) else item for item in items]
            rows = [self._check_array(leaf, item, f"{name}[{k}]", None) for k, item in enumerate(items)]
            if any(row.shape != rows[0].shape for row in rows):
                raise Error(f"the rows of `{name}` must have one shape")
            return self.framework.stack(rows)
        array = self._adopt(items, name)
        if leaf.scalar == "Tuple" and array.ndim > leaf.ranks[-1]:
            return array.sum(-1)  # Empty tuples look like a last axis of size 0.
        # Python's numbers have no width, and no numbers have no type.
        dtypes = {"Float": self.dtype, "Integer": self.framework.integer_dtypes[0], "Bool": self.framework.bool_dtype}
        is_numeric = array.dtype in self.framework.precisions or array.dtype in self.framework.integer_dtypes
        if leaf.scalar in dtypes and (0 in array.shape or (leaf.is_float and is_numeric)):
            return self.framework.cast(array, dtypes[leaf.scalar])
        return array
