"""Finds out what PyTorch's dispatcher would do with an operator, so that a call may skip it where it would do nothing.

Tracers, transforms and lazy tensors all act through dispatch keys. An operator of no effect reports the keys that it
was called with, so what PyTorch adds in future is dispatched too.
"""

import enum
from collections.abc import Sequence
from typing import Any

import torch
from torch import DispatchKey

LIBRARY = torch.library.Library("ksc", "FRAGMENT")
# The dispatcher stops here first while any transform of torch.func is running.
TRANSFORMS_KEY = "FuncTorchDynamicLayerFrontMode"

_PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)


class Route(enum.IntEnum):
    DIRECT = 0  # Only autograd stands between the call and its kernel.
    LAZY = 1  # Some tensor is a view that negates, or zeros with no memory.
    TRANSFORMED = 2
    DISPATCHED = 3


_ROUTES = {
    DispatchKey.CPU: Route.DIRECT,
    DispatchKey.CUDA: Route.DIRECT,
    DispatchKey.Negative: Route.LAZY,
    DispatchKey.ZeroTensor: Route.LAZY,
    getattr(DispatchKey, TRANSFORMS_KEY): Route.TRANSFORMED,
}
_AUTOGRAD = DispatchKey.AutogradFunctionality


# The last answer, since comparing sets of keys is several times as quick as taking one apart.
_last: tuple[Any, int] = (torch.DispatchKeySet(DispatchKey.CPU), Route.DIRECT.value)


def _report(keys: Any, _: list[Any]) -> int:
    global _last
    last_keys, route = _last
    if keys == last_keys:
        return route
    route = _ROUTES.get(keys.remove(_AUTOGRAD).highestPriorityTypeId(), Route.DISPATCHED).value
    _last = keys, route
    return route


LIBRARY.define("route(Tensor[] tensors) -> int")
# The first stands for autograd and the devices. The others would handle the operator before those saw it.
for _key in (
    "CompositeImplicitAutograd",
    TRANSFORMS_KEY,
    "Batched",
    "Functionalize",
    "Negative",
    "Python",
    "ZeroTensor",
):
    LIBRARY.impl("route", _report, _key, with_keyset=True)
_ask = torch.ops.ksc.route.default


def route_of(tensors: Sequence[Any]) -> int:
    # A subclass or a tracer would also see, and record, the question.
    for tensor in tensors:
        if type(tensor) not in _PLAIN_TYPES:
            return Route.DISPATCHED
    return Route.DISPATCHED if torch.jit.is_tracing() else int(_ask(tensors))
