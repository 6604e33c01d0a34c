"""Imported only while torch.compile traces, since the decorator loads all of that machinery."""

from typing import Any

import numpy
import torch

from ksc._registry import traceable
from ksc._torch.route import LIBRARY

# Dynamo makes a tensor of an array's own memory, and would drop or delay a plain clone of it.
LIBRARY.define("snapshot(Tensor array) -> Tensor")
LIBRARY.impl("snapshot", torch.clone, "CompositeExplicitAutograd")


def snapshot_arrays(value: Any) -> Any:
    """PyTorch cannot see a NumPy array change before `backward`."""
    if isinstance(value, list):
        return [snapshot_arrays(item) for item in value]
    if isinstance(value, tuple):
        return tuple([snapshot_arrays(item) for item in value])
    is_exposed = isinstance(value, numpy.ndarray) and torch.is_grad_enabled()
    return torch.ops.ksc.snapshot(torch.from_numpy(value)) if is_exposed else value


def _call(key: str, name: str | None, wrt: tuple[str, ...], arguments: Any, keywords: Any) -> Any:
    function = traceable[key] if name is None else traceable[key][name]
    return (function.wrt(*wrt) if wrt else function)(*arguments, **keywords)


# Where the graph breaks at `call`, Dynamo does look inside, and would come back to it without end.
_call_untraced = torch.compiler.disable(_call)


def call(key: str, name: str | None, wrt: tuple[str, ...], arguments: Any, keywords: Any) -> Any:
    """Dynamo does not look inside. The next stage runs it on fake tensors, and records the operators that it calls."""
    return _call_untraced(key, name, wrt, arguments, keywords)


torch.compiler.allow_in_graph(call)
