"""Calls with NumPy's arrays."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy

from ksc import _native
from ksc._operator import Operator
from ksc._precision import PRECISIONS
from ksc._ragged import map_atoms

array_type: type = numpy.ndarray
symbolic_numbers: tuple[type, ...] = ()
precisions = {numpy.dtype(name): PRECISIONS[name] for name in ("float16", "float32", "float64")}
integer_dtypes = [numpy.dtype(name) for name in ("int64", "int32", "int16", "int8", "uint32", "uint16", "uint8")]
bool_dtype = numpy.dtype("bool")

_EXCHANGE = _native.Exchange()


def default_float() -> Any:
    return numpy.dtype("float64")


def mixed_float(arrays: Iterable[Any]) -> Any:
    return None


def is_weak(array: Any) -> bool:
    return False


def device_of(array: Any) -> Any:
    return None


def from_numpy(array: Any) -> Any:
    return array


def cast(array: Any, dtype: Any) -> Any:
    return array.astype(dtype, copy=False)


def stack(arrays: list[Any]) -> Any:
    return numpy.stack(arrays)


def broadcast(arrays: list[Any]) -> Any:
    return numpy.broadcast_arrays(*arrays)


def find_obstacle(array: Any) -> str | None:
    return None


def may_pass_as_scalar(array: Any) -> bool:
    return True


def shortcut(operator: Operator, values: Sequence[Any]) -> list[Any] | None:
    if (unchecked := operator.unchecked(values)) is None:
        return None
    for array in unchecked.arrays:
        if type(array) is not numpy.ndarray:
            return None
    values = unchecked.values()
    return operator.try_run(_EXCHANGE, precisions.get(operator.float_dtype(values)), values)


def apply(operator: Operator, dtype: Any, values: list[Any]) -> list[Any]:
    def readable(array: Any) -> Any:
        flags = array.flags
        return array if flags.aligned and (flags.c_contiguous or not operator.is_elementwise) else array.copy()

    arguments = [
        map_atoms(readable, value) if leaf.axes else value.item() if isinstance(value, numpy.ndarray) else value
        for leaf, value in zip(operator.inputs, values)
    ]
    return operator.run(_EXCHANGE, precisions[dtype], arguments)
