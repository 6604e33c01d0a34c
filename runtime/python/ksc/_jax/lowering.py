"""A call as a custom call of XLA's. runtime/python/native/xla.h is the other side."""

import hashlib
import os
import re
from typing import Any

import jax
import numpy
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir

from ksc import _native
from ksc._compiler import Program
from ksc._error import Error
from ksc._jax.call import PRECISION_OF, Call, is_constant
from ksc._operator import Gpu
from ksc._ragged import atoms_of, layout_of, map_atoms
from ksc._signature import Leaf

TARGET = "ksc_call"


def _architecture() -> str:
    try:
        return "sm_" + str(jax.local_devices(backend="cuda")[0].compute_capability).replace(".", "")
    except RuntimeError as cause:
        raise Error(f"ksc compiles for the GPU that it runs on, and JAX finds none: {cause}") from None


def _gpu_for(call: Call) -> Gpu:
    floats = [value for leaf, value in zip(call.operator.inputs, call.arguments) if leaf.is_float and not leaf.axes]
    cells = tuple(k for k, value in enumerate(floats) if not is_constant(value))
    switch = r"--xla_gpu_(deterministic|exclude_nondeterministic)_ops(=[Tt]rue|=1)?(\s|$)"
    is_deterministic = re.search(switch, os.environ.get("XLA_FLAGS", "")) is not None
    allows_tf32 = jax.config.jax_default_matmul_precision in ("default", "high", "bfloat16", "tensorfloat32")
    return Gpu(_architecture(), cells, is_deterministic, allows_tf32)


def _define(call: Call, operands: list[Any], gpu: Gpu | None) -> str:
    """Gives a key that is the same in each process, since JAX may keep a compiled program on disk."""
    operator, precision = call.operator, PRECISION_OF[call.dtype]
    arguments = call.arguments[: len(operator.inputs)]
    results = [map_atoms(lambda _: None, value) for value in call.results]
    flags = (
        "--results=copied" if any(layout_of(results)) else "--results=into",
        *["--dense"] * (not any(layout_of(arguments))),
        *["--debug-nans"] * call.checks_nans,
    )
    context = operator.describe_call(call.fill(operands))
    facts = (
        operator.program.identity(),
        operator.program.path,
        operator.request,
        operator.is_elementwise,
        precision,
        gpu,
        flags,
    )
    key = hashlib.sha256(repr((facts, arguments, results, context)).encode()).hexdigest()[:32]
    reword = None if type(operator.program).error is Program.error else operator.program.error
    _native.define_xla_call(key, operator.kernel(precision, gpu, flags), arguments, results, context, reword)
    return key


def _as_stored(leaf: Leaf, aval: Any, is_on_gpu: bool) -> Any:
    """An Integer has 64 bits even where JAX's have 32. On a CPU only tensors have narrow Floats."""
    if leaf.scalar == "Integer":
        return aval.update(dtype=numpy.dtype("int64"))
    is_widened = leaf.is_float and not leaf.axes and not is_on_gpu and aval.dtype.itemsize < 4
    return aval.update(dtype=numpy.dtype("float32")) if is_widened else aval


def _convert(value: Any, aval: Any) -> Any:
    shape, element = value.type.shape, mlir.dtype_to_ir_type(aval.dtype)
    is_same = value.type.element_type == element
    return value if is_same else stablehlo.convert(mlir.ir.RankedTensorType.get(shape, element), value)


def lower(context: Any, *operands: Any, call: Call, is_on_gpu: bool) -> list[Any]:
    def stored(leaves: list[Leaf], values: Any, avals: Any) -> list[Any]:
        owners = [leaf for leaf, value in zip(leaves, values) for atom in atoms_of([value]) if not is_constant(atom)]
        return [_as_stored(leaf, aval, is_on_gpu) for leaf, aval in zip(owners, avals)]

    inputs = stored(call.operator.inputs, call.arguments, context.avals_in)
    outputs = stored(call.operator.outputs, call.results, context.avals_out)
    key = _define(call, context.avals_in, _gpu_for(call) if is_on_gpu else None)
    inner = context.replace(avals_in=inputs, avals_out=outputs)
    results = jax.ffi.ffi_lowering(TARGET)(inner, *map(_convert, operands, inputs), key=key)
    return list(map(_convert, results, context.avals_out))
