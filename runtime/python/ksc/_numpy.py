"""Calls with NumPy's arrays."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy

from ksc import _native
from ksc._operator import Operator
from ksc._ragged import map_atoms

array_type: type = numpy.ndarray
symbolic_numbers: tuple[type, ...] = ()
float_bits = {numpy.dtype("float16"): 32, numpy.dtype("float32"): 32, numpy.dtype("float64"): 64}
integer_dtypes = [numpy.dtype(name) for name in ("int64", "int32", "int16", "int8", "uint32", "uint16", "uint8")]
bool_dtype = numpy.dtype("bool")

_EXACT_BITS = {numpy.dtype("float32"): 32, numpy.dtype("float64"): 64}
_EXCHANGE = _native.Exchange()


def default_float() -> Any:
    return numpy.dtype("float64")


def mixed_float(arrays: Iterable[Any]) -> Any:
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


def shortcut(operator: Operator, arguments: Sequence[Any]) -> list[Any] | None:
    for argument in arguments:
        if type(argument) is not numpy.ndarray:
            return None
    return operator.try_run(_EXCHANGE, _EXACT_BITS.get(arguments[0].dtype), arguments)


def apply(operator: Operator, dtype: Any, values: list[Any]) -> list[Any]:
    is_narrow = dtype.itemsize < 4

    def readable(array: Any) -> Any:
        if is_narrow and array.dtype == dtype:
            array = array.astype(numpy.float32)
        flags = array.flags
        return array if flags.aligned and (flags.c_contiguous or not operator.is_elementwise) else array.copy()

    arguments = [
        map_atoms(readable, value) if leaf.axes else value.item() if isinstance(value, numpy.ndarray) else value
        for leaf, value in zip(operator.inputs, values)
    ]
    results = operator.run(_EXCHANGE, float_bits[dtype], arguments)
    if not is_narrow:
        return results
    return [
        map_atoms(lambda array: array.astype(dtype), result) if leaf.is_float and leaf.axes else result
        for leaf, result in zip(operator.outputs, results)
    ]
