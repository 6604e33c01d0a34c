"""JAX as a `Framework`. Importing it gives the primitive its rules."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import jax
import numpy
from jax import numpy as jnp
from jax.interpreters import ad, batching, mlir

from ksc import _native, _numpy
from ksc._jax import derivatives, lowering
from ksc._jax.batching import map_batch
from ksc._jax.call import PRECISION_OF, bind, dtype_of, is_constant, primitive
from ksc._jax.shapes import UnknownSize, result_specs
from ksc._operator import Operator
from ksc._ragged import atoms_of, map_atoms

array_type: type = jax.Array
symbolic_numbers: tuple[type, ...] = ()
precisions = PRECISION_OF
integer_dtypes = _numpy.integer_dtypes
bool_dtype = _numpy.bool_dtype

ad.primitive_jvps[primitive] = derivatives.jvp
ad.primitive_transposes[primitive] = derivatives.transpose
batching.primitive_batchers[primitive] = map_batch
for _platform, _is_on_gpu in ("cpu", False), ("cuda", True):
    jax.ffi.register_ffi_target(lowering.TARGET, _native.xla_handler(_is_on_gpu), "CUDA" if _is_on_gpu else "cpu")
    mlir.register_lowering(primitive, functools.partial(lowering.lower, is_on_gpu=_is_on_gpu), _platform)


def default_float() -> Any:
    return jax.dtypes.canonicalize_dtype(float)


def mixed_float(arrays: Iterable[Any]) -> Any:
    return None


def is_weak(array: Any) -> bool:
    return bool(array.weak_type)


def device_of(array: Any) -> Any:
    return None  # JAX moves an array that it may, and refuses any other.


def from_numpy(array: Any) -> Any:
    narrowed = array.astype(jax.dtypes.canonicalize_dtype(array.dtype))  # A copy, since JAX may read it later.
    if array.dtype.kind in "iu" and not numpy.array_equal(narrowed, array):
        raise OverflowError("its integers need 64 bits, and so `jax_enable_x64`")
    return jnp.asarray(narrowed)


def cast(array: Any, dtype: Any) -> Any:
    # Integers are widened inside the compiled program, which may use 64 bits where JAX does not.
    if array.dtype in integer_dtypes and dtype in integer_dtypes:
        return array
    return array if array.dtype == dtype else array.astype(jax.dtypes.canonicalize_dtype(dtype))


def stack(arrays: list[Any]) -> Any:
    return jnp.stack(arrays)


def broadcast(arrays: list[Any]) -> Any:
    return jnp.broadcast_arrays(*arrays)


def find_obstacle(array: Any) -> str | None:
    return None


def may_pass_as_scalar(array: Any) -> bool:
    return True


def shortcut(operator: Operator, values: Sequence[Any]) -> list[Any] | None:
    return None


def apply(operator: Operator, dtype: Any, values: list[Any]) -> list[Any]:
    try:
        specs = result_specs(operator, dtype, values)
    except UnknownSize as reason:
        if any(isinstance(atom, jax.core.Tracer) for atom in atoms_of(values)):
            raise operator.program.error(str(reason)) from None
        return _apply_on_host(operator, dtype, values)
    return bind(operator, dtype, values, specs)


def _apply_on_host(operator: Operator, dtype: Any, values: list[Any]) -> list[Any]:
    """Outside any transformation, the function can be run to learn its sizes."""
    wide = numpy.dtype(jnp.promote_types(dtype, "float32"))
    dtypes = {"Float": wide, "Integer": integer_dtypes[0]}
    arguments = [
        value
        if is_constant(value)
        else map_atoms(functools.partial(numpy.asarray, dtype=dtypes.get(leaf.scalar, bool)), value)
        for leaf, value in zip(operator.inputs, values)
    ]
    return [
        value
        if leaf.scalar == "String"
        else map_atoms(functools.partial(jnp.asarray, dtype=dtype_of(leaf, dtype)), value)
        for leaf, value in zip(operator.outputs, _numpy.apply(operator, wide, arguments))
    ]
