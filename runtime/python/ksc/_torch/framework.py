"""PyTorch as a `Framework`."""

from typing import Any

import torch

from ksc._torch import autograd, shortcuts
from ksc._torch.execute import PRECISION_OF, autocast_dtype
from ksc._torch.route import Route, route_of

array_type: type = torch.Tensor
symbolic_numbers: tuple[type, ...] = (torch.SymInt, torch.SymFloat)
precisions = PRECISION_OF
integer_dtypes = [torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8]
bool_dtype = torch.bool

apply = autograd.apply
mixed_float = autocast_dtype
shortcut = shortcuts.shortcut


def default_float() -> Any:
    return torch.get_default_dtype()


def stack(arrays: list[Any]) -> Any:
    return torch.stack(arrays)


def is_weak(array: Any) -> bool:
    return False


def device_of(array: Any) -> Any:
    return array.device


def from_numpy(array: Any) -> Any:
    # PyTorch has neither read-only tensors nor negative strides, and cannot see an array change before `backward`.
    can_share = array.flags.writeable and array.flags.c_contiguous and not torch.is_grad_enabled()
    return torch.as_tensor(array if can_share else array.copy(), device="cpu")


def cast(array: Any, dtype: Any) -> Any:
    return array if array.dtype is dtype else array.to(dtype)


def broadcast(arrays: list[Any]) -> Any:
    return torch.broadcast_tensors(*arrays)


def find_obstacle(array: Any) -> str | None:
    if not (array.is_cpu or array.is_cuda or array.is_meta):
        return f"is on the device {array.device}, but must be on the CPU or a CUDA device"
    if array.layout is not torch.strided or array.is_nested:
        return "is a sparse or nested tensor, but must be a plain one"
    return None


def may_pass_as_scalar(array: Any) -> bool:
    # Under vmap it may stand for a batch.
    return route_of([array]) != Route.TRANSFORMED
