"""Runs an operator on tensors that have memory, below autograd and the dispatcher."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch

from ksc import _native
from ksc._operator import Operator
from ksc._precision import PRECISIONS
from ksc._ragged import atoms_of, map_atoms
from ksc._signature import Leaf
from ksc._torch import device as gpu

PRECISION_OF = {getattr(torch, name): precision for name, precision in PRECISIONS.items()}

_CPU = torch.device("cpu")
EXCHANGE = _native.Exchange(getattr(torch.Tensor, "__dlpack_c_exchange_api__", None))

# Its first call on each thread passes the number from torch.set_num_threads on to OpenMP.
share_thread_count = torch.get_num_threads

_native.use_openmp_of(torch._C.__file__)


def dtype_of(leaf: Leaf, float_dtype: Any) -> Any:
    return float_dtype if leaf.is_float else torch.int64 if leaf.scalar == "Integer" else torch.bool


def result_dtypes(operator: Operator, float_dtype: Any) -> list[Any]:
    """What a forward pass keeps is never rounded."""
    dtypes = [dtype_of(leaf, float_dtype) for leaf in operator.whole.outputs]
    return dtypes + [torch.promote_types(float_dtype, torch.float32)] * (len(operator.outputs) - len(dtypes))


def tensors_among(atoms: Sequence[Any]) -> list[Any]:
    return [atom for atom in atoms if isinstance(atom, torch.Tensor)]


def device_of(atoms: Sequence[Any]) -> Any:
    for atom in atoms:
        if isinstance(atom, torch.Tensor) and not atom.is_cpu:
            return atom.device
    return _CPU


def autocast_dtype(tensors: Iterable[Any]) -> Any:
    """Under autocast, Floats of several dtypes become float32. As for PyTorch's own operators, float64 is left out."""
    if not torch.is_autocast_enabled("cpu") and not torch.is_autocast_enabled("cuda"):
        return None
    tensors = list(tensors)
    dtypes = {tensor.dtype for tensor in tensors}
    is_mixed = len(dtypes) > 1 and torch.float64 not in dtypes
    device = device_of(tensors).type
    return torch.float32 if is_mixed and device != "meta" and torch.is_autocast_enabled(device) else None


def _plain(tensor: Any) -> Any:
    """Without DLPack's C interface, a subclass can be read only if it needs no gradient."""
    return tensor if type(tensor) is torch.Tensor else tensor.detach()


def execute(operator: Operator, dtype: Any, values: list[Any]) -> list[Any]:
    device = device_of(atoms_of(values))
    arguments = []
    for leaf, value in zip(operator.inputs, values):
        if leaf.axes:
            value = map_atoms(_plain, value)
            if operator.is_elementwise:
                value = value.contiguous()
        elif isinstance(value, torch.Tensor) and not (leaf.is_float and device is not _CPU and value.device == device):
            value = value.item()
        arguments.append(value)

    if device is not _CPU:
        return gpu.run(operator, EXCHANGE, PRECISION_OF[dtype], arguments, device, result_dtypes(operator, dtype))
    share_thread_count()
    return as_tensors(operator, dtype, operator.run(EXCHANGE, PRECISION_OF[dtype], arguments))


def as_tensors(operator: Operator, dtype: Any, results: list[Any]) -> list[Any]:
    """Replaces the numbers among the results of a call on the CPU."""
    for k, leaf in enumerate(operator.outputs):
        if not leaf.axes and leaf.scalar != "String":
            results[k] = torch.tensor(results[k], dtype=dtype_of(leaf, dtype), device=_CPU)
    return results
